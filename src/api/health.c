/*
 * health.c
 *		dsqos.health(): a table of checks, each of which is ok when it has no findings.
 *
 * It reports only on what the caller may see, and locks no stream, so that it answers while
 * one is blocked.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xlog.h"
#include "catalog/pg_class.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_index.h"
#include "commands/defrem.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "api/health_check.h"
#include "api/health_schema.h"
#include "api/health_shedding.h"
#include "api/health_states.h"
#include "api/health_time.h"
#include "api/health_windows.h"
#include "api/orphans.h"
#include "api/publications.h"
#include "api/result_rows.h"
#include "api/stream_stats.h"
#include "base/clock.h"
#include "base/locks.h"
#include "base/settings.h"
#include "shmem/blob.h"
#include "shmem/query_counters.h"
#include "shmem/worker_slot.h"

#define FINDINGS_SHOWN 10
#define LATE_UPKEEP_US (3 * USECS_PER_SEC)
#define OLD_SNAPSHOT_US (2 * USECS_PER_SEC)

/* A check has any of the three functions. */
typedef struct HealthCheck
{
	const char *name;
	const char *hint;
	void (*of_database)(Health *health);
	void (*of_stream)(Health *health, const StreamReport *stream);
	void (*of_query)(Health *health, const QueryDef *query);
} HealthCheck;

static WorkerStatus
status_of(int number)
{
	WorkerSlot *worker = worker_slot_if_any(number);

	return worker ? worker_status(worker) : (WorkerStatus){0};
}

static void
find_stopped_workers(Health *health)
{
	if (health->streams == NIL || RecoveryInProgress())
		return;
	for (int number = 0; number < settings.workers; number++)
		if (status_of(number).pid == 0)
			add_finding(health, "worker %d is not running", number);
}

static void
find_missing_slots(Health *health)
{
	for (int number = 0; number < settings.workers; number++)
		if (status_of(number).no_slot)
			add_finding(health, "max_worker_processes has no free slot for worker %d", number);
}

static void
find_no_preload(Health *health)
{
	if (!settings.preloaded)
		add_finding(health, "dsqos is not preloaded, so after a restart nothing runs or listens "
							"until a stream is used");
}

static void
add_letters(Health *health, const QueryDef *query, int64 letters)
{
	const char *error = query_last_error(query);

	add_finding(health, "query %s has " INT64_FORMAT " dead letters: %s", query_display_name(query),
				letters, error ? error : "");
}

static void
find_failed(Health *health, const QueryDef *query)
{
	if (query->failure)
		add_letters(health, query, query_dead_letters(query));
}

static void
find_letters(Health *health, const QueryDef *query)
{
	int64 letters = query->failure ? 0 : query_dead_letters(query);

	if (letters > 0)
		add_letters(health, query, letters);
}

static void
find_held(Health *health, const StreamReport *stream)
{
	if (stream->hindrance == HINDRANCE_DEAD_LETTERS)
		add_finding(health, "stream %s is held: %s", name_of(stream), stream_report_cause(stream));
}

static void
find_full(Health *health, const StreamReport *stream)
{
	if (stream->slot.backlog >= stream->def->max_backlog)
		add_finding(health, "stream %s is full, with " INT64_FORMAT " rows waiting",
					name_of(stream), stream->slot.backlog);
}

static void
find_unread(Health *health, const StreamReport *stream)
{
	if (stream->hindrance == HINDRANCE_NO_QUERY && stream->slot.backlog > 0)
		add_finding(health, "stream %s has no query, and " INT64_FORMAT " rows are waiting",
					name_of(stream), stream->slot.backlog);
}

static void
find_blocked(Health *health, const StreamReport *stream)
{
	if (stream->hindrance == HINDRANCE_BLOCKED)
		add_finding(health, "stream %s is blocked: %s", name_of(stream),
					stream_report_cause(stream));
}

static void
find_restores(Health *health)
{
	ListCell *cell;

	foreach (cell, restoring_pids())
		if (lfirst_int(cell) != MyProcPid)
			add_finding(health,
						"process %d has restored streams, which wait until it disconnects, falls "
						"silent or calls dsqos.start()",
						lfirst_int(cell));
}

