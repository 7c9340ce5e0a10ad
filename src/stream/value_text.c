/*
 * value_text.c
 *		Prints values as text that their types read back, in proportion to their size.
 *
 * A numeric of 8 bytes, 1e131071, prints as 128 kB, so a small jsonb or array can print as more
 * than a text holds.  This file therefore takes apart every type that can contain a numeric.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/multirangetypes.h"
#include "utils/typcache.h"

#include "stream/value_text.h"

#define ESCAPE_BYTES ((Size) 64 * 1024)
#define FREE_ZEROS 16  /* so that ordinary numbers always print as usual */
#define GROUP_DIGITS 4 /* numeric_send() gives digits in base 10,000 */

void
append_json_string(StringInfo json, const char *text, Size length)
{
	StringInfoData escaped;

	initStringInfo(&escaped);
	appendStringInfoChar(json, '"');

	/* In a server's encoding no byte of a longer character needs escaping, so any cut will do. */
	for (Size done = 0; done < length; done += ESCAPE_BYTES)
	{
		char *part = pnstrdup(text + done, Min(ESCAPE_BYTES, length - done));

		CHECK_FOR_INTERRUPTS();
		resetStringInfo(&escaped);
		escape_json(&escaped, part);
		appendBinaryStringInfo(json, escaped.data + 1, escaped.len - 2);
		pfree(part);
	}
	appendStringInfoChar(json, '"');
	pfree(escaped.data);
}

/* groups is what follows the header in numeric_send()'s format. */
static char *
with_exponent(StringInfo groups, int count, int exponent, bool negative)
{
	StringInfoData text;

	if (count == 0)
		return pstrdup("0");
	initStringInfo(&text);
	appendStringInfo(&text, "%s%u", negative ? "-" : "", pq_getmsgint(groups, 2));
	while (--count > 0)
		appendStringInfo(&text, "%04u", pq_getmsgint(groups, 2));
	for (; text.data[text.len - 1] == '0'; text.len--)
		exponent++;
	appendStringInfo(&text, "e%d", exponent);

	char *number = pstrdup(text.data); /* a StringInfo takes 1 kB */

	pfree(text.data);
	return number;
}

static char *
numeric_text(Numeric number, int *spare_zeros)
{
	bytea *sent = DatumGetByteaP(DirectFunctionCall1(numeric_send, NumericGetDatum(number)));
	StringInfoData fields = {.data = VARDATA(sent), .len = (int) (VARSIZE(sent) - VARHDRSZ)};
	int count = (int) pq_getmsgint(&fields, 2);
	int whole_groups = (int16) pq_getmsgint(&fields, 2) + 1;
	bool negative = pq_getmsgint(&fields, 2) != 0;
	int scale = (int) pq_getmsgint(&fields, 2);
	int zeros = (Max(whole_groups, 0) - count) * GROUP_DIGITS + scale - FREE_ZEROS;
	char *text;

	if (zeros > *spare_zeros && !numeric_is_nan(number) && !numeric_is_inf(number))
		text = with_exponent(&fields, count, (whole_groups - count) * GROUP_DIGITS, negative);
	else
	{
		*spare_zeros -= Min(Max(zeros, 0), *spare_zeros);
		text = DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(number)));
	}
	pfree(sent);
	return text;
}

static void
append_scalar(StringInfo json, const JsonbValue *value, int *spare_zeros)
{
	if (value->type == jbvString)
		append_json_string(json, value->val.string.val, value->val.string.len);
	else if (value->type == jbvNumeric)
	{
		char *text = numeric_text(value->val.numeric, spare_zeros);

		appendStringInfoString(json, text);
		pfree(text);
	}
	else if (value->type == jbvBool)
		appendStringInfoString(json, value->val.boolean ? "true" : "false");
	else
		appendStringInfoString(json, "null");
}

static char *
jsonb_text(Jsonb *document, int *spare_zeros)
{
	JsonbIterator *iterator = JsonbIteratorInit(&document->root);
	JsonbIteratorToken token;
	JsonbValue value;
	StringInfoData json;
	const char *separator = "";

	initStringInfo(&json);
	while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (JB_ROOT_IS_SCALAR(document) && token != WJB_ELEM)
			continue;
		if (token == WJB_END_ARRAY || token == WJB_END_OBJECT)
		{
			appendStringInfoChar(&json, token == WJB_END_ARRAY ? ']' : '}');
			separator = ", ";
			continue;
		}
		appendStringInfoString(&json, separator);
		if (token == WJB_BEGIN_ARRAY || token == WJB_BEGIN_OBJECT)
		{
			appendStringInfoChar(&json, token == WJB_BEGIN_ARRAY ? '[' : '{');
			separator = "";
			continue;
		}
		append_scalar(&json, &value, spare_zeros);
		separator = token == WJB_KEY ? ": " : ", ";
	}
	return json.data;
}

