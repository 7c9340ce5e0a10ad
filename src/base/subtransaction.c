/*
 * subtransaction.c
 *		Runs work that may fail in a subtransaction, and tells faults apart.
 */
#include "postgres.h"

#include "access/xact.h"
#include "mb/pg_wchar.h"
#include "utils/memutils.h"
#include "utils/resowner.h"

#include "base/subtransaction.h"

/* A message may quote a whole value. */
#define MAX_ERROR_BYTES 2000

bool
error_is_transient(const ErrorData *error)
{
	switch (ERRCODE_TO_CATEGORY(error->sqlerrcode))
	{
		case ERRCODE_CONNECTION_EXCEPTION:
		case ERRCODE_TRANSACTION_ROLLBACK:
		case ERRCODE_INSUFFICIENT_RESOURCES:
		case ERRCODE_OPERATOR_INTERVENTION:
		case ERRCODE_SYSTEM_ERROR:
			return true;
		default:
			return error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ||
				   error->sqlerrcode == ERRCODE_OBJECT_IN_USE;
	}
}

ErrorData *
subtransaction_try(void (*work)(void *), void *argument)
{
	MemoryContext caller = CurrentMemoryContext;
	MemoryContext scratch =
		AllocSetContextCreate(caller, "dsqos subtransaction", ALLOCSET_DEFAULT_SIZES);
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	Assert(IsTransactionState());
	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(scratch);
	PG_TRY();
	{
		work(argument);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;
	MemoryContextDelete(scratch);

	if (error && error_is_transient(error))
		ReThrowError(error);
	return error;
}

char *
error_sqlstate(const ErrorData *error)
{
	return pstrdup(unpack_sql_state(error->sqlerrcode));
}

char *
error_text(const ErrorData *error)
{
	const char *message = error->message ? error->message : "unknown error";
	char *text = error->detail ? psprintf("%s: %s", message, error->detail) : pstrdup(message);

	text[pg_mbcliplen(text, (int) strlen(text), MAX_ERROR_BYTES)] = '\0';
	return text;
}
