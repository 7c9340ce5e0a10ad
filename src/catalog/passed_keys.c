/*
 * passed_keys.c
 *		The table dsqos.passed_key, where deduplication remembers keys.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/xact.h"
#include "utils/fmgroids.h"
#include "utils/timestamp.h"

#include "catalog/access.h"
#include "catalog/passed_keys.h"

#define BY_HASH "passed_key_hash"
#define BY_ARRIVAL "passed_key_arrival"

static const CatalogColumn columns[] = {
	{"stream", FIELD_REGCLASS, FIELD(PassedKey, stream)},
	{"hash", FIELD_INT8, FIELD(PassedKey, hash)},
	{"arrived_at", FIELD_TIMESTAMPTZ, FIELD(PassedKey, arrived_at)},
	{"types", FIELD_TEXT, FIELD(PassedKey, types)},
	{"key", FIELD_TEXT_LIST, FIELD(PassedKey, key)},
};
static const CatalogTable key_table = {"passed_key", columns, lengthof(columns)};

List *
passed_keys_find(Oid stream, int64 hash, TimestampTz since)
{
	CatalogKey keys[] = {
		oid_key("stream", stream),
		{"hash", Int64GetDatum(hash), BTEqualStrategyNumber, F_INT8EQ},
		{"arrived_at", TimestampTzGetDatum(since), BTGreaterStrategyNumber, F_TIMESTAMP_GT}};
	CatalogScan scan = catalog_scan(&key_table, BY_HASH, AccessShareLock, lengthof(keys), keys);
	List *found = NIL;
	CatalogRow row;

	while (catalog_next(&scan, &row))
	{
		found = lappend(found, palloc0(sizeof(PassedKey)));
		row_decode(&row, llast(found));
	}
	catalog_end(&scan);
	return found;
}

void
passed_keys_add(const PassedKey *key)
{
	catalog_insert_fields(&key_table, key);
	CommandCounterIncrement();
}

static TimestampTz
trim_range(const CatalogKey *keys, int nkeys, KeyPlace *place, TimestampTz before, int64 *most)
{
	CatalogScan scan = catalog_scan(&key_table, BY_ARRIVAL, RowExclusiveLock, nkeys, keys);
	int arrived_at = column_index(&key_table, "arrived_at");
	int hash = column_index(&key_table, "hash");
	TimestampTz oldest = DT_NOEND;
	CatalogRow row;

	while (oldest == DT_NOEND && catalog_next(&scan, &row))
	{
		TimestampTz at = DatumGetTimestampTz(row.values[arrived_at]);

		if (at >= before || (*most)-- == 0)
			oldest = at;
		else
		{
			catalog_remove(&scan);
			*place = (KeyPlace){at, DatumGetInt64(row.values[hash])};
		}
	}
	catalog_end(&scan);
	return oldest;
}

TimestampTz
passed_keys_trim(Oid stream, KeyPlace *place, TimestampTz before, int64 most)
{
	Datum at = TimestampTzGetDatum(place->arrived_at);
	CatalogKey same_arrival[] = {
		oid_key("stream", stream),
		{"arrived_at", at, BTEqualStrategyNumber, F_TIMESTAMP_EQ},
		{"hash", Int64GetDatum(place->hash), BTGreaterEqualStrategyNumber, F_INT8GE}};
	CatalogKey later[] = {oid_key("stream", stream),
						  {"arrived_at", at, BTGreaterStrategyNumber, F_TIMESTAMP_GT}};
	TimestampTz oldest = trim_range(same_arrival, lengthof(same_arrival), place, before, &most);

	return oldest != DT_NOEND ? oldest : trim_range(later, lengthof(later), place, before, &most);
}

void
passed_keys_forget(Oid stream)
{
	CatalogKey key = oid_key("stream", stream);

	catalog_delete(&key_table, BY_ARRIVAL, 1, &key);
}
