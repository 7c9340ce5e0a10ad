/*
 * bundle_scan.c
 *		A plan node that yields the members of a window's bundles.
 *
 * It remembers what it has found for each key, so a batch searches the index once for a key and not
 * once for a row.  That memory lasts for one run of the plan, under one snapshot, so nothing can
 * outdate it.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/sysattr.h"
#include "access/tableam.h"
#include "common/hashfn.h"
#include "common/int.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "compat.h"
#include "join/bundle_scan.h"
#include "join/window.h"

/* look_up() forgets all bundles above half of this, and read_bundles() pauses at it. */
#define MEMORY_BYTES ((Size) 4 * 1024 * 1024)

/* Values of the window's order, both included. */
typedef struct Range
{
	int64 first;
	int64 last;
} Range;

typedef struct Found
{
	uint32 hash;
	char status;
	Range range; /* the bundles have every member of the key that is in it */
	List *bundles;
} Found;

#define SH_PREFIX found
#define SH_ELEMENT_TYPE Found
#define SH_KEY_TYPE uint32
#define SH_KEY hash
#define SH_HASH_KEY(table, key) murmurhash32(key)
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

typedef struct BundleScan
{
	CustomScanState node;
	BundleSearch search; /* its operands are ExprStates */
	bool keyed;
	uint32 wanted; /* for bundle_read() */

	Relation index;
	IndexScanDesc index_scan;
	TableScanDesc table_scan;
	TupleTableSlot *stored;
	MemoryContext memory;
	found_hash *found;

	/* The current lookup */
	bool begun;
	bool paused; /* the table has more bundles for it */
	Range range;
	List *bundles;
	int bundle;
	int member;
} BundleScan;

static int64
add_clamped(int64 value, int64 offset)
{
	int64 sum;

	if (pg_add_s64_overflow(value, offset, &sum))
		return offset < 0 ? PG_INT64_MIN : PG_INT64_MAX;
	return sum;
}

/* Computes the hash and scan->range.  Returns false if no row can match. */
static bool
evaluate_operands(BundleScan *scan, uint32 *hash)
{
	ListCell *strategy;
	ListCell *operand;

	scan->range = (Range){PG_INT64_MIN, PG_INT64_MAX};
	forboth (strategy, scan->search.strategies, operand, scan->search.operands)
	{
		int how = lfirst_int(strategy);
		bool null;
		Datum value =
			ExecEvalExprSwitchContext(lfirst(operand), scan->node.ss.ps.ps_ExprContext, &null);

		if (null)
			return false;
		if (how == BTEqualStrategyNumber)
		{
			*hash = DatumGetUInt32(value);
			continue;
		}

		int64 bound = add_clamped(DatumGetInt64(value),
								  (how == BTGreaterStrategyNumber) - (how == BTLessStrategyNumber));

		if (how > BTEqualStrategyNumber)
			scan->range.first = Max(scan->range.first, bound);
		else
			scan->range.last = Min(scan->range.last, bound);
	}
	return scan->range.first <= scan->range.last;
}

static void
start_table_scan(BundleScan *scan)
{
	if (scan->table_scan == NULL)
		scan->table_scan = table_beginscan(scan->node.ss.ss_currentRelation,
										   scan->node.ss.ps.state->es_snapshot, 0, NULL);
	else
		table_rescan(scan->table_scan, NULL);
}

