/*
 * args.c
 *		Checks a call from SQL: its arguments, and the caller's rights to what they name.
 */
#include "postgres.h"

#include "catalog/partition.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"

#include "api/args.h"
#include "catalog/captures.h"
#include "catalog/stream_catalog.h"
#include "compat.h"

void
arg_require(FunctionCallInfo fcinfo, int n, const char *name)
{
	if (PG_ARGISNULL(n))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be null", name),
				errhint("Pass a value for the argument \"%s\".", name));
}

char *
arg_text(FunctionCallInfo fcinfo, int n, const char *name)
{
	arg_require(fcinfo, n, name);
	return text_to_cstring(PG_GETARG_TEXT_PP(n));
}

bool
arg_flag(FunctionCallInfo fcinfo, int n)
{
	return !PG_ARGISNULL(n) && PG_GETARG_BOOL(n);
}

void
require_stream(Oid relid)
{
	if (!is_stream(relid))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a stream", stream_name(relid)),
				errhint("The view dsqos_streams lists the streams; dsqos.attach_stream() makes "
						"an empty table one."));
}

void
require_table_owner(Oid relid)
{
	if (!compat_owns_relation(relid, GetUserId()))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("must be owner of table %s", stream_name(relid)),
			errhint("Only a table's owner may make it a stream, or change or drop the stream."));
}

Oid
arg_stream(FunctionCallInfo fcinfo, int n)
{
	arg_require(fcinfo, n, "stream");
	require_stream(PG_GETARG_OID(n));
	return PG_GETARG_OID(n);
}

Oid
arg_owned_stream(FunctionCallInfo fcinfo, int n, LOCKMODE mode)
{
	Oid stream = arg_stream(fcinfo, n);

	PreventCommandIfReadOnly(psprintf("dsqos.%s()", get_func_name(fcinfo->flinfo->fn_oid)));

	/* Check rights before queueing for the lock.  The stream may be dropped during the wait. */
	require_table_owner(stream);
	if (mode == AccessExclusiveLock)
		capture_lock_source(stream);
	LockRelationOid(stream, mode);
	require_stream(stream);
	return stream;
}

bool
may_see_all_stats(void)
{
	return has_privs_of_role(GetUserId(), ROLE_PG_READ_ALL_STATS);
}

static bool
has_table_right(Oid relid, AclMode any_of)
{
	bool missing = false;

	return pg_class_aclcheck_ext(relid, GetUserId(), any_of, &missing) == ACLCHECK_OK;
}

static bool
may_select_or_insert(Oid relid)
{
	return has_table_right(relid, ACL_SELECT | ACL_INSERT) ||
		   pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT | ACL_INSERT, ACLMASK_ANY) ==
			   ACLCHECK_OK;
}

/* The server lets a partitioned table's rights reach the rows of its partitions. */
bool
may_see_stream(Oid stream)
{
	ListCell *cell;

	if (may_see_all_stats() || may_select_or_insert(stream))
		return true;
	if (get_rel_relispartition(stream))
		foreach (cell, get_partition_ancestors(stream))
			if (may_select_or_insert(lfirst_oid(cell)))
				return true;
	return false;
}

bool
may_read_stream(Oid stream)
{
	return has_table_right(stream, ACL_SELECT) &&
		   check_enable_rls(stream, InvalidOid, true) != RLS_ENABLED;
}
