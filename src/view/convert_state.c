/*
 * convert_state.c
 *		Turns an aggregate's stored state into that of the same call over other types.
 *
 * sum, avg, variance and stddev have a state for each type of integer and for numeric, and each
 * holds some of the same Sums.  Those of type internal are read and written as numeric.c serializes
 * them, which is alike in every supported server.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "libpq/pqformat.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/regproc.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "view/aggregate.h"
#include "view/combiner.h"
#include "view/convert_state.h"
#include "view/pick.h"

/* The fields that come before a number's digits: their count, the weight, the sign and the scale.
 */
#define NUMBER_HEADER_FIELDS 4

/* The counts of NaN, Infinity and -Infinity. */
#define SPECIAL_COUNTS 3

/* A state without specials may be an int128, which has room for this much. */
#define LARGEST_INTEGER_SUM "1e38"

typedef struct Sums
{
	int64 count;
	Datum sum; /* numeric, as is squares */
	Datum squares;
} Sums;

typedef struct SumsFormat
{
	Oid transition;
	Oid state_type;
	bool has_squares;
	bool has_specials; /* the greatest scale, how often it came, and SPECIAL_COUNTS */
} SumsFormat;

static const SumsFormat formats[] = {
	{F_INT2_SUM, INT8OID, false, false},
	{F_INT4_SUM, INT8OID, false, false},
	{F_INT2_AVG_ACCUM, INT8ARRAYOID, false, false},
	{F_INT4_AVG_ACCUM, INT8ARRAYOID, false, false},
	{F_INT8_AVG_ACCUM, INTERNALOID, false, false},
	{F_NUMERIC_AVG_ACCUM, INTERNALOID, false, true},
	{F_INT2_ACCUM, INTERNALOID, true, false},
	{F_INT4_ACCUM, INTERNALOID, true, false},
	{F_INT8_ACCUM, INTERNALOID, true, true},
	{F_NUMERIC_ACCUM, INTERNALOID, true, true},
};

typedef struct StateConverter
{
	Converter base;
	Combiner *from;
	Combiner *to;
	const SumsFormat *from_format; /* for Sums, as is to_format */
	const SumsFormat *to_format;
	const Converter *value; /* for a Pick */
} StateConverter;

static Oid
transition_of(const Aggref *aggregate)
{
	return GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggtransfn,
						   ObjectIdGetDatum(aggregate->aggfnoid));
}

static const SumsFormat *
format_of(const Aggref *aggregate)
{
	for (size_t i = 0; i < lengthof(formats); i++)
		if (formats[i].transition == transition_of(aggregate))
			return &formats[i];
	return NULL;
}

static StringInfoData
start_reading(Datum bytes)
{
	bytea *read = DatumGetByteaPP(bytes);

	return (StringInfoData){.data = VARDATA_ANY(read), .len = (int) VARSIZE_ANY_EXHDR(read)};
}

/* A state has numeric's binary format, but with header fields of four bytes in place of two. */
static void
copy_number(StringInfo from, int from_field_bytes, StringInfo to, int to_field_bytes)
{
	int digit_bytes = 0;

	for (int i = 0; i < NUMBER_HEADER_FIELDS; i++)
	{
		int32 field = (int32) pq_getmsgint(from, from_field_bytes);

		if (i == 0)
			digit_bytes = field * (int) sizeof(int16);
		pq_sendint(to, i == 1 ? (int16) field : field, to_field_bytes);
	}
	pq_sendbytes(to, pq_getmsgbytes(from, digit_bytes), digit_bytes);
}

static Datum
read_number(StringInfo state)
{
	StringInfo sent = makeStringInfo();

	copy_number(state, sizeof(int32), sent, sizeof(int16));
	return DirectFunctionCall3(numeric_recv, PointerGetDatum(sent), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}

static void
write_number(StringInfo state, Datum number)
{
	StringInfoData sent = start_reading(DirectFunctionCall1(numeric_send, number));

	copy_number(&sent, sizeof(int16), state, sizeof(int32));
}

static void
refuse_sum(const StateConverter *converter)
{
	ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
			errmsg("a stored sum does not fit aggregate %s",
				   format_procedure(combiner_aggregate(converter->to)->aggfnoid)));
}

