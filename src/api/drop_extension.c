/*
 * drop_extension.c
 *		Locks, ahead of DROP EXTENSION dsqos CASCADE, every table and view that it will change.
 *
 * The server would lock a stream's index before its table, and the streams in an order of its
 * own, and so deadlock with producers.  No order suits every producer.  So this waits long only
 * while it holds nothing, and lets all go before anybody's deadlock_timeout if the rest are not
 * to be had.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/event_trigger.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/resowner.h"

#include "base/clock.h"
#include "base/extension.h"

/* Each try may wait a millisecond longer: a cycle needs many tries, and a slow producer a long one.
 */
#define MOST_TRIES 500

static const char *const affected_sql =
	"WITH RECURSIVE doomed (classid, objid) AS ("
	"  SELECT tableoid, oid FROM pg_extension WHERE extname = 'dsqos'"
	"  UNION"
	"  SELECT next.* FROM doomed, LATERAL ("
	"    SELECT classid, objid FROM pg_depend"
	"    WHERE refclassid = doomed.classid AND refobjid = doomed.objid"
	"    UNION ALL"
	"    SELECT refclassid, refobjid FROM pg_depend"
	"    WHERE classid = doomed.classid AND objid = doomed.objid AND deptype = 'i') next) "
	"SELECT DISTINCT c.oid FROM doomed LEFT JOIN pg_index i ON i.indexrelid = objid "
	"JOIN pg_class c ON c.oid = coalesce(i.indrelid, objid) "
	"WHERE classid = 'pg_class'::regclass AND c.relkind IN ('r', 'p', 'v', 'm') ORDER BY 1";

static List *
affected_relations(void)
{
	MemoryContext caller = CurrentMemoryContext;
	int level = NewGUCNestLevel();
	List *relations = NIL;
	bool null;

	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);
	SPI_connect();
	SPI_execute(affected_sql, true, 0);
	MemoryContextSwitchTo(caller);
	for (uint64 i = 0; i < SPI_processed; i++)
		relations =
			lappend_oid(relations, DatumGetObjectId(SPI_getbinval(
									   SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1, &null)));
	SPI_finish();
	AtEOXact_GUC(true, level);
	return relations;
}

/* *awaited is the relation to lock first, and afterwards the one that was last waited for. */
static void
lock_in_time(List *relations, volatile Oid *awaited, int patience_ms)
{
	int level = NewGUCNestLevel();
	TimestampTz give_up_at;
	ListCell *cell;

	LockRelationOid(*awaited, AccessExclusiveLock);
	give_up_at = clock_now() + (int64) Min(patience_ms, DeadlockTimeout / 2) * 1000;
	foreach (cell, relations)
	{
		int left_ms = (int) Max(1, (give_up_at - clock_now()) / 1000);

		set_config_option("lock_timeout", psprintf("%d", left_ms), PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, 0, false);
		*awaited = lfirst_oid(cell);
		LockRelationOid(*awaited, AccessExclusiveLock);
	}
	AtEOXact_GUC(true, level);
}

/* Returns the relation that it could not lock, and then holds none; or else InvalidOid. */
static Oid
try_lock_all(List *relations, Oid first, int patience_ms)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	volatile Oid awaited = first;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		lock_in_time(relations, &awaited, patience_ms);
		ReleaseCurrentSubTransaction();
		awaited = InvalidOid;
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
		CurrentResourceOwner = owner;

		/* The wait for the first is under the user's own lock_timeout. */
		if (error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE || awaited == first)
			ReThrowError(error);
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return awaited;
}

static bool
drops_dsqos(const DropStmt *drop)
{
	return drop->behavior == DROP_CASCADE && list_member(drop->objects, makeString("dsqos"));
}

PG_FUNCTION_INFO_V1(dsqos_before_drop_extension);
Datum
dsqos_before_drop_extension(PG_FUNCTION_ARGS)
{
	Node *command;
	List *relations;
	Oid first;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only be called as an event trigger"));
	command = ((EventTriggerData *) fcinfo->context)->parsetree;

	/* The server has yet to check the user's rights. */
	if (!IsA(command, DropStmt) || !drops_dsqos((DropStmt *) command) ||
		!has_privs_of_role(GetUserId(), extension_owner()))
		PG_RETURN_VOID();

	/* After MOST_TRIES the server takes the locks in its own way. */
	relations = affected_relations();
	first = linitial_oid(relations);
	for (int tries = 0; tries < MOST_TRIES && OidIsValid(first); tries++)
		first = try_lock_all(relations, first, tries + 1);
	PG_RETURN_VOID();
}
