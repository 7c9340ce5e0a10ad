/*
 * actions.c
 *		dsqos.create_action() and dsqos.drop_query().
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "api/admission.h"
#include "api/args.h"
#include "api/change_streams.h"
#include "api/orphans.h"
#include "base/arguments.h"
#include "join/window.h"
#include "join/window_tables.h"
#include "query/definition.h"
#include "query/query.h"
#include "query/running.h"
#include "query/view_readers.h"
#include "query/warnings.h"
#include "query/whole_keys.h"

PG_FUNCTION_INFO_V1(dsqos_create_action);
PG_FUNCTION_INFO_V1(dsqos_drop_query);

/* An action is no relation, so it needs no right to create one in its schema. */
static Oid
name_action(QueryDef *def, const char *qualified_name)
{
	RangeVar *name =
		makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(qualified_name)));
	Oid schema = RangeVarGetCreationNamespace(name);

	if (isAnyTempNamespace(schema))
		ereport(ERROR, errcode(ERRCODE_INVALID_SCHEMA_NAME),
				errmsg("an action cannot be in a temporary schema"),
				errhint("Qualify its name with another schema."));
	def->schema = get_namespace_name(schema);
	def->name = name->relname;
	return LookupExplicitNamespace(def->schema, false);
}

static bool
name_is_free(const QueryDef *def, Oid schema, bool if_not_exists)
{
	if (query_catalog_in_schema(schema, def->name) == NULL)
		return true;
	if (!if_not_exists)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("query \"%s\" already exists", def->name),
				errhint("Change it with dsqos.alter_query(), or pass if_not_exists => true."));
	ereport(NOTICE, errcode(ERRCODE_DUPLICATE_OBJECT),
			errmsg("query \"%s\" already exists, skipping", def->name));
	return false;
}

static Query *
checked_statement(QueryDef *def)
{
	Query *query = inputs_attach(def, definition_parse(def->sql));

	definition_choose_time(def, query);
	running_define(def, query, false);
	definition_check(def, query);
	definition_check_action_window(def, query);
	return query;
}

Datum
dsqos_create_action(PG_FUNCTION_ARGS)
{
	QueryDef def = {.owner = GetUserId(), .settings = identity_capture_settings()};

	PreventCommandIfReadOnly("dsqos.create_action()");

	Oid schema = name_action(&def, arg_text(fcinfo, 0, "name"));

	def.sql = arg_text(fcinfo, 1, "sql");
	query_set_defaults(&def);
	query_apply_options(&def, fcinfo, false);
	definition_lock_all();
	if (!name_is_free(&def, schema, argument_flag(fcinfo, "if_not_exists")))
		PG_RETURN_VOID();

	const QueryDef *orphan = orphan_action(def.sql);

	if (orphan)
		orphan_adopt(&def, orphan);

	Query *query = checked_statement(&def);

	admission_check(psprintf("action \"%s\"", def.name));
	if (def.id == 0)
		def.id = query_catalog_next_id();
	definition_store(&def, query);
	window_rebuild(&def, query, false);
	running_build(&def);
	query_catalog_insert(&def);
	whole_keys_check(&def);
	query_try(&def);
	query_warn(&def, NULL, query);
	PG_RETURN_VOID();
}

Datum
dsqos_drop_query(PG_FUNCTION_ARGS)
{
	char *name = arg_text(fcinfo, 0, "name");

	PreventCommandIfReadOnly("dsqos.drop_query()");
	definition_lock_all();

	QueryDef *def = query_catalog_lookup(name, true);

	if (def == NULL)
		def = orphan_named(name);
	if (def == NULL)
		def = query_catalog_lookup(name, arg_flag(fcinfo, 1));
	if (def == NULL)
		ereport(NOTICE, errmsg("query \"%s\" does not exist, skipping", name));
	else
	{
		definition_require_owner(def);
		definition_lock_deletes(def);
		view_refuse_drop_if_read(def, NIL);
		query_drop(def);
	}
	PG_RETURN_VOID();
}
