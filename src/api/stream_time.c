/*
 * stream_time.c
 *		The SQL functions of watermarks, and changes to a stream's time.
 */
#include "postgres.h"

#include "access/table.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/timestamp.h"

#include "api/args.h"
#include "api/stream_stats.h"
#include "api/stream_time.h"
#include "base/locks.h"
#include "catalog/time_catalog.h"
#include "shmem/commit_note.h"
#include "stream/columns.h"
#include "stream/frontier.h"
#include "stream/stragglers.h"

static bool
same_time(const StreamDef *old, const StreamDef *def)
{
	Relation table = table_open(def->stream, AccessShareLock);
	TimeColumn before = time_column(table, &old->time);
	TimeColumn after = time_column(table, &def->time);

	table_close(table, NoLock);
	return before.attno == after.attno && before.zone == after.zone;
}

static void
refuse_for_change_stream(const StreamDef *def)
{
	if (OidIsValid(def->changes_of))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("change stream \"%s\" has the time of its view", stream_name(def->stream)),
				errhint("Use the stream that the view reads."));
}

void
stream_time_follow_alter(const StreamDef *old, const StreamDef *def)
{
	bool same = same_time(old, def);
	ListCell *cell;

	if (!same || old->time.grace_us != def->time.grace_us || old->time.by_data != def->time.by_data)
		refuse_for_change_stream(def);
	if (same)
		return;
	lock_batches(def->stream);
	foreach (cell, query_catalog_reading(def->stream))
	{
		const QueryDef *query = lfirst(cell);

		if (query->by_event_time && query_follows_watermark(query))
			ereport(
				ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg(
					"cannot change the event_time of stream \"%s\" because query \"%s\" goes by it",
					stream_name(def->stream), query->name),
				errhint("Drop the query first."));
	}
	stream_time_forget(def->stream);
	commit_note_add(def->stream, NOTE_NEW_TIME);
}

PG_FUNCTION_INFO_V1(dsqos_watermark);
Datum
dsqos_watermark(PG_FUNCTION_ARGS)
{
	Oid stream = arg_stream(fcinfo, 0);

	if (!may_see_stream(stream))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for stream %s", stream_name(stream)),
				errhint("Its watermark is shown to roles with SELECT or INSERT on it."));

	TimestampTz watermark = stream_watermark(stream_catalog_get(stream));

	fcinfo->isnull = watermark == DT_NOBEGIN;
	return TimestampTzGetDatum(watermark);
}

/* The row is for a crash or a PREPARE.  Otherwise the note says exactly which rows come first. */
PG_FUNCTION_INFO_V1(dsqos_advance_watermark);
Datum
dsqos_advance_watermark(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("dsqos.advance_watermark()");

	const StreamDef *def = stream_catalog_get(arg_owned_stream(fcinfo, 0, RowExclusiveLock));
	TimestampTz to_time = PG_GETARG_TIMESTAMPTZ(1);

	arg_require(fcinfo, 1, "to_time");
	refuse_for_change_stream(def);
	if (def->time.column == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("stream \"%s\" has no event_time", stream_name(def->stream)),
				errdetail("Its watermark follows the arrival of its rows."),
				errhint("Give it event_time and grace with dsqos.alter_stream()."));
	if (TIMESTAMP_NOT_FINITE(to_time))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("to_time cannot be infinite"),
				errdetail("A watermark never goes back, so every later row would be a straggler."),
				errhint("Give a time past the end of the last window."));
	advances_add(def->stream, to_time);
	commit_note_add(def->stream, NOTE_CHANGED | NOTE_START);
	commit_note_advance(def->stream, to_time);
	PG_RETURN_VOID();
}

/* It tells only a time, and every reader of a sliding view calls it, so it checks no rights. */
PG_FUNCTION_INFO_V1(dsqos_query_watermark);
Datum
dsqos_query_watermark(PG_FUNCTION_ARGS)
{
	QueryTime *seen = fcinfo->flinfo->fn_extra;

	/* All the rows of one read must be judged alike. */
	if (seen == NULL || seen->query_id != PG_GETARG_INT32(0))
	{
		const QueryDef *def = query_catalog_get(PG_GETARG_INT32(0));

		if (seen == NULL)
			seen = fcinfo->flinfo->fn_extra =
				MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(QueryTime));
		seen->watermark = def && query_is_timed(def) ? frontier_of(def) : DT_NOBEGIN;

		/* The reader subtracts the window. */
		if (seen->watermark != DT_NOBEGIN && seen->watermark < MIN_TIMESTAMP + def->window_us)
			seen->watermark = DT_NOBEGIN;
		seen->query_id = PG_GETARG_INT32(0);
	}
	PG_RETURN_TIMESTAMPTZ(seen->watermark);
}

PG_FUNCTION_INFO_V1(dsqos_is_on_time);
Datum
dsqos_is_on_time(PG_FUNCTION_ARGS)
{
	PG_RETURN_BOOL(judge_is_on_time(PG_ARGISNULL(0) ? DT_NOBEGIN : PG_GETARG_TIMESTAMPTZ(0),
									PG_ARGISNULL(1) ? DT_NOBEGIN : PG_GETARG_TIMESTAMPTZ(1),
									PG_ARGISNULL(2) ? 0 : (int32) PG_GETARG_INT64(2)));
}
