/*
 * views.c
 *		dsqos.create_view(), and the event trigger that follows ALTER VIEW ... OWNER TO.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/namespace.h"
#include "commands/event_trigger.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/varlena.h"

#include "api/admission.h"
#include "api/args.h"
#include "api/change_streams.h"
#include "api/orphans.h"
#include "base/arguments.h"
#include "query/definition.h"
#include "query/query.h"
#include "query/view_definition.h"
#include "query/view_readers.h"
#include "query/warnings.h"
#include "query/whole_keys.h"

/* Names def, and adopts an orphan of that name.  With if_not_exists, false if a view has it. */
static bool
claim_name(QueryDef *def, const char *qualified_name, bool if_not_exists)
{
	RangeVar *name =
		makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(qualified_name)));
	Oid schema = RangeVarGetAndCheckCreationNamespace(name, NoLock, NULL);

	if (isAnyTempNamespace(schema))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a continuous view cannot be temporary"),
				errhint("Create it in an ordinary schema."));
	def->schema = get_namespace_name(schema);
	def->name = name->relname;

	definition_lock_all();

	QueryDef *existing = query_catalog_in_schema(schema, def->name);

	if (existing && OidIsValid(existing->view) && if_not_exists)
	{
		ereport(NOTICE, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("query \"%s\" already exists, skipping", def->name));
		return false;
	}
	if (existing)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("query \"%s\" already exists", def->name),
				errhint("Change it with dsqos.alter_query(), or choose another name."));

	Oid relation = get_relname_relid(def->name, schema);
	const QueryDef *orphan = orphan_view(relation);

	if (orphan)
		orphan_adopt(def, orphan);
	else if (OidIsValid(relation))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("relation \"%s\" already exists", def->name),
				errhint("It is not a continuous view. Choose another name."));
	return true;
}

PG_FUNCTION_INFO_V1(dsqos_create_view);
Datum
dsqos_create_view(PG_FUNCTION_ARGS)
{
	const char *name = arg_text(fcinfo, 0, "name");
	QueryDef def = {.sql = arg_text(fcinfo, 1, "sql"),
					.settings = identity_capture_settings(),
					.owner = GetUserId()};

	PreventCommandIfReadOnly("dsqos.create_view()");
	query_set_defaults(&def);
	query_apply_options(&def, fcinfo, true);
	if (!claim_name(&def, name, argument_flag(fcinfo, "if_not_exists")))
		PG_RETURN_VOID();

	Query *query = inputs_attach(&def, definition_parse(def.sql));

	admission_check(psprintf("view \"%s\"", def.name));
	definition_choose_time(&def, query);
	if (OidIsValid(def.view))
		view_redefine(&def, &def, query, false);
	else
		view_define(&def, query);
	query_catalog_insert(&def);
	whole_keys_check(&def);
	query_try(&def);
	query_warn(&def, NULL, query);
	PG_RETURN_VOID();
}

static bool
changes_owner(const Node *statement)
{
	ListCell *cell;

	if (!IsA(statement, AlterTableStmt))
		return false;
	foreach (cell, ((const AlterTableStmt *) statement)->cmds)
		if (lfirst_node(AlterTableCmd, cell)->subtype == AT_ChangeOwner)
			return true;
	return false;
}

/* A view reads its table with its owner's rights, so the whole query goes to the new owner. */
PG_FUNCTION_INFO_V1(dsqos_follow_view_owner);
Datum
dsqos_follow_view_owner(PG_FUNCTION_ARGS)
{
	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		elog(ERROR, "not fired by the event trigger manager");

	Node *statement = ((EventTriggerData *) fcinfo->context)->parsetree;

	if (IsBinaryUpgrade || !changes_owner(statement))
		PG_RETURN_VOID();

	Oid view = RangeVarGetRelid(((AlterTableStmt *) statement)->relation, NoLock, true);

	if (get_rel_relkind(view) != RELKIND_VIEW || query_catalog_by_view(view) == NULL)
		PG_RETURN_VOID();
	definition_lock_all();

	QueryDef *def = query_catalog_by_view(view);
	Relation relation = relation_open(view, NoLock);
	Oid owner = relation->rd_rel->relowner;

	relation_close(relation, NoLock);
	if (def != NULL && def->owner != owner)
	{
		definition_lock(def);
		definition_set_owner(def, owner);
		change_streams_follow_owner(def);
		query_catalog_update(def);
		query_try(def);
	}
	PG_RETURN_VOID();
}
