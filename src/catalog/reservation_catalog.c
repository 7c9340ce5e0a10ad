/*
 * reservation_catalog.c
 *		Reads and writes dsqos.reservation and dsqos.reservation_stage.
 *
 * The tables hold what was granted.  What adaptation has made of it is in shared memory
 * only, so the worker writes no WAL for it, and a server restart returns to the grant.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/timestamp.h"

#include "catalog/access.h"
#include "catalog/reservation_catalog.h"
#include "shmem/blob.h"
#include "shmem/commit_note.h"
#include "shmem/shared.h"
#include "base/clock.h"

typedef struct GrantRow
{
	Oid stream;
	Request request;
	TimestampTz granted_at;
} GrantRow;

static const CatalogColumn grant_columns[] = {
	{"stream", FIELD_REGCLASS, FIELD(GrantRow, stream)},
	{"rate", FIELD_FLOAT8, FIELD(GrantRow, request.rows_per_s)},
	{"jitter", FIELD_INTERVAL, FIELD(GrantRow, request.jitter_us)},
	{"paced", FIELD_BOOL, FIELD(GrantRow, request.paced)},
	{"granted_at", FIELD_TIMESTAMPTZ, FIELD(GrantRow, granted_at)},
};

static const CatalogTable grant_table = {"reservation", grant_columns, lengthof(grant_columns)};

typedef struct StageRow
{
	Oid stream; /* the one reserved */
	int32 step;
	Stage stage;
} StageRow;

static const CatalogColumn stage_columns[] = {
	{"stream", FIELD_REGCLASS, FIELD(StageRow, stream)},
	{"step", FIELD_INT4, FIELD(StageRow, step)},
	{"stage", FIELD_REGCLASS, FIELD(StageRow, stage.id)},
	{"level", FIELD_INT4, FIELD(StageRow, stage.level)},
	{"deadline", FIELD_INTERVAL, FIELD(StageRow, stage.deadline_us)},
	{"reach", FIELD_FLOAT8, FIELD(StageRow, stage.reach)},
	{"fixed_us", FIELD_FLOAT8, FIELD(StageRow, stage.fixed_us)},
	{"row_us", FIELD_FLOAT8, FIELD(StageRow, stage.row_us)},
};

static const CatalogTable stage_table = {"reservation_stage", stage_columns,
										 lengthof(stage_columns)};

static void
read_pipeline(Oid stream, Pipeline *pipeline)
{
	CatalogKey key = oid_key("stream", stream);
	CatalogScan scan =
		catalog_scan(&stage_table, "reservation_stage_pkey", AccessShareLock, 1, &key);
	CatalogRow row;

	pipeline->count = 0;
	while (pipeline->count < MAX_STAGES && catalog_next(&scan, &row))
	{
		StageRow stored = {0};

		row_decode(&row, &stored);
		pipeline->stages[pipeline->count++] = stored.stage;
	}
	catalog_end(&scan);
}

/* NULL while a restore has yet to bring the reservation's stages. */
static StreamReservation *
decode(const CatalogRow *row)
{
	GrantRow grant = {0};
	StreamReservation *reservation;
	Pipeline pipeline;

	row_decode(row, &grant);
	reservation = blob_get(BLOB_RESERVATION, grant.stream, NULL);
	if (reservation && reservation->granted_at == grant.granted_at)
		return reservation;
	read_pipeline(grant.stream, &pipeline);
	if (pipeline.count == 0)
		return NULL;
	reservation = palloc0(sizeof(StreamReservation));
	reservation->stream = grant.stream;
	reservation->granted_at = grant.granted_at;
	reservation_start(&reservation->current, &pipeline, &grant.request, clock_now());
	return reservation;
}

static List *
read_reservations(int nkeys, const CatalogKey *keys)
{
	CatalogScan scan = catalog_scan(&grant_table, "reservation_pkey", AccessShareLock, nkeys, keys);
	CatalogRow row;
	List *found = NIL;

	while (catalog_next(&scan, &row))
	{
		StreamReservation *reservation = decode(&row);

		if (reservation)
			found = lappend(found, reservation);
	}
	catalog_end(&scan);
	return found;
}

StreamReservation *
reservation_catalog_get(Oid stream)
{
	CatalogKey key = oid_key("stream", stream);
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
	catalog_lock(&grant_table, ShareRowExclusiveLock);
}

bool
reservation_catalog_delete(Oid stream)
{
	CatalogKey key = oid_key("stream", stream);

	reservation_catalog_lock();
	if (catalog_delete(&grant_table, "reservation_pkey", 1, &key) == 0)
		return false;
	catalog_delete(&stage_table, "reservation_stage_pkey", 1, &key);
	commit_note_add(stream, NOTE_CHANGED);
	return true;
}

void
reservation_catalog_store(const Pipeline *pipeline, const Request *request)
{
	Oid stream = pipeline->stages[0].id;

	reservation_catalog_delete(stream);
	catalog_insert_fields(&grant_table, &(GrantRow){stream, *request, clock_wall(clock_now())});
	for (int i = 0; i < pipeline->count; i++)
		catalog_insert_fields(&stage_table, &(StageRow){stream, i, pipeline->stages[i]});
	commit_note_add(stream, NOTE_CHANGED | NOTE_START);
	CommandCounterIncrement();
}

void
reservation_catalog_forget(Oid stream)
{
	CatalogKey key = oid_key("stage", stream);
	CatalogScan scan = catalog_scan(&stage_table, NULL, AccessShareLock, 1, &key);
	bool involved = catalog_next(&scan, NULL);

	/* Dropping a stream that is in no reservation must not wait for reservation_catalog_lock(). */
	catalog_end(&scan);
	if (!involved)
		return;
	reservation_catalog_delete(stream);
	catalog_delete(&stage_table, NULL, 1, &key);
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
