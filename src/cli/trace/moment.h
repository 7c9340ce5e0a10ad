/*
 * moment.h
 *		Reads times as files give them: dates in text, epoch numbers, or seconds from a start.
 */
#ifndef DSQOS_CLI_TRACE_MOMENT_H
#define DSQOS_CLI_TRACE_MOMENT_H

#include <stdbool.h>
#include <stdint.h>

#define MOMENT_TEXT_BYTES 64

/* Keeps the difference of two moments within 64 bits. */
#define MAX_MOMENT_US 4e18L

typedef enum DateOrder
{
	DATE_ORDER_UNKNOWN,
	DATE_ORDER_DMY,
	DATE_ORDER_MDY,
	DATE_ORDER_YMD
} DateOrder;

/* What a column's values leave open.  The first value that settles a part sets it for the rest. */
typedef struct MomentStyle
{
	DateOrder date_order;
	double unit_us; /* of a number; 0 while unknown */
} MomentStyle;

typedef enum MomentKind
{
	MOMENT_LOCAL,  /* a date with no zone, counted as if in UTC */
	MOMENT_ZONED,  /* a date with a zone */
	MOMENT_NUMBER, /* since 1970, or since any start */
} MomentKind;

typedef struct Moment
{
	MomentKind kind;
	int64_t us;
	int zone_s; /* east of UTC, as written */
} Moment;

typedef enum MomentResult
{
	MOMENT_OK,
	MOMENT_INVALID,
	MOMENT_NO_DATE,
	MOMENT_DECIMAL_COMMA,
	MOMENT_UNKNOWN_ORDER,
	MOMENT_UNKNOWN_UNIT
} MomentResult;

extern MomentResult moment_parse(const char *text, MomentStyle *style, Moment *moment);

/* Whether the text starts with a time of day, such as 9:30. */
extern bool moment_is_clock(const char *text);

/* The end of a sentence that starts with the value: the cause, and the way out. */
extern const char *moment_problem(MomentResult result);

/* ISO 8601, which the server reads the same way under every DateStyle. */
extern void moment_format(const Moment *moment, char text[MOMENT_TEXT_BYTES]);

#endif