/* A bundle is indexed by its greatest member, which may be a span beyond the one that is sought. */
static void
start_index_scan(BundleScan *scan, uint32 hash, Range range)
{
	bool by_position = scan->search.rules.order == WINDOW_POSITION_ATTNO - 1;
	AttrNumber order = scan->keyed ? 2 : 1;
	ScanKeyData keys[3];
	int nkeys = 0;

	if (scan->keyed)
		ScanKeyInit(&keys[nkeys++], 1, BTEqualStrategyNumber, F_INT4EQ,
					Int32GetDatum((int32) hash));
	ScanKeyInit(&keys[nkeys++], order, BTGreaterEqualStrategyNumber,
				by_position ? F_INT8GE : F_TIMESTAMPTZ_GE, Int64GetDatum(range.first));
	ScanKeyInit(&keys[nkeys++], order, BTLessEqualStrategyNumber,
				by_position ? F_INT8LE : F_TIMESTAMPTZ_LE,
				Int64GetDatum(add_clamped(range.last, scan->search.rules.span)));
	if (scan->index_scan == NULL)
	{
		scan->index = index_open(scan->search.index, AccessShareLock);
		scan->index_scan = index_scan_begin(scan->node.ss.ss_currentRelation, scan->index,
											scan->node.ss.ps.state->es_snapshot, nkeys);
	}
	index_rescan(scan->index_scan, keys, nkeys, NULL, 0);
}

static bool
fetch_stored(BundleScan *scan)
{
	CHECK_FOR_INTERRUPTS();
	if (scan->index_scan != NULL)
		return index_getnext_slot(scan->index_scan, ForwardScanDirection, scan->stored);
	return table_scan_getnextslot(scan->table_scan, ForwardScanDirection, scan->stored);
}

static void
read_bundles(BundleScan *scan)
{
	scan->bundles = NIL;
	scan->bundle = scan->member = 0;
	scan->paused = false;
	while (!scan->paused && fetch_stored(scan))
	{
		MemoryContext caller = MemoryContextSwitchTo(scan->memory);

		scan->bundles = lappend(scan->bundles, bundle_read(scan->stored, scan->wanted));
		MemoryContextSwitchTo(caller);
		scan->paused = MemoryContextMemAllocated(scan->memory, false) > MEMORY_BYTES;
	}
}

static void
forget_all(BundleScan *scan)
{
	MemoryContextReset(scan->memory);
	scan->found = NULL;
}

static void
look_up(BundleScan *scan)
{
	uint32 hash = 0;
	bool known;

	scan->begun = true;
	scan->paused = false;
	scan->bundles = NIL;
	scan->bundle = scan->member = 0;
	if (!evaluate_operands(scan, &hash))
		return;

	Found *found = scan->found ? found_lookup(scan->found, hash) : NULL;

	if (found && found->range.first <= scan->range.first && scan->range.last <= found->range.last)
	{
		scan->bundles = found->bundles;
		return;
	}

	/* The key's next rows will want a little more or a little less. */
	Range range = {add_clamped(scan->range.first, -scan->search.rules.span),
				   add_clamped(scan->range.last, scan->search.rules.span)};

	if (MemoryContextMemAllocated(scan->memory, false) > MEMORY_BYTES / 2)
		forget_all(scan);
	if (OidIsValid(scan->search.index))
		start_index_scan(scan, hash, range);
	else
		start_table_scan(scan);
	read_bundles(scan);
	if (scan->paused)
		return;
	if (scan->found == NULL)
		scan->found = found_create(scan->memory, 16, NULL);
	found = found_insert(scan->found, hash, &known);
	found->range = range;
	found->bundles = scan->bundles;
}

static TupleTableSlot *
next_member(ScanState *node)
{
	BundleScan *scan = (BundleScan *) node;

	if (!scan->begun)
		look_up(scan);
	for (;;)
	{
		for (; scan->bundle < list_length(scan->bundles); scan->bundle++, scan->member = 0)
		{
			const Bundle *bundle = list_nth(scan->bundles, scan->bundle);

			while (scan->member < bundle->count)
			{
				int member = scan->member++;
				int64 order =
					DatumGetInt64(bundle_value(bundle, member, scan->search.rules.order).value);

				if (order < scan->range.first || order > scan->range.last)
					continue;
				bundle_store_member(bundle, member, node->ss_ScanTupleSlot);
				return node->ss_ScanTupleSlot;
			}
		}
		if (!scan->paused)
			return ExecClearTuple(node->ss_ScanTupleSlot);
		forget_all(scan);
		read_bundles(scan);
	}
}

