/*
 * find_split.c
 *		Finds the level of a view's SELECT at which its results are kept.
 *
 * A FROM clause is "additive" if its rows over two batches are its rows over the one
 * plus its rows over the other.  The core is the outermost SELECT whose FROM and
 * WHERE are additive.  That much runs on each batch.  The core's own grouping is
 * what makes the stored results small, and all else is applied when the view is read.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "catalog/stream_catalog.h"
#include "rewrite/expression.h"
#include "rewrite/sublinks.h"
#include "view/find_split.h"

typedef struct StreamCount
{
	const QueryDef *def;
	int count;
} StreamCount;

typedef struct Inlining
{
	CommonTableExpr *cte;
	int depth; /* of the query being walked, below the one that has the WITH */
} Inlining;

typedef struct CoreSearch
{
	const QueryDef *def;
	List *cores;
} CoreSearch;

static bool
names_stream(const QueryDef *def, const RangeTblEntry *entry)
{
	if (entry->rtekind != RTE_RELATION)
		return false;
	return def->sources ? list_member_oid(def->sources, entry->relid) : is_stream(entry->relid);
}

static bool
count_streams(Node *node, StreamCount *streams)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
	{
		streams->count += names_stream(streams->def, (RangeTblEntry *) node);
		return false;
	}
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, count_streams, streams,
								 QTW_EXAMINE_RTES_BEFORE | QTW_IGNORE_JOINALIASES);
	return expression_tree_walker(node, count_streams, streams);
}

static int
streams_named(const QueryDef *def, Query *query)
{
	StreamCount streams = {def, 0};

	count_streams((Node *) query, &streams);
	return streams.count;
}

static bool
inline_references(Node *node, Inlining *inlining)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, RangeTblEntry))
	{
		RangeTblEntry *entry = (RangeTblEntry *) node;

		if (entry->rtekind == RTE_CTE && (int) entry->ctelevelsup == inlining->depth &&
			strcmp(entry->ctename, inlining->cte->ctename) == 0)
			inline_cte_reference(entry, inlining->cte);
		return false;
	}
	if (!IsA(node, Query))
		return expression_tree_walker(node, inline_references, inlining);

	inlining->depth++;
	query_tree_walker((Query *) node, inline_references, inlining, QTW_EXAMINE_RTES_AFTER);
	inlining->depth--;
	return false;
}

/* The two sides of a view are separate statements, so they cannot share a WITH query. */
static void
inline_with_clause(Query *query)
{
	if (query->hasRecursive)
		view_refuse("Recursion would have to start again for every batch.",
					"Put the WITH RECURSIVE in a subquery that reads no stream, or use an action.",
					"use WITH RECURSIVE around a stream");
	if (query->hasModifyingCTE)
		view_refuse("A view only reads.", "Use dsqos.create_action().", "change tables in WITH");

	while (query->cteList != NIL)
	{
		Inlining inlining = {linitial_node(CommonTableExpr, query->cteList), -1};

		if (inlining.cte->cterefcount > 1 && contain_volatile_functions(inlining.cte->ctequery))
			view_refuse("It calls a volatile function, and would run once for each use.",
						"Have an action write its rows to a second stream, and read that.",
						"use WITH query \"%s\" more than once", inlining.cte->ctename);
		query->cteList = list_delete_first(query->cteList);
		inline_references((Node *) query, &inlining);
	}
}

/* A set operation has no FROM, and cannot be the core.  SELECT * FROM (the operation) can. */
static Query *
push_down_union(Query *query)
{
	Query *united = copyObject(query);
	List *names = NIL;
	ListCell *cell;

	united->sortClause = NIL;
	united->limitCount = united->limitOffset = NULL;
	united->limitOption = LIMIT_OPTION_COUNT;
	IncrementVarSublevelsUp((Node *) united, 1, 1);
	foreach (cell, query->targetList)
	{
		TargetEntry *target = lfirst(cell);

		target->expr = (Expr *) makeVarFromTargetEntry(1, target);
		names = lappend(names, makeString(psprintf("column_%d", target->resno)));
	}

	RangeTblEntry *entry = subquery_entry("united", united, names);

	entry->alias = copyObject(entry->eref);
	query_set_from(query, entry, NULL);
	query->setOperations = NULL;
	return united;
}

static bool
prepare_levels(Node *node, void *def)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, prepare_levels, def);

	Query *query = (Query *) node;

	if (streams_named(def, query) == 0)
		return false;
	if (query->rowMarks != NIL)
		view_refuse("Its rows are kept long after the locks would be released.",
					"Leave the clause out, or use dsqos.create_action().",
					"use FOR UPDATE or FOR SHARE");
	inline_with_clause(query);
	if (query->setOperations && is_union_all(query->setOperations))
		query = push_down_union(query);
	return query_tree_walker(query, prepare_levels, def, QTW_IGNORE_JOINALIASES);
}

/* Whether what a SELECT yields for one row of its FROM depends on the others. */
static bool
relates_rows(const Query *query)
{
	return query->hasAggs || query->groupClause || query->groupingSets || query->havingQual ||
		   query->hasWindowFuncs || query->distinctClause || query->limitCount ||
		   query->limitOffset;
}

