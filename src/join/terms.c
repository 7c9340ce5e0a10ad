/*
 * terms.c
 *		Turns a join of streams into a join of one batch with windows.
 *
 * An outer join stays one here.  A test of the other side for NULL picks the matched or the
 * unmatched rows, and the planner makes an inner or an anti join of that.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/prep.h"
#include "parser/parse_clause.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "base/extension.h"
#include "compat.h"
#include "join/terms.h"
#include "join/window_statements.h"
#include "rewrite/carry.h"
#include "rewrite/expression.h"
#include "rewrite/substitute.h"

/* As a condition of the match sees it: before any outer join, and perhaps from a LATERAL subquery.
 */
static Expr *
column_at(const Level *level, const Read *read, int column)
{
	Index levels_up = 0;

	for (; !list_member_ptr(level->reads, read); level = level->parent)
		levels_up++;

	Var *var = carry_column(carry_find_item(level->items, read), read, column);

	var->varlevelsup = levels_up;
	var_set_nulling(var, NULL);
	return (Expr *) var;
}

/* As the WHERE of the pattern's level sees it. */
static Expr *
column_after_join(const JoinPattern *pattern, const Read *read, int column)
{
	return (Expr *) carry_column(carry_find_item(pattern->level->items, read), read, column);
}

static void
add_to(Node **clause, Expr *condition)
{
	*clause = make_and_qual(*clause, (Node *) condition);
}

/* "own.column <comparison> other.column <sign> offset", in a form that an index can use. */
static Expr *
bound_at(const Level *level, const Read *own, const char *comparison, const Read *other,
		 ExtraColumn column, const char *sign, Expr *offset)
{
	Expr *bound = column_at(level, other, column);

	if (offset != NULL)
		bound = operator_call(sign, bound, offset);
	return operator_call(comparison, column_at(level, own, column), bound);
}

static void
add_bound(const Read *own, const char *comparison, const Read *other, ExtraColumn column,
		  const char *sign, Expr *offset)
{
	Level *level = meeting_level(own, other);

	query_add_condition(level->query,
						bound_at(level, own, comparison, other, column, sign, offset));
}

static ExtraColumn
time_of(const Read *read)
{
	return read->timed ? EXTRA_TIME : EXTRA_ARRIVAL;
}

static void
add_time_bounds(const QueryDef *def, const JoinPattern *pattern, const Read *own, const Read *other)
{
	PatternKind kind = pattern->sides.kind;
	bool in_lookup = kind == PATTERN_SEMI || kind == PATTERN_AS_OF;
	Level *level = in_lookup ? pattern->lookup->below : meeting_level(own, other);
	Node **clause =
		pattern->join && !in_lookup ? &pattern->join->quals : &level->query->jointree->quals;

	add_to(clause,
		   bound_at(level, own, ">=", other, time_of(own), "-", interval_constant(def->window_us)));
	add_to(clause, bound_at(level, own, "<=", other, time_of(own), "+",
							kind == PATTERN_AS_OF ? NULL : interval_constant(def->window_us)));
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

		add_to(key->clause, operator_call("=", stored, sought));
	}
}

/* With either kind of window, rows meet if each two of them do. */
static void
add_window_conditions(const QueryDef *def, const Reads *reads, const JoinPattern *pattern,
					  const Read *read, const Read *batch_read)
{
	ListCell *other;

	add_key_conditions(read);
	foreach (other, reads->reads)
	{
		if (lfirst(other) != batch_read && foreach_current_index(other) >= read->index)
			continue;
		if (def->window_us > 0)
			add_time_bounds(def, pattern, read, lfirst(other));
		else
			add_row_bounds(def, read, lfirst(other));
	}
}

/* In a join of a stream with itself, the window already has the batch. */
static void
require_processed_before(const JoinPattern *pattern, const Read *read, const Read *batch_read)
{
	const char *comparison = read->index < batch_read->index ? "<" : "<=";

	if (pattern->join == NULL)
		add_bound(read, comparison, batch_read, EXTRA_POSITION, NULL, NULL);
	else
		add_to(&pattern->join->quals,
			   bound_at(pattern->level, read, comparison, batch_read, EXTRA_POSITION, NULL, NULL));
}

static void
require_presence(const JoinPattern *pattern, const Read *read, int column, bool present)
{
	NullTest *test = makeNode(NullTest);

	test->arg = column_after_join(pattern, read, column);
	test->nulltesttype = present ? IS_NOT_NULL : IS_NULL;
	test->location = -1;
	query_add_condition(pattern->level->query, (Expr *) test);
}

