/*
 * running_frames.c
 *		Computes a running window's functions for rows that follow all those before.
 *
 * An unbounded frame keeps one state for each key.  A frame that has a start keeps its rows, as
 * a Fenwick tree: row n also has the state of the block of lowest_bit(n) rows that ends with
 * it.  So a frame of f rows is put together from about log2(f) squared pieces, and nothing is
 * ever subtracted.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "query/running_frames.h"
#include "query/running_state.h"
#include "query/running_tables.h"
#include "view/combiner.h"

/* A shorter block is as quickly computed from its rows. */
#define SHORTEST_BLOCK 4

/* The part of a frame between multiples of this serves many rows, so its state is reused. */
#define MIDDLE_ALIGNMENT 32

#define CACHED_ROWS 251

/* A key's rows that are no longer needed go at this rate, so that no one step is long. */
#define DELETED_PER_ROW 2
#define DELETED_PER_KEY 64

typedef struct Function
{
	const RunningFunction *running;
	int index;
	Combiner *combiner;
	Combined total;     /* of the current key's unbounded frame */
	int64 middle_first; /* 0 if the current key has no middle yet */
	int64 middle_last;
	NullableDatum middle;
	int16 result_length;
	bool result_by_value;
} Function;

typedef struct Frames
{
	const QueryDef *def;
	const RunningWindow *window;
	RunningState *state;
	Function *functions;
	int nfunctions;
	int64 longest_lag;
	FmgrInfo *equals; /* for each of the inputs' sortClause */
	FmgrInfo in_range;
	TimestampTz earliest;
	NullableDatum **results;
	MemoryContext for_results;
	MemoryContext for_key;
	MemoryContext for_row;

	/* The current key */
	KeyState key;
	int64 last_stored; /* later rows are in fresh */
	PastRow *fresh;
	PastRow *cache[CACHED_ROWS];
} Frames;

static const NullableDatum null_datum = {.isnull = true};

/* Compares by so many of the leading columns of the sort. */
static bool
sort_equal(const Frames *frames, const NullableDatum *a, const NullableDatum *b, int count)
{
	const Query *inputs = frames->window->inputs;

	for (int i = count - 1; i >= 0; i--)
	{
		int input =
			(int) list_nth_node(SortGroupClause, inputs->sortClause, i)->tleSortGroupRef - 1;

		if (a[input].isnull != b[input].isnull ||
			(!a[input].isnull &&
			 !DatumGetBool(FunctionCall2Coll(
				 &frames->equals[i], exprCollation((Node *) running_input(frames->window, input)),
				 a[input].value, b[input].value))))
			return false;
	}
	return true;
}

static PastRow *
find_row(Frames *frames, int64 number)
{
	if (number > frames->last_stored)
		return &frames->fresh[number - frames->last_stored - 1];

	PastRow **cached = &frames->cache[number % CACHED_ROWS];

	if (*cached == NULL || (*cached)->number != number)
	{
		MemoryContext previous = MemoryContextSwitchTo(frames->for_key);

		*cached = running_row_get(frames->state, &frames->key, number);
		MemoryContextSwitchTo(previous);
	}
	return *cached;
}

static PastRow *
row_numbered(Frames *frames, int64 number)
{
	PastRow *row = find_row(frames, number);

	if (row == NULL)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("query %s has lost some of its stored rows", query_display_name(frames->def)),
			errhint("Start it afresh with dsqos.alter_query(name, results => 'reset')."));
	return row;
}

static void
add_row(Function *function, Combined *sum, const PastRow *row, MemoryContext context)
{
	const RunningFunction *running = function->running;
	const NullableDatum *inputs = row->inputs + running->first_input;
	int nargs = list_length(running->call->args);

	if (running->call->aggfilter == NULL ||
		(!inputs[nargs].isnull && DatumGetBool(inputs[nargs].value)))
		combiner_advance(function->combiner, sum, inputs, context);
}

static int64
block_length(const Function *function, int64 number)
{
	int64 lowest_bit = number & -number;

	return function->running->combines && lowest_bit >= SHORTEST_BLOCK ? lowest_bit : 0;
}

