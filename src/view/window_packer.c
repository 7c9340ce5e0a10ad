/*
 * window_packer.c
 *		Stores a batch in a window of rows as packs.
 *
 * Its statement does not group.  It yields each row's keys, its aggregates' inputs and its
 * position, oldest first.  Each key has one open pack, which is stored when it is full or the batch
 * ends, so nothing is held from one batch to the next.  Keys are told apart by their bytes: the
 * reader puts equal ones together.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "base/clock.h"
#include "catalog/query_function.h"
#include "exec/statement.h"
#include "rewrite/expression.h"
#include "view/kind_groups.h"
#include "view/shape.h"
#include "view/window_pack.h"
#include "view/window_packer.h"
#include "view/write_order.h"

/* When the open packs take more, they are all stored. */
#define MAX_OPEN_BYTES ((Size) 8 * 1024 * 1024)
#define FIRST_OPEN_PACKS 64

typedef struct OpenPack
{
	uint64 hash;         /* of the keys */
	NullableDatum *keys; /* by the layout's column */
	Pack pack;
} OpenPack;

typedef struct Packer
{
	DestReceiver receiver;
	Results *results;
	PackFormat *format;
	TupleTableSlot *row;
	TimestampTz touched;
	MemoryContext open_context;
	MemoryContext row_context;
	HTAB *open;     /* NULL while there are none */
	OpenPack *last; /* that of the last row */
	int64 written;
} Packer;

bool
packer_fits(const ViewLayout *layout)
{
	bool keys_have_spellings = false;
	bool states_show_order = false;

	if (layout->kind != &view_of_groups || !view_has_packs(layout))
		return false;
	for (const ViewColumn *column = layout->columns; column < layout->columns + layout->ncolumns;
		 column++)
		if (column->role == COLUMN_KEY)
			keys_have_spellings |= column->shows_order;
		else if (column->role == COLUMN_STATE && pack_takes_aggregate(column->aggregate))
			states_show_order |= column->shows_order;
		else
			return false;

	/* The packs of two spellings overlap, so the reader could not put their rows in order. */
	return !(keys_have_spellings && states_show_order);
}

/* Null for a row that the aggregate leaves out. */
static Expr *
input_of(const Aggref *aggregate)
{
	Expr *value = aggregate->aggstar ? (Expr *) makeBoolConst(true, false)
									 : linitial_node(TargetEntry, aggregate->args)->expr;

	if (aggregate->aggfilter == NULL)
		return value;
	return case_when(
		aggregate->aggfilter, value,
		(Expr *) makeNullConst(exprType((Node *) value), -1, exprCollation((Node *) value)));
}

static Query *
build_statement(const QueryDef *def)
{
	const ViewShape *shape = view_shape(def, query_function_load(def));
	const ViewLayout *layout = &shape->layout;
	Query *write = query_bare_from(shape->core);
	List *no_keys = NIL;

	write->canSetTag = true; /* the core may have been a WITH query */
	for (int i = 0; i < layout->ncolumns; i++)
	{
		Expr *value = copyObjectImpl(list_nth(shape->expressions, i));

		query_add_output(write, layout->columns[i].role == COLUMN_STATE
									? input_of(castNode(Aggref, value))
									: value);
	}
	write->hasTargetSRFs = expression_returns_set((Node *) write->targetList);
	query_add_output(write, layout->window->slice_of_row(layout));
	return write_order_oldest_first(write, layout, &no_keys);
}

static const StatementRecipe ungrouped = {.build = build_statement};

static void
store_pack(Packer *packer, OpenPack *open)
{
	Results *results = packer->results;
	TupleTableSlot *row = ExecStoreAllNullTuple(packer->row);

	row_put(row, results->part, (NullableDatum){.value = Int16GetDatum(PART_RESULT)});
	row_put(row, results->touched, (NullableDatum){.value = TimestampTzGetDatum(packer->touched)});
	for (int i = 0; i < results->layout->ncolumns; i++)
		if (results->layout->columns[i].role == COLUMN_KEY)
			row_put(row, results->columns[i], open->keys[i]);
	pack_finish(packer->format, &open->pack, row);
	results_insert(results, row);
	packer->written++;
}