/*
 * A semi-join is the inner join without the pairs whose row has an earlier match.  The search for
 * one is a copy of the subquery, over the window.
 */
static void
require_first_match(const QueryDef *def, const Reads *reads, const JoinPattern *pattern)
{
	const Read *sought = lsecond(reads->reads);
	Level *level = pattern->lookup->below;
	Var *match = (Var *) column_after_join(pattern, sought, EXTRA_POSITION);
	Node *conditions = level->query->jointree->quals;
	RangeTblEntry entry = *sought->item->rte;
	SubLink *earlier = makeNode(SubLink);

	match->varlevelsup = 1;
	add_window_conditions(def, reads, pattern, sought, linitial(reads->reads));
	query_add_condition(
		level->query, operator_call("<", column_at(level, sought, EXTRA_POSITION), (Expr *) match));
	substitute_read(sought, window_selection(def, sought));

	Query *search = copyObject(level->query);

	*sought->item->rte = entry;
	level->query->jointree->quals = conditions;

	/* OFFSET keeps it a search for each pair, which the planner might else run before the join. */
	search->limitOffset = (Node *) int8_constant(0);
	earlier->subLinkType = EXISTS_SUBLINK;
	earlier->subselect = (Node *) search;
	earlier->location = -1;
	query_add_condition(pattern->level->query, make_notclause((Expr *) earlier));
	pattern->level->query->hasSubLinks = true;
}

static SortGroupClause *
descending_by(Query *query, Expr *value)
{
	TargetEntry *target = query_add_output(query, value);
	SortGroupClause *clause = makeNode(SortGroupClause);

	target->resjunk = true;
	*clause = default_order(exprType((Node *) value), true);
	clause->nulls_first = true;
	clause->tleSortGroupRef = assignSortGroupRef(target, query->targetList);
	return clause;
}

/* The order becomes that of the window's index, read backwards. */
static void
require_latest_match(const JoinPattern *pattern, const Read *sought)
{
	Level *level = pattern->lookup->below;
	Query *query = level->query;

	linitial(query->sortClause) = descending_by(query, column_at(level, sought, EXTRA_TIME));
	query->sortClause =
		lappend(query->sortClause, descending_by(query, column_at(level, sought, EXTRA_POSITION)));

	Expr *found = coalesce_call(column_after_join(pattern, sought, EXTRA_TIME),
								timestamptz_constant(DT_NOBEGIN));

	query_add_condition(pattern->level->query,
						operator_call(">=", found, parameter(2, TIMESTAMPTZOID)));
}

/* The planner would do the same, but only after it had hidden the keys from the indexes. */
static void
reduce_full_join(const JoinPattern *pattern, const Read *batch_read)
{
	JoinExpr *join = pattern->join;
	Query *query = pattern->level->query;

	join->jointype = batch_read->index == 0 ? JOIN_LEFT : JOIN_RIGHT;
	rt_fetch(join->rtindex, query->rtable)->jointype = join->jointype;
	query_keep_nulling(query, join, batch_read->index == 0 ? join->rarg : join->larg);
}

static void
choose_rows(const Reads *reads, const JoinPattern *pattern, const Read *batch_read, bool released)
{
	const Read *other = list_nth(reads->reads, 1 - batch_read->index);

	if (pattern->sides.kind == PATTERN_AS_OF)
		require_latest_match(pattern, other);
	else if (released)
		require_presence(pattern, other, time_of(other), false);
	else
	{
		require_presence(pattern, other, EXTRA_ARRIVAL, true);
		require_presence(pattern, batch_read, EXTRA_ARRIVAL, true);
	}
}

void
term_build(const QueryDef *def, const Reads *reads, const JoinPattern *pattern,
		   const Read *batch_read, Query *batch_rows, bool released)
{
	ListCell *cell;

	carry_row_calls(reads);
	if (pattern->sides.kind == PATTERN_SEMI)
		require_first_match(def, reads, pattern);
	foreach (cell, reads->reads)
	{
		const Read *read = lfirst(cell);

		if (read == batch_read)
			continue;
		add_window_conditions(def, reads, pattern, read, batch_read);
		if (read->stream == batch_read->stream && !released)
			require_processed_before(pattern, read, batch_read);
	}
	if (sides_hold_rows(&pattern->sides))
		choose_rows(reads, pattern, batch_read, released);
	carry_finish(reads);
	foreach (cell, reads->reads)
		substitute_read(lfirst(cell), lfirst(cell) == batch_read
										  ? batch_rows
										  : window_selection(def, lfirst(cell)));
	if (pattern->join && pattern->join->jointype == JOIN_FULL)
		reduce_full_join(pattern, batch_read);
}
