/*
 * shape.c
 *		Decides what a view stores, and restates its SELECT over that.
 *
 * The core's target list and HAVING are searched for what must be computed as rows
 * arrive.  Each find becomes a column of the layout, and a Var of the subquery "kept"
 * takes its place.  The same SELECT always gives the same columns in the same order, on
 * any server version: the stored table and the read side depend on it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parse_oper.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/extension.h"
#include "compat.h"
#include "rewrite/reads.h"
#include "view/aggregate.h"
#include "view/find_split.h"
#include "view/shape.h"

#define SLICES_PER_WINDOW 100
#define MAX_STORED_COLUMNS 1000

typedef struct Splitter
{
	ViewShape *shape;
	int capacity; /* of the layout's columns */
	int depth;    /* of the subquery being searched, below the core */
	Oid weight_function;
	Oid arrival_function;
} Splitter;

/* The result is valid until the next column is added. */
static ViewColumn *
add_column(Splitter *splitter, ColumnRole role, Node *expression)
{
	static const char *const prefixes[] = {"key", "value", "state", "mark", "argument"};
	ViewShape *shape = splitter->shape;
	ViewLayout *layout = &shape->layout;

	if (layout->ncolumns == MAX_STORED_COLUMNS)
		view_refuse("Each is a column of a table.", "Split it into several views.",
					"keep more than %d keys, values and aggregates", MAX_STORED_COLUMNS);
	if (layout->ncolumns == splitter->capacity)
	{
		splitter->capacity *= 2;
		layout->columns = repalloc(layout->columns, sizeof(ViewColumn) * splitter->capacity);
	}

	ViewColumn *column = &layout->columns[layout->ncolumns++];

	*column = (ViewColumn){.role = role,
						   .type = exprType(expression),
						   .typmod = exprTypmod(expression),
						   .collation = exprCollation(expression)};

	/* These are null in the rows of other parts, which a domain might forbid in a restore. */
	if (role == COLUMN_ARGUMENT || layout->sliding == SLIDING_ROWS)
		column->type = getBaseTypeAndTypmod(column->type, &column->typmod);
	snprintf(NameStr(column->name), NAMEDATALEN, "%s_%d", prefixes[role], layout->ncolumns);
	shape->expressions = lappend(shape->expressions, expression);
	layout->nkeys += role == COLUMN_KEY;
	layout->has_marks |= role == COLUMN_MARK;
	return column;
}

/* The index of the key, value or aggregate that equals expression, or -1. */
static int
find_column(const ViewShape *shape, const Node *expression)
{
	for (int i = 0; i < shape->layout.ncolumns; i++)
	{
		const Aggref *aggregate = shape->layout.columns[i].aggregate;

		if (equal(aggregate ? (const void *) aggregate : list_nth(shape->expressions, i),
				  expression))
			return i;
	}
	return -1;
}

static Node *
kept_column(const Splitter *splitter, int index, const Node *like)
{
	return (Node *) makeVar(1, (AttrNumber) (index + 1), exprType(like), exprTypmod(like),
							exprCollation(like), splitter->depth);
}

static Node *
keep_value(Splitter *splitter, Node *expression)
{
	const ViewLayout *layout = &splitter->shape->layout;
	int index = find_column(splitter->shape, expression);

	if (index < 0 ||
		(layout->columns[index].role == COLUMN_VALUE && contain_volatile_functions(expression)))
	{
		index = layout->ncolumns;
		add_column(splitter, COLUMN_VALUE, expression);
	}
	return kept_column(splitter, index, expression);
}

static void
add_keys(Splitter *splitter, List *clauses)
{
	ListCell *cell;

	foreach (cell, clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		Node *key = get_sortgroupclause_expr(clause, splitter->shape->core->targetList);

		if (find_column(splitter->shape, key) < 0)
			add_column(splitter, COLUMN_KEY, key)->comparison = *clause;
	}
}

