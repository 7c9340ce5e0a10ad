/*
 * letter_catalog.c
 *		Describes dsqos.dead_letter, which stream/dead_letter.c fills and reads.
 */
#include "postgres.h"

#include "utils/fmgroids.h"

#include "catalog/access.h"
#include "catalog/letter_catalog.h"

#define RELEASED_COLUMN 9

static const CatalogColumn columns[] = {
	{"stream", FIELD_REGCLASS, FIELD(DeadLetter, stream)},
	{"query_id", FIELD_INT4, FIELD(DeadLetter, query_id)},
	{"id", FIELD_INT8, FIELD(DeadLetter, id)},
	{"at", FIELD_TIMESTAMPTZ, FIELD(DeadLetter, at)},
	{"sqlstate", FIELD_TEXT, FIELD(DeadLetter, sqlstate)},
	{"message", FIELD_TEXT, FIELD(DeadLetter, message)},
	{"payload", FIELD_TEXT, FIELD(DeadLetter, payload)},
	{"weight", FIELD_FLOAT8, FIELD(DeadLetter, weight), .nullable = true},
	{"arrived_at", FIELD_TIMESTAMPTZ, FIELD(DeadLetter, arrived_at), .nullable = true},
	[RELEASED_COLUMN] = {"released", FIELD_BOOL, FIELD(DeadLetter, released), "false"},
};

const CatalogTable letter_table = {"dead_letter", columns, lengthof(columns)};

/* The stream of the first letter that meets the keys, or InvalidOid. */
static Oid
first_stream(int nkeys, const CatalogKey *keys)
{
	CatalogScan scan =
		catalog_scan(&letter_table, "dead_letter_pkey", AccessShareLock, nkeys, keys);
	CatalogRow row;
	Oid stream = catalog_next(&scan, &row) ? DatumGetObjectId(row.values[0]) : InvalidOid;

	catalog_end(&scan);
	return stream;
}

/* The index starts with the stream, so this steps from one stream to the next. */
List *
letter_catalog_streams(int32 query_id)
{
	CatalogKey after = {"stream", ObjectIdGetDatum(InvalidOid), BTGreaterStrategyNumber, F_OIDGT};
	List *streams = NIL;
	Oid stream;

	while (OidIsValid(stream = first_stream(1, &after)))
	{
		CatalogKey keys[] = {oid_key("stream", stream), int4_key("query_id", query_id)};

		if (OidIsValid(first_stream(lengthof(keys), keys)))
			streams = lappend_oid(streams, stream);
		after.value = ObjectIdGetDatum(stream);
	}
	return streams;
}

bool
letter_catalog_has_released(Oid stream, int32 query_id)
{
	CatalogKey keys[] = {oid_key("stream", stream), int4_key("query_id", query_id)};
	CatalogScan scan =
		catalog_scan(&letter_table, "dead_letter_pkey", AccessShareLock, lengthof(keys), keys);
	CatalogRow row;
	bool found = false;

	/* Decoding the row would fetch its payload. */
	while (!found && catalog_next(&scan, &row))
		found = DatumGetBool(row.values[RELEASED_COLUMN]);
	catalog_end(&scan);
	return found;
}

int64
letter_catalog_delete(Oid stream, int32 query_id)
{
	CatalogKey keys[] = {oid_key("stream", stream), int4_key("query_id", query_id)};

	return catalog_delete(&letter_table, "dead_letter_pkey", query_id == ANY_QUERY ? 1 : 2, keys);
}
