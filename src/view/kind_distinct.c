/*
 * kind_distinct.c
 *		A view of groups that also stores the values which its DISTINCT aggregates have seen.
 *
 * With marks, the statement yields a group once for each value.  These rows are summed in
 * memory first, or the stored group would get as many dead versions.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "view/distinct_counts.h"
#include "view/distinct_values.h"
#include "view/kind_distinct.h"
#include "view/kind_groups.h"
#include "view/row_identity.h"
#include "view/tombstone.h"

#define MAX_PENDING_BYTES ((Size) 16 * 1024 * 1024)

typedef struct PendingGroup
{
	uint64 hash;
	MinimalTuple row;
} PendingGroup;

/* The groups that have yet to be written. */
typedef struct Pending
{
	HTAB *groups;
	MemoryContext context;
	TupleTableSlot *row;
	DistinctCounts *counts; /* NULL unless the layout has sets */
} Pending;

static void
begin_pending(Merge *merge)
{
	Pending *pending = palloc0(sizeof(Pending));

	pending->row = results_make_row(merge->results, &TTSOpsMinimalTuple);
	pending->context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos pending rows", ALLOCSET_DEFAULT_SIZES);
	if (merge->layout->nsets > 0)
		pending->counts = distinct_counts_begin(merge);
	merge->kind_state = pending;
}

static void
write_pending(Merge *merge)
{
	Pending *pending = merge->kind_state;
	HASH_SEQ_STATUS scan;
	PendingGroup *group;

	if (pending->groups == NULL)
		return;

	MemoryContext previous = MemoryContextSwitchTo(merge->row_context);

	hash_seq_init(&scan, pending->groups);
	while ((group = hash_seq_search(&scan)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		ExecCopySlot(merge->row, ExecStoreMinimalTuple(group->row, pending->row, false));
		merge_write_keyed(merge, group->hash);
		MemoryContextReset(merge->row_context);
	}
	MemoryContextSwitchTo(previous);
	ExecClearTuple(pending->row);
	MemoryContextReset(pending->context);
	pending->groups = NULL;
}

static void
end_pending(Merge *merge)
{
	Pending *pending = merge->kind_state;

	write_pending(merge);
	if (pending->counts)
		distinct_counts_end(pending->counts);
}

static void
defer_group(Merge *merge, const TupleTableSlot *input, uint64 hash)
{
	Pending *pending = merge->kind_state;
	bool found;

	if (pending->groups == NULL)
	{
		HASHCTL control = {
			.keysize = sizeof(uint64), .entrysize = sizeof(PendingGroup), .hcxt = pending->context};

		pending->groups = hash_create("dsqos pending groups", 64, &control,
									  HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}

	PendingGroup *group = hash_search(pending->groups, &hash, HASH_ENTER, &found);

	bool collides = found && !results_same(merge->results, merge->row,
										   ExecStoreMinimalTuple(group->row, pending->row, false));

	if (found && !collides)
		merge_absorb(merge, pending->row);
	if (pending->counts)
		distinct_counts_add(pending->counts, input, hash);
	if (collides)
	{
		merge_write_keyed(merge, hash);
		return;
	}

	MemoryContext previous = MemoryContextSwitchTo(pending->context);
	MinimalTuple row = ExecCopySlotMinimalTuple(merge->row);

	MemoryContextSwitchTo(previous);
	if (found)
		pfree(group->row);
	group->row = row;
}

static void
merge_values(Merge *merge, const TupleTableSlot *input)
{
	const ViewLayout *layout = merge->layout;

	if (groups_input_is_empty(layout, input))
		return;
	distinct_values_write(merge, input, NULL);
	merge_make_row(merge, input);
	defer_group(merge, input, results_hash(merge->results, merge->row));
	if (MemoryContextMemAllocated(((Pending *) merge->kind_state)->context, true) >
		MAX_PENDING_BYTES)
		write_pending(merge);
}

static bool
always(const ViewLayout *layout)
{
	return true;
}

const ViewKind view_of_distinct_groups = {.holds = GROUPS_HOLD,
										  .keyed = true,
										  .aggregated = true,
										  .split = groups_split,
										  .merge_row = merge_values,
										  .reduce = groups_reduce,
										  .adjust_plan = groups_stop_at_partial_states,
										  .merge_begin = begin_pending,
										  .merge_end = end_pending,
										  .remove_dependents = tombstone_remove_values,
										  .regroups = always};

static void
begin_counts(Merge *merge)
{
	merge->kind_state = distinct_counts_begin(merge);
}

static void
merge_counts(Merge *merge, const TupleTableSlot *input)
{
	if (groups_input_is_empty(merge->layout, input))
		return;
	merge_make_row(merge, input);

	uint64 hash = results_hash(merge->results, merge->row);

	distinct_counts_add(merge->kind_state, input, hash);
	merge_write_keyed(merge, hash);
}

static void
end_counts(Merge *merge)
{
	distinct_counts_end(merge->kind_state);
}

static bool
has_no_keys(const ViewLayout *layout)
{
	return layout->nkeys == 0;
}

const ViewKind view_of_counted_groups = {.holds = GROUPS_HOLD,
										 .keyed = true,
										 .aggregated = true,
										 .split = groups_split,
										 .merge_row = merge_counts,
										 .reduce = groups_reduce,
										 .adjust_plan = groups_stop_at_partial_states,
										 .merge_begin = begin_counts,
										 .merge_end = end_counts,
										 .remove_dependents = tombstone_remove_values,
										 .regroups = has_no_keys};
