/*
 * change_rows.c
 *		Computes the rows that a view shows for some of its stored rows.
 *
 * A stored row holds partial states, and HAVING may hide it.  So the view's own SELECT is run with
 * one group in the place of its table:
 *
 *		SELECT shown.*, given.number FROM given, LATERAL (the SELECT) shown ORDER BY number
 *
 * "given" has the table's columns, and the planner makes one scan of it all.  Where a group is
 * several stored rows or none, it has an array of them instead.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/tstoreReceiver.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_relation.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "catalog/direct_access.h"
#include "catalog/query_function.h"
#include "catalog/store.h"
#include "compat.h"
#include "exec/plan_cache.h"
#include "rewrite/expression.h"
#include "rewrite/unseen.h"
#include "view/change_rows.h"
#include "view/layout_cache.h"
#include "view/read_query.h"
#include "view/results_search.h"
#include "view/row_identity.h"
#include "view/shape.h"

#define GIVEN_NAME "dsqos_given"
#define EXPECTED_GIVEN_ROWS 100

struct Showing
{
	Results *results;
	Snapshot snapshot;
	Tuplestorestate *given; /* NULL until it has a row */
	TupleTableSlot *row;    /* of given */
	TupleTableSlot *stored;
	TupleTableSlot *value;
	MemoryContext group_context;
	const StatementRecipe *recipe;
	Size max_group_bytes;
	bool overflowed; /* a group took more, and was cut short */
};

static bool
regroups(const ViewLayout *layout)
{
	return layout->kind->regroups && layout->kind->regroups(layout);
}

static TupleDesc
describe_given(const ViewLayout *layout, Relation table)
{
	TupleDesc stored = RelationGetDescr(table);
	AttrNumber count = (AttrNumber) (regroups(layout) ? 1 : stored->natts);
	TupleDesc given = CreateTemplateTupleDesc(count + 1);

	for (AttrNumber i = 1; i <= count; i++)
		if (regroups(layout))
			TupleDescInitEntry(given, i, "rows", get_array_type(stored->tdtypeid), -1, 0);
		else if (TupleDescAttr(stored, i - 1)->attisdropped)
			TupleDescInitEntry(given, i, "dropped", INT4OID, -1, 0);
		else
			TupleDescCopyEntry(given, i, stored, i);
	TupleDescInitEntry(given, count + 1, "number", INT4OID, -1, 0);
	return given;
}

static Expr *
column_of(int rtindex, TupleDesc desc, int position, int levels_up)
{
	Form_pg_attribute column = TupleDescAttr(desc, position);

	return (Expr *) makeVar(rtindex, (AttrNumber) (position + 1), column->atttypid,
							column->atttypmod, column->attcollation, levels_up);
}

static RangeTblEntry *
given_entry(TupleDesc given)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = RTE_NAMEDTUPLESTORE;
	entry->enrname = pstrdup(GIVEN_NAME);
	entry->enrtuples = EXPECTED_GIVEN_ROWS;
	entry->eref = makeAlias("given", NIL);
	for (int i = 0; i < given->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(given, i);

		entry->eref->colnames =
			lappend(entry->eref->colnames, makeString(pstrdup(NameStr(column->attname))));
		entry->coltypes = lappend_oid(entry->coltypes, column->atttypid);
		entry->coltypmods = lappend_int(entry->coltypmods, column->atttypmod);
		entry->colcollations = lappend_oid(entry->colcollations, column->attcollation);
	}
	return entry;
}

