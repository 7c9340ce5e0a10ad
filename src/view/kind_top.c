/*
 * kind_top.c
 *		Views that show only the first rows of each key, in some order.
 *
 * A key's stored rows sit in numbered seats, in no order, except that a key with all its places
 * taken has the last of them in LAST_SEAT.  So one look-up turns away the rows that miss the top.
 * A row that makes it overwrites one that drops out, which changes no index, and tid_cache.c
 * leads to each seat past the versions that an old snapshot keeps.
 *
 * Under rank() or WITH TIES, any further rows that tie with the last place share TIED_SEAT.
 * Expiry and erasing may empty any seat.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "base/clock.h"
#include "rewrite/expression.h"
#include "view/kind_rows.h"
#include "view/kind_top.h"
#include "view/merge.h"
#include "view/order.h"
#include "view/results_search.h"
#include "view/row_identity.h"
#include "view/tid_cache.h"
#include "view/write_order.h"

#define TIED_SEAT (-1)
#define LAST_SEAT 0
#define NO_SEAT (-2)

#define TURNS_PER_US 1000

typedef struct Contender
{
	Datum *values; /* as in a row */
	bool *nulls;
	int seat;
	ItemPointerData place;
} Contender;

typedef struct Contest
{
	int64 turn; /* the next to give, or 0 before the first row */
	int64 run;  /* of the statement, that the last row came from */

	/* The rest concern the key in hand. */
	TupleTableSlot *key; /* empty if there is none */
	uint64 hash;
	MemoryContext context;
	bool is_new;      /* it has no stored row */
	Contender *last;  /* the row in LAST_SEAT; NULL while the key has room */
	List *contenders; /* rows that outrank last, and are not yet stored */
	TupleTableSlot *written;
} Contest;

/*
 * Turns are greater in a later batch, and fall within one, whose tied rows come newest first.
 * They start from the time at which its sort has ended, so they cannot reach the batch before.
 */
static void
make_row_in_turn(Merge *merge, const TupleTableSlot *input)
{
	static int64 latest_start = 0;
	Contest *contest = merge->kind_state;

	if (contest->turn == 0)
	{
		/* If the clock has been set back, leave room for any batch. */
		int64 now = clock_wall(clock_now()) * TURNS_PER_US;

		contest->turn = latest_start = now > latest_start ? now : latest_start + PG_INT32_MAX;
	}
	merge_make_row(merge, input);
	merge->row->tts_values[merge->results->columns[merge->layout->top.turn]] =
		Int64GetDatum(contest->turn--);
}

static void
begin_contest(Merge *merge)
{
	Contest *contest = palloc0(sizeof(Contest));

	contest->key = results_make_row(merge->results, &TTSOpsVirtual);
	contest->written = results_make_row(merge->results, &TTSOpsVirtual);
	contest->context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos top rows", ALLOCSET_DEFAULT_SIZES);
	merge->kind_state = contest;
}

static Contender
contender_in(const TupleTableSlot *row)
{
	return (Contender){.values = row->tts_values, .nulls = row->tts_isnull, .seat = NO_SEAT};
}

static Contender *
copy_contender(Merge *merge, TupleTableSlot *row)
{
	MemoryContext previous = MemoryContextSwitchTo(((Contest *) merge->kind_state)->context);
	TupleDesc columns = row->tts_tupleDescriptor;
	Contender *copy = palloc(sizeof(Contender));

	*copy = (Contender){palloc(sizeof(Datum) * columns->natts),
						palloc(sizeof(bool) * columns->natts), NO_SEAT, row->tts_tid};
	heap_deform_tuple(ExecCopySlotHeapTuple(row), columns, copy->values, copy->nulls);
	MemoryContextSwitchTo(previous);
	return copy;
}

/* Negative if a comes first by the first nranks ranks. */
static int
compare(const Merge *merge, const Contender *a, const Contender *b, int nranks)
{
	for (int i = 0; i < nranks; i++)
	{
		int at = merge->ranking[i].ssup_attno;
		int comparison = ApplySortComparator(a->values[at], a->nulls[at], b->values[at],
											 b->nulls[at], &merge->ranking[i]);

		if (comparison != 0)
			return comparison;
	}
	return 0;
}

static int
compare_cells(const void *a, const void *b, void *merge)
{
	return compare(merge, lfirst((const ListCell *) a), lfirst((const ListCell *) b),
				   ((Merge *) merge)->nranks);
}

static bool
shares_place(const Merge *merge, const Contender *a, const Contender *b)
{
	return merge->layout->top.with_ties && compare(merge, a, b, merge->layout->top.nranks) == 0;
}