static SortGroupClause
default_comparison(const Node *value)
{
	SortGroupClause clause = {.type = T_SortGroupClause};

	get_sort_group_operators(exprType(value), false, true, false, &clause.sortop, &clause.eqop,
							 NULL, &clause.hashable);
	return clause;
}

/* A column that goes ungrouped because its table's primary key is grouped is one more key. */
static Node *
keep_key(Splitter *splitter, Node *column)
{
	if (find_column(splitter->shape, column) < 0)
		add_column(splitter, COLUMN_KEY, column)->comparison = default_comparison(column);
	return kept_column(splitter, find_column(splitter->shape, column), column);
}

/*
 * An argument is evaluated only for rows that pass the FILTER, as in the aggregate itself.  A
 * volatile FILTER cannot be asked twice, and the mark has asked it.
 */
static Node *
filtered_argument(const Aggref *aggregate, Expr *argument)
{
	if (aggregate->aggfilter == NULL || contain_volatile_functions((Node *) aggregate->aggfilter))
		return (Node *) argument;

	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = aggregate->aggfilter;
	when->result = argument;
	choice->casetype = exprType((Node *) argument);
	choice->casecollid = exprCollation((Node *) argument);
	choice->args = list_make1(when);
	choice->defresult = (Expr *) makeNullConst(choice->casetype, -1, choice->casecollid);
	choice->location = when->location = -1;
	return (Node *) choice;
}

static void
add_argument(Splitter *splitter, Aggref *aggregate, Expr *value, SortGroupClause comparison)
{
	ViewColumn *column = add_column(splitter, COLUMN_ARGUMENT, filtered_argument(aggregate, value));

	column->aggregate = aggregate;
	column->comparison = comparison;
}

List *
view_argument_fields(const Expr *argument)
{
	if (!IsA(argument, RowExpr) || ((const RowExpr *) argument)->row_typeid != RECORDOID)
		return NIL;
	return ((const RowExpr *) argument)->args;
}

/* A DISTINCT aggregate has no state to merge, so its distinct arguments are kept instead. */
static void
add_distinct_aggregate(Splitter *splitter, Aggref *aggregate)
{
	Node *mark = aggregate->aggfilter ? (Node *) aggregate->aggfilter : makeBoolConst(true, false);
	ViewColumn *column = add_column(splitter, COLUMN_MARK, mark);
	ListCell *cell;

	column->aggregate = aggregate;
	column->type = BOOLOID;
	foreach (cell, aggregate->args)
	{
		TargetEntry *argument = lfirst(cell);
		List *fields = view_argument_fields(argument->expr);
		ListCell *field;

		if (fields == NIL)
			add_argument(
				splitter, aggregate, argument->expr,
				*get_sortgroupref_clause(argument->ressortgroupref, aggregate->aggdistinct));
		foreach (field, fields)
			add_argument(splitter, aggregate, lfirst(field), default_comparison(lfirst(field)));
	}
}

static Node *
keep_aggregate(Splitter *splitter, Aggref *aggregate)
{
	if (find_column(splitter->shape, (Node *) aggregate) >= 0)
		;
	else if (aggregate->aggdistinct != NIL)
		add_distinct_aggregate(splitter, aggregate);
	else
	{
		ViewColumn *column = add_column(splitter, COLUMN_STATE, (Node *) aggregate);

		column->aggregate = aggregate;
		column->type = aggregate_stored_type(aggregate);
		column->collation = InvalidOid;
		if (type_is_collatable(column->type))
			column->collation = OidIsValid(aggregate->aggcollid) ? aggregate->aggcollid
																 : get_typcollation(column->type);
	}
	return kept_column(splitter, find_column(splitter->shape, (Node *) aggregate),
					   (Node *) aggregate);
}

