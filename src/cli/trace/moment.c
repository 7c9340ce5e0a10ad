/*
 * moment.c
 *		Reads times as files give them, and refuses to guess where a value could mean two things.
 */
#include "cli/trace/moment.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "cli/options.h"

/* A number's unit shows in its size if it falls between 1973 and 2103 in one of them. */
#define MIN_EPOCH_S 1e8
#define MAX_EPOCH_S 4.2e9

/* Spreadsheets count days from 1900; these are the years 1990 to 2050. */
#define MIN_SERIAL_DAY 32874
#define MAX_SERIAL_DAY 54789

static double
guess_unit_us(double value)
{
	static const double per_second[] = {1e3, 1e6, 1e9};

	if (value >= MIN_SERIAL_DAY && value <= MAX_SERIAL_DAY)
		return 0;
	if (value <= MAX_EPOCH_S)
		return 1e6;
	for (int i = 0; i < CLI_LENGTH(per_second); i++)
	{
		if (value >= MIN_EPOCH_S * per_second[i] && value <= MAX_EPOCH_S * per_second[i])
			return 1e6 / per_second[i];
	}
	return 0;
}

static MomentResult
scale_number(long double value, MomentStyle *style, Moment *moment)
{
	if (style->unit_us == 0)
		style->unit_us = guess_unit_us((double) value);
	if (style->unit_us == 0)
		return MOMENT_UNKNOWN_UNIT;

	/* A thousandth has no exact binary form, so nanoseconds are divided. */
	long double us = style->unit_us < 1 ? value / 1000 : value * style->unit_us;

	if (!(fabsl(us) < MAX_MOMENT_US))
		return MOMENT_INVALID;
	*moment = (Moment){.kind = MOMENT_NUMBER, .us = llroundl(us)};
	return MOMENT_OK;
}

/* Returns what follows the date, or NULL.  Years need four digits, as two could be a day. */
static const char *
match_date(const char *text, const char *format, struct tm *date)
{
	*date = (struct tm){0};
	const char *rest = strptime(text, format, date);

	return rest != NULL && date->tm_year >= 1000 - 1900 && !isdigit((unsigned char) *rest) ? rest
																						   : NULL;
}

static MomentResult
parse_date(const char **text, MomentStyle *style, struct tm *date)
{
	static const char *const plain[] = {"%Y-%m-%d", "%Y/%m/%d",  "%d.%m.%Y", "%d %b %Y",
										"%d-%b-%Y", "%b %d, %Y", "%b %d %Y", "%d/%b/%Y"};
	const char *rest = NULL;
	struct tm month_first;

	for (int i = 0; i < CLI_LENGTH(plain) && rest == NULL; i++)
		rest = match_date(*text, plain[i], date);
	if (rest == NULL && style->date_order != DATE_ORDER_YMD)
	{
		bool slashes = strchr(*text, '/') != NULL;
		const char *dmy = match_date(*text, slashes ? "%d/%m/%Y" : "%d-%m-%Y", date);
		const char *mdy = match_date(*text, slashes ? "%m/%d/%Y" : "%m-%d-%Y", &month_first);

		if (style->date_order == DATE_ORDER_UNKNOWN && (dmy == NULL) != (mdy == NULL))
			style->date_order = dmy != NULL ? DATE_ORDER_DMY : DATE_ORDER_MDY;
		if (style->date_order == DATE_ORDER_UNKNOWN && dmy != NULL &&
			date->tm_mon != month_first.tm_mon)
			return MOMENT_UNKNOWN_ORDER;
		if (style->date_order == DATE_ORDER_MDY)
			*date = month_first;
		rest = style->date_order == DATE_ORDER_MDY ? mdy : dmy;
	}
	*text = rest;
	return rest != NULL ? MOMENT_OK : MOMENT_INVALID;
}

/* Returns what follows the time of day, which may be absent. */
static const char *
parse_clock(const char *text, int64_t *day_us)
{
	struct tm clock = {0};
	const char *start = text + (*text == 'T' || *text == ',' || *text == ':');
	const char *rest = strptime(start, " %H:%M:%S", &clock);
	double fraction_us = 0;

	if (rest != NULL && (*rest == '.' || *rest == ',') && isdigit((unsigned char) rest[1]))
	{
		double place_us = 1e6;

		for (rest++; isdigit((unsigned char) *rest); rest++)
		{
			place_us /= 10;
			fraction_us += (*rest - '0') * place_us;
		}
	}
	if (rest == NULL && (rest = strptime(start, " %H:%M", &clock)) == NULL)
		return text;
	rest += strspn(rest, " ");
	if (clock.tm_hour <= 12 && (strncasecmp(rest, "AM", 2) == 0 || strncasecmp(rest, "PM", 2) == 0))
	{
		clock.tm_hour = clock.tm_hour % 12 + (toupper((unsigned char) *rest) == 'P' ? 12 : 0);
		rest += 2;
	}
	*day_us = ((clock.tm_hour * 60 + clock.tm_min) * 60 + clock.tm_sec) * INT64_C(1000000) +
			  llround(fraction_us);
	return rest;
}

