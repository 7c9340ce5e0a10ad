/*
 * dead_letter.c
 *		Keeps failed rows and bad payloads, and reads rows back.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "base/locks.h"
#include "base/settings.h"
#include "base/subtransaction.h"
#include "catalog/access.h"
#include "stream/dead_letter.h"

#define TAKE_ROWS 5000

static DeadLetter
new_letter(Oid stream, int32 query_id, const char *payload, const char *sqlstate,
		   const char *message)
{
	return (DeadLetter){.stream = stream,
						.query_id = query_id,
						.id = catalog_nextval("dead_letter_id"),
						.at = clock_wall(clock_now()),
						.sqlstate = sqlstate,
						.message = message,
						.payload = payload};
}

void
dead_letter_add_row(const Batch *batch, int32 query_id, TupleTableSlot *row, const char *sqlstate,
					const char *message)
{
	TupleDesc desc = row->tts_tupleDescriptor;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos dead letter", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	DeadLetter letter;

	Assert(batches_are_locked(list_make1_oid(batch->stream)));
	slot_getallattrs(row);
	letter = new_letter(batch->stream, query_id, dead_letter_payload(row), sqlstate, message);
	letter.released = batch->released;
	letter.weight = DatumGetFloat8(row->tts_values[BATCH_WEIGHT_ATTNO(desc) - 1]);
	letter.arrived_at = DatumGetTimestampTz(row->tts_values[BATCH_ARRIVAL_ATTNO(desc) - 1]);
	catalog_insert_fields(&letter_table, &letter);
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
}

void
dead_letter_add_payload(Oid stream, const char *payload, const char *sqlstate, const char *message)
{
	DeadLetter letter = new_letter(stream, NO_QUERY, payload, sqlstate, message);

	catalog_insert_fields(&letter_table, &letter);
}

static CatalogScan
scan_letters(Oid stream, int32 query_id, int64 first_id, LOCKMODE mode)
{
	CatalogKey keys[] = {oid_key("stream", stream),
						 int4_key("query_id", query_id),
						 {"id", Int64GetDatum(first_id), BTGreaterEqualStrategyNumber, F_INT8GE}};

	if (query_id == ANY_QUERY)
		keys[1] =
			(CatalogKey){"query_id", Int32GetDatum(NO_QUERY), BTGreaterStrategyNumber, F_INT4GT};
	return catalog_scan(&letter_table, "dead_letter_pkey", mode, lengthof(keys), keys);
}

int64
dead_letter_count(Oid stream, int32 query_id)
{
	CatalogScan scan = scan_letters(stream, query_id, 0, AccessShareLock);
	int64 count = 0;

	while (catalog_next(&scan, NULL))
		count++;
	catalog_end(&scan);
	return count;
}

void
dead_letter_trim_payloads(Oid stream)
{
	int64 excess;
	TM_FailureData failure;
	CatalogScan scan;

	CommandCounterIncrement();
	excess = dead_letter_count(stream, NO_QUERY) - settings.max_rejected_payloads;
	scan = scan_letters(stream, NO_QUERY, 0, RowExclusiveLock);

	/* A letter that another transaction is deleting is as good as gone, so nobody waits. */
	for (; excess > 0 && catalog_next(&scan, NULL); excess--)
		(void) heap_delete(scan.binding.relation, &scan.tuple->t_self, GetCurrentCommandId(true),
						   InvalidSnapshot, false, &failure, false);
	catalog_end(&scan);
}

int64
dead_letter_discard(Oid stream, int32 query_id)
{
	Assert(batches_are_locked(list_make1_oid(stream)));
	return letter_catalog_delete(stream, query_id);
}

int64
dead_letter_id_bound(void)
{
	return catalog_nextval("dead_letter_id");
}

bool
dead_letter_take(Batch *batch, Oid stream, int32 query_id, int64 *next_id, int64 id_bound)
{
	CatalogScan scan = scan_letters(stream, query_id, *next_id, RowExclusiveLock);
	DeadLetter *letter = &(DeadLetter){0};
	CatalogRow row;
	bool any = false;

	Assert(batches_are_locked(list_make1_oid(stream)));
	while (batch->nrows < TAKE_ROWS && batch->bytes < BATCH_MAX_BYTES && catalog_next(&scan, &row))
	{
		ErrorData *error;

		row_decode(&row, letter);
		if (letter->id >= id_bound)
			break;
		if (letter->released != batch->released)
			continue;
		error = dead_letter_read_back(letter, batch);
		any = true;
		*next_id = letter->id + 1;
		if (error == NULL)
			catalog_remove(&scan);
		else
		{
			letter->sqlstate = error_sqlstate(error);
			letter->message = error_text(error);
			row = row_encode(&letter_table, letter);
			catalog_replace(&scan, &row);
		}
	}
	catalog_end(&scan);
	CommandCounterIncrement();
	return any;
}
