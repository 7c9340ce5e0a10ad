/*
 * health_schema.c
 *		The findings of dsqos.health() about what DDL and settings have done around dsqos.
 *
 * They read the catalogs, and lock none of the user's tables.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/xlog.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "commands/trigger.h"
#include "postmaster/autovacuum.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "api/health_schema.h"
#include "api/publications.h"
#include "api/stream_table.h"
#include "base/extension.h"
#include "catalog/captures.h"
#include "catalog/query_function.h"
#include "catalog/store.h"
#include "rewrite/unseen.h"
#include "shmem/query_counters.h"

/* A query that has seen rows before is reported once so many in a row were hidden. */
#define LONG_HIDDEN_RUN 10000

void
find_lost_index(Health *health, const StreamReport *stream)
{
	if (stream_table_indexes(stream->def->stream) == NIL)
		add_finding(health, "stream %s has lost its dsqos index, so its rows are found late",
					name_of(stream));
	if (!stream_table_has_trigger(stream->def->stream))
		add_finding(health, "the trigger " STREAM_TRIGGER " of stream %s is missing or disabled",
					name_of(stream));
}

void
find_disabled_captures(Health *health, const StreamReport *stream)
{
	ListCell *cell;

	foreach (cell, captures_feeding(stream->def->stream))
	{
		const Capture *capture = lfirst(cell);

		if (capture->enabled == TRIGGER_DISABLED || capture->enabled == TRIGGER_FIRES_ON_REPLICA)
			add_finding(health,
						"stream %s misses changes to table %s, whose trigger %s is disabled",
						name_of(stream), stream_name(capture->table), capture->trigger_name);
	}
}

void
find_unfit_table(Health *health, const StreamReport *stream)
{
	if (find_inheritance_children(stream->def->stream, NoLock) != NIL)
		add_finding(health, "a table inherits from stream %s", name_of(stream));
	if (stream_table_is_referenced(stream->def->stream))
		add_finding(health, "a foreign key refers to stream %s", name_of(stream));
}

static bool
uses_store(Node *node, void *unused)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return get_rel_namespace(((RangeTblEntry *) node)->relid) == store_namespace();
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, uses_store, NULL, QTW_EXAMINE_RTES_BEFORE);
	return expression_tree_walker(node, uses_store, NULL);
}

static bool
was_replaced(Oid relid)
{
	Node *query = view_rule_read(relid);

	return query != NULL && !uses_store(query, NULL);
}

void
find_unfit_query(Health *health, const QueryDef *query)
{
	Oid parent;
	Oid stream = OidIsValid(query->function)
					 ? stream_read_through_parent(query_function_read(query), &parent)
					 : InvalidOid;

	if (OidIsValid(stream))
		add_finding(health, "query %s reads stream %s through its parent %s",
					query_display_name(query), stream_name(stream), stream_name(parent));
	if (was_replaced(query->view))
		add_finding(health, "view %s was replaced, and does not show its query's results",
					query_display_name(query));
}

void
find_hidden_rows(Health *health, const QueryDef *query)
{
	QueryCounters counters = query_counters_get(query->id);

	if (counters.hidden_run > 0 && counters.hidden_run >= Min(counters.rows_in, LONG_HIDDEN_RUN))
		add_finding(health, "row security hid all of the last " INT64_FORMAT " rows from query %s",
					counters.hidden_run, query_display_name(query));
}

void
find_publications(Health *health)
{
	ListCell *cell;

	foreach (cell, publications_of_ours())
		add_finding(health, "publication %s includes the tables of dsqos, which stops a subscriber",
					(char *) lfirst(cell));
}

/* For the table or for its TOAST table. */
static bool
autovacuum_disabled(Oid table)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(table));
	bool disabled = false;
	bool null;
	ListCell *cell;

	if (!HeapTupleIsValid(tuple))
		return false;

	Datum options = SysCacheGetAttr(RELOID, tuple, Anum_pg_class_reloptions, &null);
	Oid toast = ((Form_pg_class) GETSTRUCT(tuple))->reltoastrelid;

	foreach (cell, null ? NIL : untransformRelOptions(options))
	{
		DefElem *option = lfirst(cell);
		bool enabled;

		if (strcmp(option->defname, "autovacuum_enabled") == 0 &&
			parse_bool(defGetString(option), &enabled))
			disabled = !enabled;
	}
	ReleaseSysCache(tuple);
	return disabled || autovacuum_disabled(toast);
}

void
find_no_autovacuum(Health *health)
{
	if (health->streams == NIL || RecoveryInProgress())
		return;
	if (!AutoVacuumingActive())
		add_finding(health, "%s is off, so results, TOAST and indexed streams grow",
					autovacuum_start_daemon ? "track_counts" : "autovacuum");
	if (autovacuum_disabled(extension_relation("dead_letter")))
		add_finding(health, "autovacuum is off for dsqos.dead_letter");
}

void
find_unvacuumed_stream(Health *health, const StreamReport *stream)
{
	if (autovacuum_disabled(stream->def->stream))
		add_finding(health, "autovacuum is off for stream %s", name_of(stream));
}

void
find_unvacuumed_store(Health *health, const QueryDef *query)
{
	ListCell *cell;

	foreach (cell, store_list(query->id, ""))
		if (autovacuum_disabled(lfirst_oid(cell)))
			add_finding(health, "autovacuum is off for " STORE_SCHEMA ".%s of query %s",
						stream_name(lfirst_oid(cell)), query_display_name(query));
}
