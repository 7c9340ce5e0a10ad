/*
 * reads.c
 *		Finds where a rewritten statement reads streams, and how their rows flow upwards.
 *
 * The walk visits each FROM clause in the parser's order, so that at every expression it
 * knows which entries are in sight and which outer joins lie between them and it.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/namespace.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/extension.h"
#include "catalog/stream_catalog.h"
#include "compat.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"
#include "rewrite/reads.h"
#include "rewrite/sublinks.h"

/* No SQL function gives a row's position or time.  Such calls are told apart by their types. */
#define NO_FUNCTION InvalidOid

typedef struct Walk
{
	Reads *found;
	List *streams;
	bool inline_ctes;
	bool survey; /* for reads_survey() */
	Oid weight;
	Oid arrival_time;
	Level *level;
} Walk;

typedef struct WalkedCte
{
	CommonTableExpr *cte;
	Level *level; /* NULL while it is being walked */
} WalkedCte;

static Level *walk_query(Walk *walk, Query *query, Level *parent);
static bool walk_expression(Node *node, void *context);

int
read_source_index(const Read *read, List *sources)
{
	ListCell *cell;

	foreach (cell, sources)
		if (lfirst_oid(cell) == read->stream)
			return foreach_current_index(cell);
	elog(ERROR, "stream %u is not among the query's sources", read->stream);
}

Expr *
row_position_call(void)
{
	return function_call(NO_FUNCTION, INT8OID, NIL);
}

Expr *
row_time_call(bool by_event_time)
{
	return function_call(by_event_time ? NO_FUNCTION : extension_function("arrival_time"),
						 TIMESTAMPTZOID, NIL);
}

Expr *
on_time_call(Expr *final_at, bool joined)
{
	return function_call(extension_function("is_on_time"), BOOLOID,
						 list_make3(final_at, row_time_call(false),
									joined ? int8_constant(0) : row_position_call()));
}

Query *
reads_rewrite(Query *query)
{
	AcquireRewriteLocks(query, true, false);

	List *rewritten = QueryRewrite(query);

	if (list_length(rewritten) != 1 || linitial_node(Query, rewritten)->commandType == CMD_UTILITY)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a query cannot write to a relation whose rules add or remove statements"),
				errhint("Use a trigger in place of the rule."));
	return linitial_node(Query, rewritten);
}

/* The ExtraColumn that node stands for, or -1. */
static int
row_call_column(const Walk *walk, const Node *node)
{
	if (!IsA(node, FuncExpr))
		return -1;

	Oid function = ((const FuncExpr *) node)->funcid;

	if (function == walk->weight)
		return EXTRA_WEIGHT;
	if (function == walk->arrival_time)
		return EXTRA_ARRIVAL;
	if (function != NO_FUNCTION)
		return -1;
	return exprType(node) == TIMESTAMPTZOID ? EXTRA_TIME : EXTRA_POSITION;
}

static void
note_call(Walk *walk, FuncExpr *call)
{
	RowCall *noted = palloc0(sizeof(RowCall));
	const char *name = get_func_name(call->funcid);
	Level *level = walk->level;
	ListCell *cell;

	for (; level != NULL && level->visible == NIL; level = level->parent)
		noted->levels_up++;
	if (level == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
				errmsg("dsqos.%s() is called where no row of a stream is in sight", name),
				errhint("Call it in the SELECT that reads the stream, and pass it on as a column. "
						"In ON CONFLICT, use that column of EXCLUDED."));
	if (level->in_groups)
		ereport(ERROR, errcode(ERRCODE_GROUPING_ERROR),
				errmsg("dsqos.%s() must appear in the GROUP BY clause or be used in an aggregate",
					   name),
				errdetail("It belongs to one row, and a group has many."),
				errhint("Write, for instance, sum(dsqos.weight()) or max(dsqos.arrival_time())."));

	noted->call = call;
	noted->column = (ExtraColumn) row_call_column(walk, (Node *) call);
	foreach (cell, level->visible)
	{
		FromItem *item = palloc(sizeof(FromItem));

		*item = *(FromItem *) lfirst(cell);
		item->nulling = bms_copy(item->nulling);
		noted->scope = lappend(noted->scope, item);
	}
	walk->found->calls = lappend(walk->found->calls, noted);
}

static bool
is_group_key(const Level *level, Node *node)
{
	Query *query = level->query;

	return list_member(get_sortgrouplist_exprs(query->groupClause, query->targetList), node);
}

