/*
 * join.c
 *		Works out what a join's windows store, and how they can be searched.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "access/transam.h"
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

#include "catalog/stream_catalog.h"
#include "compat.h"
#include "join/join.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"

typedef struct Analysis
{
	const QueryDef *def;
	const Reads *reads;
	JoinPattern *pattern;
	bool looks_back; /* an as-of join has its condition on the two times */
} Analysis;

/* A WHERE or an ON. */
typedef struct Clause
{
	Level *level;
	Node **place;      /* for JoinKey.clause */
	bool after_choice; /* see note_conditions() */
} Clause;

/* An expression followed down through subqueries. */
typedef struct Trace
{
	Level *level;
	Bitmapset *origins; /* indexes of reads, and past MAX_JOIN_READS a number for anything else */
} Trace;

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
	Level *level = level_above(trace->level, var->varlevelsup);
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
key_for(Read *read, const Clause *clause, Bitmapset *origins)
{
	ListCell *cell;

	foreach (cell, read->keys)
	{
		JoinKey *key = lfirst(cell);

		if (key->clause == clause->place && bms_equal(key->origins, origins))
			return key;
	}

	JoinKey *key = palloc0(sizeof(JoinKey));

	key->level = clause->level;
	key->clause = clause->place;
	key->origins = origins;
	read->keys = lappend(read->keys, key);
	return key;
}

/* Once partners have been chosen, a condition on one cannot bring another in its place. */
static bool
narrows_window(const Analysis *analysis, const Clause *clause, const Read *read)
{
	return !clause->after_choice || !analysis->pattern->sides.of[1 - read->index].held;
}

