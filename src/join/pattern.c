/*
 * pattern.c
 *		Recognises the joins of two streams that are not inner joins, and refuses what is neither.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/optimizer.h"

#include "join/pattern.h"
#include "rewrite/carry.h"

#define HINT_CHAIN "Let an action write that part into another stream, and join that stream."

void
pattern_refuse(const char *what, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a join of streams cannot have %s", what),
			errdetail("Its result would depend on how the rows fall into batches, or on rows that "
					  "have yet to arrive."),
			errhint("%s", hint));
}

static void
refuse_sublink(void)
{
	pattern_refuse("a stream in a subquery expression",
				   "Between two streams, use EXISTS, NOT EXISTS or IN as a condition of "
				   "WHERE, not under OR and with no aggregate. For NOT IN, write NOT EXISTS.");
}

Level *
meeting_level(const Read *left, const Read *right)
{
	Level *level = left->item->level;

	while (level != NULL && !list_member_ptr(level->reads, right))
		level = level->parent;
	return level;
}

/* Beneath a join, what becomes of a row must not depend on the stream's other rows. */
static void
check_joined_item(const JoinPattern *pattern, const FromItem *item)
{
	const Level *below = item->below;
	ListCell *cell;

	check_stack_depth();
	if (item->nulling != NULL && (pattern->join == NULL || item->level != pattern->level))
		pattern_refuse("a stream on the nullable side of an outer join",
					   "An outer join needs one stream on each side, and no third. " HINT_CHAIN);
	if (below == NULL)
		return;

	const Query *query = below->query;
	bool as_of = pattern->sides.kind == PATTERN_AS_OF && item == pattern->lookup;

	if (carry_obstacle(below) != NULL)
		pattern_refuse(psprintf("%s beneath it", carry_obstacle(below)), HINT_CHAIN);
	if (query->setOperations != NULL)
		pattern_refuse("UNION ALL beneath it", HINT_CHAIN);
	if (query->distinctClause != NIL || query->hasWindowFuncs ||
		(query->limitCount != NULL && !as_of) || query->limitOffset != NULL)
		pattern_refuse("DISTINCT ON, LIMIT or a window function beneath it", HINT_CHAIN);
	if (below->sublink_degree > 0)
		refuse_sublink();
	foreach (cell, below->items)
		check_joined_item(pattern, lfirst(cell));
}

static void
check_level(const JoinPattern *pattern, const Level *level)
{
	ListCell *cell;

	if (list_length(level->items) < 2)
		return;
	if (level->branches != NIL)
		pattern_refuse("streams on both sides of a set operation",
					   "Write each side as a query of its own, or use a join or NOT EXISTS.");
	if (level->query->commandType == CMD_MERGE)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("MERGE can join streams only in a subquery"),
				errhint("Write USING (SELECT ... FROM a JOIN b ...) AS source."));
	foreach (cell, level->items)
		check_joined_item(pattern, lfirst(cell));
}