static int
seat_of(const Merge *merge, const TupleTableSlot *row)
{
	return DatumGetInt32(row->tts_values[merge->results->columns[merge->layout->top.seat]]);
}

static uint64
seat_hash(const Contest *contest, int seat)
{
	return hash_combine64(contest->hash, hash_bytes_uint32_extended(seat, 0));
}

/* The key's row in the lowest seat from seat on, or NULL. */
static Contender *
find_seated(Merge *merge, int seat)
{
	Contest *contest = merge->kind_state;
	Results *results = merge->results;
	ItemPointerData hint;

	if (!(tid_cache_get(seat_hash(contest, seat), &hint) && results_fetch(results, &hint) &&
		  results_same(results, contest->key, results->found) &&
		  seat_of(merge, results->found) == seat) &&
		!results_find_seat(results, contest->key, seat))
		return NULL;

	Contender *seated = copy_contender(merge, results->found);

	seated->seat = seat_of(merge, results->found);
	tid_cache_put(seat_hash(contest, seated->seat), &seated->place);
	return seated;
}

static TupleTableSlot *
fetch_seated(Merge *merge, Contender *seated)
{
	if (!results_fetch(merge->results, &seated->place))
		elog(ERROR, "a top row of view \"%s\" has vanished", merge->results->def->name);
	return merge->results->found;
}

/* Stores row in a seat, over its occupant if it has one. */
static void
write_seat(Merge *merge, const Contender *row, int seat, Contender *occupant)
{
	Contest *contest = merge->kind_state;
	Results *results = merge->results;
	TupleTableSlot *written = ExecStoreAllNullTuple(contest->written);

	for (int i = 0; i < written->tts_nvalid; i++)
		row_put(written, i, (NullableDatum){row->values[i], row->nulls[i]});
	written->tts_values[results->columns[merge->layout->top.seat]] = Int32GetDatum(seat);
	merge->written++;
	if (contest->is_new)
	{
		merge_append(merge, written, seat_hash(contest, seat));
		return;
	}
	if (occupant)
		results_replace(results, fetch_seated(merge, occupant), written);
	else
		results_insert(results, written);
	tid_cache_put(seat_hash(contest, seat), &written->tts_tid);
}

static void
remove_outranked_ties(Merge *merge, const Contender *last)
{
	Contest *contest = merge->kind_state;
	Results *results = merge->results;

	for (bool found = results_find_seat(results, contest->key, TIED_SEAT);
		 found && seat_of(merge, results->found) == TIED_SEAT;
		 found = results_next_seat(results, contest->key))
	{
		Contender tied = contender_in(results->found);

		CHECK_FOR_INTERRUPTS();
		if (compare(merge, &tied, last, merge->layout->top.nranks) > 0)
			results_delete(results, results->found);
	}
}

/* One that has expired is deleted, since a copy could land behind the place expiry has reached. */
static List *
load_seated(Merge *merge)
{
	Results *results = merge->results;
	List *seated = NIL;

	for (Contender *row = find_seated(merge, LAST_SEAT); row;
		 row = find_seated(merge, row->seat + 1))
	{
		CHECK_FOR_INTERRUPTS();
		if (results->closes < 0 && results_expiry(results, results->found) <= merge->now)
			results_delete(results, results->found);
		else
			seated = lappend(seated, row);
	}
	return seated;
}

/* Gives a seat to each of movers, and empties those of leavers that are left over. */
static void
reseat(Merge *merge, List *movers, List *leavers, const Bitmapset *taken)
{
	int free_seat = LAST_SEAT;
	ListCell *cell;

	foreach (cell, movers)
	{
		Contender *occupant = leavers ? llast(leavers) : NULL;

		CHECK_FOR_INTERRUPTS();
		if (occupant)
			leavers = list_delete_last(leavers);
		else
			do
				free_seat++;
			while (bms_is_member(free_seat, taken));
		write_seat(merge, lfirst(cell), occupant ? occupant->seat : free_seat, occupant);
	}
	foreach (cell, leavers)
		results_delete(merge->results, fetch_seated(merge, lfirst(cell)));
}

