/*
 * carry.c
 *		Brings a read's extra columns up through the subqueries above it.
 *
 * Each subquery on the way gains an output column, on demand and once.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"

#include "base/extension.h"
#include "catalog/shed_seed.h"
#include "catalog/stream_catalog.h"
#include "compat.h"
#include "rewrite/carry.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"

/* Not from a read: true in every row, so NULL only where an outer join found no row. */
#define COLUMN_PRESENT (-1)

typedef struct Carried
{
	const Read *read;
	int column;
	AttrNumber attno;
} Carried;

typedef struct ReferenceSearch
{
	int rtindex;
	Index depth;
	List *found;
} ReferenceSearch;

static AttrNumber add_output(Level *level, const Read *read, int column);

static Oid
column_type(int column)
{
	switch (column)
	{
		case COLUMN_PRESENT:
			return BOOLOID;
		case EXTRA_WEIGHT:
			return FLOAT8OID;
		case EXTRA_ARRIVAL:
		case EXTRA_TIME:
			return TIMESTAMPTZOID;
		case EXTRA_POSITION:
			return INT8OID;
		default:
			return INT4OID;
	}
}

/* For a row that comes from no stream, such as one from another branch of a UNION ALL. */
static Expr *
column_default(int column)
{
	if (column == COLUMN_PRESENT)
		return (Expr *) makeBoolConst(true, false);
	if (column == EXTRA_WEIGHT)
		return float8_constant(1.0);
	return (Expr *) makeNullConst(column_type(column), -1, InvalidOid);
}

FromItem *
carry_find_item(List *items, const Read *read)
{
	ListCell *cell;

	foreach (cell, items)
	{
		FromItem *item = lfirst(cell);

		if (read != NULL ? list_member_ptr(item->reads, read) : item->reads != NIL)
			return item;
	}
	return NULL;
}

const char *
carry_obstacle(const Level *level)
{
	const Query *query = level->query;
	ListCell *cell;

	if (query_is_grouped(query))
		return "an aggregate or GROUP BY";
	if (query->distinctClause != NIL && !query->hasDistinctOn)
		return "DISTINCT";
	if (query->setOperations != NULL && !is_union_all(query->setOperations))
		return "UNION, INTERSECT or EXCEPT";
	if (level->parent != NULL)
		foreach (cell, level->parent->query->cteList)
			if (lfirst_node(CommonTableExpr, cell)->ctequery == (Node *) query &&
				lfirst_node(CommonTableExpr, cell)->cterecursive)
				return "a recursive CTE";
	return NULL;
}

static int
output_count(const Query *query)
{
	return count_nonjunk_tlist_entries(query->targetList);
}

/* Junk entries must stay last. */
static AttrNumber
append_target(Level *level, Expr *value)
{
	Query *query = level->query;
	int position = output_count(query);
	ListCell *cell;

	query->targetList = list_insert_nth(query->targetList, position,
										makeTargetEntry(value, 0, pstrdup("carried"), false));
	foreach (cell, query->targetList)
		lfirst_node(TargetEntry, cell)->resno = (AttrNumber) (foreach_current_index(cell) + 1);

	foreach (cell, level->users)
	{
		RangeTblEntry *rte = ((FromItem *) lfirst(cell))->rte;

		while (list_length(rte->eref->colnames) <= position)
			rte->eref->colnames = lappend(rte->eref->colnames, makeString(pstrdup("carried")));
		if (rte->rtekind == RTE_CTE)
		{
			rte->coltypes = lappend_oid(rte->coltypes, exprType((Node *) value));
			rte->coltypmods = lappend_int(rte->coltypmods, -1);
			rte->colcollations = lappend_oid(rte->colcollations, InvalidOid);
		}
	}
	return (AttrNumber) (position + 1);
}

static void
widen_union(Node *node, Oid type)
{
	if (IsA(node, RangeTblRef))
		return;

	SetOperationStmt *operation = castNode(SetOperationStmt, node);

	operation->colTypes = lappend_oid(operation->colTypes, type);
	operation->colTypmods = lappend_int(operation->colTypmods, -1);
	operation->colCollations = lappend_oid(operation->colCollations, InvalidOid);
	widen_union(operation->larg, type);
	widen_union(operation->rarg, type);
}

