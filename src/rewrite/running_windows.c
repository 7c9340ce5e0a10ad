/*
 * running_windows.c
 *		Takes the window functions that can be computed in time order out of a statement.
 *
 * The search climbs from the stream for as long as each level's rows are rows of the stream.  A
 * level's window functions are taken all together or not at all.  Stored state is laid out by what
 * this decides, so a change for a statement that is taken today needs a new QUERY_LAYOUT_NEWEST.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/extension.h"
#include "catalog/stream_catalog.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"
#include "rewrite/levels.h"
#include "rewrite/reads.h"
#include "rewrite/running_windows.h"
#include "rewrite/top_n.h"

typedef struct Search
{
	const Level *top;
	AttrNumber time_attno;
	bool for_view;
	List *windows;
	List *functions;
} Search;

static AttrNumber
stream_column(const Level *level, Node *expression)
{
	Node *origin = level_trace_column(&level, expression);

	if (level != NULL || exprCollation(origin) != exprCollation(expression))
		return InvalidAttrNumber;
	return ((Var *) origin)->varattno;
}

typedef struct Reach
{
	const Query *top;
	int depth;
} Reach;

/* Whether it uses a column of an outer query, or the rows that a WITH query has changed. */
static bool
reaches_outside(Node *node, void *context)
{
	Reach *reach = context;
	ListCell *cell;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return (int) ((Var *) node)->varlevelsup > reach->depth;
	if (IsA(node, RangeTblEntry))
	{
		foreach (cell, ((RangeTblEntry *) node)->rtekind == RTE_CTE ? reach->top->cteList : NIL)
		{
			const CommonTableExpr *cte = lfirst(cell);

			if (castNode(Query, cte->ctequery)->commandType != CMD_SELECT &&
				strcmp(cte->ctename, ((RangeTblEntry *) node)->ctename) == 0)
				return true;
		}
		return false;
	}
	if (!IsA(node, Query))
		return expression_tree_walker(node, reaches_outside, reach);

	Reach inner = {reach->top, reach->depth + 1};

	return query_tree_walker((Query *) node, reaches_outside, &inner, QTW_EXAMINE_RTES_BEFORE);
}

/* Whether FROM and WHERE yield rows of the stream, and the same ones if they run again. */
static bool
selects_rows(const Search *search, const Level *level)
{
	Query *query = level->query;
	ListCell *cell;

	if (query->commandType != CMD_SELECT || query->setOperations || query_is_grouped(query) ||
		query->hasModifyingCTE || query->rowMarks || list_length(level->items) != 1 ||
		((FromItem *) linitial(level->items))->nulling != NULL ||
		(list_length(level->users) > 1 && !search->top->query->hasModifyingCTE))
		return false;
	foreach (cell, query->rtable)
	{
		RTEKind kind = lfirst_node(RangeTblEntry, cell)->rtekind;

		if (kind == RTE_FUNCTION || kind == RTE_TABLEFUNC)
			return false;
	}
	return !reaches_outside((Node *) query, &(Reach){search->top->query, -1});
}

/* The check of volatility, for a tree that has been given calls of our own. */
static bool
is_volatile_function(Oid function, void *context)
{
	return OidIsValid(function) && function != extension_function("running_value") &&
		   function != extension_function("weight") &&
		   function != extension_function("arrival_time") &&
		   func_volatile(function) == PROVOLATILE_VOLATILE;
}

static bool
is_volatile(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (check_functions_in_node(node, is_volatile_function, NULL))
		return true;
	return IsA(node, Query) ? query_tree_walker((Query *) node, is_volatile, NULL, 0)
							: expression_tree_walker(node, is_volatile, NULL);
}

static bool
passes_rows_on(const Query *query)
{
	return !query->distinctClause && !query->limitCount && !query->limitOffset &&
		   !query->hasTargetSRFs && !is_volatile((Node *) query->targetList, NULL);
}

static bool
is_storable(Oid type)
{
	return get_typtype(type) != TYPTYPE_PSEUDO;
}