static void
find_ignored_cancel(Health *health, const StreamReport *stream)
{
	if (stream->slot.ignored_cancel)
		add_finding(health, "a query on stream %s ignores cancellation", name_of(stream));
}

/* The process of the other session in this database that has the oldest snapshot, or 0. */
static int
oldest_session(void)
{
	int pid = 0;
	bool null;

	SPI_connect();
	SPI_execute("SELECT pid FROM pg_stat_activity "
				"WHERE datname = current_database() AND pid <> pg_backend_pid() "
				"AND coalesce(backend_xmin, backend_xid) IS NOT NULL "
				"ORDER BY greatest(age(backend_xmin), age(backend_xid)) DESC LIMIT 1",
				true, 0);
	if (SPI_processed > 0)
		pid = DatumGetInt32(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1, &null));
	SPI_finish();
	return pid;
}

static void
find_old_snapshot(Health *health, const StreamReport *stream)
{
	TimestampTz since = stream->slot.snapshot_held_since;
	Datum bytes = Int64GetDatum((int64) stream->slot.dead_pages * BLCKSZ);

	if (since == 0 || clock_now() - since <= OLD_SNAPSHOT_US)
		return;
	if (health->oldest_pid < 0)
		health->oldest_pid = oldest_session();
	add_finding(health, "an old snapshot keeps %s of stream %s from being reused%s",
				TextDatumGetCString(DirectFunctionCall1(pg_size_pretty, bytes)), name_of(stream),
				health->oldest_pid
					? psprintf(" (the oldest session is process %d)", health->oldest_pid)
					: "");
}

static void
find_late_upkeep(Health *health, const QueryDef *query)
{
	const UpkeepTrouble *trouble = blob_get(BLOB_QUERY_UPKEEP, (uint32) query->id, NULL);
	int64 late_us = trouble ? clock_now() - trouble->since : 0;

	if (late_us > LATE_UPKEEP_US)
		add_finding(health, "query %s has been behind with removing old rows for %d s%s%s",
					query_display_name(query), (int) (late_us / USECS_PER_SEC),
					trouble->error[0] ? ": " : "", trouble->error);
}

static const HealthCheck checks[] = {
	{"worker", "Call dsqos.start(), and read the server log if the worker does not stay.",
	 .of_database = find_stopped_workers},
	{"worker_slots", "Raise max_worker_processes and restart the server, or lower dsqos.workers.",
	 .of_database = find_missing_slots},
	{"preloaded",
	 "Add dsqos to shared_preload_libraries, or call dsqos.start() after each restart.",
	 .of_database = find_no_preload},
	{"failed_queries", "Mend the query, then call dsqos.retry().", .of_query = find_failed},
	{"dead_letters", "Read dsqos_dead_letters, then call dsqos.retry() or dsqos.discard().",
	 .of_stream = find_held, .of_query = find_letters},
	{"stored_oids", "Cast the aggregate's argument to text with dsqos.alter_query().",
	 .of_query = find_stored_oids},
	{"full_streams", "Resume or unblock the stream, allow a max_loss, or raise its max_backlog.",
	 .of_stream = find_full},
	{"unread_streams", "Create a view or an action on the stream, or drop it.",
	 .of_stream = find_unread},
	{"blocked_streams",
	 "End the transaction that holds the lock, or mend the query. dsqos_stats_queries has its "
	 "last error.",
	 .of_database = find_restores, .of_stream = find_blocked},
	{"cancellation", "Stop the query's functions from catching query_canceled, or drop the query.",
	 .of_stream = find_ignored_cancel},
	{"old_snapshot",
	 "End the oldest transaction. A prepared transaction or a replication slot can also hold a "
	 "snapshot.",
	 .of_stream = find_old_snapshot},
	{"arrival_index", "Call dsqos.attach_stream(stream, if_not_exists => true) to put it back.",
	 .of_stream = find_lost_index},
	{"captures", "Enable the trigger, and then rebuild the results that missed rows.",
	 .of_stream = find_disabled_captures},
	{"unused_windows", "Call dsqos.alter_query(name, reset => '{window_time,window_rows}').",
	 .of_query = find_unused_window},
	{"upkeep",
	 "It catches up by itself unless an error is given. Then end the lock, or call dsqos.alter_query() on the query.",
	 .of_query = find_late_upkeep},
	{"definitions",
	 "Drop the foreign key, end the inheritance, or give the query its SQL with dsqos.alter_query().",
	 .of_stream = find_unfit_table, .of_query = find_unfit_query},
	{"orphans",
	 "Run the calls that created them again, streams first. Or remove them with DROP TABLE and "
	 "dsqos.drop_query().",
	 .of_database = find_orphans},
	{"hidden_rows", "Add a policy on the stream that lets the query's owner see its rows.",
	 .of_query = find_hidden_rows},
	{"publications", PUBLICATION_HINT, .of_database = find_publications},
	{"autovacuum",
	 "Turn on autovacuum and track_counts, and reset the table's autovacuum_enabled and toast.autovacuum_enabled.",
	 .of_database = find_no_autovacuum, .of_stream = find_unvacuumed_stream,
	 .of_query = find_unvacuumed_store},
	{"keep_if",
	 "If it fails, give it again with dsqos.alter_stream(), or put back the function that it calls. "
	 "If the stream is late, narrow keep_if, raise max_loss, or make the queries cheaper.",
	 .of_stream = find_keep_if_trouble},
	{"watermarks",
	 "Nothing closes until it moves. Resume or unblock the stream named, mend the producer's times, "
	 "or call dsqos.advance_watermark(). To start one again, reset event_time and give it anew.",
	 .of_stream = find_stalled_watermark},
	{"future_rows",
	 "Mend the producer's clock or time zone, or refuse such rows with a CHECK constraint.",
	 .of_stream = find_future_rows},
	{"stragglers", "Read dsqos_stragglers. Raise the stream's grace, or mend the producer's times.",
	 .of_query = find_stragglers},
};

