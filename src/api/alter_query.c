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
#include "utils/timestamp.h"

#include "api/args.h"
#include "catalog/query_function.h"
#include "join/window.h"
#include "join/window_tables.h"
#include "query/definition.h"
#include "query/query.h"
#include "query/view_definition.h"

enum
{
	ARG_NAME,
	ARG_SQL,
	ARG_RESULTS,
	ARG_OWNER,
	ARG_WINDOW_TIME,
	ARG_WINDOW_ROWS,
	ARG_RETAIN,
	ARG_RETAIN_COLUMN,
	ARG_RESET
};

static const char *const option_names[ARG_RESET] = {[ARG_WINDOW_TIME] = "window_time",
													[ARG_WINDOW_ROWS] = "window_rows",
													[ARG_RETAIN] = "retain",
													[ARG_RETAIN_COLUMN] = "retain_column"};

static bool
keeps_results(FunctionCallInfo fcinfo)
{
	const char *results =
		PG_ARGISNULL(ARG_RESULTS) ? "keep" : arg_text(fcinfo, ARG_RESULTS, "results");

	if (strcmp(results, "keep") != 0 && strcmp(results, "reset") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid value for results: \"%s\"", results),
				errhint("Use 'keep' or 'reset'."));
	return strcmp(results, "keep") == 0;
}

static void
reset_option(FunctionCallInfo fcinfo, QueryDef *def, const char *name)
{
	int option = ARG_WINDOW_TIME;

	while (option < ARG_RESET && strcmp(option_names[option], name) != 0)
		option++;
	if (option == ARG_RESET)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot reset \"%s\"", name),
				errhint("Name window_time, window_rows, retain or retain_column."));
	if (!PG_ARGISNULL(option))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s is both given and reset", name), errhint("Do one or the other."));

	if (option == ARG_WINDOW_TIME)
		def->window_us = 0;
	else if (option == ARG_WINDOW_ROWS)
		def->window_rows = 0;
	else
		def->retain_column = NULL;
	if (option == ARG_RETAIN)
		def->retain_us = 0;
}

static void
reset_options(FunctionCallInfo fcinfo, QueryDef *def)
{
	Datum *names;
	bool *nulls;
	int count;

	if (PG_ARGISNULL(ARG_RESET))
		return;
	deconstruct_array(PG_GETARG_ARRAYTYPE_P(ARG_RESET), TEXTOID, -1, false, TYPALIGN_INT, &names,
					  &nulls, &count);
	for (int i = 0; i < count; i++)
		reset_option(fcinfo, def, nulls[i] ? "NULL" : TextDatumGetCString(names[i]));
}

/* A window of one kind takes the place of one of the other. */
static void
change_window(FunctionCallInfo fcinfo, QueryDef *def)
{
	if (PG_ARGISNULL(ARG_WINDOW_TIME) && PG_ARGISNULL(ARG_WINDOW_ROWS))
		return;

	int64 rows = PG_ARGISNULL(ARG_WINDOW_ROWS) ? 0 : PG_GETARG_INT64(ARG_WINDOW_ROWS);

	definition_set_window(
		def, PG_ARGISNULL(ARG_WINDOW_TIME) ? NULL : PG_GETARG_INTERVAL_P(ARG_WINDOW_TIME),
		PG_ARGISNULL(ARG_WINDOW_ROWS) ? NULL : &rows);
}

static void
change_retention(FunctionCallInfo fcinfo, QueryDef *def)
{
	if (PG_ARGISNULL(ARG_RETAIN) && PG_ARGISNULL(ARG_RETAIN_COLUMN))
		return;
	if (!OidIsValid(def->view))
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("query %s is an action, and has no results to retain", query_display_name(def)),
			errhint("Delete old rows from the table that it writes."));

	Interval unchanged = {.time = def->retain_us};
	const Interval *retain = def->retain_us > 0 ? &unchanged : NULL;

	view_set_retention(def, PG_ARGISNULL(ARG_RETAIN) ? retain : PG_GETARG_INTERVAL_P(ARG_RETAIN),
					   PG_ARGISNULL(ARG_RETAIN_COLUMN)
						   ? def->retain_column
						   : arg_text(fcinfo, ARG_RETAIN_COLUMN, "retain_column"));
}

static void
redefine_action(QueryDef *def, const Query *new_query, bool keep)
{
	const Query *query = new_query ? new_query : query_function_load(def);

	definition_check(def, query);
	definition_lock(def);
	if (new_query)
		definition_store(def, query);
	window_rebuild(def, query, keep);
}

static void
change_owner(QueryDef *def, Oid owner)
{
	definition_set_owner(def, owner);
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
	const QueryDef *old = definition_lock_own(arg_text(fcinfo, ARG_NAME, "name"), QUERY_TO_CHANGE);
	QueryDef def = *old;
	Query *query = NULL;

	reset_options(fcinfo, &def);
	change_window(fcinfo, &def);
	change_retention(fcinfo, &def);
	if (!PG_ARGISNULL(ARG_SQL))
	{
		def.sql = arg_text(fcinfo, ARG_SQL, "sql");
		query = definition_parse(def.sql);

		/* Under another TimeZone, later rows would fall into other groups than the kept ones. */
		if (!keep || !OidIsValid(def.view))
			def.settings = identity_capture_settings();
	}

	if (OidIsValid(def.view))
		view_redefine(&def, old, query, keep);
	else
		redefine_action(&def, query, keep);
	if (!PG_ARGISNULL(ARG_OWNER) && PG_GETARG_OID(ARG_OWNER) != def.owner)
		change_owner(&def, PG_GETARG_OID(ARG_OWNER));

	def.failure_state = def.failure = NULL;
	query_catalog_update(&def);
	query_forget(def.id);
	query_try(&def);
	if (query && OidIsValid(def.view))
		view_warn_if_shed(&def);
	PG_RETURN_VOID();
}
