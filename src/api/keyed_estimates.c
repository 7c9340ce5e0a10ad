/*
 * keyed_estimates.c
 *		The aggregates that allow for how rows were drawn: count_distinct() and standard_error().
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/hsearch.h"

#include "compat.h"
#include "core/random.h"
#include "core/weights.h"
#include "stream/columns.h"

/* The sums of keys share these, with random signs.  The error bar is then good to about 6%. */
#define KEY_SUMS 128
#define ROW_VARIANCE KEY_SUMS /* the place of the variance of rows that were drawn one by one */
#define VARIANCE_PLACES (KEY_SUMS + 1)

typedef struct Key
{
	const KeyColumn *column;
	Datum value;
} Key;

typedef struct KeyEntry
{
	Key key;
	double weight; /* the least of its rows */
} KeyEntry;

/* The aggregate's argument of that number, as a key. */
static const KeyColumn *
key_argument(FunctionCallInfo fcinfo, int number)
{
	if (fcinfo->flinfo->fn_extra == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
		KeyColumn *column = palloc(sizeof(KeyColumn));

		*column = key_of_type(get_fn_expr_argtype(fcinfo->flinfo, number), PG_GET_COLLATION());
		fcinfo->flinfo->fn_extra = column;
		MemoryContextSwitchTo(previous);
	}
	return fcinfo->flinfo->fn_extra;
}

static uint32
hash_key(const void *key, Size size)
{
	return key_column_hash(((const Key *) key)->column, ((const Key *) key)->value);
}

static int
keys_differ(const void *a, const void *b, Size size)
{
	return !key_column_equal(((const Key *) a)->column, ((const Key *) a)->value,
							 ((const Key *) b)->value);
}

/* A key is seen if its likeliest row is.  One that was drawn row by row is too common to miss. */
PG_FUNCTION_INFO_V1(dsqos_count_distinct_step);
Datum
dsqos_count_distinct_step(PG_FUNCTION_ARGS)
{
	HASHCTL control = {.keysize = sizeof(Key),
					   .entrysize = sizeof(KeyEntry),
					   .hash = hash_key,
					   .match = keys_differ};
	bool found;

	if (!AggCheckCallContext(fcinfo, &control.hcxt))
		elog(ERROR, "a part of dsqos.count_distinct() was called outside an aggregate");

	HTAB *keys = PG_ARGISNULL(0)
					 ? hash_create("dsqos.count_distinct", 8, &control,
								   HASH_ELEM | HASH_FUNCTION | HASH_COMPARE | HASH_CONTEXT)
					 : (HTAB *) PG_GETARG_POINTER(0);

	if (PG_ARGISNULL(1) || PG_ARGISNULL(2))
		PG_RETURN_POINTER(keys);

	Key key = {key_argument(fcinfo, 1), PG_GETARG_DATUM(1)};
	double weight = weight_draw(PG_GETARG_FLOAT8(2)) == OWN_DRAW ? 1 : PG_GETARG_FLOAT8(2);
	KeyEntry *entry = hash_search(keys, &key, HASH_ENTER, &found);

	if (!found)
	{
		MemoryContext previous = MemoryContextSwitchTo(control.hcxt);

		entry->key.value =
			datumCopy(key.value, key.column->type->typbyval, key.column->type->typlen);
		MemoryContextSwitchTo(previous);
	}
	entry->weight = found ? Min(entry->weight, weight) : weight;
	PG_RETURN_POINTER(keys);
}

PG_FUNCTION_INFO_V1(dsqos_count_distinct_final);
Datum
dsqos_count_distinct_final(PG_FUNCTION_ARGS)
{
	HASH_SEQ_STATUS scan;
	const KeyEntry *entry;
	double count = 0;

	if (PG_ARGISNULL(0))
		PG_RETURN_FLOAT8(0);
	hash_seq_init(&scan, (HTAB *) PG_GETARG_POINTER(0));
	while ((entry = hash_seq_search(&scan)) != NULL)
		count += entry->weight;
	PG_RETURN_FLOAT8(count);
}

/*
 * Each row is kept by a draw of its own, with chance 1/w.  The Horvitz-Thompson estimate of the
 * variance of sum(x * w) is then the sum of x^2 w (w - 1) over the rows kept.
 */
