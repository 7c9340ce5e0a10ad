/*
 * sketch_functions.c
 *		The type dsqos.sketch, and its aggregates.
 *
 * The text form is "v1" and then " key:weight" for each bucket.  The binary form is that text.
 */
#include "postgres.h"

#include <ctype.h>
#include <math.h>

#include "fmgr.h"
#include "common/shortest_dec.h"
#include "libpq/pqformat.h"
#include "utils/builtins.h"
#include "utils/float.h"

#include "compat.h"
#include "core/sketch.h"

#define VERSION_MARK "v1"

typedef struct Sketch
{
	int32 vl_len_;
	int32 count; /* above 0 */
	SketchBucket buckets[FLEXIBLE_ARRAY_MEMBER];
} Sketch;

#define GETARG_SKETCH(n) ((Sketch *) PG_DETOAST_DATUM(PG_GETARG_DATUM(n)))

static Size
sketch_size(int count)
{
	return offsetof(Sketch, buckets) + sizeof(SketchBucket) * count;
}

/* Either may be empty, but not both. */
static Sketch *
merged(const SketchBucket *a, int a_count, const SketchBucket *b, int b_count)
{
	Sketch *sum = palloc(sketch_size(a_count + b_count));

	sum->count = sketch_merge(a, a_count, b, b_count, sum->buckets);
	SET_VARSIZE(sum, sketch_size(sum->count));
	for (int i = 0; i < sum->count; i++)
		if (isinf(sum->buckets[i].weight))
			float_overflow_error();
	return sum;
}

static void
refuse_text(const char *why)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("invalid input syntax for type dsqos.sketch"), errdetail_internal("%s", why));
}

static Sketch *
parse(char *text)
{
	SketchBucket *buckets = palloc(sizeof(SketchBucket) * SKETCH_MOST_BUCKETS);
	int count = 0;

	if (strncmp(text, VERSION_MARK " ", sizeof(VERSION_MARK)) != 0)
		refuse_text("It must start with \"" VERSION_MARK " \".");
	for (char *at = text + strlen(VERSION_MARK); *at != '\0'; count++)
	{
		const char *key = at + 1;
		SketchBucket bucket = {0};

		if (*at == ' ' && (*key == '-' || isdigit((unsigned char) *key)))
			bucket.key = strtol(key, &at, 10);
		if (at <= key || *at != ':' || isspace((unsigned char) at[1]))
			refuse_text("Each bucket must be written as key:weight, after one space.");
		bucket.weight = strtod(at + 1, &at);
		if (count == SKETCH_MOST_BUCKETS)
			refuse_text("It has more than " CppAsString2(SKETCH_MOST_BUCKETS) " buckets.");
		if (bucket.key < -SKETCH_KEY_OF_INFINITY || bucket.key > SKETCH_KEY_OF_NAN ||
			(count > 0 && bucket.key <= buckets[count - 1].key))
			refuse_text("A key is out of range, or out of order.");
		if (!isfinite(bucket.weight) || bucket.weight <= 0)
			refuse_text("Each weight must be a finite number above 0.");
		buckets[count] = bucket;
	}

	Sketch *sketch = merged(buckets, count, NULL, 0);

	pfree(buckets);
	return sketch;
}

static char *
unparse(const Sketch *sketch)
{
	StringInfoData text;
	char weight[DOUBLE_SHORTEST_DECIMAL_LEN];

	initStringInfo(&text);
	appendStringInfoString(&text, VERSION_MARK);
	for (int i = 0; i < sketch->count; i++)
	{
		double_to_shortest_decimal_buf(sketch->buckets[i].weight, weight);
		appendStringInfo(&text, " %d:%s", (int) sketch->buckets[i].key, weight);
	}
	return text.data;
}

PG_FUNCTION_INFO_V1(dsqos_sketch_in);
Datum
dsqos_sketch_in(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(parse(PG_GETARG_CSTRING(0)));
}

PG_FUNCTION_INFO_V1(dsqos_sketch_out);
Datum
dsqos_sketch_out(PG_FUNCTION_ARGS)
{
	PG_RETURN_CSTRING(unparse(GETARG_SKETCH(0)));
}

PG_FUNCTION_INFO_V1(dsqos_sketch_recv);
Datum
dsqos_sketch_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int length;

	PG_RETURN_POINTER(parse(pq_getmsgtext(message, message->len - message->cursor, &length)));
}

PG_FUNCTION_INFO_V1(dsqos_sketch_send);
Datum
dsqos_sketch_send(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(cstring_to_text(unparse(GETARG_SKETCH(0))));
}

/* (state, x) or (state, x, weight).  A row with a NULL, or that weighs nothing, is left out. */
PG_FUNCTION_INFO_V1(dsqos_sketch_step);
Datum
dsqos_sketch_step(PG_FUNCTION_ARGS)
{
	Sketch *sketch = PG_ARGISNULL(0) ? NULL : GETARG_SKETCH(0);
	double weight = PG_NARGS() < 3 ? 1 : PG_ARGISNULL(2) ? 0 : PG_GETARG_FLOAT8(2);

	if (!isfinite(weight) || weight < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the weight in dsqos.sketch() must be finite and not negative"));
	if (PG_ARGISNULL(1) || weight == 0)
	{
		fcinfo->isnull = sketch == NULL;
		PG_RETURN_POINTER(sketch);
	}

	SketchBucket row = {sketch_key(PG_GETARG_FLOAT8(1)), weight};

	if (sketch == NULL)
		PG_RETURN_POINTER(merged(&row, 1, NULL, 0));

	int at = sketch_search(sketch->buckets, sketch->count, row.key);

	if (at == sketch->count || sketch->buckets[at].key != row.key ||
		!AggCheckCallContext(fcinfo, NULL))
		PG_RETURN_POINTER(merged(sketch->buckets, sketch->count, &row, 1));
	sketch->buckets[at].weight = float8_pl(sketch->buckets[at].weight, weight);
	PG_RETURN_POINTER(sketch);
}

PG_FUNCTION_INFO_V1(dsqos_sketch_combine);
Datum
dsqos_sketch_combine(PG_FUNCTION_ARGS)
{
	const Sketch *a = GETARG_SKETCH(0);
	const Sketch *b = GETARG_SKETCH(1);

	PG_RETURN_POINTER(merged(a->buckets, a->count, b->buckets, b->count));
}

PG_FUNCTION_INFO_V1(dsqos_percentile);
Datum
dsqos_percentile(PG_FUNCTION_ARGS)
{
	const Sketch *sketch = GETARG_SKETCH(0);
	double fraction = PG_GETARG_FLOAT8(1);

	if (isnan(fraction) || fraction < 0 || fraction > 1)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("percentile fraction %g is not between 0 and 1", fraction),
				errhint("For the 99th percentile, pass 0.99."));
	PG_RETURN_FLOAT8(sketch_percentile(sketch->buckets, sketch->count, fraction));
}
