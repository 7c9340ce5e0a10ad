/*
 * detach_stream.c
 *		dsqos.detach_stream(), which makes a stream a plain table again.
 *
 * AccessExclusiveLock on the table waits for producers and for the running batch.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_class.h"
#include "catalog/pg_trigger.h"
#include "commands/defrem.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "api/args.h"
#include "api/ddl_cascade.h"
#include "api/stream_table.h"
#include "catalog/captures.h"
#include "catalog/store.h"
#include "catalog/stream_catalog.h"
#include "query/definition.h"
#include "query/query.h"
#include "query/view_readers.h"
#include "stream/arrivals.h"

/* An action that only writes to the stream goes on, and fills the table. */
static void
drop_readers(Oid stream, bool cascade)
{
	List *readers;

	while ((readers = query_catalog_reading(stream)) != NIL)
	{
		const QueryDef *def = linitial(readers);

		if (!cascade)
			ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					errmsg("cannot detach stream \"%s\" because query %s reads it",
						   stream_name(stream), query_display_name(def)),
					errhint("Drop the query first, or pass cascade => true."));
		ereport(NOTICE, errmsg("detaching drops query %s", query_display_name(def)));
		cascade_drop_query(def->id);
	}
}

static void
add_parts(ObjectAddresses *doomed, Oid stream)
{
	Relation table = table_open(stream, NoLock);
	Oid trigger = get_trigger_oid(stream, STREAM_TRIGGER, true);
	ListCell *cell;

	CheckTableNotInUse(table, "dsqos.detach_stream");
	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessExclusiveLock);

		if (index->rd_rel->relam == get_index_am_oid(ARRIVAL_METHOD, false))
			add_exact_object_address(&(ObjectAddress){RelationRelationId, lfirst_oid(cell), 0},
									 doomed);
		index_close(index, NoLock);
	}
	if (OidIsValid(trigger))
		add_exact_object_address(&(ObjectAddress){TriggerRelationId, trigger, 0}, doomed);
	table_close(table, NoLock);
}

PG_FUNCTION_INFO_V1(dsqos_detach_stream);
Datum
dsqos_detach_stream(PG_FUNCTION_ARGS)
{
	require_table_owner(arg_stream(fcinfo, 0));
	capture_lock_source(PG_GETARG_OID(0));

	Oid stream = arg_owned_stream(fcinfo, 0, AccessExclusiveLock);
	ObjectAddresses *doomed = new_object_addresses();

	if (stream_is_input(stream))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot detach %s.%s, which is part of a query", STORE_SCHEMA,
					   get_rel_name(stream)),
				errhint("Use dsqos.alter_query() or dsqos.drop_query()."));
	definition_lock_all();
	drop_readers(stream, arg_flag(fcinfo, 1));
	capture_stop(stream);
	stream_forget(stream);
	add_parts(doomed, stream);
	performMultipleDeletions(doomed, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
	PG_RETURN_VOID();
}