static bool
read_frame(RunningWindow *window, const WindowClause *clause)
{
	int options = clause->frameOptions;

	if (!(options & FRAMEOPTION_END_CURRENT_ROW) ||
		(options & (FRAMEOPTION_GROUPS | FRAMEOPTION_EXCLUSION)))
		return false;
	window->with_peers = (options & FRAMEOPTION_RANGE) != 0;
	if (options & FRAMEOPTION_START_UNBOUNDED_PRECEDING)
		return true;
	if (options & FRAMEOPTION_START_CURRENT_ROW)
	{
		window->start = window->with_peers ? FRAME_FIRST_PEER : FRAME_ROWS;
		window->offset = (Const *) int8_constant(0);
		return true;
	}
	window->start = window->with_peers ? FRAME_RANGE : FRAME_ROWS;
	window->offset = folded_constant(clause->startOffset);
	window->in_range = clause->startInRangeFunc;
	return window->offset && (window->with_peers || DatumGetInt64(window->offset->constvalue) >= 0);
}

/* A frame with a start can be computed from its rows.  One without needs a state that is stored. */
static bool
read_aggregate(RunningFunction *function, const RunningWindow *window)
{
	Oid aggregate = function->call->winfnoid;
	HeapTuple tuple = SearchSysCacheCopy1(AGGFNOID, ObjectIdGetDatum(aggregate));
	Form_pg_aggregate row = (Form_pg_aggregate) GETSTRUCT(tuple);
	bool internal = row->aggtranstype == INTERNALOID;

	function->kind = RUNNING_AGGREGATE;
	function->combines = OidIsValid(row->aggcombinefn) && !aggregate_collects_values(aggregate) &&
						 (!internal || OidIsValid(row->aggserialfn));
	return row->aggfinalmodify == AGGMODIFY_READ_ONLY &&
		   (window->start != FRAME_UNBOUNDED || function->combines || !internal);
}

static bool
read_lag(RunningFunction *function, List **inputs)
{
	List *arguments = function->call->args;
	Const *lag = list_length(arguments) > 1 ? folded_constant(lsecond(arguments))
											: (Const *) int4_constant(1);

	function->kind = RUNNING_LAG;
	function->lag = lag ? DatumGetInt32(lag->constvalue) : -1;
	*inputs = list_length(arguments) > 2 ? list_make2(linitial(arguments), lthird(arguments))
										 : list_make1(linitial(arguments));
	return function->lag >= 0;
}

static bool
add_input(RunningWindow *window, Node *value)
{
	query_add_output(window->inputs, copyObject((Expr *) value));
	return is_storable(exprType(value));
}

static bool
add_function(RunningWindow *window, const WindowClause *clause, WindowFunc *call)
{
	RunningFunction *function = palloc0(sizeof(RunningFunction));
	List *inputs = call->aggfilter ? lappend(list_copy(call->args), call->aggfilter) : call->args;
	bool known = call->winfnoid == F_ROW_NUMBER;
	ListCell *cell;

	function->call = call;
	if (call->winagg)
		known = read_frame(window, clause) && read_aggregate(function, window);
	else if (call->winfnoid == F_LAG_ANYELEMENT || call->winfnoid == F_LAG_ANYELEMENT_INT4 ||
			 call->winfnoid == F_LAG_ANYCOMPATIBLE_INT4_ANYCOMPATIBLE)
		known = read_lag(function, &inputs);
	function->first_input = list_length(window->inputs->targetList);
	function->ninputs = list_length(inputs);
	foreach (cell, inputs)
		known &= add_input(window, lfirst(cell));
	window->functions = lappend(window->functions, function);
	return known && is_storable(call->wintype);
}

/* SELECT * FROM (inner), under those of outer's WITH queries that only read. */
static Query *
under_with_of(const Query *outer, Query *inner)
{
	Query *query = select_from(subquery_entry("inputs", inner, query_output_names(inner)));
	ListCell *cell;

	foreach (cell, inner->targetList)
		query_add_output(query, (Expr *) makeVarFromTargetEntry(1, lfirst(cell)));
	foreach (cell, outer->cteList)
		if (castNode(Query, lfirst_node(CommonTableExpr, cell)->ctequery)->commandType ==
			CMD_SELECT)
			query->cteList = lappend(query->cteList, copyObjectImpl(lfirst(cell)));
	query->hasRecursive = outer->hasRecursive;
	return query;
}