static void
note_key(const Analysis *analysis, const Clause *clause, const OpExpr *equality, Node *own,
		 Node *other)
{
	Read *read = sole_read(analysis->reads, clause->level, &own);
	Trace trace = {.level = clause->level};

	if (read == NULL || !narrows_window(analysis, clause, read) ||
		!hashes_agree(equality->opno, own, other) ||
		contain_volatile_functions(trace_down(other, &trace)) || checkExprHasSubLink(other) ||
		trace.origins == NULL || bms_is_member(read->index, trace.origins))
		return;

	JoinKey *key = key_for(read, clause, trace.origins);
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

/* The read of which node is a stored column, which *column then is; or NULL. */
static Read *
read_of_column(const Analysis *analysis, Level *level, Node *node, Var **column)
{
	Read *read = sole_read(analysis->reads, level, &node);

	node = without_relabel(node);
	*column = (Var *) node;
	return read && IsA(node, Var) && (*column)->varattno > 0 &&
				   get_attgenerated(read->stream, (*column)->varattno) != 'v'
			   ? read
			   : NULL;
}

static void
note_pair(const Analysis *analysis, Level *level, const OpExpr *equality)
{
	JoinSides *sides = &analysis->pattern->sides;
	Var *one;
	Var *other;
	Read *ones = read_of_column(analysis, level, linitial(equality->args), &one);
	Read *others = read_of_column(analysis, level, lsecond(equality->args), &other);

	if (ones == NULL || others == NULL || ones == others || sides->npaired == MAX_PAIRED_COLUMNS ||
		!hashes_agree(equality->opno, (Node *) one, (Node *) other) ||
		one->varcollid != equality->inputcollid || other->varcollid != equality->inputcollid)
		return;
	sides->of[ones->index].paired[sides->npaired] = one->varattno;
	sides->of[others->index].paired[sides->npaired++] = other->varattno;
}

/* The read whose event_time node is, or NULL. */
static Read *
read_timed_by(const Analysis *analysis, Level *level, Node *node)
{
	Var *column;
	Read *read = read_of_column(analysis, level, node, &column);
	const char *name = read ? stream_catalog_get(read->stream)->time.column : NULL;

	return name && analysis->def->by_event_time &&
				   get_attnum(read->stream, name) == column->varattno
			   ? read
			   : NULL;
}

static bool
is_builtin(Oid operator_id, const char *name)
{
	return operator_id < FirstNormalObjectId && strcmp(get_opname(operator_id), name) == 0;
}

/* Whether a comparison says that the second read's time is at most the first's. */
static bool
looks_back(const Analysis *analysis, Level *level, const OpExpr *comparison)
{
	Node *left = linitial(comparison->args);
	Node *right = lsecond(comparison->args);
	bool less = is_builtin(comparison->opno, "<") || is_builtin(comparison->opno, "<=");
	bool greater = is_builtin(comparison->opno, ">") || is_builtin(comparison->opno, ">=");

	return (less || greater) && getBaseType(exprType(left)) == getBaseType(exprType(right)) &&
		   read_timed_by(analysis, level, less ? left : right) == lsecond(analysis->reads->reads) &&
		   read_timed_by(analysis, level, less ? right : left) == linitial(analysis->reads->reads);
}

static void
note_comparison(Analysis *analysis, const Clause *clause, const OpExpr *comparison)
{
	PatternKind kind = analysis->pattern->sides.kind;

	note_key(analysis, clause, comparison, linitial(comparison->args), lsecond(comparison->args));
	note_key(analysis, clause, comparison, lsecond(comparison->args), linitial(comparison->args));
	if (kind == PATTERN_INNER || clause->after_choice)
		return;
	note_pair(analysis, clause->level, comparison);
	analysis->looks_back |=
		kind == PATTERN_AS_OF && looks_back(analysis, clause->level, comparison);
}

static void
note_condition(Analysis *analysis, const Clause *clause, Node *condition)
{
	ListCell *cell;

	check_stack_depth();
	if (condition == NULL)
		return;
	if (is_andclause(condition))
	{
		foreach (cell, ((BoolExpr *) condition)->args)
			note_condition(analysis, clause, lfirst(cell));
		return;
	}

	Node *traced = condition;
	Read *read = sole_read(analysis->reads, clause->level, &traced);

	if (read != NULL && narrows_window(analysis, clause, read))
		read->filters = lappend(read->filters, traced);
	else if (read == NULL && is_opclause(condition) &&
			 list_length(((OpExpr *) condition)->args) == 2)
		note_comparison(analysis, clause, (OpExpr *) condition);
}

/* In an inner join, the equalities of a level's ON and WHERE clauses can make up one key. */
static void
note_clause(Analysis *analysis, Level *level, Node **conditions, bool after_choice)
{
	bool inner = analysis->pattern->sides.kind == PATTERN_INNER;
	Clause clause = {level, inner ? &level->query->jointree->quals : conditions, after_choice};

	note_condition(analysis, &clause, *conditions);
}

/*
 * Visits the conditions that every match has passed.  Returns whether from's rows have had their
 * partners chosen, by the outer join of the streams or by an as-of join's LIMIT.
 */
static bool
note_conditions(Analysis *analysis, Level *level, Node *from)
{
	const JoinPattern *pattern = analysis->pattern;
	bool chosen = false;
	ListCell *cell;

	check_stack_depth();
	if (IsA(from, RangeTblRef))
	{
		FromItem *item = item_at(level, ((RangeTblRef *) from)->rtindex);

		if (item != NULL && item->below != NULL)
			note_conditions(analysis, item->below, (Node *) item->below->query->jointree);
		return pattern->sides.kind == PATTERN_AS_OF && item == pattern->lookup;
	}
	if (IsA(from, FromExpr))
	{
		foreach (cell, ((FromExpr *) from)->fromlist)
			chosen |= note_conditions(analysis, level, lfirst(cell));
		note_clause(analysis, level, &((FromExpr *) from)->quals, chosen);
		return chosen;
	}

	JoinExpr *join = castNode(JoinExpr, from);
	bool matches = join->jointype == JOIN_INNER || join == pattern->join;

	if (matches || join->jointype == JOIN_LEFT)
		chosen |= note_conditions(analysis, level, join->larg);
	if (matches || join->jointype == JOIN_RIGHT)
		chosen |= note_conditions(analysis, level, join->rarg);
	if (matches)
		note_clause(analysis, level, &join->quals, chosen);
	return chosen || join == pattern->join;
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

static void
check_as_of(const Analysis *analysis)
{
	Level *level = analysis->pattern->lookup->below;
	SortGroupClause *order = linitial(level->query->sortClause);
	Node *first = get_sortgroupclause_expr(order, level->query->targetList);

	if (read_timed_by(analysis, level, first) != lsecond(analysis->reads->reads) ||
		!is_builtin(order->sortop, ">") || !analysis->looks_back)
		pattern_refuse("a LIMIT beneath it, except in an as-of join",
					   "Give both streams an event_time of one type. In the subquery, write WHERE "
					   "q.at <= t.at ORDER BY q.at DESC LIMIT 1 with those columns.");
}

JoinPattern *
join_analyse(const QueryDef *def, const Reads *reads)
{
	JoinPattern *pattern = pattern_find(reads);
	Analysis analysis = {.def = def, .reads = reads, .pattern = pattern};
	ListCell *cell;

	foreach (cell, reads->reads)
	{
		note_named_columns(lfirst(cell));
		((Read *) lfirst(cell))->timed = def->window_us > 0 && def->by_event_time;
	}
	note_conditions(&analysis, pattern->level, (Node *) pattern->level->query->jointree);
	if (pattern->sides.kind == PATTERN_AS_OF)
		check_as_of(&analysis);
	return pattern;
}
