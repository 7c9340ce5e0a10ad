/*
 * query_stats.c
 *		The functions behind the views of queries.
 *
 * Anybody can read the views, so each function leaves out what the caller may not see.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "api/args.h"
#include "api/await_counts.h"
#include "api/query_stats.h"
#include "api/result_rows.h"
#include "catalog/stream_catalog.h"
#include "compat.h"
#include "shmem/query_counters.h"
#include "stream/dead_letter.h"
#include "stream/frontier.h"

bool
may_see_query(const QueryDef *def)
{
	ListCell *cell;

	if (may_see_all_stats() || has_privs_of_role(GetUserId(), def->owner))
		return true;
	foreach (cell, def->sources)
		if (get_rel_name(lfirst_oid(cell)) && compat_owns_relation(lfirst_oid(cell), GetUserId()))
			return true;
	return false;
}

PG_FUNCTION_INFO_V1(dsqos_query_names);
Datum
dsqos_query_names(PG_FUNCTION_ARGS)
{
	ResultRows *rows = result_begin(fcinfo);
	ListCell *cell;

	foreach (cell, query_catalog_all())
	{
		QueryDef *def = lfirst(cell);
		bool visible = may_see_query(def);
		ListCell *source;
		bool related = visible;

		foreach (source, def->sources)
			related |= may_see_stream(lfirst_oid(source));
		if (!related)
			continue;
		result_datum(rows, Int32GetDatum(def->id), true);
		result_text(rows, query_display_name(def));
		result_datum(rows, ObjectIdGetDatum(def->owner), OidIsValid(def->owner));
		result_bool(rows, visible);
		result_end_row(rows);
	}
	PG_RETURN_VOID();
}

int64
query_dead_letters(const QueryDef *def)
{
	int64 count = 0;
	ListCell *cell;

	foreach (cell, letter_catalog_streams(def->id))
		count += dead_letter_count(lfirst_oid(cell), def->id);
	return count;
}

const char *
query_last_error(const QueryDef *def)
{
	QueryCounters counters = query_counters_get(def->id);

	if (def->failure)
		return def->failure;
	return counters.last_error[0] ? pstrdup(counters.last_error) : NULL;
}

static void
put_query(ResultRows *rows, const QueryDef *def)
{
	QueryCounters counters = query_counters_get(def->id);
	TimestampTz complete_through = DT_NOEND;
	bool paused = false;
	ListCell *cell;

	foreach (cell, def->sources)
	{
		StreamDef *stream = stream_catalog_get(lfirst_oid(cell));

		paused |= stream && stream->paused;
		complete_through = Min(complete_through, slot_complete_through(lfirst_oid(cell)));
	}

	result_text(rows, query_display_name(def));
	result_text(rows, OidIsValid(def->view) ? "view" : "action");
	result_text(rows, def->failure ? "failed" : paused ? "paused" : "running");
	result_int(rows, counters.batches);
	result_int(rows, counters.rows_in);
	result_int(rows, counters.rows_out);
	result_int(rows, counters.errors);
	result_text(rows, query_last_error(def));
	result_int(rows, query_dead_letters(def));
	result_datum(rows, TimestampTzGetDatum(complete_through), !RecoveryInProgress());
	result_datum(rows, Float8GetDatum(counters.recent_us / Max(counters.recent_rows, 1e-9)),
				 counters.recent_rows > 0);
	result_int(rows, counters.hidden);
	result_int(rows, counters.stragglers);
	result_time(rows, query_follows_watermark(def) ? frontier_of(def) : DT_NOBEGIN);
	result_end_row(rows);
}

/* Also dsqos.query_counts(), which declares more of the columns. */
PG_FUNCTION_INFO_V1(dsqos_query_stats);
Datum
dsqos_query_stats(PG_FUNCTION_ARGS)
{
	ResultRows *rows = result_begin(fcinfo);
	ListCell *cell;

	await_counts(stream_catalog_all());
	foreach (cell, query_catalog_all())
		if (may_see_query(lfirst(cell)))
			put_query(rows, lfirst(cell));
	PG_RETURN_VOID();
}