static void
sort_by(Query *query, int input, const SortGroupClause *model)
{
	query->sortClause =
		lappend(query->sortClause, compare_by(list_nth(query->targetList, input), model));
}

/* Makes the inputs a statement that can run by itself. */
static void
finish_inputs(RunningWindow *window, const Level *level, const WindowClause *clause)
{
	List *compared = list_concat_copy(clause->partitionClause, clause->orderClause);
	ListCell *cell;

	for (const Level *outer = level->parent; outer != NULL; outer = outer->parent)
		window->inputs = under_with_of(outer->query, window->inputs);
	foreach (cell, compared)
	{
		int i = foreach_current_index(cell);

		sort_by(window->inputs,
				i == window->nkeys ? INPUT_AT : INPUT_FIRST_KEY + i - (i > window->nkeys),
				lfirst(cell));
	}
	sort_by(window->inputs, INPUT_POSITION, NULL);
}

static RunningWindow *
read_window(const Search *search, const Level *level, const WindowClause *clause, List *calls)
{
	List *targets = level->query->targetList;
	RunningWindow *window = palloc0(sizeof(RunningWindow));
	SortGroupClause *order = clause->orderClause ? linitial(clause->orderClause) : NULL;
	Node *at = order ? get_sortgroupclause_expr(order, targets) : NULL;
	bool known = true;
	ListCell *cell;

	if (at == NULL || stream_column(level, at) != search->time_attno ||
		order->sortop != default_order(exprType(at), false).sortop)
		return NULL;
	window->inputs = query_bare_from(level->query);
	window->inputs->canSetTag = true; /* the level may have been a WITH query */
	window->nkeys = list_length(clause->partitionClause);
	window->ntie_breakers = list_length(clause->orderClause) - 1;
	add_input(window, (Node *) row_position_call());
	add_input(window, (Node *) row_time_call(true));
	add_input(window, at);
	foreach (cell, clause->partitionClause)
	{
		Node *key = get_sortgroupclause_expr(lfirst(cell), targets);

		known &=
			add_input(window, key) && OidIsValid(lfirst_node(SortGroupClause, cell)->sortop) &&
			lfirst_node(SortGroupClause, cell)->eqop == default_order(exprType(key), false).eqop;
		window->keys = lappend(window->keys, key);
		if (stream_column(level, key) != InvalidAttrNumber)
			window->key_columns = lappend_int(window->key_columns, stream_column(level, key));
	}
	for_each_from (cell, clause->orderClause, 1)
		add_input(window, get_sortgroupclause_expr(lfirst(cell), targets));
	foreach (cell, calls)
		known &= add_function(window, clause, lfirst(cell));
	if (!known || window->nkeys >= INDEX_MAX_KEYS)
		return NULL;
	finish_inputs(window, level, clause);
	return window;
}

static bool
collect_calls(Node *node, void *calls)
{
	if (node == NULL)
		return false;
	if (!IsA(node, WindowFunc))
		return expression_tree_walker(node, collect_calls, calls);
	*(List **) calls = list_append_unique(*(List **) calls, node);
	return false;
}

static Node *
replace_calls(Node *node, void *functions)
{
	ListCell *cell;

	if (node == NULL)
		return NULL;
	foreach (cell, IsA(node, WindowFunc) ? (List *) functions : NIL)
	{
		const RunningFunction *function = lfirst(cell);
		const WindowFunc *call = function->call;

		if (equal(node, call))
			return (Node *) makeFuncExpr(
				extension_function("running_value"), call->wintype,
				list_make3(int4_constant(function->number), row_position_call(),
						   makeNullConst(call->wintype, -1, call->wincollid)),
				call->wincollid, call->wincollid, COERCE_EXPLICIT_CALL);
	}
	return expression_tree_mutator(node, replace_calls, functions);
}

