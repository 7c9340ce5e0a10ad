/*
 * running.c
 *		Runs a query that has lag, row_number or running aggregates.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "catalog/query_function.h"
#include "catalog/time_catalog.h"
#include "exec/statement.h"
#include "join/held_rows.h"
#include "query/running.h"
#include "query/running_frames.h"
#include "query/running_state.h"
#include "query/running_tables.h"
#include "rewrite/reads.h"
#include "stream/stragglers.h"
#include "view/aggregate.h"

struct RunningValues
{
	const QueryDef *def;
	int32 last_position;
	List *types;             /* for each function so far */
	NullableDatum **results; /* by function and position */
	bool **computed;         /* likewise */
};

typedef struct Collector
{
	DestReceiver receiver;
	MemoryContext context;
	List *rows;
	bool *seen; /* by position */
} Collector;

static RunningValues *current;

/* The plan cache tells statements apart by their recipes' addresses. */
static StatementRecipe recipes[MAX_RUNNING_WINDOWS];
static const Query *wanted_inputs;

static const Running *
stored_running(const QueryDef *def)
{
	const Running *running = running_find(def, query_function_load(def));

	if (running == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the window functions of query %s can no longer be computed in time order",
					   query_display_name(def)),
				errdetail("A function that it calls has been changed."),
				errhint("Undo that, or use dsqos.alter_query() with results => 'reset'."));
	return running;
}

static bool
same_function(const RunningFunction *a, const RunningFunction *b)
{
	return a->call->winfnoid == b->call->winfnoid && equal(a->call->args, b->call->args) &&
		   equal(a->call->aggfilter, b->call->aggfilter);
}

static bool
same_state(const RunningWindow *a, const RunningWindow *b)
{
	ListCell *in_a;
	ListCell *in_b;

	if (a->nkeys != b->nkeys || a->start != b->start || !equal(a->offset, b->offset) ||
		!equal(a->key_columns, b->key_columns) || !equal(a->keys, b->keys) ||
		list_length(a->functions) != list_length(b->functions))
		return false;
	forboth (in_a, a->functions, in_b, b->functions)
		if (!same_function(lfirst(in_a), lfirst(in_b)))
			return false;
	return true;
}

static void
drop_unfit_state(const QueryDef *def, const Running *running, bool keep)
{
	const Running *old = keep ? stored_running(def) : NULL;
	ListCell *cell;

	if (!keep)
	{
		for (int i = 0; i < MAX_RUNNING_WINDOWS; i++)
			running_state_drop(def, i);
		held_rebuild(def, NIL, false);
		return;
	}
	if (running == NULL || running->stream != old->stream)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("query %s cannot keep the rows that it holds", query_display_name(def)),
			errdetail(
				"They wait for window functions over stream \"%s\", and the new statement has none.",
				get_rel_name(old->stream)),
			errhint("Pass results => 'reset' to discard them."));
	foreach (cell, old->windows)
	{
		int i = foreach_current_index(cell);

		if (i < list_length(running->windows) &&
			same_state(lfirst(cell), list_nth(running->windows, i)))
			continue;
		running_state_drop(def, i);
		if (i < list_length(running->windows))
			ereport(NOTICE,
					errmsg("window %d of query %s starts with no past rows", i + 1,
						   query_display_name(def)),
					errdetail("Its keys, frame or functions have changed."));
	}
}

static void
check_window(const RunningWindow *window)
{
	ListCell *cell;

	/* This raises the server's own error for a negative interval. */
	if (window->start == FRAME_RANGE)
		OidFunctionCall5(window->in_range, TimestampGetDatum(0), TimestampGetDatum(0),
						 window->offset->constvalue, BoolGetDatum(true), BoolGetDatum(false));
	foreach (cell, window->functions)
		if (((RunningFunction *) lfirst(cell))->combines)
			aggregate_check(running_aggregate(lfirst(cell)), NULL);
}

void
running_define(QueryDef *def, const Query *query, bool keep)
{
	const Running *running = def->by_event_time ? running_find(def, query) : NULL;
	ListCell *cell;

	/* Another stream may be read through a view. */
	if (running && list_length(reads_survey(reads_rewrite(copyObjectImpl(query)), NIL)->reads) > 1)
		running = NULL;
	if (running && def->window_rows > 0)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("query \"%s\" cannot have both window_rows and window functions over event_time",
				   def->name),
			errhint("Write ROWS n PRECEDING in the frame, or give window_time."));
	foreach (cell, running ? running->windows : NIL)
		check_window(lfirst(cell));
	if (running_state_exists(def))
		drop_unfit_state(def, running, keep);
	def->holds_rows = running != NULL;
}

void
running_build(const QueryDef *def)
{
	const Running *running = def->holds_rows ? running_find(def, query_function_load(def)) : NULL;
	ListCell *cell;

	if (running == NULL)
		return;
	held_rebuild(def, list_make1_oid(running->stream), true);
	foreach (cell, running->windows)
		running_state_create(def, lfirst(cell), foreach_current_index(cell));
}

/* Rows of one time and key must be released together, if one's value can depend on the others. */
static bool
needs_ties(const Running *running)
{
	ListCell *cell;

	foreach (cell, running->windows)
		if (((RunningWindow *) lfirst(cell))->with_peers ||
			((RunningWindow *) lfirst(cell))->ntie_breakers > 0)
			return true;
	return false;
}