static void
check_reads(const Reads *reads)
{
	ListCell *cell;

	if (list_length(reads->reads) != reads->top->degree)
		pattern_refuse("a further read of a stream beside it",
					   "Make that part a query of its own.");
	foreach (cell, reads->levels)
		if (((Level *) lfirst(cell))->sublink_degree > 0 && ((Level *) lfirst(cell))->items != NIL)
			refuse_sublink();
	if (list_length(reads->reads) > MAX_JOIN_READS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a query can join at most %d streams", MAX_JOIN_READS), errhint(HINT_CHAIN));
}

/* The entry or the join under from that has that number, or NULL. */
static Node *
find_in_from(Node *from, int rtindex)
{
	Node *found = NULL;
	ListCell *cell;

	check_stack_depth();
	if (IsA(from, RangeTblRef))
		return ((RangeTblRef *) from)->rtindex == rtindex ? from : NULL;
	if (IsA(from, JoinExpr) && ((JoinExpr *) from)->rtindex == rtindex)
		return from;
	foreach (cell, IsA(from, FromExpr)
					   ? ((FromExpr *) from)->fromlist
					   : list_make2(((JoinExpr *) from)->larg, ((JoinExpr *) from)->rarg))
		found = found ? found : find_in_from(lfirst(cell), rtindex);
	return found;
}

/* The only outer join that can put NULLs in either's place, if it has one of them on each side. */
static JoinExpr *
outer_join_between(const FromItem *left, const FromItem *right)
{
	int rtindex;

	if (!bms_get_singleton_member(bms_union(left->nulling, right->nulling), &rtindex))
		return NULL;

	JoinExpr *join = (JoinExpr *) find_in_from((Node *) left->level->query->jointree, rtindex);

	return find_in_from(join->larg, left->rtindex) && find_in_from(join->rarg, right->rtindex)
			   ? join
			   : NULL;
}

static bool
takes_first_row(const FromItem *item)
{
	const Query *query = item->below ? item->below->query : NULL;

	if (query == NULL || !item->rte->lateral || query->sortClause == NIL ||
		query->limitCount == NULL || query->limitOption != LIMIT_OPTION_COUNT ||
		query->hasTargetSRFs)
		return false;

	Const *limit = (Const *) eval_const_expressions(NULL, query->limitCount);

	return IsA(limit, Const) && !limit->constisnull && DatumGetInt64(limit->constvalue) == 1;
}

/* A row's first match is told from the others by its position, so each must be one stream row. */
static void
check_semi_join(const FromItem *lookup)
{
	List *from = lookup->below->query->jointree->fromlist;

	if (list_length(from) != 1 || !IsA(linitial(from), RangeTblRef) ||
		((Read *) linitial(lookup->reads))->item->level != lookup->below)
		pattern_refuse("anything but the stream in the FROM of an EXISTS or IN",
					   "Name the stream itself there, and look tables up in its WHERE.");
}

static void
classify(JoinPattern *pattern, const Reads *reads)
{
	JoinSides *sides = &pattern->sides;
	FromItem *left = linitial(pattern->level->items);
	FromItem *right = lsecond(pattern->level->items);

	pattern->join = outer_join_between(left, right);
	if (right->rte == reads->sublink)
		sides->kind = reads->sublink_negated ? PATTERN_ANTI : PATTERN_SEMI;
	else if (takes_first_row(right) && left->nulling == NULL)
		sides->kind = PATTERN_AS_OF;
	else if (pattern->join)
		sides->kind = PATTERN_OUTER;
	else
		return;

	if (sides->kind == PATTERN_SEMI)
		check_semi_join(right);
	if (sides->kind != PATTERN_OUTER)
		pattern->lookup = right;
	sides->of[0] = (JoinSide){.stream = ((Read *) linitial(reads->reads))->stream,
							  .held = right->nulling != NULL || sides->kind == PATTERN_AS_OF};
	sides->of[1] = (JoinSide){.stream = ((Read *) lsecond(reads->reads))->stream,
							  .held = left->nulling != NULL};
}

JoinPattern *
pattern_find(const Reads *reads)
{
	JoinPattern *pattern = palloc0(sizeof(JoinPattern));
	ListCell *cell;

	check_reads(reads);
	pattern->level = meeting_level(linitial(reads->reads), llast(reads->reads));
	if (pattern->level == NULL)
		refuse_sublink();
	if (list_length(reads->reads) == 2 && pattern->level->branches == NIL)
		classify(pattern, reads);
	foreach (cell, reads->levels)
		check_level(pattern, lfirst(cell));
	if (reads->sublink != NULL && pattern->lookup == NULL)
		refuse_sublink();
	return pattern;
}

List *
sides_held_streams(const JoinSides *sides)
{
	List *streams = NIL;

	for (int side = 0; side < 2; side++)
		if (sides->of[side].held)
			streams = list_append_unique_oid(streams, sides->of[side].stream);
	return streams;
}
