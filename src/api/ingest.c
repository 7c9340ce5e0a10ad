/*
 * ingest.c
 *		dsqos.ingest().
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "api/args.h"
#include "catalog/stream_catalog.h"
#include "shmem/commit_note.h"
#include "stream/payload.h"

/* The INSERT checks the columns.  Without this, anyone could write dead letters. */
static void
require_insert_right(Oid stream)
{
	if (pg_class_aclcheck(stream, GetUserId(), ACL_INSERT) != ACLCHECK_OK &&
		pg_attribute_aclcheck_all(stream, GetUserId(), ACL_INSERT, ACLMASK_ANY) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for stream %s", stream_name(stream)),
				errhint("dsqos.ingest() needs INSERT on it."));
}

/* A NULL becomes JSON's, which is rejected like any payload that is no object. */
static List *
payload_list(ArrayType *array)
{
	List *payloads = NIL;
	Datum *values;
	bool *nulls;
	int count;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &values, &nulls, &count);
	for (int i = 0; i < count; i++)
		payloads = lappend(payloads, nulls[i] ? "null" : TextDatumGetCString(values[i]));
	return payloads;
}

PG_FUNCTION_INFO_V1(dsqos_ingest);
Datum
dsqos_ingest(PG_FUNCTION_ARGS)
{
	Oid stream = arg_stream(fcinfo, 0);

	PreventCommandIfReadOnly("dsqos.ingest()");
	require_insert_right(stream);
	LockRelationOid(stream, RowExclusiveLock);
	require_stream(stream);

	/* array_agg() of no rows is NULL. */
	List *payloads = PG_ARGISNULL(1) ? NIL : payload_list(PG_GETARG_ARRAYTYPE_P(1));
	Relation table = table_open(stream, NoLock);

	/* Checks USAGE on the schema, which an OID would get round. */
	LookupExplicitNamespace(get_namespace_name(RelationGetNamespace(table)), false);

	PayloadCounts counts = payloads_store(table, payloads, false);

	table_close(table, NoLock);
	if (counts.rejected > 0)
		commit_note_for_rows(stream)->counts.rejected += counts.rejected;
	PG_RETURN_INT64(counts.rows);
}