/* The server's states for summing and averaging intervals changed type in version 17. */
static Node *
keep_portably(Splitter *splitter, Aggref *aggregate)
{
	if (aggregate->aggdistinct != NIL ||
		(aggregate->aggfnoid != F_SUM_INTERVAL && aggregate->aggfnoid != F_AVG_INTERVAL))
		return keep_aggregate(splitter, aggregate);

	Aggref *sum = copyObject(aggregate);
	Aggref *count = copyObject(aggregate);

	sum->aggfnoid = extension_function("sum_intervals");
	count->aggfnoid = F_COUNT_ANY;
	count->aggtype = INT8OID;

	Node *total = keep_aggregate(splitter, sum);

	if (aggregate->aggfnoid == F_SUM_INTERVAL)
		return total;

	FuncExpr *divisor =
		makeFuncExpr(F_FLOAT8_INT8, FLOAT8OID, list_make1(keep_aggregate(splitter, count)),
					 InvalidOid, InvalidOid, COERCE_EXPLICIT_CAST);

	return (Node *) makeFuncExpr(F_INTERVAL_DIV, INTERVALOID, list_make2(total, divisor),
								 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
}

static bool
is_row_function(const Splitter *splitter, const Node *node)
{
	return IsA(node, FuncExpr) && (((const FuncExpr *) node)->funcid == splitter->weight_function ||
								   ((const FuncExpr *) node)->funcid == splitter->arrival_function);
}

/* A copy of an expression from a subquery, as the core itself would write it. */
static Node *
at_core_level(const Splitter *splitter, Node *node)
{
	Node *copy = copyObject(node);

	IncrementVarSublevelsUp(copy, -splitter->depth, 0);
	return copy;
}

/* Restates an expression of the core over the kept columns, adding to them as needed. */
static Node *
restate(Node *node, Splitter *splitter)
{
	ViewShape *shape = splitter->shape;
	bool grouped = shape->layout.kind == VIEW_GROUPS;

	if (node == NULL)
		return NULL;
	if (IsA(node, Aggref) && (int) ((Aggref *) node)->agglevelsup == splitter->depth)
	{
		Aggref *aggregate = (Aggref *) at_core_level(splitter, node);

		shape->aggregates = list_append_unique(shape->aggregates, aggregate);
		return keep_portably(splitter, aggregate);
	}
	if (IsA(node, Var) && (int) ((Var *) node)->varlevelsup == splitter->depth)
		return (grouped ? keep_key : keep_value)(splitter, at_core_level(splitter, node));
	if (IsA(node, GroupingFunc) && (int) ((GroupingFunc *) node)->agglevelsup == splitter->depth)
		return (Node *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32), 0, false, true);
	if (grouped && splitter->depth == 0 && !IsA(node, Const) && find_column(shape, node) >= 0)
		return kept_column(splitter, find_column(shape, node), node);
	if (!grouped && is_row_function(splitter, node))
		return keep_value(splitter, node);
	if (!IsA(node, Query))
		return expression_tree_mutator(node, restate, splitter);

	splitter->depth++;
	node = (Node *) query_tree_mutator((Query *) node, restate, splitter, 0);
	splitter->depth--;
	return node;
}

/* With an ORDER BY, the server expands sets after DISTINCT ON, unless it must compare one. */
static bool
expands_sets_last(const Query *core)
{
	ListCell *cell;

	foreach (cell, core->targetList)
	{
		const TargetEntry *target = lfirst(cell);

		if (target->ressortgroupref != 0 && expression_returns_set((Node *) target->expr))
			return false;
	}
	return core->hasDistinctOn && core->sortClause != NIL;
}

static void
restate_targets(Splitter *splitter, Query *read)
{
	bool grouped = splitter->shape->layout.kind == VIEW_GROUPS;
	bool sets_last = expands_sets_last(read);
	ListCell *cell;

	foreach (cell, read->targetList)
	{
		TargetEntry *target = lfirst(cell);
		Node *expression = (Node *) target->expr;

		if (grouped || contain_windowfuncs(expression) ||
			(sets_last && expression_returns_set(expression)))
			target->expr = (Expr *) restate(expression, splitter);
		else
			target->expr = (Expr *) keep_value(splitter, expression);
		target->resorigtbl = InvalidOid;
		target->resorigcol = 0;
	}
}

