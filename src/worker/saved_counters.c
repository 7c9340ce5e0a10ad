/*
 * saved_counters.c
 *		Carries the counters over a clean restart, and detects any other kind.
 *
 * Without preloading, none of our code runs when the server stops, except in the workers.
 * So each writes the database's counters to a file as it exits, and empties that file as
 * it starts.  A worker also exits while the server runs on, so a full file proves no clean
 * stop.  The row in dsqos.crash_marker does: recovery empties it with the unlogged streams.
 *
 * Counters are not worth an error: a file that cannot be read or written is only logged.
 * prepared_lock, the first in the lock order, keeps workers from writing at once.
 */
#include "postgres.h"

#include <unistd.h>

#include "miscadmin.h"
#include "pgstat.h"
#include "storage/fd.h"

#include "catalog/crash_marker.h"
#include "shmem/blob.h"
#include "shmem/events.h"
#include "shmem/query_counters.h"
#include "shmem/shared.h"
#include "shmem/slot.h"
#include "worker/saved_counters.h"

typedef struct Record
{
	uint32 format; /* FORMAT_BASE plus the size of a record, which grows only at its end */
	bool is_query;
	uint32 id;
	int64 stream[offsetof(StreamCounters, duplicates) / sizeof(int64)];
	LatencyHistogram latency;
	QueryCounters query;
	int64 duplicates;
	int64 future;
} Record;

#define FORMAT_BASE 0xD5010000U
#define FORMAT (FORMAT_BASE + (uint32) sizeof(Record))

static char *
file_path(Oid database)
{
	return psprintf("%s/dsqos_%u.stat", PGSTAT_STAT_PERMANENT_DIRECTORY, database);
}

static void
add_record(Record *record)
{
	StreamCounters counters = {.duplicates = record->duplicates, .future = record->future};
	StreamSlot *slot;

	if (record->is_query)
	{
		record->query.last_error[sizeof(record->query.last_error) - 1] = '\0';
		query_counters_add((int32) record->id, &record->query);
		return;
	}
	memcpy(&counters, record->stream, sizeof(record->stream));
	slot = slot_acquire(record->id);
	counters_add(&slot->counters, &counters);
	latency_merge(&slot->latency, &record->latency);
	slot_release(slot);
}

/* The first record is only a header.  What an earlier version's records lack stays zero. */
static void
read_records(FILE *file)
{
	Record record = {0};

	if (fread(&record.format, sizeof(record.format), 1, file) != 1)
		return;

	uint32 size = record.format - FORMAT_BASE;

	if (size > offsetof(Record, query) && size <= sizeof(Record) &&
		fseek(file, size, SEEK_SET) == 0)
		while (fread(&record, size, 1, file) == 1)
			add_record(&record);
}

static void
read_file(bool marker_survived)
{
	FILE *file = AllocateFile(file_path(MyDatabaseId), PG_BINARY_R);

	if (file == NULL)
		return;
	if (!marker_survived)
		event_record("crash", InvalidOid,
					 "the server did not stop cleanly: unlogged streams lost their waiting rows, "
					 "and the counters start again");
	else
		read_records(file);
	FreeFile(file);
}

static void
write_counters(FILE *file)
{
	Record header = {.format = FORMAT};
	ListCell *cell;

	(void) fwrite(&header, sizeof(header), 1, file);
	foreach (cell, slot_streams(ANY_WORKER))
	{
		Record record = {.id = lfirst_oid(cell)};
		StreamSlot slot;

		if (!slot_copy(record.id, &slot))
			continue;
		memcpy(record.stream, &slot.counters, sizeof(record.stream));
		record.duplicates = slot.counters.duplicates;
		record.future = slot.counters.future;
		record.latency = slot.latency;
		(void) fwrite(&record, sizeof(record), 1, file);
	}
	foreach (cell, blob_ids(BLOB_QUERY_COUNTERS))
	{
		Record record = {.is_query = true, .id = lfirst_oid(cell)};

		record.query = query_counters_get((int32) record.id);
		(void) fwrite(&record, sizeof(record), 1, file);
	}
}

static void
write_file(bool with_counters)
{
	FILE *file = AllocateFile(file_path(MyDatabaseId), PG_BINARY_W);
	bool written = false;

	if (file)
	{
		if (with_counters)
			write_counters(file);
		written = fflush(file) == 0 && !ferror(file) && pg_fsync(fileno(file)) == 0;
		FreeFile(file);
	}
	if (!written)
		ereport(LOG, errcode_for_file_access(),
				errmsg("could not write file \"%s\": %m", file_path(MyDatabaseId)));
}

void
saved_counters_load(void)
{
	SharedDatabase *database = shared_database();
	bool marked = crash_marker_is_set();

	LWLockAcquire(&database->prepared_lock, LW_EXCLUSIVE);
	if (!database->counters_loaded)
		read_file(marked);
	database->counters_loaded = true;
	write_file(false);
	LWLockRelease(&database->prepared_lock);
	if (!marked)
		crash_marker_set();
}

void
saved_counters_save(void)
{
	SharedDatabase *database = shared_database();

	LWLockAcquire(&database->prepared_lock, LW_EXCLUSIVE);
	if (database->counters_loaded)
		write_file(true);
	LWLockRelease(&database->prepared_lock);
}

void
saved_counters_remove(Oid database)
{
	unlink(file_path(database));
}
