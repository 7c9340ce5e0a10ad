/*
 * compact.c
 *		Lets VACUUM shorten a table of groups that an old snapshot has swollen.
 *
 * While dead versions cannot be removed, the live ones move ever further towards the end
 * of the table.  Afterwards they are updated in place there, and VACUUM can only cut off
 * pages that are empty.  So they are moved back into the room that VACUUM has made.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "optimizer/plancat.h"
#include "storage/bufmgr.h"
#include "storage/freespace.h"
#include "storage/smgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "catalog/query_cache.h"
#include "view/on_time.h"
#include "view/compact.h"

#define SMALL_TABLE_PAGES 128
#define ROW_OVERHEAD_BYTES 32

/* As the free space map has them: a page with no row, and one that takes rows at its fillfactor. */
#define EMPTY_PAGE_BYTES (BLCKSZ - 64)
#define ROOMY_PAGE_BYTES (BLCKSZ * 3 / 4)

/* A step passes over or reads so many pages. */
#define PAGES_SKIPPED_PER_STEP 4096
#define PAGES_READ_PER_STEP 16

#define PASS_GAP_US USECS_PER_MINUTE

/* Rows go from the pages below back to those from front on, until either reaches goal. */
typedef struct Pass
{
	int32 counted_pages; /* the statistics that it was begun on */
	float4 counted_rows;
	TimestampTz began;
	BlockNumber front;
	BlockNumber goal;
	BlockNumber back;
} Pass;

static const QueryCache passes = {.entry_size = sizeof(Pass)};

/* Twice the pages that the rows need. */
static double
goal_pages(Relation table)
{
	double row_bytes = get_rel_data_width(table, NULL) + ROW_OVERHEAD_BYTES;
	double page_bytes = RelationGetTargetPageUsage(table, HEAP_DEFAULT_FILLFACTOR);

	return 2 * table->rd_rel->reltuples * Min(row_bytes / page_bytes, 1) + SMALL_TABLE_PAGES / 4.0;
}

/* NULL unless the table is swollen. */
static Pass *
current_pass(const Results *results)
{
	Form_pg_class counted = results->table->rd_rel;

	if (counted->relpages < SMALL_TABLE_PAGES || counted->reltuples < 0 ||
		counted->relpages < 2 * goal_pages(results->table))
		return NULL;

	Pass fresh = {.counted_pages = counted->relpages,
				  .counted_rows = counted->reltuples,
				  .began = clock_now(),
				  .goal = (BlockNumber) goal_pages(results->table),
				  .back = RelationGetNumberOfBlocks(results->table)};
	Pass *pass = query_cache_enter_part(&passes, results->def->id, results->def->part);

	if (pass->counted_pages != fresh.counted_pages || pass->counted_rows != fresh.counted_rows ||
		(pass->back <= pass->goal && fresh.began - pass->began > PASS_GAP_US))
		*pass = fresh;
	pass->back = Min(pass->back, fresh.back);
	return pass;
}

/* Aims the next insert at a page before the goal.  Returns false if none has room. */
static bool
aim_at_front(Relation table, Pass *pass)
{
	if (RelationGetTargetBlock(table) < pass->goal)
		return true;
	for (; pass->front < pass->goal; pass->front++)
		if (GetRecordedFreeSpace(table, pass->front) >= ROOMY_PAGE_BYTES)
		{
			RelationSetTargetBlock(table, pass->front++);
			return true;
		}
	return false;
}

static bool
empty_page(Results *results, Pass *pass, BlockNumber block, TupleTableSlot *copy)
{
	ItemPointerData first;
	ItemPointerData last;
	bool has_room = true;

	ItemPointerSet(&first, block, FirstOffsetNumber);
	ItemPointerSet(&last, block, MaxOffsetNumber);

	TableScanDesc scan = table_beginscan_tidrange(results->table, SnapshotSelf, &first, &last);

	while (table_scan_getnextslot_tidrange(scan, ForwardScanDirection, results->found) &&
		   (has_room = aim_at_front(results->table, pass)))
	{
		/* The copy could land behind the place that expiry or closing has reached. */
		if (results_expiry(results, results->found) <= results_now(results) ||
			closing_is_due(results, results->found))
			continue;
		results_insert(results, ExecCopySlot(copy, results->found));
		results_delete(results, results->found);
	}
	ExecClearTuple(results->found);
	table_endscan(scan);
	return has_room;
}

void
view_compact(Results *results)
{
	Pass *stored =
		results->layout->kind->keyed && results->tombstones == 0 ? current_pass(results) : NULL;

	if (stored == NULL)
		return;

	/* Indexes run users' code, which may drop the entry. */
	Pass pass = *stored;
	TupleTableSlot *copy = results_make_row(results, &TTSOpsVirtual);
	int skipped = 0;
	int read = 0;

	while (pass.back > pass.goal && skipped < PAGES_SKIPPED_PER_STEP && read < PAGES_READ_PER_STEP)
	{
		if (GetRecordedFreeSpace(results->table, --pass.back) >= EMPTY_PAGE_BYTES)
		{
			skipped++;
			continue;
		}
		read++;
		if (!empty_page(results, &pass, pass.back, copy))
			pass.back = pass.goal;
	}
	*(Pass *) query_cache_enter_part(&passes, results->def->id, results->def->part) = pass;
}