/* Walks an expression that is computed for each of level's rows, although level has groups. */
static void
walk_per_row(Walk *walk, Level *level, Node *node)
{
	bool in_groups = level->in_groups;

	level->in_groups = false;
	if (IsA(node, Aggref))
		expression_tree_walker(node, walk_expression, walk);
	else
		walk_expression(node, walk);
	level->in_groups = in_groups;
}

static bool
walk_expression(Node *node, void *context)
{
	Walk *walk = context;
	Level *level = walk->level;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		int degree = walk_query(walk, (Query *) node, level)->degree;

		level->sublink_degree = Max(level->sublink_degree, degree);
	}
	else if (IsA(node, Aggref))
		walk_per_row(walk, level_above(level, ((Aggref *) node)->agglevelsup), node);
	else if (level->in_groups && is_group_key(level, node))
		walk_per_row(walk, level, node);
	else if (!walk->survey && row_call_column(walk, node) >= 0)
		note_call(walk, (FuncExpr *) node);
	else
		expression_tree_walker(node, walk_expression, walk);
	return false;
}

static void
walk_in_sight_of(Walk *walk, List *visible, void *expression)
{
	walk->level->visible = visible;
	walk_expression(expression, walk);
	walk->level->visible = NIL;
}

/* Walks a CTE once, when it is first needed.  NULL for a recursive one's reference to itself. */
static Level *
walk_cte(Walk *walk, Level *owner, CommonTableExpr *cte)
{
	ListCell *cell;

	foreach (cell, owner->ctes)
		if (((WalkedCte *) lfirst(cell))->cte == cte)
			return ((WalkedCte *) lfirst(cell))->level;

	WalkedCte *walked = palloc0(sizeof(WalkedCte));
	List *visible = owner->visible;

	walked->cte = cte;
	owner->ctes = lappend(owner->ctes, walked);
	owner->visible = NIL;
	walked->level = walk_query(walk, castNode(Query, cte->ctequery), owner);
	owner->visible = visible;
	return walked->level;
}

/* Puts a copy of the CTE in the reference's place, if it depends on a stream. */
static Level *
inline_cte(Walk *walk, RangeTblEntry *rte, CommonTableExpr *cte)
{
	RangeTblEntry inlined = *rte;

	inline_cte_reference(&inlined, cte);

	Level *below = walk_query(walk, inlined.subquery, walk->level);

	if (below->degree == 0)
		return NULL;
	*rte = inlined;
	return below;
}

static Level *
walk_cte_reference(Walk *walk, RangeTblEntry *rte)
{
	Level *owner = level_above(walk->level, rte->ctelevelsup);
	ListCell *cell;

	foreach (cell, owner->query->cteList)
	{
		CommonTableExpr *cte = lfirst(cell);
		Level *below = NULL;

		if (strcmp(cte->ctename, rte->ctename) != 0)
			continue;

		/* What a data-modifying CTE returns are rows of its table, not of a stream. */
		if (castNode(Query, cte->ctequery)->commandType != CMD_SELECT)
			return NULL;
		if (walk->inline_ctes && !cte->cterecursive)
			below = inline_cte(walk, rte, cte);
		return below != NULL ? below : walk_cte(walk, owner, cte);
	}
	elog(ERROR, "could not find CTE \"%s\"", rte->ctename);
}

static void
check_read(const FromItem *item)
{
	Query *query = item->level->query;
	int first_column = bms_next_member(rte_rights(query, item->rte)->selectedCols, -1);
	const char *what = NULL;

	if (item->rte->tablesample != NULL)
		what = "TABLESAMPLE";
	else if (get_parse_rowmark(query, item->rtindex) != NULL)
		what = "FOR UPDATE or FOR SHARE";
	else if (first_column >= 0 && first_column + FirstLowInvalidHeapAttributeNumber < 0)
		what = "a system column";
	if (what != NULL)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a query cannot use %s on stream \"%s\"", what, get_rel_name(item->rte->relid)),
			errdetail("The stream's name stands for rows that have left its table."),
			errhint("Leave it out. To sample, filter on random() or set max_loss."));
}

static Read *
note_read(Walk *walk, FromItem *item)
{
	Read *read = palloc0(sizeof(Read));

	if (!walk->survey)
	{
		Relation stream = relation_open(item->rte->relid, AccessShareLock);

		check_read(item);
		read->natts = RelationGetNumberOfAttributes(stream);
		relation_close(stream, NoLock);
	}
	read->index = list_length(walk->found->reads);
	read->stream = item->rte->relid;
	read->item = item;
	walk->found->reads = lappend(walk->found->reads, read);
	walk->found->streams = list_append_unique_oid(walk->found->streams, read->stream);
	return read;
}