static void
rank_values(ViewShape *shape)
{
	ListCell *cell;
	int rank = 0;

	foreach (cell, shape->core->sortClause)
	{
		SortGroupClause *clause = lfirst(cell);
		int index = find_column(shape, get_sortgroupclause_expr(clause, shape->core->targetList));
		ViewColumn *column = &shape->layout.columns[index];

		if (column->role == COLUMN_VALUE && column->rank == 0)
		{
			column->comparison = *clause;
			column->rank = ++rank;
		}
	}
}

static RangeTblEntry *
make_kept_entry(const ViewLayout *layout)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	List *names = NIL;

	for (int i = 0; i < layout->ncolumns; i++)
		names = lappend(names, makeString(pstrdup(NameStr(layout->columns[i].name))));
	entry->rtekind = RTE_SUBQUERY;
	entry->alias = makeAlias("kept", NIL);
	entry->eref = makeAlias("kept", names);
	entry->inFromCl = true;
	return entry;
}

/* Fills in the layout's columns, and returns the core as it runs over them. */
static Query *
split_core(Splitter *splitter)
{
	ViewShape *shape = splitter->shape;
	Query *read = copyObject(shape->core);
	RangeTblRef *kept = makeNode(RangeTblRef);

	if (shape->layout.kind != VIEW_ROWS)
		add_keys(splitter,
				 shape->layout.kind == VIEW_GROUPS ? read->groupClause : read->distinctClause);
	restate_targets(splitter, read);
	if (shape->layout.kind == VIEW_LATEST)
		rank_values(shape);

	kept->rtindex = 1;
	read->jointree = makeFromExpr(list_make1(kept), restate(read->havingQual, splitter));
	read->rtable = list_make1(make_kept_entry(&shape->layout));
	compat_clear_permissions(read);
	read->havingQual = NULL;
	read->groupClause = NIL;
	read->groupDistinct = false;
	read->constraintDeps = NIL;
	read->hasAggs = false;
	read->hasTargetSRFs = expression_returns_set((Node *) read->targetList);
	if (shape->layout.kind == VIEW_LATEST && shape->layout.sliding == SLIDING_NONE)
	{
		read->distinctClause = NIL;
		read->hasDistinctOn = false;
	}
	return read;
}

/* Lets a key be recognised wherever it occurs, however the query came to name it. */
static void
spell_out_columns(Query *core)
{
	Node *targets = compat_expand_group_columns(core, (Node *) core->targetList);
	Node *having = compat_expand_group_columns(core, core->havingQual);

	compat_drop_group_entry(core);
	core->targetList = (List *) compat_expand_join_columns(core, targets);
	core->havingQual = compat_expand_join_columns(core, having);
}

static ViewKind
choose_kind(const Query *core)
{
	if (core->groupingSets != NIL)
		view_refuse("It keeps one set of keys.",
					"Group by all the keys in the view, and roll that up in an outer query.",
					"use GROUPING SETS, ROLLUP or CUBE on a stream");
	if (core->hasAggs || core->groupClause || core->havingQual)
		return VIEW_GROUPS;
	if (core->hasWindowFuncs && core->hasTargetSRFs)
		view_refuse("The one runs as rows arrive, and the other when they are read.",
					"Call the set-returning function in FROM.",
					"have both set-returning and window functions in a stream's select list");
	return core->distinctClause && !core->hasWindowFuncs ? VIEW_LATEST : VIEW_ROWS;
}

