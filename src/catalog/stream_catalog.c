/*
 * stream_catalog.c
 *		Describes a stream's options, and reads and writes dsqos.stream.
 *
 * A writer holds ShareUpdateExclusiveLock or more on the stream's table, so two
 * never meet on one row.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include <float.h>

#include "access/table.h"
#include "access/xact.h"
#include "storage/lmgr.h"
#include "utils/datum.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "catalog/access.h"
#include "catalog/letter_catalog.h"
#include "catalog/options.h"
#include "catalog/passed_keys.h"
#include "catalog/query_catalog.h"
#include "catalog/reservation_catalog.h"
#include "catalog/schema_copy.h"
#include "catalog/shed_seed.h"
#include "catalog/stream_catalog.h"
#include "catalog/time_catalog.h"
#include "shmem/commit_note.h"
#include "shmem/events.h"

static void
check_channel(const char *channel)
{
	if (channel[0] == '\0' || strlen(channel) >= NAMEDATALEN ||
		strcmp(channel, EVENTS_CHANNEL) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("channel cannot be \"%s\"", channel),
				errhint("It must have 1 to %d bytes, and not be \"%s\". Remove a channel with "
						"reset => '{channel}'.",
						NAMEDATALEN - 1, EVENTS_CHANNEL));
}

#define OPTION(name, type, field, initial)                                                         \
	name, type, FIELD(StreamDef, field), initial, .option = true
#define UP_TO_10_YEARS RANGE(1, 3660.0 * USECS_PER_DAY, "above zero and at most 10 years")
#define FRACTION RANGE(DBL_MIN, 1, "above 0 and at most 1")
#define NOT_NEGATIVE RANGE(0, DBL_MAX, "finite and not negative")

static const CatalogColumn columns[] = {
	{"stream", FIELD_REGCLASS, FIELD(StreamDef, stream), .not_copied = true},
	{"paused", FIELD_BOOL, FIELD(StreamDef, paused), .not_copied = true},
	{OPTION("deadline", FIELD_INTERVAL, qos.deadline_us, "1 s"), UP_TO_10_YEARS},
	{OPTION("max_loss", FIELD_FLOAT8, qos.max_loss, "0"), RANGE(0, 1, "from 0 to 1")},
	{OPTION("priority", FIELD_FLOAT8, qos.priority, "1"),
	 RANGE(DBL_MIN, 1e12, "above 0 and at most 1e12")},
	{OPTION("on_miss", FIELD_CHOICE, qos.drop_late, "process"), CHOICES("process", "drop")},
	{OPTION("channel", FIELD_TEXT, channel, NULL), .check = check_channel},
	{OPTION("weight_column", FIELD_TEXT, weight_column, NULL), .names = NAMES_NUMBER_COLUMN},
	{OPTION("batch_timeout", FIELD_INTERVAL, qos.batch_timeout_us, "5 s"),
	 RANGE(1000, USECS_PER_DAY, "from 1 ms to 1 day")},
	{OPTION("max_backlog", FIELD_INT8, max_backlog, "10000000"), RANGE(1, DBL_MAX, "at least 1")},
	{OPTION("on_full", FIELD_CHOICE, wait_when_full, "wait"), CHOICES("error", "wait")},
	{OPTION("update_key", FIELD_TEXT_LIST, update.key, NULL), .names = NAMES_KEY_COLUMN},
	{OPTION("update_column", FIELD_TEXT, update.column, NULL), .names = NAMES_NUMBER_COLUMN},
	{OPTION("update_change", FIELD_FLOAT8, update.threshold, NULL), NOT_NEGATIVE},
	{OPTION("update_delta", FIELD_FLOAT8, update.threshold, NULL), NOT_NEGATIVE},
	{OPTION("update_interval", FIELD_INTERVAL, update.interval_us, NULL), UP_TO_10_YEARS},
	{OPTION("min_frequency", FIELD_FLOAT8, qos.min_frequency, "1"), FRACTION},
	{OPTION("loss_step", FIELD_FLOAT8, qos.loss_step, "0.1"), FRACTION},
	{OPTION("frequency_step", FIELD_FLOAT8, qos.frequency_step, "0.1"), FRACTION},
	{OPTION("step_mode", FIELD_CHOICE, qos.geometric, "linear"), CHOICES("linear", "geometric")},
	{OPTION("keep_if", FIELD_TEXT, shed.keep_if, NULL), .condition = true},
	{OPTION("fair_key", FIELD_TEXT_LIST, shed.fair_key, NULL), .names = NAMES_KEY_COLUMN},
	{OPTION("size_column", FIELD_TEXT, shed.size_column, NULL), .names = NAMES_NUMBER_COLUMN},
	{OPTION("shed_key", FIELD_TEXT_LIST, shed.shed_key, NULL), .names = NAMES_KEY_COLUMN},
	{OPTION("dedup_key", FIELD_TEXT_LIST, dedup.key, NULL), .names = NAMES_KEY_COLUMN,
	 .needs = "dedup_within"},
	{OPTION("dedup_within", FIELD_INTERVAL, dedup.within_us, NULL), UP_TO_10_YEARS,
	 .needs = "dedup_key"},
	{OPTION("event_time", FIELD_TEXT, time.column, NULL), .names = NAMES_TIME_COLUMN,
	 .needs = "grace"},
	{OPTION("grace", FIELD_INTERVAL, time.grace_us, NULL),
	 RANGE(0, 3660.0 * USECS_PER_DAY, "from zero to 10 years"), .needs = "event_time"},
	{OPTION("watermark", FIELD_CHOICE, time.by_data, NULL), CHOICES("live", "data"),
	 .needs = "event_time"},
	{"time_zone", FIELD_TEXT, FIELD(StreamDef, time.zone), .nullable = true},
	{"changes_of", FIELD_REGCLASS, FIELD(StreamDef, changes_of), .nullable = true},
	{"changes", FIELD_TEXT_LIST, FIELD(StreamDef, changes), .nullable = true},
};

static const CatalogTable stream_table = {"stream", columns, lengthof(columns)};

static CatalogScan
scan_stream(Oid stream, LOCKMODE mode)
{
	CatalogKey key = oid_key("stream", stream);

	return catalog_scan(&stream_table, "stream_pkey", mode, 1, &key);
}

CatalogRow *
stream_row_default(Oid stream)
{
	CatalogRow *row = palloc(sizeof(CatalogRow));

	*row = row_encode(&stream_table, &(StreamDef){.stream = stream});
	options_set_defaults(row);
	return row;
}

Oid
stream_row_relation(const CatalogRow *row)
{
	Assert(row->table == &stream_table);
	return DatumGetObjectId(row->values[column_index(&stream_table, "stream")]);
}

StreamDef *
stream_row_decode(const CatalogRow *row)
{
	StreamDef *def = palloc0(sizeof(StreamDef));

	Assert(row->table == &stream_table);
	row_decode(row, def);
	def->update.relative = row_has(row, "update_change");
	def->qos.steady = def->shed.shed_key != NIL;
	def->qos.even = def->qos.steady || def->shed.fair_key != NIL || def->shed.size_column != NULL;
	if (!update_rule_filters(&def->update))
		def->qos.min_frequency = 1;
	return def;
}

CatalogRow *
stream_catalog_row(Oid stream)
{
	CatalogScan scan = scan_stream(stream, AccessShareLock);
	CatalogRow *row = palloc(sizeof(CatalogRow));
	bool found = catalog_next(&scan, row);

	for (int i = 0; found && i < stream_table.ncolumns; i++)
	{
		int16 length;
		bool by_value;

		get_typlenbyval(column_sql_type(&columns[i]), &length, &by_value);
		if (!row->nulls[i])
			row->values[i] = datumCopy(row->values[i], by_value, length);
	}
	catalog_end(&scan);
	return found ? row : NULL;
}

bool
is_stream(Oid relid)
{
	CatalogScan scan = scan_stream(relid, AccessShareLock);
	bool found = catalog_next(&scan, NULL);

	catalog_end(&scan);
	return found;
}

StreamDef *
stream_catalog_get(Oid stream)
{
	CatalogScan scan = scan_stream(stream, AccessShareLock);
	CatalogRow row;
	StreamDef *def = catalog_next(&scan, &row) ? stream_row_decode(&row) : NULL;

	catalog_end(&scan);
	return def;
}

List *
stream_catalog_all(void)
{
	CatalogScan scan = catalog_scan(&stream_table, "stream_pkey", AccessShareLock, 0, NULL);
	List *defs = NIL;
	CatalogRow row;

	while (catalog_next(&scan, &row))
		defs = lappend(defs, stream_row_decode(&row));
	catalog_end(&scan);
	return defs;
}

List *
stream_catalog_oids(void)
{
	CatalogScan scan = catalog_scan(&stream_table, NULL, AccessShareLock, 0, NULL);
	List *oids = NIL;
	CatalogRow row;

	while (catalog_next(&scan, &row))
		oids = lappend_oid(oids, stream_row_relation(&row));
	catalog_end(&scan);
	return oids;
}

/* Producers cache max_backlog in the relcache entry of the stream's dsqos index. */
static void
invalidate_indexes(Oid stream)
{
	Relation table = table_open(stream, NoLock);
	ListCell *cell;

	Assert(CheckRelationLockedByMe(table, ShareUpdateExclusiveLock, true));
	foreach (cell, RelationGetIndexList(table))
		CacheInvalidateRelcacheByRelid(lfirst_oid(cell));
	table_close(table, NoLock);
}