/* The arguments of a function in FROM may refer to earlier entries, with LATERAL or without. */
static void
walk_entry_expressions(Walk *walk, RangeTblEntry *rte, List *earlier)
{
	int ncalls = list_length(walk->found->calls);

	walk_in_sight_of(walk, rte->rtekind != RTE_VALUES || rte->lateral ? earlier : NIL,
					 list_make3(rte->functions, rte->tablefunc, rte->values_lists));
	if (earlier != NIL && list_length(walk->found->calls) > ncalls)
		rte->lateral = true;
}

static FromItem *
walk_entry(Walk *walk, int rtindex, List *earlier)
{
	Level *level = walk->level;
	RangeTblEntry *rte = rt_fetch(rtindex, level->query->rtable);
	FromItem *item = palloc0(sizeof(FromItem));

	item->level = level;
	item->rtindex = rtindex;
	item->rte = rte;
	if (rte->rtekind == RTE_RELATION)
	{
		walk_in_sight_of(walk, NIL, rte->tablesample);
		if (rtindex != level->query->resultRelation &&
			rtindex != query_merge_target(level->query) &&
			(walk->streams ? list_member_oid(walk->streams, rte->relid) : is_stream(rte->relid)))
			item->reads = list_make1(note_read(walk, item));
	}
	else if (rte->rtekind == RTE_SUBQUERY)
	{
		level->visible = rte->lateral ? earlier : NIL;
		item->below = walk_query(walk, rte->subquery, level);
		level->visible = NIL;
	}
	else if (rte->rtekind == RTE_CTE)
		item->below = walk_cte_reference(walk, rte);
	else
		walk_entry_expressions(walk, rte, earlier);

	if (item->below != NULL)
	{
		item->reads = item->below->reads;
		item->below->users = lappend(item->below->users, item);
	}
	if (item->reads != NIL || (item->below != NULL && item->below->degree > 0))
		level->items = lappend(level->items, item);
	level->reads = list_concat(level->reads, item->reads);
	return item;
}

static void
mark_nullable(List *items, int join)
{
	ListCell *cell;

	foreach (cell, items)
		((FromItem *) lfirst(cell))->nulling =
			bms_add_member(((FromItem *) lfirst(cell))->nulling, join);
}

/* Returns the entries under node that yield rows of streams. */
static List *
walk_from(Walk *walk, Node *node, List *earlier)
{
	List *items = NIL;
	ListCell *cell;

	check_stack_depth();
	if (IsA(node, RangeTblRef))
	{
		FromItem *item = walk_entry(walk, ((RangeTblRef *) node)->rtindex, earlier);

		return item->reads != NIL ? list_make1(item) : NIL;
	}
	if (IsA(node, FromExpr))
	{
		foreach (cell, ((FromExpr *) node)->fromlist)
			items =
				list_concat(items, walk_from(walk, lfirst(cell), list_concat_copy(earlier, items)));
		walk_in_sight_of(walk, items, ((FromExpr *) node)->quals);
		return items;
	}

	JoinExpr *join = castNode(JoinExpr, node);
	bool left_nullable = join->jointype == JOIN_RIGHT || join->jointype == JOIN_FULL;
	List *left = walk_from(walk, join->larg, earlier);
	List *right =
		walk_from(walk, join->rarg, left_nullable ? earlier : list_concat_copy(earlier, left));

	items = list_concat_copy(left, right);
	walk_in_sight_of(walk, items, join->quals);
	if (left_nullable)
		mark_nullable(left, join->rtindex);
	if (join->jointype == JOIN_LEFT || join->jointype == JOIN_FULL)
		mark_nullable(right, join->rtindex);
	return items;
}

static int
item_degree(const FromItem *item)
{
	return item->below != NULL ? item->below->degree : 1;
}

/* Returns the degree: the branches of a UNION never meet, those of the others do. */
static int
walk_set_operation(Walk *walk, Node *node)
{
	check_stack_depth();
	if (IsA(node, RangeTblRef))
	{
		FromItem *branch = walk_entry(walk, ((RangeTblRef *) node)->rtindex, NIL);

		walk->level->branches = lappend(walk->level->branches, branch);
		return branch->below->degree;
	}

	SetOperationStmt *operation = castNode(SetOperationStmt, node);
	int left = walk_set_operation(walk, operation->larg);
	int right = walk_set_operation(walk, operation->rarg);

	return operation->op == SETOP_UNION ? Max(left, right) : left + right;
}