static void
store_open_packs(Packer *packer)
{
	HASH_SEQ_STATUS scan;
	OpenPack *open;

	if (packer->open == NULL)
		return;

	MemoryContext previous = MemoryContextSwitchTo(packer->row_context);

	hash_seq_init(&scan, packer->open);
	while ((open = hash_seq_search(&scan)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		store_pack(packer, open);
		MemoryContextReset(packer->row_context);
	}
	MemoryContextSwitchTo(previous);
	MemoryContextReset(packer->open_context);
	packer->open = NULL;
	packer->last = NULL;
}

static uint64
hash_keys(const ViewLayout *layout, const TupleTableSlot *input)
{
	uint64 hash = 0;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		Form_pg_attribute type = TupleDescAttr(input->tts_tupleDescriptor, i);

		if (layout->columns[i].role == COLUMN_KEY)
			hash = hash_combine64(
				hash, input->tts_isnull[i]
						  ? 0
						  : datum_image_hash(input->tts_values[i], type->attbyval, type->attlen));
	}
	return hash;
}

static bool
has_keys_of(const OpenPack *open, const ViewLayout *layout, const TupleTableSlot *input)
{
	for (int i = 0; layout->nkeys > 0 && i < layout->ncolumns; i++)
	{
		Form_pg_attribute type = TupleDescAttr(input->tts_tupleDescriptor, i);

		if (layout->columns[i].role != COLUMN_KEY)
			continue;
		if (open->keys[i].isnull != input->tts_isnull[i] ||
			(!input->tts_isnull[i] && !datum_image_eq(open->keys[i].value, input->tts_values[i],
													  type->attbyval, type->attlen)))
			return false;
	}
	return true;
}

static NullableDatum *
copy_keys(const Packer *packer, const TupleTableSlot *input)
{
	const ViewLayout *layout = packer->results->layout;
	MemoryContext previous = MemoryContextSwitchTo(packer->open_context);
	NullableDatum *keys = palloc(sizeof(NullableDatum) * layout->ncolumns);

	for (int i = 0; i < layout->ncolumns; i++)
	{
		Form_pg_attribute type = TupleDescAttr(input->tts_tupleDescriptor, i);

		keys[i] = row_get(input, i);
		if (layout->columns[i].role == COLUMN_KEY && !keys[i].isnull)
			keys[i].value = datumCopy(keys[i].value, type->attbyval, type->attlen);
	}
	MemoryContextSwitchTo(previous);
	return keys;
}

static OpenPack *
find_open_pack(Packer *packer, const TupleTableSlot *input)
{
	const ViewLayout *layout = packer->results->layout;

	if (packer->last && has_keys_of(packer->last, layout, input))
		return packer->last;
	if (MemoryContextMemAllocated(packer->open_context, true) > MAX_OPEN_BYTES)
		store_open_packs(packer);
	if (packer->open == NULL)
	{
		HASHCTL sizes = {
			.keysize = sizeof(uint64), .entrysize = sizeof(OpenPack), .hcxt = packer->open_context};

		packer->open = hash_create("dsqos open packs", FIRST_OPEN_PACKS, &sizes,
								   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	for (uint64 hash = hash_keys(layout, input);; hash++)
	{
		bool found;
		OpenPack *open = hash_search(packer->open, &hash, HASH_ENTER, &found);

		if (!found)
			*open = (OpenPack){.hash = hash, .keys = copy_keys(packer, input)};
		if (!found || has_keys_of(open, layout, input))
			return open;
	}
}

static bool
receive(TupleTableSlot *input, DestReceiver *receiver)
{
	Packer *packer = (Packer *) receiver;
	MemoryContext previous = MemoryContextSwitchTo(packer->row_context);

	slot_getallattrs(input);

	int64 position = DatumGetInt64(input->tts_values[packer->results->layout->ncolumns]);
	OpenPack *open = packer->last = find_open_pack(packer, input);

	while (!pack_add(packer->format, &open->pack, position, input, packer->open_context))
		store_pack(packer, open);
	MemoryContextSwitchTo(previous);
	MemoryContextReset(packer->row_context);
	return true;
}

static void
start_up(DestReceiver *receiver, int operation, TupleDesc input)
{
	int expected = ((Packer *) receiver)->results->layout->ncolumns + 1;

	if (input->natts < expected)
		elog(ERROR, "a view's plan yields %d columns instead of %d", input->natts, expected);
}

static void
do_nothing(DestReceiver *receiver)
{
}

int64
packer_write(Results *results, Batch *batch, int64 last_position)
{
	Packer packer = {.receiver = {receive, start_up, do_nothing, do_nothing, DestTuplestore},
					 .results = results,
					 .format = pack_format_create(results),
					 .row = results_make_row(results, &TTSOpsVirtual),
					 .touched = clock_wall(clock_now())};

	packer.open_context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos open packs", ALLOCSET_DEFAULT_SIZES);
	packer.row_context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos packed row", ALLOCSET_DEFAULT_SIZES);
	statement_run(results->def, &ungrouped, batch, last_position, &packer.receiver);
	store_open_packs(&packer);
	MemoryContextDelete(packer.open_context);
	MemoryContextDelete(packer.row_context);
	return packer.written;
}