static void
store(const CatalogRow *row, int notes)
{
	Oid stream = stream_row_relation(row);
	CatalogScan scan = scan_stream(stream, RowExclusiveLock);
	bool had_channel = false;
	CatalogRow old;

	if (catalog_next(&scan, &old))
	{
		had_channel = row_has(&old, "channel");
		catalog_replace(&scan, row);
	}
	else
	{
		catalog_insert(row);
		notes |= NOTE_CREATED;
	}
	catalog_end(&scan);

	if (had_channel || row_has(row, "channel"))
		notes |= NOTE_CHANNEL;
	commit_note_add(stream, NOTE_CHANGED | notes);
	if (row_has(row, "shed_key"))
		shed_seed_ensure();

	invalidate_indexes(stream);
	CommandCounterIncrement();
	schema_copy_to_trigger(stream, schema_copy_encode(row));
}

void
stream_catalog_store(const CatalogRow *row)
{
	store(row, NOTE_START);
}

void
stream_catalog_restore(const CatalogRow *row)
{
	store(row, NOTE_RECOUNT);
}

/* NIL if the copy is as it should be, or if there is no place for one. */
static List *
new_copy(Oid stream)
{
	const CatalogRow *row = has_stream_trigger(stream) ? stream_catalog_row(stream) : NULL;
	List *copy = row ? schema_copy_encode(row) : NIL;

	return equal(copy, schema_copy_in_trigger(stream)) ? NIL : copy;
}