PG_FUNCTION_INFO_V1(dsqos_add_sampling_variance);
Datum
dsqos_add_sampling_variance(PG_FUNCTION_ARGS)
{
	float8 variance = PG_GETARG_FLOAT8(0);
	float8 x = PG_GETARG_FLOAT8(1);
	float8 weight = PG_GETARG_FLOAT8(2);

	PG_RETURN_FLOAT8(weight <= 1 ? variance : variance + x * x * weight * (weight - 1));
}

/* With a key, the state of standard_error() is an empty array until a row has been shed. */
static double *
places_in(ArrayType *state)
{
	if (ARR_NDIM(state) == 0)
		return NULL;
	if (ARR_NDIM(state) != 1 || ARR_DIMS(state)[0] != VARIANCE_PLACES || ARR_HASNULL(state))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the array is not a state of dsqos.standard_error()"));
	return (double *) ARR_DATA_PTR(state);
}

static ArrayType *
zeroed_state(void)
{
	Datum zeroes[VARIANCE_PLACES];

	for (int i = 0; i < VARIANCE_PLACES; i++)
		zeroes[i] = Float8GetDatum(0);
	return construct_array(zeroes, VARIANCE_PLACES, FLOAT8OID, sizeof(float8), FLOAT8PASSBYVAL,
						   TYPALIGN_DOUBLE);
}

/*
 * A key's variance is the square of the sum of x * sqrt(w * (w - 1)) over its rows: exactly so if
 * they weigh the same, and else a little less.  A NULL key is a key too, as it is for the draw.
 */
PG_FUNCTION_INFO_V1(dsqos_key_variance_step);
Datum
dsqos_key_variance_step(PG_FUNCTION_ARGS)
{
	if (PG_ARGISNULL(0))
		PG_RETURN_NULL();
	if (PG_ARGISNULL(1) || PG_ARGISNULL(2) || PG_GETARG_FLOAT8(2) <= 1)
		PG_RETURN_DATUM(PG_GETARG_DATUM(0));

	ArrayType *state = AggCheckCallContext(fcinfo, NULL) ? PG_GETARG_ARRAYTYPE_P(0)
														 : PG_GETARG_ARRAYTYPE_P_COPY(0);
	double weight = PG_GETARG_FLOAT8(2);
	double part = PG_GETARG_FLOAT8(1) * sqrt(weight * (weight - 1));
	Random mixer = {PG_ARGISNULL(3) ? 0
									: key_column_hash(key_argument(fcinfo, 3), PG_GETARG_DATUM(3))};
	uint64 bits = random_bits(&mixer);

	if (places_in(state) == NULL)
		state = zeroed_state();
	if (weight_draw(weight) == OWN_DRAW)
		places_in(state)[ROW_VARIANCE] += part * part;
	else
		places_in(state)[bits % KEY_SUMS] += bits >> 63 ? part : -part;
	PG_RETURN_ARRAYTYPE_P(state);
}

PG_FUNCTION_INFO_V1(dsqos_key_variance_combine);
Datum
dsqos_key_variance_combine(PG_FUNCTION_ARGS)
{
	ArrayType *sum = PG_GETARG_ARRAYTYPE_P_COPY(0);
	const double *more = places_in(PG_GETARG_ARRAYTYPE_P(1));
	double *places = places_in(sum);

	if (places == NULL)
		PG_RETURN_ARRAYTYPE_P(PG_GETARG_ARRAYTYPE_P_COPY(1));
	for (int i = 0; more && i < VARIANCE_PLACES; i++)
		places[i] += more[i];
	PG_RETURN_ARRAYTYPE_P(sum);
}

PG_FUNCTION_INFO_V1(dsqos_key_variance_final);
Datum
dsqos_key_variance_final(PG_FUNCTION_ARGS)
{
	const double *places = places_in(PG_GETARG_ARRAYTYPE_P(0));
	double variance = places ? places[ROW_VARIANCE] : 0;

	for (int i = 0; places && i < KEY_SUMS; i++)
		variance += places[i] * places[i];
	PG_RETURN_FLOAT8(sqrt(variance));
}