/* bundle_paths_replace() refuses the plans that would ask. */
static bool
recheck_member(ScanState *node, TupleTableSlot *row)
{
	elog(ERROR, "a member of a bundle cannot be rechecked");
}

static TupleTableSlot *
next_match(CustomScanState *node)
{
	return ExecScan(&node->ss, next_member, recheck_member);
}

static void
rescan(CustomScanState *node)
{
	((BundleScan *) node)->begun = false;
}

static void
begin_scan(CustomScanState *node, EState *executor, int flags)
{
	BundleScan *scan = (BundleScan *) node;

	scan->search.operands = ExecInitExprList(scan->search.operands, &node->ss.ps);
	scan->stored = table_slot_create(node->ss.ss_currentRelation, &executor->es_tupleTable);
	scan->memory = AllocSetContextCreate(CurrentMemoryContext, "dsqos found rows", 0,
										 ALLOCSET_DEFAULT_INITSIZE, MEMORY_BYTES / 64);
}

static void
end_scan(CustomScanState *node)
{
	BundleScan *scan = (BundleScan *) node;

	ExecClearTuple(scan->stored);
	if (scan->table_scan != NULL)
		table_endscan(scan->table_scan);
	if (scan->index_scan != NULL)
	{
		index_endscan(scan->index_scan);
		index_close(scan->index, NoLock);
	}
}

#define SCAN_METHODS(name)                                                                         \
	{                                                                                              \
		.CustomName = (name), .BeginCustomScan = begin_scan, .ExecCustomScan = next_match,         \
		.EndCustomScan = end_scan, .ReScanCustomScan = rescan                                      \
	}

/* dsqos.profile() names them like the scans of a window without bundles. */
static const CustomExecMethods by_index = SCAN_METHODS("Index Scan");
static const CustomExecMethods by_table = SCAN_METHODS("Seq Scan");

static uint32
wanted_columns(const CustomScan *plan)
{
	Bitmapset *used = NULL;
	uint32 wanted = 0;

	pull_varattnos((Node *) plan->scan.plan.targetlist, plan->scan.scanrelid, &used);
	pull_varattnos((Node *) plan->scan.plan.qual, plan->scan.scanrelid, &used);
	for (int i = 0; i < BUNDLE_MAX_WIDTH; i++)
		if (bms_is_member(i + 1 - FirstLowInvalidHeapAttributeNumber, used))
			wanted |= 1U << i;
	return wanted;
}

static Node *
create_scan(CustomScan *plan)
{
	BundleScan *scan = palloc0(sizeof(BundleScan));

	NodeSetTag(scan, T_CustomScanState);
	scan->search = (BundleSearch){.rules = bundle_rules_from_list(linitial(plan->custom_private)),
								  .index = linitial_oid(lsecond(plan->custom_private)),
								  .strategies = lthird(plan->custom_private),
								  .operands = plan->custom_exprs};
	scan->node.methods = OidIsValid(scan->search.index) ? &by_index : &by_table;
	scan->keyed = list_member_int(scan->search.strategies, BTEqualStrategyNumber);
	scan->wanted = wanted_columns(plan) | 1U << scan->search.rules.order;
	return (Node *) scan;
}

static const CustomScanMethods plan_methods = {.CustomName = BUNDLE_SCAN_NAME,
											   .CreateCustomScanState = create_scan};

Plan *
bundle_scan_plan(Index table, const BundleSearch *search, List *outputs, List *conditions)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->methods = &plan_methods;
	plan->scan.scanrelid = table;
	plan->scan.plan.targetlist = outputs;
	plan->scan.plan.qual = conditions;
	plan->custom_exprs = search->operands;
	plan->custom_private = list_make3(bundle_rules_to_list(search->rules),
									  list_make1_oid(search->index), search->strategies);
	return &plan->scan.plan;
}
