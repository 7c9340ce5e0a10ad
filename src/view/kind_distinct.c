/*
 * kind_distinct.c
 *		A view of groups that also stores the values which its DISTINCT aggregates have seen.
 *
 * The statement yields a group once for each value.  These rows are summed in memory first, or
 * the stored group would get as many dead versions.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "view/distinct_values.h"
#include "view/kind_distinct.h"
#include "view/kind_groups.h"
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
} Pending;

static void
begin_pending(Merge *merge)
{
	Pending *pending = palloc0(sizeof(Pending));

	pending->row = results_make_row(merge->results, &TTSOpsMinimalTuple);
	pending->context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos pending rows", ALLOCSET_DEFAULT_SIZES);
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
defer_group(Merge *merge, uint64 hash)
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

	if (found)
	{
		ExecStoreMinimalTuple(group->row, pending->row, false);
		if (!results_same(merge->results, merge->row, pending->row))
		{
			merge_write_keyed(merge, hash);
			return;
		}
		merge_absorb(merge, pending->row);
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
	defer_group(merge, results_hash(merge->results, merge->row));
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
										  .merge_end = write_pending,
										  .remove_dependents = tombstone_remove_values,
										  .regroups = always};