static Expr *
output_value(Level *level, const Read *read, int column)
{
	FromItem *item = column == COLUMN_PRESENT ? NULL : carry_find_item(level->items, read);
	const char *obstacle = carry_obstacle(level);
	ListCell *cell;

	if (obstacle != NULL && (item != NULL || level->branches != NIL))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("dsqos.%s() has no meaning above %s",
				   column == EXTRA_ARRIVAL ? "arrival_time" : "weight", obstacle),
			errdetail("A row there may stand for several rows of the stream."),
			errhint("Call it in the SELECT that reads the stream, and pass it on as a column."));
	if (level->branches == NIL)
		return item != NULL ? (Expr *) carry_column(item, read, column) : column_default(column);

	AttrNumber attno = 0;

	foreach (cell, level->branches)
		attno = add_output(((FromItem *) lfirst(cell))->below, read, column);
	widen_union(level->query->setOperations, column_type(column));
	return (Expr *) plain_var(((FromItem *) linitial(level->branches))->rtindex, attno,
							  column_type(column));
}

static AttrNumber
add_output(Level *level, const Read *read, int column)
{
	ListCell *cell;

	check_stack_depth();
	foreach (cell, level->carried)
	{
		Carried *carried = lfirst(cell);

		if (carried->read == read && carried->column == column)
			return carried->attno;
	}

	Carried *carried = palloc(sizeof(Carried));

	carried->read = read;
	carried->column = column;
	carried->attno = append_target(level, output_value(level, read, column));
	level->carried = lappend(level->carried, carried);
	return carried->attno;
}

Var *
carry_column(const FromItem *item, const Read *read, int column)
{
	AttrNumber attno;

	if (item->below != NULL)
		attno = add_output(item->below, read, column);
	else
		attno = read_extra_attno(linitial(item->reads), column);

	Var *var = plain_var(item->rtindex, attno, column_type(column));

	var_set_nulling(var, item->nulling);
	return var;
}

static Expr *
column_in_scope(const RowCall *call, const Read *read, int column)
{
	Var *var = carry_column(carry_find_item(call->scope, read), read, column);

	var->varlevelsup = call->levels_up;
	return (Expr *) var;
}

/* Where an outer join found no row of the read, the value counts for nothing. */
static Expr *
joined_column(const RowCall *call, const Read *read, int column)
{
	Expr *value = column_in_scope(call, read, column);
	Expr *neutral = column == EXTRA_WEIGHT     ? float8_constant(1.0)
					: column == EXTRA_POSITION ? int8_constant(0)
											   : timestamptz_constant(DT_NOBEGIN);

	for (const Level *level = read->item->level; level != NULL; level = level->parent)
	{
		const FromItem *item = carry_find_item(level->items, read);

		if (item != NULL && item->nulling != NULL)
			return coalesce_call(value, neutral);
	}
	return value;
}

/* A row that meets itself was kept once, so its weight counts once. */
static Expr *
weight_unless_repeated(const RowCall *call, List *reads, const Read *read)
{
	Expr *weight = joined_column(call, read, EXTRA_WEIGHT);
	ListCell *cell;

	foreach (cell, reads)
	{
		const Read *earlier = lfirst(cell);

		if (earlier == read)
			break;
		if (earlier->stream == read->stream)
			weight = case_when(operator_call("=", column_in_scope(call, earlier, EXTRA_POSITION),
											 column_in_scope(call, read, EXTRA_POSITION)),
							   float8_constant(1.0), weight);
	}
	return weight;
}

/*
 * A weight_column may bring the draw of a shed_key upstream, and a window may still hold rows that
 * were drawn by a shed_key which has since been reset.
 */
static bool
may_share_draws(List *reads)
{
	ListCell *cell;

	if (list_length(reads) < 2 || !OidIsValid(extension_relation("shed_seed")))
		return false;
	foreach (cell, reads)
	{
		const StreamDef *def = stream_catalog_get(((Read *) lfirst(cell))->stream);

		if (def && def->weight_column != NULL)
			return true;
	}
	return shed_seed_get() != 0;
}

static Expr *
joined_positions(const RowCall *call, List *reads)
{
	ArrayExpr *positions = makeNode(ArrayExpr);
	ListCell *cell;

	Assert(call->call->funcresulttype == INT8ARRAYOID);
	positions->array_typeid = INT8ARRAYOID;
	positions->element_typeid = INT8OID;
	positions->location = -1;
	foreach (cell, reads)
		positions->elements =
			lappend(positions->elements, joined_column(call, lfirst(cell), EXTRA_POSITION));
	return (Expr *) positions;
}