static bool
parse_zone(const char *text, Moment *moment)
{
	struct tm zone = {0};

	text += strspn(text, " ");
	moment->kind = *text == '\0' ? MOMENT_LOCAL : MOMENT_ZONED;
	moment->zone_s = 0;
	if (*text == '\0' || strcasecmp(text, "UTC") == 0 || strcasecmp(text, "GMT") == 0)
		return true;
	text = strptime(text, "%z", &zone);
	moment->zone_s = (int) zone.tm_gmtoff;
	return text != NULL && *text == '\0';
}

static MomentResult
parse_text(const char *text, MomentStyle *style, Moment *moment)
{
	struct tm date;
	int64_t day_us = 0;
	MomentResult result = parse_date(&text, style, &date);

	if (result != MOMENT_OK)
		return result;
	if (!parse_zone(parse_clock(text, &day_us), moment))
		return MOMENT_INVALID;

	/* timegm() turns 30 February into a day of March. */
	int day = date.tm_mday;

	moment->us = ((int64_t) timegm(&date) - moment->zone_s) * 1000000 + day_us;
	return date.tm_mday == day ? MOMENT_OK : MOMENT_INVALID;
}

/* 20240131, 202401310930 or 20240131093000, in the years 1900 to 2099. */
static bool
parse_compact(const char *text, MomentStyle *style, Moment *moment)
{
	size_t digits = strspn(text, "0123456789");
	char spelled[MOMENT_TEXT_BYTES];

	if (text[digits] != '\0' || (digits != 8 && digits != 12 && digits != 14) ||
		(strncmp(text, "19", 2) != 0 && strncmp(text, "20", 2) != 0))
		return false;
	snprintf(spelled, sizeof(spelled), "%.4s-%.2s-%.2s %.2s:%.2s:%.2s", text, text + 4, text + 6,
			 digits > 8 ? text + 8 : "00", digits > 8 ? text + 10 : "00",
			 digits > 12 ? text + 12 : "00");
	return parse_text(spelled, style, moment) == MOMENT_OK;
}

bool
moment_is_clock(const char *text)
{
	struct tm clock;

	return strptime(text, "%H:%M", &clock) != NULL;
}

MomentResult
moment_parse(const char *text, MomentStyle *style, Moment *moment)
{
	text += strspn(text, " ");
	if (style->unit_us == 0 && parse_compact(text, style, moment))
		return MOMENT_OK;
	if (text[strspn(text, "0123456789+-.eE ")] == '\0')
	{
		char *end;
		long double value = strtold(text, &end);

		if (end != text && end[strspn(end, " ")] == '\0')
			return scale_number(value, style, moment);
	}
	if (strchr(text, ',') != NULL && text[strspn(text, "0123456789+-.,")] == '\0')
		return MOMENT_DECIMAL_COMMA;
	if (isdigit((unsigned char) *text) && text[strspn(text, "0123456789")] == ':')
		return MOMENT_NO_DATE;
	return parse_text(text, style, moment);
}

const char *
moment_problem(MomentResult result)
{
	switch (result)
	{
		case MOMENT_NO_DATE:
			return "has no date; put one before it, or in a column named date";
		case MOMENT_DECIMAL_COMMA:
			return "has a comma, which could mark decimals or thousands; write numbers like 1234.5";
		case MOMENT_UNKNOWN_ORDER:
			return "could have the day or the month first; give --date-order dmy, mdy or ymd";
		case MOMENT_UNKNOWN_UNIT:
			return "could be in several units, such as seconds or a spreadsheet's days; give "
				   "--time-unit";
		default:
			return "is not a time; write it like 2024-01-31 09:30:00.25, or as a number";
	}
}

void
moment_format(const Moment *moment, char text[MOMENT_TEXT_BYTES])
{
	int64_t local_us = moment->us + moment->zone_s * INT64_C(1000000);
	int fraction_us = (int) ((local_us % 1000000 + 1000000) % 1000000);
	time_t seconds = (time_t) ((local_us - fraction_us) / 1000000);
	struct tm parts;

	gmtime_r(&seconds, &parts);

	int year = parts.tm_year + 1900;
	size_t used = (size_t) snprintf(text, MOMENT_TEXT_BYTES, "%04d-%02d-%02d %02d:%02d:%02d.%06d%s",
									year > 0 ? year : 1 - year, parts.tm_mon + 1, parts.tm_mday,
									parts.tm_hour, parts.tm_min, parts.tm_sec, fraction_us,
									year > 0 ? "" : " BC ");

	if (moment->kind != MOMENT_LOCAL)
		snprintf(text + used, MOMENT_TEXT_BYTES - used, "%c%02d:%02d:%02d",
				 moment->zone_s < 0 ? '-' : '+', abs(moment->zone_s) / 3600,
				 abs(moment->zone_s) / 60 % 60, abs(moment->zone_s) % 60);
}
