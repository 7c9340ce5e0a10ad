/*
 * stream_catalog.c
 *		Reads and writes dsqos.stream.
 *
 * A writer holds ShareUpdateExclusiveLock or more on the stream's table, so two
 * never meet on one row.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "base/values.h"
#include "catalog/access.h"
#include "catalog/reservation_catalog.h"
#include "catalog/stream_catalog.h"
#include "shmem/commit_note.h"

static CatalogScan
scan_stream(Oid stream, LOCKMODE mode)
{
	ScanKeyData key = oid_key(STREAM_RELATION + 1, stream);

	return catalog_scan("stream", "stream_pkey", mode, 1, &key);
}

static double
float_of(const StreamRow *row, StreamColumn column)
{
	return row->nulls[column] ? 0 : DatumGetFloat8(row->values[column]);
}

StreamDef *
stream_row_decode(const StreamRow *row)
{
	StreamDef *def = palloc0(sizeof(StreamDef));
	UpdateRule *update = &def->update;

	def->stream = DatumGetObjectId(row->values[STREAM_RELATION]);
	def->paused = DatumGetBool(row->values[STREAM_PAUSED]);
	def->channel = catalog_text(row->values, row->nulls, STREAM_CHANNEL);
	def->weight_column = catalog_text(row->values, row->nulls, STREAM_WEIGHT_COLUMN);
	def->max_backlog = DatumGetInt64(row->values[STREAM_MAX_BACKLOG]);
	def->wait_when_full =
		strcmp(catalog_text(row->values, row->nulls, STREAM_ON_FULL), "wait") == 0;

	if (!row->nulls[STREAM_UPDATE_KEY])
		update->key = text_array_to_list(DatumGetArrayTypeP(row->values[STREAM_UPDATE_KEY]));
	update->column = catalog_text(row->values, row->nulls, STREAM_UPDATE_COLUMN);
	update->relative = !row->nulls[STREAM_UPDATE_CHANGE];
	update->threshold =
		float_of(row, update->relative ? STREAM_UPDATE_CHANGE : STREAM_UPDATE_DELTA);
	update->interval_us = catalog_us(row->values, row->nulls, STREAM_UPDATE_INTERVAL);

	def->qos = (FlowSpec){
		.deadline_us = catalog_us(row->values, row->nulls, STREAM_DEADLINE),
		.batch_timeout_us = catalog_us(row->values, row->nulls, STREAM_BATCH_TIMEOUT),
		.max_loss = float_of(row, STREAM_MAX_LOSS),
		.priority = float_of(row, STREAM_PRIORITY),
		.drop_late = strcmp(catalog_text(row->values, row->nulls, STREAM_ON_MISS), "drop") == 0,
		.min_frequency = update_rule_filters(update) ? float_of(row, STREAM_MIN_FREQUENCY) : 1,
		.loss_step = float_of(row, STREAM_LOSS_STEP),
		.frequency_step = float_of(row, STREAM_FREQUENCY_STEP),
		.geometric =
			strcmp(catalog_text(row->values, row->nulls, STREAM_STEP_MODE), "geometric") == 0,
	};
	return def;
}

StreamRow *
stream_catalog_row(Oid stream)
{
	CatalogScan scan = scan_stream(stream, AccessShareLock);
	StreamRow *row = NULL;

	if (catalog_next(&scan, NULL, NULL))
	{
		row = palloc(sizeof(StreamRow));
		heap_deform_tuple(heap_copytuple(scan.tuple), RelationGetDescr(scan.table), row->values,
						  row->nulls);
	}
	catalog_end(&scan);
	return row;
}

bool
is_stream(Oid relid)
{
	return stream_catalog_row(relid) != NULL;
}

StreamDef *
stream_catalog_get(Oid stream)
{
	StreamRow *row = stream_catalog_row(stream);

	return row ? stream_row_decode(row) : NULL;
}

List *
stream_catalog_all(void)
{
	CatalogScan scan = catalog_scan("stream", "stream_pkey", AccessShareLock, 0, NULL);
	List *defs = NIL;
	StreamRow row;

	while (catalog_next(&scan, row.values, row.nulls))
		defs = lappend(defs, stream_row_decode(&row));
	catalog_end(&scan);
	return defs;
}

List *
stream_catalog_oids(void)
{
	CatalogScan scan = catalog_scan("stream", NULL, AccessShareLock, 0, NULL);
	List *oids = NIL;
	StreamRow row;

	while (catalog_next(&scan, row.values, row.nulls))
		oids = lappend_oid(oids, DatumGetObjectId(row.values[STREAM_RELATION]));
	catalog_end(&scan);
	return oids;
}

/* Producers keep max_backlog with the stream's index. */
static void
invalidate_indexes(Oid stream)
{
	Relation table = table_open(stream, NoLock);
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
		CacheInvalidateRelcacheByRelid(lfirst_oid(cell));
	table_close(table, NoLock);
}

void
stream_catalog_store(StreamRow *row)
{
	Oid stream = DatumGetObjectId(row->values[STREAM_RELATION]);
	CatalogScan scan = scan_stream(stream, RowExclusiveLock);
	int notes = NOTE_CHANGED | NOTE_START;
	bool had_channel = false;
	StreamRow old;

	if (catalog_next(&scan, old.values, old.nulls))
	{
		had_channel = !old.nulls[STREAM_CHANNEL];
		catalog_replace(&scan, row->values, row->nulls);
	}
	else
	{
		catalog_insert("stream", row->values, row->nulls);
		notes |= NOTE_CREATED;
	}
	catalog_end(&scan);

	if (had_channel || !row->nulls[STREAM_CHANNEL])
		notes |= NOTE_CHANNEL;
	commit_note_add(stream, notes);

	invalidate_indexes(stream);
	CommandCounterIncrement();
}

void
stream_catalog_delete(Oid stream)
{
	StreamDef *def = stream_catalog_get(stream);
	ScanKeyData key = oid_key(1, stream);

	if (def == NULL)
		return;
	reservation_catalog_forget(stream);
	catalog_delete("stream", "stream_pkey", 1, &key);
	key = oid_key(1, stream);
	catalog_delete("dead_letter", "dead_letter_pkey", 1, &key);
	commit_note_add(stream, NOTE_CHANGED | (def->channel ? NOTE_CHANNEL : 0));
}

char *
stream_name(Oid stream)
{
	char *name = get_rel_name(stream);

	return name ? name : psprintf("%u", stream);
}