/* Adds the rows from first to last, in that order. */
static void
add_rows(Frames *frames, Function *function, Combined *sum, int64 first, int64 last)
{
	int64 room = 64;
	int64 *ends = palloc(sizeof(int64) * room); /* of the pieces; negative for a block */
	int64 count = 0;

	for (int64 end = last; end >= first;)
	{
		int64 length = block_length(function, end);
		bool fits = length > 0 && end - length + 1 >= first;

		if (count == room)
			ends = repalloc(ends, sizeof(int64) * (room *= 2));
		ends[count++] = fits ? -end : end;
		end -= fits ? length : 1;
	}
	while (count-- > 0)
	{
		const PastRow *row = row_numbered(frames, Max(ends[count], -ends[count]));

		CHECK_FOR_INTERRUPTS();
		if (ends[count] > 0)
			add_row(function, sum, row, CurrentMemoryContext);
		else if (!row->states[function->index].isnull)
			combiner_add(function->combiner, sum, row->states[function->index],
						 CurrentMemoryContext);
	}
}

static void
add_frame(Frames *frames, Function *function, Combined *sum)
{
	const KeyState *key = &frames->key;
	int64 first =
		(key->frame_start + MIDDLE_ALIGNMENT - 2) / MIDDLE_ALIGNMENT * MIDDLE_ALIGNMENT + 1;
	int64 last = key->last / MIDDLE_ALIGNMENT * MIDDLE_ALIGNMENT;

	if (!function->running->combines || last - first < 2 * MIDDLE_ALIGNMENT)
	{
		add_rows(frames, function, sum, key->frame_start, key->last);
		return;
	}
	if (function->middle_first != first || function->middle_last != last)
	{
		MemoryContext previous = MemoryContextSwitchTo(frames->for_key);
		Combined middle = {0};

		add_rows(frames, function, &middle, first, last);
		function->middle = combiner_store(function->combiner, &middle);
		function->middle_first = first;
		function->middle_last = last;
		MemoryContextSwitchTo(previous);
	}
	add_rows(frames, function, sum, key->frame_start, first - 1);
	if (!function->middle.isnull)
		combiner_add(function->combiner, sum, function->middle, CurrentMemoryContext);
	add_rows(frames, function, sum, last + 1, key->last);
}

static NullableDatum
copy_to(MemoryContext context, NullableDatum value, int16 length, bool by_value)
{
	MemoryContext previous = MemoryContextSwitchTo(context);

	if (!value.isnull)
		value.value = length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value.value))
								   : datumCopy(value.value, by_value, length);
	MemoryContextSwitchTo(previous);
	return value;
}

/* A block that starts before the frame does can never be used. */
static void
make_block(Frames *frames, Function *function, PastRow *row)
{
	int64 length = block_length(function, row->number);
	int64 first = row->number - length + 1;
	Combined sum = {0};

	row->states[function->index] = null_datum;
	if (length == 0 || first < frames->key.frame_start)
		return;

	MemoryContext previous = MemoryContextSwitchTo(frames->for_key);

	add_rows(frames, function, &sum, first, row->number - 1);
	add_row(function, &sum, row, CurrentMemoryContext);
	row->states[function->index] = combiner_store(function->combiner, &sum);
	MemoryContextSwitchTo(previous);
}

static bool
is_in_range(Frames *frames, int64 number, Timestamp at)
{
	return DatumGetBool(FunctionCall5(&frames->in_range,
									  TimestampGetDatum(row_numbered(frames, number)->at),
									  TimestampGetDatum(at), frames->window->offset->constvalue,
									  BoolGetDatum(true), BoolGetDatum(false)));
}

/* Strides double and then halve, so the cost is that of how far the start has moved. */
static int64
start_of_range(Frames *frames, const PastRow *row)
{
	int64 out = frames->key.frame_start - 1;
	int64 in = row->number;

	for (int64 stride = 1; in - out > 1; stride = Min(stride, in - out) * 2)
	{
		int64 probe = out + Min(stride, (in - out) / 2);

		if (is_in_range(frames, probe, row->at))
			in = probe;
		else
			out = probe;
	}
	return in;
}

static int64
frame_start(Frames *frames, const PastRow *row)
{
	switch (frames->window->start)
	{
		case FRAME_ROWS:
			return Max(frames->key.frame_start,
					   row->number - DatumGetInt64(frames->window->offset->constvalue));
		case FRAME_RANGE:
			return start_of_range(frames, row);
		default:
			return row->number;
	}
}

