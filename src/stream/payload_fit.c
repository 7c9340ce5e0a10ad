/*
 * payload_fit.c
 *		Fits a payload's keys to columns, and its values to their types.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/timestamp.h"

#include "stream/payload_fit.h"

/* As in dsqos replay, a number's unit shows in its size if it falls between 1973 and 2103. */
#define MIN_EPOCH_S 1e8
#define MAX_EPOCH_S 4.2e9
#define MAX_EPOCH_CHARACTERS 30

static bool
accepts_values(Form_pg_attribute column)
{
	return !column->attisdropped && !column->attgenerated &&
		   column->attidentity != ATTRIBUTE_IDENTITY_ALWAYS;
}

static Spelling
spell(const char *name)
{
	char *folded = TextDatumGetCString(
		DirectFunctionCall1Coll(lower, DEFAULT_COLLATION_OID, CStringGetTextDatum(name)));
	char *bare = palloc0(strlen(folded) + 1);
	int length = 0;

	for (const char *c = folded; *c != '\0'; c++)
		if (IS_HIGHBIT_SET(*c) || isalnum((unsigned char) *c))
			bare[length++] = *c;
	return (Spelling){folded, bare};
}

Bitmapset *
payload_fit_key(TupleDesc desc, Spelling *spellings, const char *key, Fit *best)
{
	Bitmapset *columns = NULL;

	*best = FIT_EXACT;
	for (int i = 0; i < desc->natts; i++)
		if (strcmp(NameStr(TupleDescAttr(desc, i)->attname), key) == 0)
			return accepts_values(TupleDescAttr(desc, i)) ? bms_make_singleton(i) : NULL;

	Spelling given = spell(key);

	*best = FIT_BUT_PUNCTUATION;
	for (int i = 0; i < desc->natts; i++)
	{
		Spelling *name = &spellings[i];
		Fit fit = FIT_NONE;

		if (!accepts_values(TupleDescAttr(desc, i)))
			continue;
		if (name->folded == NULL)
			*name = spell(NameStr(TupleDescAttr(desc, i)->attname));
		if (strcmp(name->folded, given.folded) == 0)
			fit = FIT_BUT_CASE;
		else if (given.bare[0] != '\0' && strcmp(name->bare, given.bare) == 0)
			fit = FIT_BUT_PUNCTUATION;
		if (fit >= *best)
			columns = bms_add_member(fit > *best ? NULL : columns, i);
		*best = Max(*best, fit);
	}
	return columns;
}

/* The value as a number, if it is one or is a string of digits with at most one point.  Else NULL.
 */
static Numeric
as_number(const JsonbValue *value)
{
	if (value->type == jbvNumeric)
		return value->val.numeric;
	if (value->type != jbvString || value->val.string.len > MAX_EPOCH_CHARACTERS)
		return NULL;

	char *text = pnstrdup(value->val.string.val, value->val.string.len);
	const char *rest = text + strspn(text, "0123456789");

	if (rest > text && *rest == '.')
		rest += 1 + strspn(rest + 1, "0123456789");
	if (rest == text || *rest != '\0')
		return NULL;
	return DatumGetNumeric(DirectFunctionCall3(numeric_in, CStringGetDatum(text),
											   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}

/* Rewrites seconds to nanoseconds since 1970 as a time in UTC.  The server reads any other value.
 */
static void
fit_epoch(JsonbValue *value)
{
	Numeric number = as_number(value);

	if (number == NULL)
		return;

	double size =
		DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(number)));

	for (int digits = 0; digits <= 9; digits += 3, size /= 1000)
	{
		if (size < MIN_EPOCH_S || size > MAX_EPOCH_S)
			continue;

		Datum us =
			DirectFunctionCall2(numeric_mul, NumericGetDatum(number),
								NumericGetDatum(int64_div_fast_to_numeric(USECS_PER_SEC, digits)));
		TimestampTz at =
			time_t_to_timestamptz(0) + DatumGetInt64(DirectFunctionCall1(numeric_int8, us));
		char *text = JsonEncodeDateTime(NULL, TimestampTzGetDatum(at), TIMESTAMPTZOID, &(int){0});

		*value = (JsonbValue){.type = jbvString, .val.string = {(int) strlen(text), text}};
		return;
	}
}

void
payload_fit_value(JsonbValue *value, Oid type)
{
	if (type == TIMESTAMPTZOID || type == TIMESTAMPOID)
		fit_epoch(value);

	/* JSON has one kind of number, and many writers give a whole one as 1.0. */
	if (value->type == jbvNumeric && (type == INT2OID || type == INT4OID || type == INT8OID))
		value->val.numeric = DatumGetNumeric(
			DirectFunctionCall1(numeric_trim_scale, NumericGetDatum(value->val.numeric)));
}