/* What takes the table's place in a query that is depth levels below "given". */
static RangeTblEntry *
group_entry(const ViewLayout *layout, Relation table, int depth)
{
	TupleDesc given = describe_given(layout, table);
	TupleDesc stored = RelationGetDescr(table);
	RangeTblEntry *entry = subquery_entry("results", select_from(NULL), NIL);

	for (int i = 0; i < stored->natts; i++)
		entry->eref->colnames = lappend(
			entry->eref->colnames, makeString(pstrdup(NameStr(TupleDescAttr(stored, i)->attname))));
	if (!regroups(layout))
	{
		for (int i = 0; i < stored->natts; i++)
			query_add_output(entry->subquery, column_of(1, given, i, depth + 1));
		return entry;
	}

	RangeTblFunction *unnest = makeNode(RangeTblFunction);

	unnest->funcexpr = (Node *) function_call(F_UNNEST_ANYARRAY, stored->tdtypeid,
											  list_make1(column_of(1, given, 0, depth)));
	castNode(FuncExpr, unnest->funcexpr)->funcretset = true;
	unnest->funccolcount = stored->natts;
	entry->rtekind = RTE_FUNCTION;
	entry->subquery = NULL;
	entry->functions = list_make1(unnest);
	return entry;
}

/* The search for tombstones, which is in a sublink, goes on reading the table. */
static void
replace_table(Query *query, const ViewLayout *layout, Relation table, int depth)
{
	ListCell *cell;

	check_stack_depth();
	foreach (cell, query->rtable)
	{
		RangeTblEntry *entry = lfirst(cell);

		if (entry->rtekind == RTE_SUBQUERY)
			replace_table(entry->subquery, layout, table, depth + 1);
		else if (entry->rtekind == RTE_RELATION && entry->relid == RelationGetRelid(table))
			lfirst(cell) = group_entry(layout, table, depth);
	}
}

/* SELECT shown.* FROM ..., (read) shown.  Its entry for the view makes the plan depend on that. */
static void
add_view(Query *query, Oid view, Query *read)
{
	RangeTblEntry *relation = relation_entry(view, AccessShareLock);
	RangeTblEntry *shown = subquery_entry("shown", read, NIL);
	RangeTblRef *reference = makeNode(RangeTblRef);
	ListCell *cell;

	shown->lateral = true;
	query->rtable = lappend(query->rtable, shown);
	reference->rtindex = list_length(query->rtable);
	query->jointree->fromlist = lappend(query->jointree->fromlist, reference);
	foreach (cell, read->targetList)
	{
		TargetEntry *target = lfirst(cell);

		if (target->resjunk)
			continue;
		shown->eref->colnames = lappend(shown->eref->colnames, makeString(target->resname));
		query_add_output(query, (Expr *) makeVarFromTargetEntry(reference->rtindex, target));
	}
	query->rtable = lappend(query->rtable, relation);
	rte_new_rights(query, relation)->requiredPerms = 0;
}

static Query *
build_for_given(const QueryDef *def)
{
	const ViewLayout *layout = view_layout_get(def);
	Relation table =
		table_open(store_find(def->id, part_suffix(def, RESULTS_TABLE)), AccessShareLock);
	TupleDesc given = describe_given(layout, table);
	Query *query = select_from(given_entry(given));
	Query *read = castNode(Query, view_rule_read(def->view));

	read->sortClause = NIL;
	replace_table(read, layout, table, 1);
	table_close(table, NoLock);
	add_view(query, def->view, read);
	query->sortClause = list_make1(
		compare_by(query_add_output(query, column_of(1, given, given->natts - 1, 0)), NULL));
	return query;
}

static Query *
build_for_all(const QueryDef *def)
{
	Query *query = select_from(NULL);

	add_view(query, def->view, castNode(Query, view_rule_read(def->view)));
	return query;
}

static Query *
build_for_kept(const QueryDef *def)
{
	const ViewShape *shape = view_shape(def, query_function_read(def));
	Relation table =
		table_open(store_find(def->id, part_suffix(def, RESULTS_TABLE)), AccessShareLock);
	Query *query = select_from(given_entry(describe_given(&shape->layout, table)));
	Query *kept = view_kept_query(def, shape, table);

	replace_table(kept, &shape->layout, table, 1);
	table_close(table, NoLock);
	add_view(query, def->view, kept);
	return query;
}

