/*
 * streams.c
 *		The SQL functions that create, alter, pause and drop streams.
 *
 * A change holds ShareUpdateExclusiveLock on the table, which keeps out other changes but
 * neither producers nor the worker.  The worker learns of it when it commits.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "api/admission.h"
#include "api/args.h"
#include "api/orphans.h"
#include "api/publications.h"
#include "api/stream_options.h"
#include "api/stream_table.h"
#include "api/stream_time.h"
#include "api/streams.h"
#include "base/arguments.h"
#include "base/limits.h"
#include "base/locks.h"
#include "catalog/captures.h"
#include "catalog/options.h"
#include "catalog/passed_keys.h"
#include "query/definition.h"
#include "query/whole_keys.h"
#include "shmem/commit_note.h"
#include "view/view.h"
#include "view/weight_warning.h"

RangeVar *
arg_stream_name(FunctionCallInfo fcinfo, int n)
{
	char *name = arg_text(fcinfo, n, "name");
	List *parts;

	if (!SplitIdentifierString(pstrdup(name), '.', &parts) || parts == NIL ||
		list_length(parts) > 3)
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("\"%s\" is not a valid name for a stream", name),
				errhint("Write it as a table's name is written, with double quotes if it has "
						"spaces or capitals."));
	return makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(name)));
}

void
stream_admit(const char *name)
{
	if (list_length(stream_catalog_oids()) >= MAX_STREAMS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a database can have at most %d streams", MAX_STREAMS),
				errhint("Send similar rows to one stream, with a column to tell them apart."));
	admission_check(psprintf("stream \"%s\"", name));
}

static void
attach(Oid table, FunctionCallInfo fcinfo)
{
	CatalogRow *row = stream_row_default(table);

	stream_options_apply(row, fcinfo);
	stream_options_check(row);
	stream_table_equip(table);
	stream_catalog_store(row);
	publications_warn();
}

static void
report_exists(Oid stream, bool if_not_exists)
{
	ereport(if_not_exists ? NOTICE : ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
			errmsg("stream \"%s\" already exists%s", stream_name(stream),
				   if_not_exists ? ", skipping" : ""),
			if_not_exists ? 0
						  : errhint("Change it with dsqos.alter_stream(), or pass if_not_exists."));
}

static void
attach_existing(Oid table, FunctionCallInfo fcinfo)
{
	require_table_owner(table);
	LockRelationOid(table, ShareRowExclusiveLock);
	if (get_rel_name(table) == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", table),
				errhint("Name an existing table."));
	if (is_stream(table))
	{
		report_exists(table, argument_flag(fcinfo, "if_not_exists"));
		stream_table_equip(table);
		return;
	}

	stream_table_check(table);
	stream_admit(get_rel_name(table));
	if (is_orphan_stream(table))
	{
		ereport(NOTICE,
				errmsg("adopting what a restore left of stream \"%s\"", get_rel_name(table)),
				errdetail("The table keeps its columns and rows, and stays logged or unlogged."));
		commit_note_add(table, NOTE_RECOUNT);
	}
	attach(table, fcinfo);
}

PG_FUNCTION_INFO_V1(dsqos_create_stream);
Datum
dsqos_create_stream(PG_FUNCTION_ARGS)
{
	RangeVar *name = arg_stream_name(fcinfo, 0);
	char *columns = arg_text(fcinfo, 1, "columns");
	Oid table;

	PreventCommandIfReadOnly("dsqos.create_stream()");
	table = get_relname_relid(name->relname, RangeVarGetCreationNamespace(name));
	if (is_orphan_stream(table))
	{
		attach_existing(table, fcinfo);
		PG_RETURN_OID(table);
	}
	if (OidIsValid(table) && !is_stream(table))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("relation \"%s\" already exists, and is not a stream", name->relname),
				errhint("Choose another name, or make it a stream with dsqos.attach_stream()."));
	if (OidIsValid(table))
	{
		report_exists(table, argument_flag(fcinfo, "if_not_exists"));
		PG_RETURN_OID(table);
	}

	stream_admit(name->relname);
	table = stream_table_create(name, columns, argument_flag(fcinfo, "logged"));
	stream_table_check_unreferenced(table);
	attach(table, fcinfo);
	PG_RETURN_OID(table);
}

PG_FUNCTION_INFO_V1(dsqos_attach_stream);
Datum
dsqos_attach_stream(PG_FUNCTION_ARGS)
{
	Oid table = PG_GETARG_OID(0);

	arg_require(fcinfo, 0, "relation");
	PreventCommandIfReadOnly("dsqos.attach_stream()");
	attach_existing(table, fcinfo);
	PG_RETURN_VOID();
}

static bool
is_weighted(const StreamDef *def)
{
	return def->qos.max_loss > 0 || def->weight_column != NULL;
}

static bool
same_names(const List *a, const List *b)
{
	for (int i = 0; i < Min(list_length(a), list_length(b)); i++)
		if (strcmp(list_nth(a, i), list_nth(b, i)) != 0)
			return false;
	return list_length(a) == list_length(b);
}

/* Whether a view that needed no warning about weights may need one now. */
static bool
may_bias_views(const StreamDef *old, const StreamDef *new)
{
	bool spares_others = old->shed.keep_if && (new->shed.keep_if == NULL ||
											   strcmp(old->shed.keep_if, new->shed.keep_if) != 0 ||
											   (new->weight_column && !old->weight_column));

	return is_weighted(new) && (!is_weighted(old) || spares_others ||
								!same_names(old->shed.shed_key, new->shed.shed_key));
}