static Expr *
joined_value(const RowCall *call)
{
	bool weight = call->column == EXTRA_WEIGHT;
	List *reads = NIL;
	List *values = NIL;
	ListCell *cell;

	foreach (cell, call->scope)
		reads = list_concat(reads, ((FromItem *) lfirst(cell))->reads);
	if (call->column == EXTRA_POSITION)
		return joined_positions(call, reads);
	foreach (cell, reads)
		values = lappend(values, weight ? weight_unless_repeated(call, reads, lfirst(cell))
										: joined_column(call, lfirst(cell), call->column));
	if (weight && may_share_draws(reads))
		return function_call(extension_function("joint_weight"), FLOAT8OID, values);

	Expr *value = NULL;

	foreach (cell, values)
		value = value == NULL
					? lfirst(cell)
					: function_call(weight ? F_FLOAT8MUL : F_TIMESTAMPTZ_LARGER,
									column_type(call->column), list_make2(value, lfirst(cell)));
	return value;
}

/* Turns a Var or a call into a cast that does nothing, so whatever points to it sees value. */
static void
overwrite(void *node, Expr *value)
{
	StaticAssertStmt(sizeof(RelabelType) <= sizeof(Var) && sizeof(RelabelType) <= sizeof(FuncExpr),
					 "a RelabelType must fit in the nodes that it replaces");
	*(RelabelType *) node =
		*makeRelabelType(value, exprType((Node *) value), -1, InvalidOid, COERCE_IMPLICIT_CAST);
}

void
carry_row_calls(const Reads *reads)
{
	ListCell *cell;

	foreach (cell, reads->calls)
	{
		RowCall *call = lfirst(cell);

		overwrite(call->call, reads_are_joined(reads) ? joined_value(call)
													  : column_in_scope(call, NULL, call->column));
	}
}

static bool
find_references(Node *node, void *context)
{
	ReferenceSearch *search = context;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
	{
		Var *var = (Var *) node;

		if (var->varno == search->rtindex && var->varlevelsup == search->depth &&
			var->varattno == InvalidAttrNumber)
			search->found = lappend(search->found, var);
		return false;
	}
	if (!IsA(node, Query))
		return expression_tree_walker(node, find_references, search);
	search->depth++;
	query_tree_walker((Query *) node, find_references, search, 0);
	search->depth--;
	return false;
}

List *
whole_row_references(Query *query, int rtindex)
{
	ReferenceSearch search = {.rtindex = rtindex};

	query_tree_walker(query, find_references, &search, 0);
	return search.found;
}

/* A column of the row that whole refers to, seen from the same place. */
static Expr *
field_of(const Var *whole, AttrNumber attno, const Level *below)
{
	Node *output = (Node *) list_nth_node(TargetEntry, below->query->targetList, attno - 1)->expr;
	Var *var = copyObjectImpl(whole);

	var->varattno = var->varattnosyn = attno;
	var->vartype = exprType(output);
	var->vartypmod = exprTypmod(output);
	var->varcollid = exprCollation(output);
	return (Expr *) var;
}

static void
hide_carried(const FromItem *user, Var *whole)
{
	Level *below = user->below;
	int width = output_count(below->query) - list_length(below->carried);
	RowExpr *row = makeNode(RowExpr);

	for (int attno = 1; attno <= width; attno++)
		row->args = lappend(row->args, field_of(whole, (AttrNumber) attno, below));
	row->row_typeid = whole->vartype;
	row->row_format = COERCE_IMPLICIT_CAST;
	row->location = -1;
	if (whole->vartype == RECORDOID)
		row->colnames = list_truncate(copyObject(user->rte->eref->colnames), width);

	/* MERGE's outer join is added later, by the planner. */
	if (user->nulling == NULL && user->level->query->commandType != CMD_MERGE)
		overwrite(whole, (Expr *) row);
	else
		overwrite(whole,
				  case_when(field_of(whole, add_output(below, NULL, COLUMN_PRESENT), below),
							(Expr *) row, (Expr *) makeNullConst(whole->vartype, -1, InvalidOid)));
}

void
carry_finish(const Reads *reads)
{
	ListCell *level;
	ListCell *user;
	ListCell *var;

	foreach (level, reads->levels)
	{
		if (((Level *) lfirst(level))->carried == NIL)
			continue;
		foreach (user, ((Level *) lfirst(level))->users)
		{
			FromItem *item = lfirst(user);

			foreach (var, whole_row_references(item->level->query, item->rtindex))
				hide_carried(item, lfirst(var));
		}
	}
}