static RowKey
tie_key(const Running *running)
{
	Relation stream = table_open(running->stream, AccessShareLock);
	List *names = NIL;
	ListCell *cell;

	foreach (cell, running_key_columns(running))
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(stream), lfirst_int(cell) - 1);

		if (!column->attgenerated && !type_is_rowtype(column->atttypid) &&
			OidIsValid(lookup_type_cache(column->atttypid, TYPECACHE_HASH_PROC)->hash_proc))
			names = lappend(names, NameStr(column->attname));
	}

	RowKey key = row_key(stream, names, "PARTITION BY");

	table_close(stream, NoLock);
	return key;
}

void
running_hold(const QueryDef *def)
{
	const Running *running = stored_running(def);
	RowKey key = tie_key(running);

	if (needs_ties(running))
		held_add_tied(def, judge_sift(), &key);
	else
		held_add(def, judge_sift(), 0);
}

static bool
collect_row(TupleTableSlot *slot, DestReceiver *receiver)
{
	Collector *collector = (Collector *) receiver;
	MemoryContext previous = MemoryContextSwitchTo(collector->context);
	TupleDesc desc = slot->tts_tupleDescriptor;
	HeapTuple tuple = ExecCopySlotHeapTuple(slot);
	NullableDatum *row = palloc(sizeof(NullableDatum) * desc->natts);

	for (int i = 0; i < desc->natts; i++)
		row[i].value = heap_getattr(tuple, i + 1, desc, &row[i].isnull);

	int64 position = DatumGetInt64(row[INPUT_POSITION].value);

	if (collector->seen[position])
		ereport(
			ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
			errmsg("a join beneath a window function gave several rows for one row of the stream"),
			errhint("Join on a unique key, or above the subquery that has the window function."));
	collector->seen[position] = true;
	collector->rows = lappend(collector->rows, row);
	MemoryContextSwitchTo(previous);
	return true;
}

static void
start_nothing(DestReceiver *receiver, int operation, TupleDesc desc)
{
}

static void
end_nothing(DestReceiver *receiver)
{
}

static Query *
build_inputs(const QueryDef *def)
{
	return copyObjectImpl(wanted_inputs);
}

static void
compute_window(RunningValues *values, const RunningWindow *window, int index, Batch *batch)
{
	const QueryDef *def = values->def;
	Collector collector = {{collect_row, start_nothing, end_nothing, end_nothing, DestNone},
						   CurrentMemoryContext,
						   NIL,
						   palloc0(batch->last_position + 1)};
	ListCell *cell;

	recipes[index].build = build_inputs;
	wanted_inputs = window->inputs;
	statement_run(def, &recipes[index], batch, 0, &collector.receiver);
	foreach (cell, window->functions)
	{
		const RunningFunction *function = lfirst(cell);

		values->types = lappend_oid(values->types, function->call->wintype);
		values->computed[function->number] = collector.seen;
		values->results[function->number] =
			palloc(sizeof(NullableDatum) * (batch->last_position + 1));
	}
	running_frames_compute(def, window, index, collector.rows,
						   batch->replayed ? query_time_get(def->id).watermark : DT_NOBEGIN,
						   values->results);
}

void
running_compute(const QueryDef *def, Batch *batch)
{
	const Running *running = stored_running(def);
	const RunningFunction *last = llast(((RunningWindow *) llast(running->windows))->functions);
	RunningValues *values = palloc(sizeof(RunningValues));
	int64 hidden = statement_rows_hidden;
	ListCell *cell;

	*values = (RunningValues){def, batch->last_position, NIL,
							  palloc(sizeof(NullableDatum *) * (last->number + 1)),
							  palloc(sizeof(bool *) * (last->number + 1))};

	/* The snapshot is for toasted values, and for aggregates written in SQL. */
	PushActiveSnapshot(GetTransactionSnapshot());
	running_use(values);
	foreach (cell, running->windows)
		compute_window(values, lfirst(cell), foreach_current_index(cell), batch);
	PopActiveSnapshot();
	statement_rows_hidden = hidden;
}

RunningValues *
running_use(RunningValues *values)
{
	RunningValues *previous = current;

	current = values;
	return previous;
}

NullableDatum
running_value(int number, int64 position, Oid type)
{
	if (current == NULL || number < 0 || number >= list_length(current->types) || position < 0 ||
		position > current->last_position || list_nth_oid(current->types, number) != type)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("dsqos.running_value() is not for use in SQL"));

	/* This SQLSTATE makes it a transient error. */
	if (!current->computed[number][position])
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("a table that query %s reads beneath a window function has just changed",
					   query_display_name(current->def)));
	return current->results[number][position];
}

TimestampTz
running_forget(const QueryDef *def, TimestampTz through, Allowance *allowance)
{
	TimestampTz next = DT_NOEND;
	ListCell *cell;

	foreach (cell, def->window_us > 0 && def->failure == NULL ? stored_running(def)->windows : NIL)
	{
		RunningState *state = running_state_open(def, lfirst(cell), foreach_current_index(cell));
		TimestampTz due = running_state_forget(state, through, allowance);

		next = Min(next, due);
		running_state_close(state);
	}
	return next;
}