static Datum
text_datum(Datum value, Oid type, int *spare_zeros)
{
	char *text = value_text(value, type, spare_zeros);
	Datum datum = CStringGetTextDatum(text);

	pfree(text);
	return datum;
}

/* Prints an array of the elements' texts, which has the same bounds and quotes. */
static char *
array_text(ArrayType *array, int *spare_zeros)
{
	TypeCacheEntry *element = lookup_type_cache(ARR_ELEMTYPE(array), 0);
	Datum *values;
	bool *nulls;
	int count;

	deconstruct_array(array, element->type_id, element->typlen, element->typbyval,
					  element->typalign, &values, &nulls, &count);
	for (int i = 0; i < count; i++)
		if (!nulls[i])
			values[i] = text_datum(values[i], element->type_id, spare_zeros);
	array = construct_md_array(values, nulls, ARR_NDIM(array), ARR_DIMS(array), ARR_LBOUND(array),
							   TEXTOID, -1, false, TYPALIGN_INT);
	return OidOutputFunctionCall(F_ARRAY_OUT, PointerGetDatum(array));
}

/* Prints a record of the fields' texts. */
static char *
composite_text(HeapTupleHeader header, int *spare_zeros)
{
	TupleDesc desc = lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(header),
												 HeapTupleHeaderGetTypMod(header));
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	Datum *values = palloc(sizeof(Datum) * desc->natts);
	bool *nulls = palloc(sizeof(bool) * desc->natts);
	int count = 0;

	heap_deform_tuple(&tuple, desc, values, nulls);
	for (int i = 0; i < desc->natts; i++)
	{
		if (TupleDescAttr(desc, i)->attisdropped)
			continue;
		if (!nulls[i])
			values[count] = text_datum(values[i], TupleDescAttr(desc, i)->atttypid, spare_zeros);
		nulls[count++] = nulls[i];
	}

	TupleDesc texts = CreateTemplateTupleDesc(count);

	for (int attno = 1; attno <= count; attno++)
		TupleDescInitEntry(texts, (AttrNumber) attno, "field", TEXTOID, -1, 0);
	return OidOutputFunctionCall(
		F_RECORD_OUT, HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(texts), values, nulls)));
}

/* Only for ranges of numeric, whose bounds need no quotes. */
static char *
range_text(const RangeType *range, int *spare_zeros)
{
	RangeBound lower;
	RangeBound upper;
	bool empty;

	range_deserialize(lookup_type_cache(RangeTypeGetOid(range), TYPECACHE_RANGE_INFO), range,
					  &lower, &upper, &empty);
	if (empty)
		return pstrdup("empty");

	const char *from = lower.infinite ? "" : value_text(lower.val, NUMERICOID, spare_zeros);
	const char *to = upper.infinite ? "" : value_text(upper.val, NUMERICOID, spare_zeros);

	return psprintf("%c%s,%s%c", lower.inclusive ? '[' : '(', from, to,
					upper.inclusive ? ']' : ')');
}

static char *
multirange_text(const MultirangeType *ranges, int *spare_zeros)
{
	TypeCacheEntry *type =
		lookup_type_cache(MultirangeTypeGetOid(ranges), TYPECACHE_MULTIRANGE_INFO);
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfoChar(&text, '{');
	for (int i = 0; i < (int) ranges->rangeCount; i++)
		appendStringInfo(&text, "%s%s", i > 0 ? "," : "",
						 range_text(multirange_get_range(type->rngtype, ranges, i), spare_zeros));
	appendStringInfoChar(&text, '}');
	return text.data;
}

static bool
may_contain_numeric(Oid declared_type)
{
	Oid type = getBaseType(declared_type);

	if (type_is_array(type))
		return may_contain_numeric(get_element_type(type));
	if (type_is_multirange(type))
		return may_contain_numeric(get_multirange_range(type));
	if (type_is_range(type))
		return getBaseType(get_range_subtype(type)) == NUMERICOID;
	return type == NUMERICOID || type == JSONBOID || type_is_rowtype(type);
}

char *
value_text(Datum value, Oid declared_type, int *spare_zeros)
{
	Oid type = getBaseType(declared_type);
	Oid output;
	bool varlena;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (type == NUMERICOID)
		return numeric_text(DatumGetNumeric(value), spare_zeros);
	if (type == JSONBOID)
		return jsonb_text(DatumGetJsonbP(value), spare_zeros);
	if (!may_contain_numeric(type))
	{
		getTypeOutputInfo(type, &output, &varlena);
		return OidOutputFunctionCall(output, value);
	}
	if (type_is_array(type))
		return array_text(DatumGetArrayTypeP(value), spare_zeros);
	if (type_is_multirange(type))
		return multirange_text(DatumGetMultirangeTypeP(value), spare_zeros);
	if (type_is_range(type))
		return range_text(DatumGetRangeTypeP(value), spare_zeros);
	return composite_text(DatumGetHeapTupleHeader(value), spare_zeros);
}