/* Fills findings, a list for each check.  Reports are large, so only one exists at a time. */
static void
run_checks(Health *health, List **findings)
{
	StreamReport report;
	ListCell *cell;

	foreach (cell, health->streams)
	{
		stream_report(lfirst(cell), &report);
		for (size_t i = 0; i < lengthof(checks); i++)
		{
			health->found = &findings[i];
			if (checks[i].of_stream)
				checks[i].of_stream(health, &report);
		}
	}
	for (size_t i = 0; i < lengthof(checks); i++)
	{
		health->found = &findings[i];
		if (checks[i].of_database)
			checks[i].of_database(health);
		foreach (cell, checks[i].of_query ? health->queries : NIL)
			checks[i].of_query(health, lfirst(cell));
	}
}

static int
compare_findings(const ListCell *a, const ListCell *b)
{
	return varstr_cmp(lfirst(a), (int) strlen(lfirst(a)), lfirst(b), (int) strlen(lfirst(b)),
					  DEFAULT_COLLATION_OID);
}

static char *
summarise(List *findings)
{
	StringInfoData detail;

	initStringInfo(&detail);
	list_sort(findings, compare_findings);
	for (int i = 0; i < Min(list_length(findings), FINDINGS_SHOWN); i++)
		appendStringInfo(&detail, "%s%s", i > 0 ? "; " : "", (char *) list_nth(findings, i));
	if (list_length(findings) > FINDINGS_SHOWN)
		appendStringInfo(&detail, "; and %d more", list_length(findings) - FINDINGS_SHOWN);
	return detail.data;
}

PG_FUNCTION_INFO_V1(dsqos_health);
Datum
dsqos_health(PG_FUNCTION_ARGS)
{
	ResultRows *rows = result_begin(fcinfo);
	Health health = {.streams = visible_streams(), .oldest_pid = -1};
	List *findings[lengthof(checks)] = {NIL};
	ListCell *cell;

	foreach (cell, query_catalog_all())
		if (may_see_query(lfirst(cell)))
			health.queries = lappend(health.queries, lfirst(cell));
	run_checks(&health, findings);
	for (size_t i = 0; i < lengthof(checks); i++)
	{
		result_text(rows, checks[i].name);
		result_bool(rows, findings[i] == NIL);
		result_text(rows, findings[i] ? summarise(findings[i]) : NULL);
		result_text(rows, findings[i] ? checks[i].hint : NULL);
		result_end_row(rows);
	}
	PG_RETURN_VOID();
}