static NullableDatum
aggregate_value(Frames *frames, Function *function, PastRow *peers, int count)
{
	Combined sum = {0};

	if (frames->window->start == FRAME_UNBOUNDED)
	{
		for (int i = 0; i < count; i++)
			add_row(function, &function->total, &peers[i], frames->for_key);
		return combiner_finish(function->combiner, &function->total);
	}
	for (int i = 0; i < count; i++)
		make_block(frames, function, &peers[i]);
	add_frame(frames, function, &sum);
	return combiner_finish(function->combiner, &sum);
}

static NullableDatum
row_value(Frames *frames, const RunningFunction *function, const PastRow *row)
{
	int64 number = row->number - frames->key.forgotten;

	if (function->kind == RUNNING_ROW_NUMBER)
		return (NullableDatum){.value = Int64GetDatum(number)};
	if (function->lag < number)
		return row_numbered(frames, row->number - function->lag)->inputs[function->first_input];
	return function->ninputs > 1 ? row->inputs[function->first_input + 1] : null_datum;
}

static void
compute(Frames *frames, Function *function, PastRow *peers, int count)
{
	bool shared = function->running->kind == RUNNING_AGGREGATE;
	NullableDatum value = null_datum;

	for (int i = 0; i < count; i++)
	{
		int64 position = DatumGetInt64(peers[i].inputs[INPUT_POSITION].value);

		if (i == 0 || !shared)
			value = copy_to(frames->for_results,
							shared ? aggregate_value(frames, function, peers, count)
								   : row_value(frames, function->running, &peers[i]),
							function->result_length, function->result_by_value);
		frames->results[function->running->number][position] = value;
	}
}

/* A row that is retried may be older than its key's last.  It then counts as of that time. */
static void
note_time(Frames *frames, const NullableDatum *inputs)
{
	KeyState *key = &frames->key;
	int64 window_us = frames->def->window_us;
	TimestampTz time = DatumGetTimestampTz(inputs[INPUT_TIME].value);
	TimestampTz now = Max(time, frames->earliest);

	if (window_us > 0 && key->time + window_us <= now)
	{
		key->forgotten = key->last;
		key->frame_start = key->last + 1;
		for (int i = 0; i < frames->nfunctions; i++)
			frames->functions[i].total = (Combined){0};
	}
	if (key->check_from == DT_NOBEGIN || (window_us > 0 && key->check_from + window_us <= now))
		key->check_from = now;
	key->time = Max(key->time, now);
	key->at = Max(key->at, DatumGetTimestamp(inputs[INPUT_AT].value));
}

static void
add_peers(Frames *frames, PastRow *peers, int count)
{
	note_time(frames, peers[0].inputs);
	for (int i = 0; i < count; i++)
	{
		peers[i].number = ++frames->key.last;
		peers[i].at = frames->key.at;
	}
	frames->key.frame_start = frame_start(frames, &peers[0]);
	for (int i = 0; i < frames->nfunctions; i++)
		compute(frames, &frames->functions[i], peers, count);
}

static int64
first_needed(const Frames *frames)
{
	const KeyState *key = &frames->key;
	int64 first = Max(key->forgotten, key->last - frames->longest_lag) + 1;

	if (frames->window->start == FRAME_ROWS)
		return Min(first, Max(key->frame_start,
							  key->last + 1 - DatumGetInt64(frames->window->offset->constvalue)));
	return frames->window->start == FRAME_RANGE ? Min(first, key->frame_start) : first;
}

static void
save_key(Frames *frames, int64 nrows)
{
	KeyState *key = &frames->key;
	int64 needed = first_needed(frames);
	int64 end = Min(needed, frames->last_stored + 1);
	int64 stop = Min(end, key->first_stored + DELETED_PER_ROW * nrows + DELETED_PER_KEY);

	for (; key->first_stored < stop; key->first_stored++)
	{
		PastRow *row = find_row(frames, key->first_stored);

		if (row)
			running_row_delete(frames->state, row);
	}
	if (key->first_stored >= end)
		key->first_stored = needed;
	for (int64 number = Max(needed, frames->last_stored + 1); number <= key->last; number++)
		running_row_put(frames->state, key, find_row(frames, number));
	for (int i = 0; i < frames->nfunctions; i++)
		if (frames->functions[i].combiner)
			key->states[i] =
				combiner_store(frames->functions[i].combiner, &frames->functions[i].total);
	running_key_put(frames->state, key);
}

