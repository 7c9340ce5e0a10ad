/*
 * join.c
 *		Turns a join of streams into a join of one batch with windows.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "base/extension.h"
#include "compat.h"
#include "join/join.h"
#include "rewrite/carry.h"
#include "rewrite/expression.h"

#define HINT_CHAIN "Let an action write that part into another stream, and join that stream."

/* An expression followed down through subqueries. */
typedef struct Trace
{
	Level *level;
	Bitmapset *origins; /* indexes of reads, and past MAX_JOIN_READS a number for anything else */
} Trace;

static void
refuse(const char *what, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a join of streams cannot have %s", what),
			errdetail("Its result would depend on how the rows fall into batches, or on rows that "
					  "have yet to arrive."),
			errhint("%s", hint));
}

/* Beneath a join, what becomes of a row must not depend on the stream's other rows. */
static void
check_joined_item(const FromItem *item)
{
	const Level *below = item->below;
	ListCell *cell;

	check_stack_depth();
	if (item->nulling != NULL)
		refuse("a stream on the nullable side of an outer join",
			   "Use an inner join, or keep one stream's rows in a table and join that table.");
	if (below == NULL)
		return;

	const Query *query = below->query;

	if (carry_obstacle(below) != NULL)
		refuse(psprintf("%s beneath it", carry_obstacle(below)), HINT_CHAIN);
	if (query->setOperations != NULL)
		refuse("UNION ALL beneath it", HINT_CHAIN);
	if (query->distinctClause != NIL || query->hasWindowFuncs || query->limitCount != NULL ||
		query->limitOffset != NULL)
		refuse("DISTINCT ON, LIMIT or a window function beneath it", HINT_CHAIN);
	if (below->sublink_degree > 0)
		refuse("a stream in a subquery expression", HINT_CHAIN);
	foreach (cell, below->items)
		check_joined_item(lfirst(cell));
}

static void
check_level(const Level *level)
{
	ListCell *cell;

	if (level->sublink_degree > 0 && level->items != NIL)
		refuse("a stream in a subquery expression",
			   "Name both in FROM with an inner join. For NOT EXISTS, keep one stream's rows in a "
			   "table.");
	if (list_length(level->items) < 2)
		return;
	if (level->branches != NIL)
		refuse("streams on both sides of a set operation",
			   "Write each side as a query of its own, or use an inner join.");
	if (level->query->commandType == CMD_MERGE)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("MERGE can join streams only in a subquery"),
				errhint("Write USING (SELECT ... FROM a JOIN b ...) AS source."));
	foreach (cell, level->items)
		check_joined_item(lfirst(cell));
}

