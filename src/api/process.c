/*
 * process.c
 *		dsqos.process().
 */
#include "postgres.h"

#include "access/xact.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "tcop/utility.h"

#include "api/capture_backfill.h"
#include "query/process.h"

PG_FUNCTION_INFO_V1(dsqos_process);
Datum
dsqos_process(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("dsqos.process()");
	if (InSecurityRestrictedOperation())
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg(
				"cannot call dsqos.process() from a continuous query or another restricted operation"),
			errhint("Call it from the session that inserted the rows."));

	/* An older snapshot would miss groups that the worker has stored since. */
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("dsqos.process() needs the isolation level READ COMMITTED"),
				errhint("Begin the transaction with ISOLATION LEVEL READ COMMITTED."));
	process_own_rows();
	capture_note_reshaped();
	PG_RETURN_VOID();
}