static const StatementRecipe for_kept = {.build = build_for_kept};
static const StatementRecipe for_given = {.build = build_for_given};
static const StatementRecipe for_all = {.build = build_for_all};

static void
execute(const QueryDef *def, PlannedStmt *statement, QueryEnvironment *environment, ShownRows *rows)
{
	DestReceiver *dest = CreateDestReceiver(DestTuplestore);

	SetTuplestoreDestReceiverParams(dest, rows->store, CurrentMemoryContext, true, NULL, NULL);

	QueryDesc *query = CreateQueryDesc(statement, def->sql, GetActiveSnapshot(), InvalidSnapshot,
									   dest, NULL, environment, 0);

	ExecutorStart(query, 0);
	rows->row = MakeSingleTupleTableSlot(CreateTupleDescCopy(query->tupDesc), &TTSOpsMinimalTuple);
	executor_run_all(query);
	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
}

static ShownRows
run(const QueryDef *def, const StatementRecipe *recipe, Snapshot snapshot,
	QueryEnvironment *environment)
{
	ShownRows *rows = palloc(sizeof(ShownRows));

	rows->store = tuplestore_begin_heap(false, false, work_mem);
	PushCopiedSnapshot(snapshot);

	BatchPlan *plan = plan_cache_acquire_plain(def, recipe);

	PG_TRY();
	{
		execute(def, linitial(plan->terms), environment, rows);
	}
	PG_FINALLY();
	{
		plan_cache_release(plan);
	}
	PG_END_TRY();
	PopActiveSnapshot();
	return *rows;
}

Showing *
showing_begin(Results *results, Snapshot snapshot)
{
	Showing *showing = palloc0(sizeof(Showing));

	showing->results = results;
	showing->snapshot = snapshot;
	showing->recipe = &for_given;
	showing->max_group_bytes = SIZE_MAX;
	return showing;
}

static void
prepare(Showing *showing)
{
	Relation table = showing->results->table;

	showing->given = tuplestore_begin_heap(false, false, work_mem);
	showing->row =
		MakeSingleTupleTableSlot(describe_given(showing->results->layout, table), &TTSOpsVirtual);
	showing->stored = table_slot_create(table, NULL);
	showing->value = table_slot_create(table, NULL);
	showing->group_context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos shown group", ALLOCSET_DEFAULT_SIZES);
}

static void
add_to_array(ArrayBuildState *rows, TupleTableSlot *row)
{
	Datum copy = ExecFetchSlotHeapTupleDatum(row);

	accumArrayResult(rows, copy, false, rows->element_type, CurrentMemoryContext);
	pfree(DatumGetPointer(copy));
}

static IndexScanDesc
scan_values(const Showing *showing)
{
	Results *results = showing->results;
	Relation index = results->key_index;
	ScanKeyData keys[INDEX_MAX_KEYS];
	Datum values[INDEX_MAX_KEYS];
	bool nulls[INDEX_MAX_KEYS];
	int nkeys = results_values_prefix(results);
	TupleTableSlot *first = results_row_of_group(results, showing->stored, PART_DISTINCT);

	results_key_entry(results, first, values, nulls);
	ExecDropSingleTupleTableSlot(first);
	for (int i = 0; i < nkeys; i++)
		keys[i] = index_equality_key(index, i, values[i], nulls[i]);

	IndexScanDesc scan = index_scan_begin(results->table, index, showing->snapshot, nkeys);

	index_rescan(scan, keys, nkeys, NULL, 0);
	return scan;
}