/* In a join of streams, the window is the join's. */
static void
choose_sliding(const QueryDef *def, ViewShape *shape)
{
	ViewLayout *layout = &shape->layout;

	if ((def->window_us == 0 && def->window_rows == 0) ||
		reads_are_joined(reads_survey(shape->core, def->sources)))
		return;
	if (def->retain_us > 0)
		view_refuse("The window already says when rows leave.", "Give only one of them.",
					"have both a sliding window and retain");
	layout->sliding = def->window_us > 0 ? SLIDING_TIME : SLIDING_ROWS;
	if (layout->sliding == SLIDING_TIME && layout->kind != VIEW_ROWS)
		layout->grain_us = Max(def->window_us / SLICES_PER_WINDOW, 1);
}

/* The kept column that an expression of query passes on unchanged, or -1. */
static int
trace_column(const Query *query, const Node *expression)
{
	if (expression == NULL || !IsA(expression, Var) || query->setOperations)
		return -1;

	const Var *var = (const Var *) expression;

	if (var->varlevelsup > 0 || var->varattno <= 0)
		return -1;

	const RangeTblEntry *entry = rt_fetch(var->varno, query->rtable);

	if (entry->rtekind == RTE_JOIN)
		return trace_column(query, list_nth(entry->joinaliasvars, var->varattno - 1));
	if (entry->rtekind != RTE_SUBQUERY)
		return -1;
	if (entry->subquery == NULL)
		return var->varattno - 1;
	return trace_column(
		entry->subquery,
		(Node *) get_tle_by_resno(entry->subquery->targetList, var->varattno)->expr);
}

static const TargetEntry *
find_output(const Query *query, const char *name)
{
	ListCell *cell;

	foreach (cell, query->targetList)
	{
		const TargetEntry *target = lfirst(cell);

		if (!target->resjunk && target->resname && strcmp(target->resname, name) == 0)
			return target;
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("retain_column \"%s\" is not a column of the view", name),
			errhint("Add it to the select list."));
}

static int
choose_retain_column(const ViewShape *shape, const char *name)
{
	const Node *output = (const Node *) find_output(shape->read, name)->expr;
	Oid type = getBaseType(exprType(output));
	int index = shape->read->groupClause ? -1 : trace_column(shape->read, output);
	const ViewColumn *column = index < 0 ? NULL : &shape->layout.columns[index];

	if (type != TIMESTAMPTZOID && type != TIMESTAMPOID && type != DATEOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("retain_column \"%s\" has type %s", name, format_type_be(type)),
				errhint("Choose a column of type timestamptz, timestamp or date."));
	if (column == NULL || column->role == COLUMN_MARK ||
		(column->role == COLUMN_STATE && !aggregate_state_is_result(column->aggregate)))
		view_refuse("That column is computed when the view is read.",
					"Choose a key, or the min() or max() of a time.", "retain by column \"%s\"",
					name);
	return index;
}

ViewShape *
view_shape(const QueryDef *def, Query *query)
{
	List *cores = view_find_cores(def, query);
	ViewShape *shape = palloc0(sizeof(ViewShape));
	Splitter splitter = {shape, 8, 0, extension_function("weight"),
						 extension_function("arrival_time")};
	ListCell *cell;

	shape->core = copyObject(linitial_node(Query, cores));
	shape->layout.columns = palloc(sizeof(ViewColumn) * splitter.capacity);
	shape->layout.kind = choose_kind(shape->core);
	if (shape->layout.kind == VIEW_GROUPS)
		spell_out_columns(shape->core);
	choose_sliding(def, shape);

	Query *read = split_core(&splitter);

	foreach (cell, cores)
	{
		Query *core = lfirst(cell);

		*core = *copyObject(read);
		shape->kept_entries = lappend(shape->kept_entries, linitial(core->rtable));
	}
	shape->read = query;
	shape->layout.retain_column =
		def->retain_column ? choose_retain_column(shape, def->retain_column) : -1;
	return shape;
}