/* One side of every conversion takes only integers. */
static Datum
as_integer(const StateConverter *converter, Datum number)
{
	Datum whole = DirectFunctionCall2(numeric_trunc, number, Int32GetDatum(0));
	Datum largest = DirectFunctionCall3(numeric_in, CStringGetDatum(LARGEST_INTEGER_SUM),
										ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	if (DatumGetBool(DirectFunctionCall2(numeric_ne, whole, number)) ||
		(!converter->to_format->has_specials &&
		 DatumGetBool(
			 DirectFunctionCall2(numeric_gt, DirectFunctionCall1(numeric_abs, whole), largest))))
		refuse_sum(converter);
	return whole;
}

/* Checks the stamp that combiner_seal() has put before the bytes, and passes over it. */
static StringInfoData
open_sealed(Combiner *combiner, Datum stored)
{
	NullableDatum stamp =
		combiner_seal(combiner, (NullableDatum){.value = CStringGetTextDatum("")});
	StringInfoData state = start_reading(stored);

	combiner_add(combiner, &(Combined){0}, (NullableDatum){.value = stored}, CurrentMemoryContext);
	pq_getmsgbytes(&state, start_reading(stamp.value).len);
	return state;
}

static Sums
read_serialized(const StateConverter *converter, Datum stored)
{
	StringInfoData state = open_sealed(converter->from, stored);
	Sums sums = {.count = pq_getmsgint64(&state)};

	sums.sum = as_integer(converter, read_number(&state));
	if (converter->from_format->has_squares)
		sums.squares = as_integer(converter, read_number(&state));
	if (converter->from_format->has_specials)
	{
		pq_getmsgbytes(&state, sizeof(int32) + sizeof(int64));
		for (int i = 0; i < SPECIAL_COUNTS; i++)
			if (pq_getmsgint64(&state) != 0)
				refuse_sum(converter);
	}
	pq_getmsgend(&state);
	return sums;
}

static Datum
write_serialized(const SumsFormat *format, Sums sums)
{
	StringInfoData state;

	pq_begintypsend(&state);
	pq_sendint64(&state, sums.count);
	write_number(&state, sums.sum);
	if (format->has_squares)
		write_number(&state, sums.squares);
	if (format->has_specials)
	{
		pq_sendint32(&state, 0);
		pq_sendint64(&state, sums.count);
		for (int i = 0; i < SPECIAL_COUNTS; i++)
			pq_sendint64(&state, 0);
	}
	return PointerGetDatum(pq_endtypsend(&state));
}

/* sum() over int4 has no count, and over other types asks only whether it is 0. */
static Sums
read_sums(const StateConverter *converter, Datum stored)
{
	Datum *pair;
	int length;

	if (converter->from_format->state_type == INTERNALOID)
		return read_serialized(converter, stored);
	if (converter->from_format->state_type == INT8OID)
		return (Sums){.count = 1, .sum = DirectFunctionCall1(int8_numeric, stored)};
	deconstruct_array(DatumGetArrayTypeP(stored), INT8OID, sizeof(int64), FLOAT8PASSBYVAL,
					  TYPALIGN_DOUBLE, &pair, NULL, &length);
	if (length != 2)
		refuse_sum(converter);
	return (Sums){.count = DatumGetInt64(pair[0]),
				  .sum = DirectFunctionCall1(int8_numeric, pair[1])};
}

/* A count of 0 must give a null, which a state of sum() over int4 says by being one. */
static NullableDatum
convert_sums(const Converter *self, NullableDatum stored)
{
	const StateConverter *converter = (const StateConverter *) self;
	Oid type = converter->to_format->state_type;
	Sums sums = stored.isnull ? (Sums){.sum = NumericGetDatum(int64_to_numeric(0))}
							  : read_sums(converter, stored.value);

	if (sums.count == 0 && type != INT8ARRAYOID)
		return (NullableDatum){.isnull = true};
	if (type == INTERNALOID)
		return combiner_seal(
			converter->to, (NullableDatum){.value = write_serialized(converter->to_format, sums)});

	Datum pair[] = {Int64GetDatum(sums.count), DirectFunctionCall1(numeric_int8, sums.sum)};

	if (type == INT8OID)
		return (NullableDatum){.value = pair[1]};
	return (NullableDatum){.value = PointerGetDatum(construct_array(
							   pair, 2, INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE))};
}

static NullableDatum
convert_pick(const Converter *self, NullableDatum stored)
{
	const StateConverter *converter = (const StateConverter *) self;
	Combined old = {0};
	Combined new = {0};

	if (stored.isnull)
		return stored;
	combiner_add(converter->from, &old, stored, CurrentMemoryContext);

	TimestampTz at = ((Pick *) DatumGetPointer(old.state.value))->at;
	NullableDatum row[] = {convert_value(converter->value, combiner_finish(converter->from, &old)),
						   {.value = TimestampTzGetDatum(at)}};

	combiner_advance(converter->to, &new, row, CurrentMemoryContext);
	return combiner_store(converter->to, &new);
}

static const Converter *
create_converter(const Aggref *from, const Aggref *to, StateConverter fields)
{
	fields.from = combiner_create_for_rows(from, true);
	fields.to = combiner_create_for_rows(to, true);
	return memcpy(palloc(sizeof(fields)), &fields, sizeof(fields));
}

static bool
is_pick(const Aggref *aggregate)
{
	return aggregate_is_ours(aggregate->aggfnoid, "first") ||
		   aggregate_is_ours(aggregate->aggfnoid, "last");
}

static const Converter *
pick_converter(const Aggref *from, const Aggref *to)
{
	Node *old = (Node *) linitial_node(TargetEntry, from->args)->expr;
	Node *new = (Node *) linitial_node(TargetEntry, to->args)->expr;
	const Converter *value =
		value_converter(exprType(old), exprTypmod(old), exprType(new), exprTypmod(new));

	if (value == NULL && exprType(old) == exprType(new))
		return NULL;
	return create_converter(from, to, (StateConverter){{convert_pick}, .value = value});
}

/* The state of standard_error() knows a key only by its hash. */
static bool
keys_hash_alike(const Aggref *from, const Aggref *to)
{
	return aggregate_key(from) && types_hash_alike(exprType((Node *) aggregate_key(from)),
												   exprType((Node *) aggregate_key(to)));
}

static bool
are_built_in_namesakes(const Aggref *from, const Aggref *to)
{
	return from->aggfnoid < FirstGenbkiObjectId && to->aggfnoid < FirstGenbkiObjectId &&
		   strcmp(get_func_name(from->aggfnoid), get_func_name(to->aggfnoid)) == 0;
}

const Converter *
state_converter(const Aggref *from, const Aggref *to)
{
	bool same = from->aggfnoid == to->aggfnoid;
	Oid from_type = aggregate_state_type(from);
	Oid to_type = aggregate_state_type(to);
	StateConverter sums = {
		{convert_sums}, .from_format = format_of(from), .to_format = format_of(to)};

	if (same && is_pick(from))
		return pick_converter(from, to);
	if (same && (equal(from->aggargtypes, to->aggargtypes) || keys_hash_alike(from, to)))
		return NULL;
	if (are_built_in_namesakes(from, to) && sums.from_format && sums.to_format)
		return create_converter(from, to, sums);

	/* These are count, min, max and the like, and the sums of floats. */
	if (are_built_in_namesakes(from, to) && from_type != INTERNALOID && to_type != INTERNALOID &&
		types_are_akin(from_type, to_type))
		return value_converter(from_type, -1, to_type, -1);
	return refusing_converter(psprintf("the state of aggregate %s cannot be converted",
									   format_procedure(from->aggfnoid)));
}
