/*
 * alter_query.c
 *		dsqos.alter_query(), for actions and views.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "commands/tablecmds.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "api/args.h"
#include "api/change_streams.h"
#include "base/arguments.h"
#include "catalog/query_function.h"
#include "catalog/time_catalog.h"
#include "join/window.h"
#include "join/window_tables.h"
#include "query/definition.h"
#include "query/query.h"
#include "query/running.h"
#include "query/view_definition.h"
#include "query/view_readers.h"
#include "query/warnings.h"
#include "query/whole_keys.h"
#include "view/change_diff.h"
#include "view/indexes.h"

static bool
keeps_results(FunctionCallInfo fcinfo)
{
	const char *results = argument_text(fcinfo, "results");

	if (results == NULL)
		return true;
	if (strcmp(results, "keep") != 0 && strcmp(results, "reset") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for results: \"%s\"", results),
				errhint("Use 'keep' or 'reset'."));
	return strcmp(results, "keep") == 0;
}

static void
redefine_action(QueryDef *def, const QueryDef *old, const Query *new_query, bool keep)
{
	const Query *query = new_query ? new_query : query_function_load(def);

	running_define(def, query, keep);
	definition_check(def, query);

	/* An action that already has a window to no purpose may keep it. */
	if (!definition_has_unused_window(old) || def->window_us != old->window_us ||
		def->window_rows != old->window_rows)
		definition_check_action_window(def, query);
	definition_lock(def);
	if (new_query)
		definition_store(def, query);
	window_rebuild(def, query, keep);
	running_build(def);
}

static void
change_owner(QueryDef *def, Oid owner)
{
	definition_set_owner(def, owner);
	change_streams_follow_owner(def);
	if (OidIsValid(def->view))
		ATExecChangeOwner(def->view, owner, false, AccessExclusiveLock);
	CommandCounterIncrement();
}

PG_FUNCTION_INFO_V1(dsqos_alter_query);
Datum
dsqos_alter_query(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("dsqos.alter_query()");

	bool keep = keeps_results(fcinfo);
	const QueryDef *old = definition_lock_own(arg_text(fcinfo, 0, "name"), QUERY_TO_CHANGE);
	QueryDef def = *old;
	char *sql = argument_text(fcinfo, "sql");
	NullableDatum owner = argument_named(fcinfo, "owner", REGROLEOID);
	Query *query = NULL;
	List *indexes = view_indexes(old);
	ShownRows rows_before = sql || !keep ? change_diff_begin(old) : (ShownRows){0};

	query_apply_options(&def, fcinfo, OidIsValid(def.view));
	if (!keep)
	{
		def.layout = query_newest_layout();
		query_time_forget(def.id);
	}
	if (sql)
	{
		def.sql = sql;
		query = inputs_attach(&def, definition_parse(def.sql));

		/* Under another TimeZone, later rows would fall into other groups than the kept ones. */
		if (!keep || !OidIsValid(def.view))
			def.settings = identity_capture_settings();
	}

	if (OidIsValid(def.view))
		view_redefine(&def, old, query, keep);
	else
		redefine_action(&def, old, query, keep);
	if (!owner.isnull && DatumGetObjectId(owner.value) != def.owner)
		change_owner(&def, DatumGetObjectId(owner.value));

	def.failure_state = def.failure = NULL;
	query_catalog_update(&def);
	query_forget(def.id);
	view_indexes_restore(&def, indexes);
	inputs_drop_unused(&def);
	change_streams_follow_view(&def);
	change_diff_end(&def, rows_before);
	whole_keys_check(&def);
	query_try(&def);
	query_warn(&def, old, query);
	if (old->failure && query_follows_watermark(&def))
		ereport(
			NOTICE,
			errmsg("query %s follows its watermark again once this transaction commits",
				   query_display_name(&def)),
			errhint(
				"Call dsqos.retry() in the same transaction, or its dead letters may become stragglers."));
	PG_RETURN_VOID();
}