static Datum
rows_of_group(Showing *showing, bool exists)
{
	Results *results = showing->results;
	ArrayBuildState *rows =
		initArrayResult(RelationGetDescr(results->table)->tdtypeid, CurrentMemoryContext, false);

	if (exists)
		add_to_array(rows, showing->stored);
	if (exists && results->layout->has_marks)
	{
		IndexScanDesc scan = scan_values(showing);

		while (!showing->overflowed &&
			   index_getnext_slot(scan, ForwardScanDirection, showing->value))
		{
			CHECK_FOR_INTERRUPTS();
			if (results_same_keys(results, showing->stored, showing->value))
				add_to_array(rows, showing->value);
			showing->overflowed =
				MemoryContextMemAllocated(showing->group_context, false) > showing->max_group_bytes;
		}
		index_endscan(scan);
	}
	return makeArrayResult(rows, CurrentMemoryContext);
}

void
showing_add(Showing *showing, int32 number, ItemPointer place)
{
	const Results *results = showing->results;
	const ViewLayout *layout = results->layout;
	bool exists = ItemPointerIsValid(place);

	/* Without GROUP BY, a view of aggregates has a row even while nothing is stored. */
	if (!exists && !(regroups(layout) && layout->nkeys == 0))
		return;
	if (showing->given == NULL)
		prepare(showing);
	if (exists &&
		!table_tuple_fetch_row_version(results->table, place, SnapshotAny, showing->stored))
		elog(ERROR, "a changed row of view \"%s\" has vanished", results->def->name);

	MemoryContext previous = MemoryContextSwitchTo(showing->group_context);
	TupleTableSlot *row = showing->row;
	int last = row->tts_tupleDescriptor->natts - 1;

	if (regroups(layout))
		row_put(row, 0, (NullableDatum){.value = rows_of_group(showing, exists)});
	else
	{
		slot_getallattrs(showing->stored);
		for (int i = 0; i < last; i++)
		{
			row_put(row, i, row_get(showing->stored, i));
			row->tts_isnull[i] |= TupleDescAttr(RelationGetDescr(results->table), i)->attisdropped;
		}
	}
	row_put(row, last, (NullableDatum){.value = Int32GetDatum(number)});
	tuplestore_putvalues(showing->given, row->tts_tupleDescriptor, row->tts_values,
						 row->tts_isnull);
	MemoryContextSwitchTo(previous);
	MemoryContextReset(showing->group_context);
}

ShownRows
showing_end(Showing *showing)
{
	if (showing->given == NULL)
		return (ShownRows){0};

	QueryEnvironment *environment = create_queryEnv();
	EphemeralNamedRelationData given = {.md = {.name = GIVEN_NAME,
											   .tupdesc = showing->row->tts_tupleDescriptor,
											   .enrtype = ENR_NAMED_TUPLESTORE},
										.reldata = showing->given};

	ExecDropSingleTupleTableSlot(showing->stored);
	ExecDropSingleTupleTableSlot(showing->value);
	register_ENR(environment, &given);

	ShownRows rows = {0};

	if (!showing->overflowed)
		rows = run(showing->results->def, showing->recipe, showing->snapshot, environment);
	tuplestore_end(showing->given);
	return rows;
}

ShownRows
shown_kept_row(Results *results, ItemPointer place, Size max_bytes)
{
	CommandCounterIncrement();

	Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
	Showing *showing = showing_begin(results, snapshot);

	showing->recipe = &for_kept;
	showing->max_group_bytes = max_bytes;
	showing_add(showing, 0, place);

	ShownRows rows = showing_end(showing);

	UnregisterSnapshot(snapshot);
	return rows;
}

ShownRows
shown_rows_of_view(const QueryDef *def)
{
	CommandCounterIncrement();
	return run(def, &for_all, GetLatestSnapshot(), NULL);
}

bool
shown_rows_next(ShownRows *rows)
{
	CHECK_FOR_INTERRUPTS();
	if (rows->store == NULL || !tuplestore_gettupleslot(rows->store, true, false, rows->row))
		return false;
	slot_getallattrs(rows->row);
	return true;
}

void
shown_rows_free(ShownRows *rows)
{
	if (rows->store == NULL)
		return;
	ExecDropSingleTupleTableSlot(rows->row);
	tuplestore_end(rows->store);
}