static void
walk_clauses(Walk *walk, List *items)
{
	Level *level = walk->level;
	Query *query = level->query;
	ListCell *cell;

	foreach (cell, query->rtable)
		walk_in_sight_of(walk, items, rte_group_expressions(lfirst(cell)));

	level->in_groups = query_is_grouped(query);
	walk_in_sight_of(walk, items, list_make2(query->targetList, query->havingQual));
	level->in_groups = false;

	walk_in_sight_of(walk, items, list_make2(query->mergeActionList, query_merge_condition(query)));
	walk_in_sight_of(walk, query->commandType == CMD_INSERT ? NIL : items, query->returningList);
	walk_in_sight_of(
		walk, NIL,
		list_make4(query->onConflict, query->limitOffset, query->limitCount, query->windowClause));
}

/* A row written to a partitioned table may land in a stream. */
static void
note_target(Walk *walk, const RangeTblEntry *rte)
{
	Reads *found = walk->found;
	ListCell *cell;

	found->targets = list_append_unique_oid(found->targets, rte->relid);
	if (walk->streams != NIL || rte->relkind != RELKIND_PARTITIONED_TABLE)
		return;
	foreach (cell, find_all_inheritors(rte->relid, AccessShareLock, NULL))
		if (is_stream(lfirst_oid(cell)))
			found->targets = list_append_unique_oid(found->targets, lfirst_oid(cell));
}

/* Data-modifying CTEs run whether used or not; the planner must skip the other unused ones. */
static void
finish_ctes(Walk *walk, Level *level)
{
	ListCell *cell;
	ListCell *walked;

	foreach (cell, level->query->cteList)
	{
		CommonTableExpr *cte = lfirst(cell);

		if (castNode(Query, cte->ctequery)->commandType != CMD_SELECT)
		{
			int degree = walk_cte(walk, level, cte)->degree;

			level->degree = Max(level->degree, degree);
		}
	}
	foreach (cell, level->query->cteList)
	{
		bool used = false;

		foreach (walked, level->ctes)
			used |= ((WalkedCte *) lfirst(walked))->cte == lfirst(cell);
		if (!used)
			lfirst_node(CommonTableExpr, cell)->cterefcount = 0;
	}
}

static Level *
walk_query(Walk *walk, Query *query, Level *parent)
{
	Level *outer = walk->level;
	Level *level = palloc0(sizeof(Level));
	List *items = NIL;
	ListCell *cell;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	level->query = query;
	level->parent = parent;
	walk->level = level;
	walk->found->levels = lappend(walk->found->levels, level);

	if (query->resultRelation > 0)
		note_target(walk, rt_fetch(query->resultRelation, query->rtable));
	if (query->setOperations != NULL)
		level->degree = walk_set_operation(walk, query->setOperations);
	else
	{
		items = walk_from(walk, (Node *) query->jointree, NIL);
		foreach (cell, level->items)
			level->degree += item_degree(lfirst(cell));
	}
	walk_clauses(walk, items);
	level->degree += level->sublink_degree;
	finish_ctes(walk, level);

	walk->level = outer;
	return level;
}

static Reads *
walk_statement(Query *query, Walk walk)
{
	walk.found = palloc0(sizeof(Reads));
	walk.weight = extension_function("weight");
	walk.arrival_time = extension_function("arrival_time");
	walk.found->top = walk_query(&walk, query, NULL);
	return walk.found;
}

/* The condition of a WHERE through which a row of one stream looks for one of the other. */
static SubLink *
find_sublink(const Reads *reads, Query **user)
{
	ListCell *cell;
	ListCell *sublink;

	foreach (cell, list_length(reads->reads) == 2 ? reads->levels : NIL)
	{
		const Level *level = lfirst(cell);

		if (level->degree != 1 || level->parent == NULL || level->parent->reads == NIL)
			continue;
		*user = level->parent->query;
		foreach (sublink, sublinks_required(*user))
			if (lfirst_node(SubLink, sublink)->subselect == (Node *) level->query)
				return lfirst(sublink);
	}
	return NULL;
}

Reads *
reads_find(Query *rewritten, List *streams)
{
	Reads *reads = walk_statement(rewritten, (Walk){.streams = streams});

	if (!reads_are_joined(reads))
		return reads;
	reads = walk_statement(rewritten, (Walk){.streams = streams, .inline_ctes = true});

	Query *user;
	bool negated;
	SubLink *sublink = find_sublink(reads, &user);
	RangeTblEntry *joined = sublink ? sublink_to_join(user, sublink, &negated) : NULL;

	if (joined == NULL)
		return reads;
	reads = walk_statement(rewritten, (Walk){.streams = streams});
	reads->sublink = joined;
	reads->sublink_negated = negated;
	return reads;
}

Reads *
reads_survey(const Query *query, List *streams)
{
	return walk_statement(copyObjectImpl(query), (Walk){.streams = streams, .survey = true});
}
