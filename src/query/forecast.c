/*
 * forecast.c
 *		Carries a measured cost over to the batch size of a reservation.
 *
 * What follows a GROUP BY is paid for each group that a batch touches.  Small batches touch
 * more groups a row than the large ones that a cost may have been measured on.  The profile
 * gives the cost of a group, and the sample behind the histograms gives how many to expect.
 */
#include "postgres.h"

#include <math.h>

#include "access/table.h"
#include "optimizer/optimizer.h"

#include "catalog/query_function.h"
#include "compat.h"
#include "exec/profile_sums.h"
#include "query/definition.h"
#include "query/forecast.h"
#include "shmem/pipeline.h"
#include "stream/sample.h"

/* Less is within the error of the sample. */
#define NOTABLY_MORE_GROUPS 1.25

/* How far the groups expected of the measured batches may be above those counted in them. */
#define CLUSTERED 3.0

/* A query's profile, for each row of one stream. */
typedef struct ProfileSums
{
	double row_us;     /* the pipeline cost h */
	double groups;     /* that its first aggregation yields; 0 if it has none */
	double grouped_us; /* the part of h that comes after that */
} ProfileSums;

static ProfileSums
sum_profile(const QueryDef *def, Oid stream)
{
	int count;
	const ProfileOperator *steps = profile_read(def, &count);
	ProfileSums sums = {0};

	for (int i = 0; i < count; i++)
	{
		const ProfileOperator *step = &steps[i];

		if (step->stream != stream)
			continue;
		sums.row_us += step->time_us / step->batch_rows;
		if (sums.groups > 0)
			sums.grouped_us += step->time_us / step->batch_rows;
		else if (strcmp(step->name, "Aggregate") == 0)
			sums.groups = step->rows_out / step->batch_rows;
	}
	return sums;
}

/* The stream's columns that the query groups by, or NULL unless its keys are just such columns. */
static Bitmapset *
group_columns(Query *query, Oid stream)
{
	Bitmapset *attnos = NULL;
	ListCell *cell;

	foreach (cell, query->rtable)
		if (lfirst_node(RangeTblEntry, cell)->rtekind == RTE_SUBQUERY && attnos == NULL)
			attnos = group_columns(lfirst_node(RangeTblEntry, cell)->subquery, stream);
	if (attnos != NULL || query->groupingSets != NIL)
		return attnos;

	foreach (cell, query->groupClause)
	{
		Var *key = (Var *) compat_expand_group_columns(
			query, get_sortgroupclause_expr(lfirst(cell), query->targetList));

		if (!IsA(key, Var) || key->varlevelsup > 0 || key->varattno <= 0 ||
			list_nth_node(RangeTblEntry, query->rtable, key->varno - 1)->relid != stream)
			return NULL;
		attnos = bms_add_member(attnos, key->varattno);
	}
	return attnos;
}

/*
 * For each row of a batch; 0 if unknown.  The sample mixes its rows.  If that does not account
 * for the groups that were measured, keys come in clusters, as times do, and it is no guide.
 */
static double
expected_groups(const QueryDef *def, Oid relid, double batch_rows, double measured_groups)
{
	double measured_rows = pipeline_batch_rows(relid);
	Bitmapset *attnos =
		batch_rows < measured_rows ? group_columns(query_function_read(def), relid) : NULL;
	Relation stream = attnos ? try_table_open(relid, AccessShareLock) : NULL;
	double groups = 0;

	if (stream == NULL)
		return 0;
	if (sample_expected_keys(stream, attnos, measured_rows) <=
		CLUSTERED * measured_groups * measured_rows)
		groups = sample_expected_keys(stream, attnos, batch_rows);
	table_close(stream, AccessShareLock);
	return groups / batch_rows;
}

void
forecast_stage(Stage *stage, double batch_rows)
{
	List *defs = query_catalog_reading(stage->id);
	bool all_profiled = true;
	double profiled_us = 0;
	double extra_us = 0;
	ListCell *cell;

	foreach (cell, defs)
	{
		QueryDef *def = lfirst(cell);
		ProfileSums sums = sum_profile(def, stage->id);
		double groups = 0;

		if (sums.groups > 0 && batch_rows >= 1 && OidIsValid(def->function))
			groups = expected_groups(def, stage->id, batch_rows, sums.groups);
		profiled_us += sums.row_us;
		all_profiled &= sums.row_us > 0;
		if (groups > NOTABLY_MORE_GROUPS * sums.groups)
			extra_us += sums.grouped_us * (groups / sums.groups - 1);
	}

	if (stage->row_us <= 0 || !pipeline_has_run(stage->id, queries_version(defs)))
		stage->row_us = all_profiled ? profiled_us : 0;

	/* The measured fixed cost may be the price of those groups already. */
	if (extra_us > 0 && stage->row_us > 0)
		stage->row_us = fmax(stage->row_us, profiled_us + extra_us - stage->fixed_us / batch_rows);
}