/* Ranks the contenders with the key's stored rows, and stores the outcome. */
static void
settle(Merge *merge)
{
	Contest *contest = merge->kind_state;
	int places = merge->layout->top.places;
	List *rows = list_concat(contest->is_new ? NIL : load_seated(merge), contest->contenders);
	List *movers = NIL;
	List *leavers = NIL;
	Bitmapset *taken = NULL;
	Contender *old_last = NULL;
	ListCell *cell;

	qsort_arg(rows->elements, list_length(rows), sizeof(ListCell), compare_cells, merge);

	Contender *last = list_length(rows) >= places ? list_nth(rows, places - 1) : NULL;

	if (last && merge->layout->top.with_ties && !contest->is_new &&
		(contest->last == NULL || !shares_place(merge, last, contest->last)))
		remove_outranked_ties(merge, last);
	foreach (cell, rows)
	{
		Contender *row = lfirst(cell);
		int place = foreach_current_index(cell) + 1;

		if (row->seat == LAST_SEAT)
			old_last = row;
		else if (row->seat != NO_SEAT)
		{
			taken = bms_add_member(taken, row->seat);
			if (place >= places)
				leavers = lappend(leavers, row);
		}
		if (place < places && row->seat <= LAST_SEAT)
			movers = lappend(movers, row);
		else if (place > places && shares_place(merge, row, last))
			write_seat(merge, row, TIED_SEAT, NULL);
	}
	if (last && last != old_last)
		write_seat(merge, last, LAST_SEAT, old_last);
	else if (last == NULL && old_last)
		results_delete(merge->results, fetch_seated(merge, old_last));
	reseat(merge, movers, leavers, taken);
}

static void
finish_key(Merge *merge)
{
	Contest *contest = merge->kind_state;

	if (contest->contenders != NIL)
	{
		MemoryContext previous = MemoryContextSwitchTo(contest->context);

		settle(merge);
		MemoryContextSwitchTo(previous);
	}
	contest->contenders = NIL;
	ExecClearTuple(contest->key);
	MemoryContextReset(contest->context);
}

static bool
is_remembered(const Contest *contest)
{
	ItemPointerData hint;

	return tid_cache_get(seat_hash(contest, LAST_SEAT), &hint);
}

static void
begin_key(Merge *merge)
{
	Contest *contest = merge->kind_state;

	ExecCopySlot(contest->key, merge->row);
	contest->hash = results_hash(merge->results, contest->key);
	contest->is_new =
		!is_remembered(contest) && !results_may_have_seats(merge->results, contest->key);
	contest->last = contest->is_new ? NULL : find_seated(merge, LAST_SEAT);
	if (contest->last && contest->last->seat != LAST_SEAT)
		contest->last = NULL;
}

/* Each run of the statement yields a key's rows together, and best first. */
static void
merge_contender(Merge *merge, const TupleTableSlot *input)
{
	Contest *contest = merge->kind_state;
	const TopLayout *top = &merge->layout->top;

	make_row_in_turn(merge, input);
	if (merge_has_expired(merge))
		return;
	if (contest->run != merge->runs)
	{
		finish_key(merge);
		results_flush(merge->results);
		contest->run = merge->runs;
	}
	if (TTS_EMPTY(contest->key) || !results_same_keys(merge->results, contest->key, merge->row))
	{
		finish_key(merge);
		begin_key(merge);
	}
	else if (list_length(contest->contenders) == top->places)
	{
		Contender next = contender_in(merge->row);

		if (compare(merge, &next, llast(contest->contenders),
					top->with_ties ? top->nranks : merge->nranks) > 0)
			return;
		finish_key(merge);
		results_flush(merge->results);
		begin_key(merge);
	}

	Contender row = contender_in(merge->row);

	/* Contenders that wait may yet displace the last place, and then its ties go with it. */
	if (contest->last && shares_place(merge, &row, contest->last))
		write_seat(merge, &row, TIED_SEAT, NULL);
	else if (contest->last == NULL || compare(merge, &row, contest->last, merge->nranks) < 0)
	{
		MemoryContext previous = MemoryContextSwitchTo(contest->context);

		contest->contenders = lappend(contest->contenders, copy_contender(merge, merge->row));
		MemoryContextSwitchTo(previous);
	}
}

static void
sort_batch(Query *write, const ViewLayout *layout, List *keys)
{
	write->sortClause = list_concat(keys, order_of_ranks(layout, write->targetList));
	write_order_newest_first(write, layout);
	if (view_has_top(layout) && keys == NIL && !layout->top.with_ties && !layout->joins_streams)
		write->limitCount = (Node *) int8_constant(layout->top.places);
}

static void
append_in_turn(Merge *merge, const TupleTableSlot *input)
{
	make_row_in_turn(merge, input);
	rows_append(merge);
}

const ViewKind view_of_top_rows = {.holds = "top rows",
								   .keyed = true,
								   .merge_row = merge_contender,
								   .reduce = sort_batch,
								   .merge_begin = begin_contest,
								   .merge_end = finish_key};

const ViewKind view_of_rows_in_turn = {.holds = "rows",
									   .merge_row = append_in_turn,
									   .reduce = sort_batch,
									   .merge_begin = begin_contest};
