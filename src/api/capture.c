/*
 * capture.c
 *		dsqos.capture(), and the triggers that it puts on a table.
 *
 * The table's writers are locked out until the transaction ends, so each of their rows is either
 * there for a backfill or captured.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/catalog.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "api/args.h"
#include "api/capture.h"
#include "api/capture_backfill.h"
#include "api/capture_columns.h"
#include "api/publications.h"
#include "api/stream_table.h"
#include "api/streams.h"
#include "base/extension.h"
#include "catalog/stream_catalog.h"
#include "compat.h"
#include "stream/capture_writer.h"

static void
refuse(Oid table, int code, const char *why, const char *hint)
{
	ereport(ERROR, errcode(code), errmsg("cannot capture \"%s\": %s", stream_name(table), why),
			errhint("%s", hint));
}

static void
check_rights(Oid source)
{
	if (get_rel_name(source) == NULL)
		refuse(source, ERRCODE_UNDEFINED_TABLE, "it does not exist", "Name an existing table.");
	if (!compat_owns_relation(source, GetUserId()))
		refuse(source, ERRCODE_INSUFFICIENT_PRIVILEGE, "must be owner of the table",
			   "Have its owner capture it, and grant you SELECT on the stream.");
	if (pg_class_aclcheck(source, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(source));
	if (check_enable_rls(source, InvalidOid, true) == RLS_ENABLED)
		refuse(source, ERRCODE_INSUFFICIENT_PRIVILEGE, "row security hides rows of it from you",
			   "The stream gets every row. Capture it as a role that has BYPASSRLS.");
}

/* Of the source, or of one of its partitions. */
static void
check_table(Oid table)
{
	char kind = get_rel_relkind(table);
	char *schema = get_namespace_name(get_rel_namespace(table));

	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
		refuse(table, ERRCODE_WRONG_OBJECT_TYPE, "it is not an ordinary or partitioned table",
			   "Name a table. For a continuous view, use dsqos.create_change_stream().");
	if (IsCatalogRelationOid(table) || strcmp(schema, EXTENSION_SCHEMA) == 0 ||
		strcmp(schema, STORE_SCHEMA) == 0)
		refuse(table, ERRCODE_WRONG_OBJECT_TYPE, "it belongs to the server or to dsqos",
			   "Name a table of your own.");
	if (get_rel_persistence(table) == RELPERSISTENCE_TEMP)
		refuse(table, ERRCODE_FEATURE_NOT_SUPPORTED, "it is temporary", "Name a lasting table.");
	if (is_stream(table))
		refuse(table, ERRCODE_WRONG_OBJECT_TYPE, "it is a stream",
			   "Read it with a view or an action.");
	if (kind == RELKIND_RELATION && find_inheritance_children(table, NoLock) != NIL)
		refuse(table, ERRCODE_FEATURE_NOT_SUPPORTED, "other tables inherit from it",
			   "Capture each of those tables instead.");
}

/* Rights come before the locks, so that a stranger takes none.  Returns it and its partitions. */
static List *
lock_source(Oid source)
{
	ListCell *cell;

	check_rights(source);
	check_table(source);
	LockRelationOid(source, ShareRowExclusiveLock);
	check_rights(source);

	List *tables = find_all_inheritors(source, ShareRowExclusiveLock, NULL);

	foreach (cell, tables)
		check_table(lfirst_oid(cell));
	return tables;
}

void
capture_warn_if_unlogged(const Capture *capture, Oid table)
{
	if (capture->is_signed && get_rel_relkind(table) == RELKIND_RELATION &&
		get_rel_persistence(table) == RELPERSISTENCE_UNLOGGED)
		ereport(WARNING,
				errmsg("a crash empties unlogged table \"%s\", and stream \"%s\" would not be told",
					   get_rel_name(table), get_rel_name(capture->stream)),
				errhint("Use ALTER TABLE ... SET LOGGED."));
}

PG_FUNCTION_INFO_V1(dsqos_capture);
Datum
dsqos_capture(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("dsqos.capture()");
	arg_require(fcinfo, 1, "source");

	RangeVar *name = arg_stream_name(fcinfo, 0);
	Oid source = PG_GETARG_OID(1);
	bool is_signed = arg_flag(fcinfo, 2);
	List *tables = lock_source(source);
	ListCell *cell;

	stream_admit(name->relname);

	Oid stream = stream_table_create(name, capture_columns(source, is_signed), true);

	capture_follow_owner(source, stream);
	stream_table_equip(stream);
	stream_catalog_store(stream_row_default(stream));
	capture_create(source, stream, is_signed);

	const Capture *capture = capture_into(stream);

	capture_check_reach(capture, ERROR);
	foreach (cell, tables)
		capture_warn_if_unlogged(capture, lfirst_oid(cell));
	publications_warn();
	PG_RETURN_OID(stream);
}

static void
refuse_call(void)
{
	ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
			errmsg("this function can only be called by a trigger that dsqos.capture() has made"));
}

PG_FUNCTION_INFO_V1(dsqos_capture_row);
Datum
dsqos_capture_row(PG_FUNCTION_ARGS)
{
	TriggerData *fired = (TriggerData *) fcinfo->context;
	FmgrInfo *call = fcinfo->flinfo;

	if (!CALLED_AS_TRIGGER(fcinfo) || !OidIsValid(fired->tg_trigger->tgconstrrelid))
		refuse_call();
	if (call->fn_extra == NULL)
		call->fn_extra = capture_writer_create(call->fn_mcxt, fired->tg_trigger->tgconstrrelid,
											   TRIGGER_FOR_DELETE(fired->tg_trigger->tgtype) != 0);
	if (TRIGGER_FIRED_BY_INSERT(fired->tg_event))
		capture_write(call->fn_extra, fired->tg_relation, NULL, fired->tg_trigslot);
	else
		capture_write(call->fn_extra, fired->tg_relation, fired->tg_trigslot,
					  TRIGGER_FIRED_BY_UPDATE(fired->tg_event) ? fired->tg_newslot : NULL);
	return PointerGetDatum(NULL);
}

/* TRUNCATE has all of its tables open and locked before it fires a trigger. */
static bool
is_being_truncated(Oid stream)
{
	Relation table = table_open(stream, RowExclusiveLock);
	bool truncated =
		table->rd_refcnt > 1 && CheckRelationLockedByMe(table, AccessExclusiveLock, false);

	table_close(table, NoLock);
	return truncated;
}

PG_FUNCTION_INFO_V1(dsqos_capture_truncate);
Datum
dsqos_capture_truncate(PG_FUNCTION_ARGS)
{
	TriggerData *fired = (TriggerData *) fcinfo->context;
	ListCell *cell;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_BY_TRUNCATE(fired->tg_event) ||
		!TRIGGER_FIRED_BEFORE(fired->tg_event))
		refuse_call();
	capture_note_reshaped();
	foreach (cell, captures_on(RelationGetRelid(fired->tg_relation)))
	{
		const Capture *capture = lfirst(cell);

		if (!capture->is_signed)
			continue;
		if (is_being_truncated(capture->stream))
			ereport(
				WARNING,
				errmsg(
					"the queries of stream \"%s\" keep the rows of table \"%s\", because the stream is truncated too",
					get_rel_name(capture->stream), get_rel_name(capture->table)),
				errhint("Leave the stream out of the TRUNCATE, or empty its views as well."));
		else
			capture_write_all(capture, capture->table, -1);
	}
	return PointerGetDatum(NULL);
}
