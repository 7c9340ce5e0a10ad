/*
 * letter_catalog.c
 *		Describes dsqos.dead_letter, which stream/dead_letter.c fills and reads.
 */
#include "postgres.h"

#include "catalog/access.h"
#include "catalog/letter_catalog.h"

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
};

const CatalogTable letter_table = {"dead_letter", columns, lengthof(columns)};

int64
letter_catalog_delete(Oid stream, int32 query_id)
{
	CatalogKey keys[] = {oid_key("stream", stream), int4_key("query_id", query_id)};

	return catalog_delete(&letter_table, "dead_letter_pkey", query_id == ANY_QUERY ? 1 : 2, keys);
}