static void
check_shape(const Reads *reads)
{
	ListCell *cell;

	if (list_length(reads->reads) != reads->top->degree)
		refuse("a further read of a stream beside it", "Make that part a query of its own.");
	foreach (cell, reads->levels)
		check_level(lfirst(cell));
	if (list_length(reads->reads) > MAX_JOIN_READS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a query can join at most %d streams", MAX_JOIN_READS), errhint(HINT_CHAIN));
}

static FromItem *
item_at(const Level *level, int rtindex)
{
	ListCell *cell;

	foreach (cell, level->items)
		if (((FromItem *) lfirst(cell))->rtindex == rtindex)
			return lfirst(cell);
	return NULL;
}

static Node *trace_down(Node *node, void *context);

static Node *
trace_at(Trace *trace, Level *level, Node *node)
{
	Level *outer = trace->level;

	trace->level = level;
	node = trace_down(node, trace);
	trace->level = outer;
	return node;
}

static Node *
trace_var(Trace *trace, Var *var)
{
	Level *level = trace->level;

	for (Index up = 0; up < var->varlevelsup; up++)
		level = level->parent;

	RangeTblEntry *rte = rt_fetch(var->varno, level->query->rtable);
	FromItem *item = item_at(level, var->varno);

	if (rte->rtekind == RTE_JOIN && var->varattno > 0)
		return trace_at(trace, level, list_nth(rte->joinaliasvars, var->varattno - 1));
	if (item != NULL && item->below == NULL)
	{
		trace->origins = bms_add_member(trace->origins, ((Read *) linitial(item->reads))->index);
		return (Node *) makeVar(1, var->varattno, var->vartype, var->vartypmod, var->varcollid, 0);
	}

	/* Behind a security barrier, nothing from above may be computed on a row. */
	if (item != NULL && var->varattno > 0 && !rte->security_barrier)
		return trace_at(
			trace, item->below,
			(Node *) get_tle_by_resno(item->below->query->targetList, var->varattno)->expr);
	trace->origins = bms_add_member(trace->origins, MAX_JOIN_READS + var->varno);
	return (Node *) var;
}

static Node *
trace_down(Node *node, void *context)
{
	Trace *trace = context;

	if (node == NULL)
		return NULL;
	if (IsA(node, Var))
		return trace_var(trace, (Var *) node);
	if (IsA(node, SubLink) || IsA(node, Aggref) || IsA(node, GroupingFunc) || IsA(node, Param))
	{
		trace->origins = bms_add_member(trace->origins, MAX_JOIN_READS);
		return node;
	}
	return expression_tree_mutator(node, trace_down, trace);
}

/* The read from whose row alone *node can be computed, or NULL; *node is then that way. */
static Read *
sole_read(const Reads *reads, Level *level, Node **node)
{
	Trace trace = {.level = level};
	int index;

	*node = trace_down(*node, &trace);
	if (!bms_get_singleton_member(trace.origins, &index) || index >= MAX_JOIN_READS ||
		contain_mutable_functions(*node) || expression_returns_set(*node))
		return NULL;
	return list_nth(reads->reads, index);
}

static int
stored_column(Read *read, Expr *value)
{
	ListCell *cell;

	foreach (cell, read->columns)
		if (equal(lfirst(cell), value))
			return foreach_current_index(cell);
	read->columns = lappend(read->columns, value);
	return list_length(read->columns) - 1;
}

/* Whether dsqos.key_hash() gives the same for any two values that the operator finds equal. */
static bool
hashes_agree(Oid equality, const Node *left, const Node *right)
{
	int wanted = TYPECACHE_HASH_PROC | TYPECACHE_HASH_OPFAMILY;
	TypeCacheEntry *left_type = lookup_type_cache(exprType(left), wanted);
	TypeCacheEntry *right_type = lookup_type_cache(exprType(right), wanted);

	return OidIsValid(left_type->hash_proc) && OidIsValid(right_type->hash_proc) &&
		   left_type->typtype != TYPTYPE_PSEUDO && left_type->hash_opf == right_type->hash_opf &&
		   op_in_opfamily(equality, left_type->hash_opf) && op_strict(equality);
}

static Expr *
with_collation(Node *value, Oid collation)
{
	return relabel_as((Expr *) value, exprType(value), exprTypmod(value), collation);
}

static JoinKey *
key_for(Read *read, Level *level, Bitmapset *origins)
{
	ListCell *cell;

	foreach (cell, read->keys)
	{
		JoinKey *key = lfirst(cell);

		if (key->level == level && bms_equal(key->origins, origins))
			return key;
	}

	JoinKey *key = palloc0(sizeof(JoinKey));

	key->level = level;
	key->origins = origins;
	read->keys = lappend(read->keys, key);
	return key;
}

static void
note_key(const Reads *reads, Level *level, const OpExpr *equality, Node *own, Node *other)
{
	Read *read = sole_read(reads, level, &own);
	Trace trace = {.level = level};

	if (read == NULL || !hashes_agree(equality->opno, own, other) ||
		contain_volatile_functions(trace_down(other, &trace)) || checkExprHasSubLink(other) ||
		trace.origins == NULL || bms_is_member(read->index, trace.origins))
		return;

	JoinKey *key = key_for(read, level, trace.origins);
	Expr *value = with_collation(own, equality->inputcollid);

	/* A varchar or a domain needs no second copy as text or as its base type. */
	if (IsA(value, RelabelType) &&
		exprCollation((Node *) ((RelabelType *) value)->arg) == equality->inputcollid &&
		hashes_agree(equality->opno, (Node *) ((RelabelType *) value)->arg, other))
		value = ((RelabelType *) value)->arg;
	key->columns = lappend_int(key->columns, stored_column(read, value));
	key->others =
		lappend(key->others, makeRelabelType((Expr *) other, exprType(other), -1,
											 equality->inputcollid, COERCE_IMPLICIT_CAST));
}

static void
note_condition(const Reads *reads, Level *level, Node *condition)
{
	ListCell *cell;

	check_stack_depth();
	if (condition == NULL)
		return;
	if (is_andclause(condition))
	{
		foreach (cell, ((BoolExpr *) condition)->args)
			note_condition(reads, level, lfirst(cell));
		return;
	}

	Node *traced = condition;
	Read *read = sole_read(reads, level, &traced);

	if (read != NULL)
		read->filters = lappend(read->filters, traced);
	else if (is_opclause(condition) && list_length(((OpExpr *) condition)->args) == 2)
	{
		OpExpr *equality = (OpExpr *) condition;

		note_key(reads, level, equality, linitial(equality->args), lsecond(equality->args));
		note_key(reads, level, equality, lsecond(equality->args), linitial(equality->args));
	}
}

/* Visits the conditions that every result row of the level has passed. */
static void
note_conditions(const Reads *reads, Level *level, Node *from)
{
	ListCell *cell;

	check_stack_depth();
	if (IsA(from, RangeTblRef))
	{
		FromItem *item = item_at(level, ((RangeTblRef *) from)->rtindex);

		if (item != NULL && item->below != NULL)
			note_conditions(reads, item->below, (Node *) item->below->query->jointree);
	}
	else if (IsA(from, FromExpr))
	{
		foreach (cell, ((FromExpr *) from)->fromlist)
			note_conditions(reads, level, lfirst(cell));
		note_condition(reads, level, ((FromExpr *) from)->quals);
	}
	else
	{
		JoinExpr *join = castNode(JoinExpr, from);

		if (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT)
			note_conditions(reads, level, join->larg);
		if (join->jointype == JOIN_INNER || join->jointype == JOIN_RIGHT)
			note_conditions(reads, level, join->rarg);
		if (join->jointype == JOIN_INNER)
			note_condition(reads, level, join->quals);
	}
}

/*
 * A window stores the columns that the statement names, in the order of their numbers.  That
 * order outlives renaming, adding and dropping other columns, and a restore.
 */
static void
note_named_columns(Read *read)
{
	Bitmapset *named = rte_rights(read->item->level->query, read->item->rte)->selectedCols;
	Relation stream = table_open(read->stream, AccessShareLock);

	for (int member = -1; (member = bms_next_member(named, member)) >= 0;)
	{
		int attno = member + FirstLowInvalidHeapAttributeNumber;

		if (attno == InvalidAttrNumber)
			stored_column(read, (Expr *) plain_var(1, attno, stream->rd_rel->reltype));
		else
		{
			Form_pg_attribute column = TupleDescAttr(RelationGetDescr(stream), attno - 1);

			stored_column(read, (Expr *) makeVar(1, column->attnum, column->atttypid,
												 column->atttypmod, column->attcollation, 0));
		}
	}
	table_close(stream, NoLock);
}

/* The level where the rows of two reads first stand side by side. */
static Level *
meeting_level(const Read *left, const Read *right)
{
	Level *level = left->item->level;

	while (!list_member_ptr(level->reads, right))
		level = level->parent;
	return level;
}

void
join_analyse(const Reads *reads)
{
	ListCell *cell;

	check_shape(reads);
	foreach (cell, reads->reads)
		note_named_columns(lfirst(cell));

	Level *root = meeting_level(linitial(reads->reads), llast(reads->reads));

	note_conditions(reads, root, (Node *) root->query->jointree);
}

/* From a LATERAL subquery, the read may be some levels up. */
static Expr *
column_at(const Level *level, const Read *read, int column)
{
	Index levels_up = 0;

	for (; !list_member_ptr(level->reads, read); level = level->parent)
		levels_up++;

	Var *var = carry_column(carry_find_item(level->items, read), read, column);

	var->varlevelsup = levels_up;
	return (Expr *) var;
}

/* Adds "own.column <comparison> other.column <sign> offset", in a form that an index can use. */
static void
add_bound(const Read *own, const char *comparison, const Read *other, ExtraColumn column,
		  const char *sign, Expr *offset)
{
	Level *level = meeting_level(own, other);
	Expr *bound = column_at(level, other, column);

	if (offset != NULL)
		bound = operator_call(sign, bound, offset);
	query_add_condition(level->query,
						operator_call(comparison, column_at(level, own, column), bound));
}

static void
add_time_bounds(const QueryDef *def, const Read *own, const Read *other)
{
	add_bound(own, ">=", other, EXTRA_ARRIVAL, "-", interval_constant(def->window_us));
	add_bound(own, "<=", other, EXTRA_ARRIVAL, "+", interval_constant(def->window_us));
}

static Expr *
source_constant(const QueryDef *def, const Read *read)
{
	return int4_constant(read_source_index(read, def->sources));
}

static void
add_edge_bound(const QueryDef *def, const Read *own, const Read *other, bool last)
{
	Level *level = meeting_level(own, other);
	List *arguments =
		list_make4(source_constant(def, other), column_at(level, other, EXTRA_POSITION),
				   source_constant(def, own), makeBoolConst(last, false));
	Expr *edge = function_call(extension_function("window_edge"), INT8OID, arguments);

	query_add_condition(level->query, operator_call(last ? "<=" : ">=",
													column_at(level, own, EXTRA_POSITION), edge));
}

static void
add_row_bounds(const QueryDef *def, const Read *own, const Read *other)
{
	if (own->stream == other->stream)
	{
		add_bound(own, ">=", other, EXTRA_POSITION, "-", int8_constant(def->window_rows));
		add_bound(own, "<=", other, EXTRA_POSITION, "+", int8_constant(def->window_rows));
		return;
	}
	add_edge_bound(def, own, other, false);
	add_edge_bound(def, own, other, true);
}

/* These repeat what the statement says, in terms of the window's indexes. */
static void
add_key_conditions(const Read *read)
{
	ListCell *cell;

	foreach (cell, read->keys)
	{
		JoinKey *key = lfirst(cell);
		Expr *stored = column_at(key->level, read, EXTRA_FIRST_KEY + foreach_current_index(cell));
		Expr *sought =
			function_call(extension_function("key_hash"), INT4OID, copyObject(key->others));

		query_add_condition(key->level->query, operator_call("=", stored, sought));
	}
}

/* With either kind of window, rows meet if each two of them do. */
void
join_add_conditions(const QueryDef *def, const Reads *reads, const Read *batch_read)
{
	ListCell *cell;
	ListCell *other;

	foreach (cell, reads->reads)
	{
		const Read *read = lfirst(cell);

		if (read == batch_read)
			continue;
		add_key_conditions(read);
		foreach (other, reads->reads)
		{
			if (lfirst(other) != batch_read && foreach_current_index(other) >= read->index)
				continue;
			if (def->window_us > 0)
				add_time_bounds(def, read, lfirst(other));
			else
				add_row_bounds(def, read, lfirst(other));
		}
		if (read->stream == batch_read->stream)
			add_bound(read, read->index < batch_read->index ? "<" : "<=", batch_read,
					  EXTRA_POSITION, NULL, NULL);
	}
}