static bool has_additive_from(const QueryDef *def, Query *query);

/* A branch with no stream is not additive: its rows would come again with every batch. */
static bool
is_additive(const QueryDef *def, Query *query)
{
	ListCell *cell;

	if (query->setOperations == NULL)
		return !relates_rows(query) && has_additive_from(def, query);
	foreach (cell, query->rtable)
		if (!is_additive(def, lfirst_node(RangeTblEntry, cell)->subquery))
			return false;
	return is_union_all(query->setOperations);
}

/* Counts the streams that pass row by row through a FROM item. */
static int
count_additive(const QueryDef *def, Query *query, Node *item)
{
	int count = 0;
	ListCell *cell;

	check_stack_depth();
	if (IsA(item, FromExpr))
	{
		foreach (cell, ((FromExpr *) item)->fromlist)
			count += count_additive(def, query, lfirst(cell));
		return count;
	}
	if (IsA(item, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) item;
		int left = count_additive(def, query, join->larg);
		int right = count_additive(def, query, join->rarg);

		/* Between streams, the window says when a row can no longer find a match. */
		if (left > 0 && right > 0)
			return left + right;
		if ((left > 0 && join->jointype != JOIN_INNER && join->jointype != JOIN_LEFT) ||
			(right > 0 && join->jointype != JOIN_INNER && join->jointype != JOIN_RIGHT))
			view_refuse(
				"A row padded with nulls would have to be withdrawn when its match arrives.",
				"Use an inner join, or outer-join to a view of the stream when you read.",
				"have a stream on the nullable side of an outer join");
		return left + right;
	}

	RangeTblEntry *entry = rt_fetch(castNode(RangeTblRef, item)->rtindex, query->rtable);

	if (entry->rtekind == RTE_SUBQUERY && is_additive(def, entry->subquery))
		return streams_named(def, entry->subquery);
	return names_stream(def, entry);
}

/* Counts the streams in which a row is looked up.  join_analyse() refuses what it cannot keep. */
static int
count_sought(const QueryDef *def, Query *query)
{
	int count = 0;
	ListCell *cell;

	foreach (cell, sublinks_required(query))
		count += streams_named(def, (Query *) lfirst_node(SubLink, cell)->subselect);
	foreach (cell, query->rtable)
	{
		RangeTblEntry *entry = lfirst(cell);

		if (entry->rtekind == RTE_SUBQUERY && entry->lateral && entry->subquery->limitCount)
			count += streams_named(def, entry->subquery);
	}
	return count;
}

static bool
has_additive_from(const QueryDef *def, Query *query)
{
	int additive = count_additive(def, query, (Node *) query->jointree);

	if (additive > 0 && additive + count_sought(def, query) < streams_named(def, query))
		view_refuse("Each new row could change the result for rows that are long gone.",
					"Create a view for each part, and combine the views when you read.",
					"combine a stream's rows with a subquery or aggregate over a stream");
	return additive > 0;
}

static bool
collect_cores(Node *node, CoreSearch *search)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, collect_cores, search);

	Query *query = (Query *) node;

	if (!has_additive_from(search->def, query))
		return query_tree_walker(query, collect_cores, search, QTW_IGNORE_JOINALIASES);
	search->cores = lappend(search->cores, query);
	return false;
}

static bool
refers_outside(Node *node, int *depth)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return (int) ((Var *) node)->varlevelsup > *depth;
	if (!IsA(node, Query))
		return expression_tree_walker(node, refers_outside, depth);

	(*depth)++;
	bool found = query_tree_walker((Query *) node, refers_outside, depth, 0);

	(*depth)--;
	return found;
}

static void
check_core(Query *core, const Query *first, const Query *whole)
{
	int depth = -1;

	if (core != whole && !relates_rows(core))
		view_refuse("Its result for one batch would depend on all the others.",
					"Read streams in FROM or in every branch of a UNION ALL, or create a view for "
					"each part and combine the views when you read.",
					"read a stream in that set operation or subquery");
	if (refers_outside((Node *) core, &depth))
		view_refuse("The subquery would need every past row for each row of the outer query.",
					"Group the stream by the column, and join to the groups.",
					"read a stream in a correlated subquery");
	if (!equal(core, first))
		view_refuse("A view keeps one set of results.",
					"Create a view for each subquery, and combine the views when you read.",
					"summarize streams in two different subqueries");
}

List *
view_find_cores(const QueryDef *def, Query *query)
{
	CoreSearch search = {def, NIL};
	ListCell *cell;

	prepare_levels((Node *) query, unconstify(QueryDef *, def));
	collect_cores((Node *) query, &search);
	if (search.cores == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("the SELECT of view \"%s\" names no stream", def->name),
				errhint("Name a stream in FROM, not through another view, or use CREATE VIEW."));
	foreach (cell, search.cores)
		check_core(lfirst(cell), linitial(search.cores), query);
	return search.cores;
}