static void
remove_windows(Query *query, List *functions)
{
	List *clauses = list_concat_copy(query->sortClause, query->distinctClause);
	List *targets = (List *) replace_calls((Node *) query->targetList, functions);
	ListCell *cell;

	query->targetList = query->windowClause = NIL;
	query->hasWindowFuncs = false;
	foreach (cell, targets)
	{
		TargetEntry *target = lfirst(cell);

		if (get_sortgroupref_clause_noerr(target->ressortgroupref, clauses) == NULL)
			target->ressortgroupref = 0;
		if (target->resjunk && target->ressortgroupref == 0)
			continue;
		query->targetList = lappend(query->targetList, target);
		target->resno = (AttrNumber) list_length(query->targetList);
	}
}

static bool
take_windows(Search *search, const Level *level)
{
	List *calls = NIL;
	List *windows = NIL;
	List *functions = NIL;
	ListCell *clause;
	ListCell *cell;

	collect_calls((Node *) level->query->targetList, &calls);
	foreach (clause, level->query->windowClause)
	{
		List *own = NIL;

		foreach (cell, calls)
			if (lfirst_node(WindowFunc, cell)->winref == lfirst_node(WindowClause, clause)->winref)
				own = lappend(own, lfirst(cell));
		if (own == NIL)
			continue;

		RunningWindow *window = read_window(search, level, lfirst(clause), own);

		if (window == NULL)
			return false;
		windows = lappend(windows, window);
		functions = list_concat(functions, window->functions);
	}
	if ((search->for_view && level_is_top_n(level)) ||
		list_length(search->windows) + list_length(windows) > MAX_RUNNING_WINDOWS)
		return false;
	foreach (cell, functions)
	{
		((RunningFunction *) lfirst(cell))->number = list_length(search->functions);
		search->functions = lappend(search->functions, lfirst(cell));
	}
	search->windows = list_concat(search->windows, windows);
	remove_windows(level->query, functions);
	return true;
}

/* The reader of a view has no lock on the stream, so a rename may be news to it. */
static AttrNumber
time_attno(Oid stream)
{
	const StreamDef *def = stream_catalog_get(stream);

	if (def == NULL || def->time.column == NULL)
		return InvalidAttrNumber;
	AcceptInvalidationMessages();

	AttrNumber attno = get_attnum(stream, def->time.column);

	if (attno == InvalidAttrNumber)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("the event_time of stream \"%s\" is being renamed", get_rel_name(stream)),
				errhint("Try again."));
	return attno;
}

Running *
running_find(const QueryDef *def, const Query *query)
{
	const Reads *reads = reads_survey(query, NIL);

	if (list_length(reads->reads) != 1 || reads_are_joined(reads))
		return NULL;

	const Read *read = linitial(reads->reads);
	Search search = {.top = reads->top,
					 .time_attno = time_attno(read->stream),
					 .for_view = OidIsValid(def->view) || def->new_view};

	for (const Level *level = search.time_attno ? read->item->level : NULL;
		 level && selects_rows(&search, level) &&
		 !is_volatile((Node *) level->query->jointree, NULL);
		 level = level_sole_user(level))
		if ((level->query->hasWindowFuncs && !take_windows(&search, level)) ||
			!passes_rows_on(level->query))
			break;
	if (search.windows == NIL)
		return NULL;

	Running *running = palloc(sizeof(Running));

	*running = (Running){reads->top->query, read->stream, search.windows};
	return running;
}

Query *
running_statement(const QueryDef *def, Query *query)
{
	const Running *running = def->holds_rows ? running_find(def, query) : NULL;

	return running ? running->statement : query;
}

List *
running_key_columns(const Running *running)
{
	List *columns = ((RunningWindow *) linitial(running->windows))->key_columns;
	ListCell *cell;

	foreach (cell, running->windows)
		columns = list_intersection_int(columns, ((RunningWindow *) lfirst(cell))->key_columns);
	return columns;
}
