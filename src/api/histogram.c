/*
 * histogram.c
 *		dsqos.histogram(): the distribution of a column's sampled values.
 *
 * The type's comparison and output functions run here, with the caller's rights.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_collation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "api/args.h"
#include "api/result_rows.h"
#include "catalog/stream_catalog.h"
#include "stream/sample.h"

PG_FUNCTION_INFO_V1(dsqos_histogram);

typedef struct Histogram
{
	ResultRows *rows;
	SampledColumn sample;
	Oid type;
	Oid collation;
	FmgrInfo *compare;
} Histogram;

static char *
value_text(const Histogram *histogram, int i)
{
	Oid output;
	bool varlena;

	getTypeOutputInfo(histogram->type, &output, &varlena);
	return OidOutputFunctionCall(output, histogram->sample.values[i]);
}

static int
compare_values(const void *a, const void *b, void *argument)
{
	Histogram *histogram = argument;

	return DatumGetInt32(FunctionCall2Coll(histogram->compare, histogram->collation,
										   *(const Datum *) a, *(const Datum *) b));
}

/* A type that has no order goes by its text. */
static void
sort_values(Histogram *histogram)
{
	SampledColumn *sample = &histogram->sample;

	if (!OidIsValid(lookup_type_cache(histogram->type, TYPECACHE_CMP_PROC)->cmp_proc))
	{
		for (int i = 0; i < sample->count; i++)
			sample->values[i] = CStringGetTextDatum(value_text(histogram, i));
		histogram->type = TEXTOID;
		histogram->collation = C_COLLATION_OID;
	}
	histogram->compare =
		&lookup_type_cache(histogram->type, TYPECACHE_CMP_PROC_FINFO)->cmp_proc_finfo;
	qsort_arg(sample->values, sample->count, sizeof(Datum), compare_values, histogram);
}

/* Where the values equal to this one end. */
static int
run_end(Histogram *histogram, int first)
{
	const Datum *values = histogram->sample.values;
	int end = first + 1;

	while (end < histogram->sample.count &&
		   compare_values(&values[first], &values[end], histogram) == 0)
		end++;
	return end;
}

static void
put_bucket(Histogram *histogram, const char *kind, int first, int count, int distinct)
{
	const SampledColumn *sample = &histogram->sample;
	ResultRows *rows = histogram->rows;

	if (count == 0)
		return;
	result_text(rows, kind);
	result_text(rows, distinct > 0 ? value_text(histogram, first) : NULL);
	result_text(rows, distinct > 0 ? value_text(histogram, first + count - 1) : NULL);
	result_datum(rows, Int64GetDatum(distinct), distinct > 0);
	result_int(rows, count);
	result_float(rows, (double) count / (sample->count + sample->nulls + sample->too_long));
	result_end_row(rows);
}

/* Buckets are of about equal depth, and equal values stay together. */
static void
put_values(Histogram *histogram, int buckets)
{
	int count = histogram->sample.count;
	int values_left = 0;

	for (int i = 0; i < count; i = run_end(histogram, i))
		values_left++;
	for (int first = 0, end; first < count && buckets > 0; first = end, buckets--)
	{
		int depth = values_left <= buckets ? 1 : (count - first + buckets - 1) / buckets;
		int distinct = 1;

		for (end = run_end(histogram, first); end < count; distinct++)
		{
			int next = run_end(histogram, end);

			if (next - first > depth)
				break;
			end = next;
		}
		put_bucket(histogram, distinct == 1 ? "value" : "range", first, end - first, distinct);
		values_left -= distinct;
	}
}

Datum
dsqos_histogram(PG_FUNCTION_ARGS)
{
	Oid relid = arg_stream(fcinfo, 0);
	char *name = arg_text(fcinfo, 1, "column_name");
	Histogram histogram = {0};
	Relation stream;
	AttrNumber attno;

	arg_require(fcinfo, 2, "buckets");
	if (PG_GETARG_INT32(2) < 1 || PG_GETARG_INT32(2) > 10000)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("buckets is %d, which is out of range", PG_GETARG_INT32(2)),
				errhint("Pass a number from 1 to 10000."));
	if (!may_read_stream(relid))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for stream %s", stream_name(relid)),
				errhint("A histogram shows rows' values, so it needs SELECT on the whole stream, "
						"with no row-level security."));

	stream = table_open(relid, AccessShareLock);
	attno = get_attnum(relid, name);
	if (attno <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("stream \"%s\" has no column \"%s\"", stream_name(relid), name),
				errhint("Give the name as it is stored, without quotes."));
	histogram.rows = result_begin(fcinfo);
	histogram.sample = sample_column(stream, attno);
	histogram.type = TupleDescAttr(RelationGetDescr(stream), attno - 1)->atttypid;
	histogram.collation = TupleDescAttr(RelationGetDescr(stream), attno - 1)->attcollation;
	table_close(stream, NoLock);

	sort_values(&histogram);
	put_values(&histogram, PG_GETARG_INT32(2));
	put_bucket(&histogram, "long", 0, histogram.sample.too_long, 0);
	put_bucket(&histogram, "null", 0, histogram.sample.nulls, 0);
	return (Datum) 0;
}