void
stream_catalog_copy(Oid stream)
{
	if (new_copy(stream) == NIL)
		return;
	LockRelationOid(stream, ShareUpdateExclusiveLock);

	List *copy = new_copy(stream);

	if (copy != NIL)
		schema_copy_to_trigger(stream, copy);
}

void
stream_catalog_delete(Oid stream)
{
	StreamDef *def = stream_catalog_get(stream);
	CatalogKey key = oid_key("stream", stream);

	if (def == NULL)
		return;
	reservation_catalog_forget(stream);
	catalog_delete(&stream_table, "stream_pkey", 1, &key);
	letter_catalog_delete(stream, ANY_QUERY);
	if (def->dedup.key != NIL)
		passed_keys_forget(stream);
	if (stream_has_own_time(def))
		stream_time_forget(stream);
	commit_note_add(stream, NOTE_CHANGED | (def->channel ? NOTE_CHANNEL : 0));
}

bool
stream_is_input(Oid stream)
{
	return stream_as_named(stream) != stream;
}

Oid
stream_as_named(Oid stream)
{
	const StreamDef *def = get_rel_namespace(stream) == get_namespace_oid(STORE_SCHEMA, true)
							   ? stream_catalog_get(stream)
							   : NULL;

	return def && OidIsValid(def->changes_of) ? def->changes_of : stream;
}

char *
stream_name(Oid stream)
{
	char *name = get_rel_name(stream_as_named(stream));

	return name ? name : psprintf("%u", stream);
}