static void
load_key(Frames *frames, List *rows, int first, int count)
{
	NullableDatum *states = palloc(sizeof(NullableDatum) * frames->nfunctions * count);

	frames->key =
		running_key_get(frames->state, (NullableDatum *) list_nth(rows, first) + INPUT_FIRST_KEY);
	frames->last_stored = frames->key.last;
	frames->fresh = palloc(sizeof(PastRow) * count);
	memset(frames->cache, 0, sizeof(frames->cache));
	for (int i = 0; i < count; i++)
		frames->fresh[i] = (PastRow){.inputs = list_nth(rows, first + i),
									 .states = states + (Size) i * frames->nfunctions};
	for (int i = 0; i < frames->nfunctions; i++)
	{
		Function *function = &frames->functions[i];

		function->total = (Combined){0};
		function->middle_first = 0;
		if (!frames->key.states[i].isnull)
			combiner_add(function->combiner, &function->total, frames->key.states[i],
						 frames->for_key);
	}
}

/* How many rows from first on are equal to it in so many columns of the sort. */
static int
count_equal(const Frames *frames, List *rows, int first, int columns)
{
	int end = first + 1;

	while (end < list_length(rows) &&
		   sort_equal(frames, list_nth(rows, first), list_nth(rows, end), columns))
		end++;
	return end - first;
}

/* Returns how many rows the key had. */
static int
run_key(Frames *frames, List *rows, int first)
{
	const RunningWindow *window = frames->window;
	int count = count_equal(frames, rows, first, window->nkeys);

	load_key(frames, rows, first, count);
	MemoryContextSwitchTo(frames->for_row);
	for (int i = 0; i < count;)
	{
		int peers = window->with_peers ? count_equal(frames, rows, first + i,
													 window->nkeys + 1 + window->ntie_breakers)
									   : 1;

		CHECK_FOR_INTERRUPTS();
		add_peers(frames, &frames->fresh[i], peers);
		MemoryContextReset(frames->for_row);
		i += peers;
	}
	MemoryContextSwitchTo(frames->for_key);
	save_key(frames, count);
	return count;
}

static void
prepare_functions(Frames *frames)
{
	const RunningWindow *window = frames->window;
	ListCell *cell;

	frames->nfunctions = list_length(window->functions);
	frames->functions = palloc0(sizeof(Function) * frames->nfunctions);
	foreach (cell, window->functions)
	{
		Function *function = &frames->functions[foreach_current_index(cell)];

		function->running = lfirst(cell);
		function->index = foreach_current_index(cell);
		get_typlenbyval(function->running->call->wintype, &function->result_length,
						&function->result_by_value);
		if (function->running->kind == RUNNING_AGGREGATE)
			function->combiner = combiner_create_for_rows(running_aggregate(function->running),
														  function->running->combines);
		frames->longest_lag = Max(frames->longest_lag, function->running->lag);
	}
	frames->equals = palloc(sizeof(FmgrInfo) * list_length(window->inputs->sortClause));
	foreach (cell, window->inputs->sortClause)
		fmgr_info(get_opcode(lfirst_node(SortGroupClause, cell)->eqop),
				  &frames->equals[foreach_current_index(cell)]);
	if (window->start == FRAME_RANGE)
		fmgr_info(window->in_range, &frames->in_range);
}

void
running_frames_compute(const QueryDef *def, const RunningWindow *window, int index, List *rows,
					   TimestampTz earliest, NullableDatum **results)
{
	MemoryContext caller = CurrentMemoryContext;
	Frames frames = {.def = def,
					 .window = window,
					 .state = running_state_open(def, window, index),
					 .earliest = earliest,
					 .results = results,
					 .for_results = caller,
					 .for_key = AllocSetContextCreate(caller, "dsqos key", ALLOCSET_DEFAULT_SIZES),
					 .for_row = AllocSetContextCreate(caller, "dsqos row", ALLOCSET_DEFAULT_SIZES)};

	prepare_functions(&frames);
	MemoryContextSwitchTo(frames.for_key);
	for (int first = 0; first < list_length(rows); MemoryContextReset(frames.for_key))
		first += run_key(&frames, rows, first);
	MemoryContextSwitchTo(caller);
	running_state_close(frames.state);
}
