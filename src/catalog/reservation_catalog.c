/*
 * reservation_catalog.c
 *		Reads and writes dsqos.reservation and dsqos.reservation_stage.
 *
 * The tables hold what was granted.  What adaptation has made of it is in shared memory
 * only, so the worker writes no WAL for it, and a server restart returns to the grant.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "base/clock.h"
#include "catalog/indexing.h"
#include "utils/timestamp.h"

#include "base/values.h"
#include "catalog/access.h"
#include "catalog/reservation_catalog.h"
#include "shmem/blob.h"
#include "shmem/commit_note.h"
#include "shmem/shared.h"

enum
{
	GRANT_STREAM,
	GRANT_RATE,
	GRANT_JITTER,
	GRANT_PACED,
	GRANT_AT,
	GRANT_COLUMNS
};

enum
{
	STAGE_RESERVED,
	STAGE_STEP,
	STAGE_STREAM,
	STAGE_LEVEL,
	STAGE_DEADLINE,
	STAGE_REACH,
	STAGE_FIXED,
	STAGE_ROW,
	STAGE_COLUMNS
};

static void
read_pipeline(Oid stream, Pipeline *pipeline)
{
	ScanKeyData key = oid_key(1, stream);
	CatalogScan scan =
		catalog_scan("reservation_stage", "reservation_stage_pkey", AccessShareLock, 1, &key);
	Datum values[STAGE_COLUMNS];
	bool nulls[STAGE_COLUMNS];

	pipeline->count = 0;
	while (pipeline->count < MAX_STAGES && catalog_next(&scan, values, nulls))
		pipeline->stages[pipeline->count++] =
			(Stage){.id = DatumGetObjectId(values[STAGE_STREAM]),
					.level = DatumGetInt32(values[STAGE_LEVEL]),
					.deadline_us = interval_to_us(DatumGetIntervalP(values[STAGE_DEADLINE])),
					.reach = DatumGetFloat8(values[STAGE_REACH]),
					.fixed_us = DatumGetFloat8(values[STAGE_FIXED]),
					.row_us = DatumGetFloat8(values[STAGE_ROW])};
	catalog_end(&scan);
}

/* NULL while a restore has yet to bring its stages. */
static StreamReservation *
decode(const Datum *values)
{
	Oid stream = DatumGetObjectId(values[GRANT_STREAM]);
	StreamReservation *reservation = blob_get(BLOB_RESERVATION, stream, NULL);
	Request request = {.rows_per_s = DatumGetFloat8(values[GRANT_RATE]),
					   .jitter_us = interval_to_us(DatumGetIntervalP(values[GRANT_JITTER])),
					   .paced = DatumGetBool(values[GRANT_PACED])};
	Pipeline pipeline;

	if (reservation && reservation->granted_at == DatumGetTimestampTz(values[GRANT_AT]))
		return reservation;
	read_pipeline(stream, &pipeline);
	if (pipeline.count == 0)
		return NULL;
	reservation = palloc0(sizeof(StreamReservation));
	reservation->stream = stream;
	reservation->granted_at = DatumGetTimestampTz(values[GRANT_AT]);
	reservation_start(&reservation->current, &pipeline, &request, clock_now());
	return reservation;
}

static List *
read_reservations(int nkeys, ScanKey keys)
{
	CatalogScan scan =
		catalog_scan("reservation", "reservation_pkey", AccessShareLock, nkeys, keys);
	Datum values[GRANT_COLUMNS];
	bool nulls[GRANT_COLUMNS];
	List *found = NIL;

	while (catalog_next(&scan, values, nulls))
	{
		StreamReservation *reservation = decode(values);

		if (reservation)
			found = lappend(found, reservation);
	}
	catalog_end(&scan);
	return found;
}

StreamReservation *
reservation_catalog_get(Oid stream)
{
	ScanKeyData key = oid_key(1, stream);
	List *found = read_reservations(1, &key);

	return found ? linitial(found) : NULL;
}

List *
reservation_catalog_all(void)
{
	return read_reservations(0, NULL);
}

void
reservation_catalog_lock(void)
{
	table_close(catalog_open("reservation", ShareRowExclusiveLock), NoLock);
}

bool
reservation_catalog_delete(Oid stream)
{
	ScanKeyData key = oid_key(1, stream);

	reservation_catalog_lock();
	if (catalog_delete("reservation", "reservation_pkey", 1, &key) == 0)
		return false;
	key = oid_key(1, stream);
	catalog_delete("reservation_stage", "reservation_stage_pkey", 1, &key);
	commit_note_add(stream, NOTE_CHANGED);
	return true;
}

void
reservation_catalog_store(const Pipeline *pipeline, const Request *request)
{
	Oid stream = pipeline->stages[0].id;
	Datum grant[GRANT_COLUMNS] = {ObjectIdGetDatum(stream), Float8GetDatum(request->rows_per_s),
								  IntervalPGetDatum(interval_from_us(request->jitter_us)),
								  BoolGetDatum(request->paced), TimestampTzGetDatum(clock_now())};
	bool nulls[STAGE_COLUMNS] = {0};

	reservation_catalog_delete(stream);
	catalog_insert("reservation", grant, nulls);
	for (int i = 0; i < pipeline->count; i++)
	{
		const Stage *stage = &pipeline->stages[i];
		Datum values[STAGE_COLUMNS] = {ObjectIdGetDatum(stream),
									   Int32GetDatum(i),
									   ObjectIdGetDatum(stage->id),
									   Int32GetDatum(stage->level),
									   IntervalPGetDatum(interval_from_us(stage->deadline_us)),
									   Float8GetDatum(stage->reach),
									   Float8GetDatum(stage->fixed_us),
									   Float8GetDatum(stage->row_us)};

		catalog_insert("reservation_stage", values, nulls);
	}
	commit_note_add(stream, NOTE_CHANGED | NOTE_START);
	CommandCounterIncrement();
}

void
reservation_catalog_forget(Oid stream)
{
	ScanKeyData key = oid_key(STAGE_STREAM + 1, stream);
	CatalogScan scan = catalog_scan("reservation_stage", NULL, AccessShareLock, 1, &key);
	bool involved = catalog_next(&scan, NULL, NULL);

	/* Most streams are in no reservation, and dropping them should wait for none. */
	catalog_end(&scan);
	if (!involved)
		return;
	reservation_catalog_delete(stream);
	key = oid_key(STAGE_STREAM + 1, stream);
	catalog_delete("reservation_stage", NULL, 1, &key);
}

void
reservation_publish(StreamReservation *reservation)
{
	BlobEntry *entry = blob_edit(BLOB_RESERVATION, reservation->stream, sizeof(StreamReservation));
	StreamReservation *shared = shared_address(entry->data);

	if (shared->granted_at == reservation->granted_at &&
		shared->current.counted_from_us > reservation->current.counted_from_us)
		reservation_reset_counts(&reservation->current, shared->current.counted_from_us);
	*shared = *reservation;
	blob_release(entry);
}

void
reservation_reset_published(Oid stream)
{
	BlobEntry *entry;

	if (blob_get(BLOB_RESERVATION, stream, NULL) == NULL)
		return;
	entry = blob_edit(BLOB_RESERVATION, stream, sizeof(StreamReservation));
	reservation_reset_counts(&((StreamReservation *) shared_address(entry->data))->current,
							 clock_now());
	blob_release(entry);
}