static bool
may_lose_others(const StreamDef *old, const StreamDef *new)
{
	return (new->qos.drop_late && !old->qos.drop_late) ||
		   (new->qos.max_loss > 0 &&
			(old->qos.max_loss == 0 || !same_names(old->shed.shed_key, new->shed.shed_key)));
}

PG_FUNCTION_INFO_V1(dsqos_alter_stream);
Datum
dsqos_alter_stream(PG_FUNCTION_ARGS)
{
	Oid stream = arg_owned_stream(fcinfo, 0, ShareUpdateExclusiveLock);
	CatalogRow *row = stream_catalog_row(stream);
	const StreamDef *old = stream_row_decode(row);
	ListCell *cell;

	stream_options_apply(row, fcinfo);
	stream_options_check(row);
	stream_catalog_store(row);

	stream_time_follow_alter(old, stream_row_decode(row));
	if (old->dedup.key != NIL && !same_names(old->dedup.key, stream_row_decode(row)->dedup.key))
	{
		lock_batches(stream);
		passed_keys_forget(stream);
	}
	if (may_lose_others(old, stream_row_decode(row)))
	{
		/* A query that is being created must see this change, or be seen. */
		definition_lock_all();
		foreach (cell, query_catalog_reading(stream))
			whole_keys_check(lfirst(cell));
	}
	if (may_bias_views(old, stream_row_decode(row)))
		foreach (cell, query_catalog_reading(stream))
			if (OidIsValid(((QueryDef *) lfirst(cell))->view))
				view_warn_unweighted(lfirst(cell));
	PG_RETURN_VOID();
}

static void
set_paused(FunctionCallInfo fcinfo, bool paused)
{
	CatalogRow *row = stream_catalog_row(arg_owned_stream(fcinfo, 0, ShareUpdateExclusiveLock));

	row->values[column_index(row->table, "paused")] = BoolGetDatum(paused);
	stream_catalog_store(row);
}

PG_FUNCTION_INFO_V1(dsqos_pause);
Datum
dsqos_pause(PG_FUNCTION_ARGS)
{
	set_paused(fcinfo, true);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(dsqos_resume);
Datum
dsqos_resume(PG_FUNCTION_ARGS)
{
	set_paused(fcinfo, false);
	PG_RETURN_VOID();
}

static void
refuse_if_used(Oid stream)
{
	ListCell *cell;

	foreach (cell, query_catalog_all())
	{
		QueryDef *def = lfirst(cell);

		if (list_member_oid(def->sources, stream) || list_member_oid(def->targets, stream))
			ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					errmsg("cannot drop stream \"%s\" because query \"%s\" depends on it",
						   stream_name(stream), def->name),
					errhint("Drop the query first, or pass cascade => true."));
	}
}

/* The table's dependencies and the drop event take the queries and the catalog row with it. */
static void
drop(Oid stream, bool cascade)
{
	PreventCommandIfReadOnly("dsqos.drop_stream()");
	require_stream(stream);
	require_table_owner(stream);
	capture_lock_source(stream);
	LockRelationOid(stream, AccessExclusiveLock);
	require_stream(stream);
	if (!cascade)
		refuse_if_used(stream);
	stream_table_drop(stream, cascade);
}

PG_FUNCTION_INFO_V1(dsqos_drop_stream);
Datum
dsqos_drop_stream(PG_FUNCTION_ARGS)
{
	if (!PG_ARGISNULL(0) || !arg_flag(fcinfo, 2))
		drop(arg_stream(fcinfo, 0), arg_flag(fcinfo, 1));
	PG_RETURN_VOID();
}

/* A name that is not there cannot become a regclass, so if_exists needs it as text. */
PG_FUNCTION_INFO_V1(dsqos_drop_stream_by_name);
Datum
dsqos_drop_stream_by_name(PG_FUNCTION_ARGS)
{
	RangeVar *name = arg_stream_name(fcinfo, 0);
	Oid stream = RangeVarGetRelid(name, NoLock, true);
	bool if_exists = arg_flag(fcinfo, 2);

	if (OidIsValid(stream))
		drop(stream, arg_flag(fcinfo, 1));
	else
		ereport(
			if_exists ? NOTICE : ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("stream \"%s\" does not exist%s", name->relname, if_exists ? ", skipping" : ""),
			if_exists ? 0 : errhint("The view dsqos_streams lists the streams."));
	PG_RETURN_VOID();
}
