/*
 * time_catalog.c
 *		The tables that hold watermarks and stragglers.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/xact.h"
#include "utils/fmgroids.h"

#include "base/extension.h"
#include "catalog/access.h"
#include "catalog/time_catalog.h"

typedef struct AdvanceRow
{
	Oid stream;
	TimestampTz to_time;
} AdvanceRow;

static const CatalogColumn stream_columns[] = {
	{"stream", FIELD_REGCLASS, FIELD(StreamTime, stream)},
	{"watermark", FIELD_TIMESTAMPTZ, FIELD(StreamTime, watermark)},
	{"latest", FIELD_TIMESTAMPTZ, FIELD(StreamTime, latest)},
};
static const CatalogColumn query_columns[] = {
	{"query_id", FIELD_INT4, FIELD(QueryTime, query_id)},
	{"watermark", FIELD_TIMESTAMPTZ, FIELD(QueryTime, watermark)},
	{"first_straggler", FIELD_INT8, FIELD(QueryTime, first_straggler)},
	{"next_straggler", FIELD_INT8, FIELD(QueryTime, next_straggler)},
};
static const CatalogColumn advance_columns[] = {
	{"stream", FIELD_REGCLASS, FIELD(AdvanceRow, stream)},
	{"to_time", FIELD_TIMESTAMPTZ, FIELD(AdvanceRow, to_time)},
};
static const CatalogColumn straggler_columns[] = {
	{"query_id", FIELD_INT4, FIELD(Straggler, query_id)},
	{"number", FIELD_INT8, FIELD(Straggler, number)},
	{"stream", FIELD_REGCLASS, FIELD(Straggler, stream)},
	{"at", FIELD_TIMESTAMPTZ, FIELD(Straggler, at)},
	{"watermark", FIELD_TIMESTAMPTZ, FIELD(Straggler, watermark)},
	{"payload", FIELD_TEXT, FIELD(Straggler, payload), .nullable = true},
};

static const CatalogTable streams = {"stream_time", stream_columns, lengthof(stream_columns)};
static const CatalogTable queries = {"query_time", query_columns, lengthof(query_columns)};
static const CatalogTable advances = {"watermark_advance", advance_columns,
									  lengthof(advance_columns)};
static const CatalogTable stragglers = {"straggler", straggler_columns,
										lengthof(straggler_columns)};

bool
stream_time_get(Oid stream, StreamTime *time)
{
	*time = (StreamTime){stream, DT_NOBEGIN, DT_NOBEGIN};
	return catalog_get_hot(&streams, "stream_time_pkey", oid_key("stream", stream), time);
}

void
stream_time_put(const StreamTime *time)
{
	catalog_put_hot(&streams, "stream_time_pkey", oid_key("stream", time->stream), time);
}

void
stream_time_forget(Oid stream)
{
	CatalogKey key = oid_key("stream", stream);

	catalog_delete(&streams, "stream_time_pkey", 1, &key);
	advances_review(stream, DT_NOEND);
}

QueryTime
query_time_get(int32 id)
{
	QueryTime time = {.query_id = id, .watermark = DT_NOBEGIN};

	catalog_get_hot(&queries, "query_time_pkey", int4_key("query_id", id), &time);
	return time;
}

void
query_time_put(const QueryTime *time)
{
	catalog_put_hot(&queries, "query_time_pkey", int4_key("query_id", time->query_id), time);
}

void
query_time_forget(int32 id)
{
	CatalogKey key = int4_key("query_id", id);

	/* A catalog of 0.1.0 has no such table. */
	if (!OidIsValid(extension_relation(queries.name)))
		return;
	catalog_delete(&queries, "query_time_pkey", 1, &key);
	stragglers_delete(id, 0, PG_INT64_MAX);
}

void
advances_add(Oid stream, TimestampTz to_time)
{
	catalog_insert_fields(&advances, &(AdvanceRow){stream, to_time});
}

TimestampTz
advances_review(Oid stream, TimestampTz watermark)
{
	CatalogKey key = oid_key("stream", stream);
	CatalogScan scan =
		catalog_scan(&advances, "watermark_advance_stream", RowExclusiveLock, 1, &key);
	TimestampTz furthest = DT_NOBEGIN;
	AdvanceRow advance;
	CatalogRow row;

	while (catalog_next(&scan, &row))
	{
		row_decode(&row, &advance);
		if (advance.to_time <= watermark)
			catalog_remove(&scan);
		else
			furthest = Max(furthest, advance.to_time);
	}
	catalog_end(&scan);
	CommandCounterIncrement();
	return furthest;
}

void
stragglers_insert(const Straggler *straggler)
{
	catalog_insert_fields(&stragglers, straggler);
}

void
stragglers_delete(int32 id, int64 from_number, int64 before_number)
{
	CatalogKey keys[] = {
		int4_key("query_id", id),
		{"number", Int64GetDatum(from_number), BTGreaterEqualStrategyNumber, F_INT8GE},
		{"number", Int64GetDatum(before_number), BTLessStrategyNumber, F_INT8LT}};

	catalog_delete(&stragglers, "straggler_pkey", lengthof(keys), keys);
}
