/*
 * index_method.c
 *		An index that stores nothing and reports each new row.
 *
 * It is far cheaper than a trigger, fires for COPY and on replicas, and is dumped
 * like any index.  It can answer no scan, so the planner never chooses it.
 */
#include "postgres.h"

#include "access/amapi.h"
#include "commands/trigger.h"
#include "commands/vacuum.h"
#include "utils/rel.h"

#include "catalog/stream_catalog.h"
#include "shmem/commit_note.h"
#include "stream/arrivals.h"

static IndexBuildResult *
build(Relation table, Relation index, IndexInfo *info)
{
	arrival_note_build(table);
	return palloc0(sizeof(IndexBuildResult));
}

static void
build_empty(Relation index)
{
}

/* Neither an updated row nor one that a concurrent build goes over is new. */
static bool
insert(Relation index, Datum *values, bool *nulls, ItemPointer row, Relation table,
	   IndexUniqueCheck unique, bool updated, IndexInfo *info)
{
	if (!updated && !info->ii_Concurrent)
		arrival_note_row(table, index, info, row);
	return false;
}

static IndexBulkDeleteResult *
bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *result, IndexBulkDeleteCallback is_dead,
			void *state)
{
	return result;
}

static IndexBulkDeleteResult *
vacuum_cleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *result)
{
	return result;
}

static void
refuse_scan(void)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a dsqos index stores nothing and cannot be scanned"));
}

static void
estimate_cost(struct PlannerInfo *root, struct IndexPath *path, double loops, Cost *startup,
			  Cost *total, Selectivity *selectivity, double *correlation, double *pages)
{
	refuse_scan();
}

static IndexScanDesc
begin_scan(Relation index, int nkeys, int norderbys)
{
	refuse_scan();
	return NULL;
}

static void
rescan(IndexScanDesc scan, ScanKey keys, int nkeys, ScanKey orderbys, int norderbys)
{
	refuse_scan();
}

static void
end_scan(IndexScanDesc scan)
{
}

static bytea *
parse_options(Datum options, bool validate)
{
	if (validate && PointerIsValid(DatumGetPointer(options)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a dsqos index takes no options"),
				errhint("Set a stream's options with dsqos.alter_stream()."));
	return NULL;
}

static bool
validate_class(Oid operator_class)
{
	return true;
}

PG_FUNCTION_INFO_V1(dsqos_index_handler);
Datum
dsqos_index_handler(PG_FUNCTION_ARGS)
{
	IndexAmRoutine *method = makeNode(IndexAmRoutine);

	method->amparallelvacuumoptions = VACUUM_OPTION_NO_PARALLEL;
	method->ambuild = build;
	method->ambuildempty = build_empty;
	method->aminsert = insert;
	method->ambulkdelete = bulk_delete;
	method->amvacuumcleanup = vacuum_cleanup;
	method->amcostestimate = estimate_cost;
	method->amoptions = parse_options;
	method->amvalidate = validate_class;
	method->ambeginscan = begin_scan;
	method->amrescan = rescan;
	method->amendscan = end_scan;
	PG_RETURN_POINTER(method);
}

/* An index hears of no DELETE, nor of most UPDATEs, so a statement trigger reports those. */
PG_FUNCTION_INFO_V1(dsqos_rows_changed);
Datum
dsqos_rows_changed(PG_FUNCTION_ARGS)
{
	Oid table;

	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("dsqos.rows_changed() can only be called as a trigger"));
	table = RelationGetRelid(((TriggerData *) fcinfo->context)->tg_relation);
	if (is_stream(table))
		commit_note_add(table, NOTE_RECOUNT | NOTE_START);
	return PointerGetDatum(NULL);
}
