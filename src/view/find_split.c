/*
 * find_split.c
 *		Finds the levels of a view's SELECT at which its results are kept.
 *
 * A FROM clause is "additive" if its rows over two batches are its rows over the one
 * plus its rows over the other.  A core is an outermost SELECT whose FROM and
 * WHERE are additive.  That much runs on each batch.  The core's own grouping is
 * what makes the stored results small, and all else is applied when the view is read.
 *
 * A SELECT that reads a stream and cannot be a core is given one beneath it, by decorrelate.c,
 * separate_groups.c or else isolate_read.c.  Each core is a stored part.  A restore must find the
 * same parts in the same order, though it may respell the SELECT.  So two cores share a part only
 * if they are copies of one piece of the text.  While the search lasts, a Query's queryId says
 * which piece it is.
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
#include "rewrite/inspect.h"
#include "rewrite/sublinks.h"
#include "view/decorrelate.h"
#include "view/find_split.h"
#include "view/isolate_read.h"
#include "view/layout.h"
#include "view/order.h"
#include "view/separate_groups.h"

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
	bool restated; /* some SELECT had to be given a core */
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

/* A plain WITH query for one reference: WITH RECURSIVE cte SELECT * FROM cte. */
static CommonTableExpr *
enclose_recursion(const CommonTableExpr *cte, const RangeTblEntry *reference)
{
	CommonTableExpr *plain = makeNode(CommonTableExpr);
	CommonTableExpr *recursive = copyObjectImpl(cte);
	RangeTblEntry *entry = copyObjectImpl(reference);
	Query *query = select_from(entry);

	entry->ctelevelsup = 0;
	recursive->cterefcount = 1;
	IncrementVarSublevelsUp(recursive->ctequery, 1, 2);
	query->cteList = list_make1(recursive);
	query->hasRecursive = true;
	for (int i = 0; i < list_length(entry->coltypes); i++)
	{
		Var *column =
			makeVar(1, (AttrNumber) (i + 1), list_nth_oid(entry->coltypes, i),
					list_nth_int(entry->coltypmods, i), list_nth_oid(entry->colcollations, i), 0);

		query_add_output(query, (Expr *) column)->resname =
			strVal(list_nth(entry->eref->colnames, i));
	}
	plain->ctequery = (Node *) query;
	return plain;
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
			inline_cte_reference(entry, inlining->cte->cterecursive
											? enclose_recursion(inlining->cte, entry)
											: inlining->cte);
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
	query->hasRecursive = false;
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

/* Whether its WITH has just one query, a recursive one, and no stream is read elsewhere. */
static bool
only_recurses(const QueryDef *def, Query *query)
{
	const CommonTableExpr *cte = list_length(query->cteList) == 1 ? linitial(query->cteList) : NULL;

	return cte && cte->cterecursive && cte->cterefcount > 0 &&
		   streams_named(def, (Query *) cte->ctequery) == streams_named(def, query);
}

static bool
prepare_levels(Node *node, void *def)
{
	if (node == NULL)
		return false;

	/* A recursive query must stay a UNION. */
	if (IsA(node, CommonTableExpr))
	{
		Query *recursion = castNode(Query, ((CommonTableExpr *) node)->ctequery);

		inline_with_clause(recursion);
		return query_tree_walker(recursion, prepare_levels, def, 0);
	}
	if (!IsA(node, Query))
		return expression_tree_walker(node, prepare_levels, def);

	Query *query = (Query *) node;

	if (streams_named(def, query) == 0)
		return false;
	if (query->rowMarks != NIL)
		view_refuse("Its rows are kept long after the locks would be released.",
					"Leave the clause out, or use dsqos.create_action().",
					"use FOR UPDATE or FOR SHARE");
	if (!only_recurses(def, query))
		inline_with_clause(query);
	if (query->cteList == NIL && query->setOperations && is_union_all(query->setOperations))
		query = push_down_union(query);
	return query_tree_walker(query, prepare_levels, def, QTW_IGNORE_JOINALIASES);
}

static bool has_additive_from(const QueryDef *def, Query *query);

/* A branch with no stream is not additive: its rows would come again with every batch. */
static bool
is_additive(const QueryDef *def, Query *query)
{
	ListCell *cell;

	if (query->setOperations == NULL)
		return !query_relates_rows(query) && has_additive_from(def, query);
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
			return 0;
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
	{
		Query *rows = (Query *) lfirst_node(SubLink, cell)->subselect;

		if (sublink_works_row_by_row(lfirst(cell)) && has_additive_from(def, rows))
			count += streams_named(def, rows);
	}
	foreach (cell, query->rtable)
	{
		RangeTblEntry *entry = lfirst(cell);
		Query *rows = entry->subquery;

		if (entry->rtekind == RTE_SUBQUERY && entry->lateral && rows->limitCount &&
			!rows->hasAggs && !rows->groupClause && has_additive_from(def, rows))
			count += streams_named(def, rows);
	}
	return count;
}

static bool
has_additive_from(const QueryDef *def, Query *query)
{
	int additive = count_additive(def, query, (Node *) query->jointree);

	return additive > 0 && additive + count_sought(def, query) == streams_named(def, query);
}

/* Counts the FROM entries, or branches, that yield a stream's rows rather than a summary. */
static int
count_row_sources(const QueryDef *def, const Query *query)
{
	int count = 0;
	ListCell *cell;

	check_stack_depth();
	foreach (cell, query->rtable)
	{
		const RangeTblEntry *entry = lfirst(cell);
		const Query *below = entry->rtekind == RTE_SUBQUERY ? entry->subquery : NULL;

		if (below == NULL)
			count += names_stream(def, entry);
		else if (!query_relates_rows(below) &&
				 (below->setOperations == NULL || is_union_all(below->setOperations)))
			count += count_row_sources(def, below) > 0;
	}
	return count;
}

void
view_refuse_join_among_parts(void)
{
	view_refuse(
		"A join of streams is kept by its window, and must be all that the view stores.",
		"Create a view of the join alone, with a window, and combine the views when you read.",
		"join streams' rows here");
}

/* Whether a SELECT whose rows count only as a set can do with one of each row of its FROM. */
static bool
ignores_repeats(Query *query)
{
	Oid none = InvalidOid; /* a running function has calls with no function; see reads.c */

	return !query_relates_rows(query) && !tree_calls_function((Node *) query, &none) &&
		   !contain_volatile_functions((Node *) query);
}

/* Has a core of rows store each only once, if equal rows cannot be told apart. */
static void
drop_repeats(Query *core)
{
	ListCell *cell;

	if (core->sortClause || core->hasTargetSRFs ||
		contain_mutable_functions((Node *) core->targetList))
		return;
	if (core->targetList == NIL)
		query_add_output(core, (Expr *) makeBoolConst(true, false));
	foreach (cell, core->targetList)
		if (order_has_spellings((Node *) lfirst_node(TargetEntry, cell)->expr))
			return;
	foreach (cell, core->targetList)
		core->distinctClause = lappend(core->distinctClause, compare_by(lfirst(cell), NULL));
}

static void search_level(CoreSearch *search, Query *query, bool as_set);

static bool
search_expression(Node *node, CoreSearch *search)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
	{
		search_level(search, (Query *) node, false);
		return false;
	}
	if (!IsA(node, SubLink))
		return expression_tree_walker(node, search_expression, search);

	SubLink *sublink = (SubLink *) node;
	Query *rows = castNode(Query, sublink->subselect);
	SubLinkType type = sublink->subLinkType;

	if (type == EXISTS_SUBLINK && !query_relates_rows(rows) && !rows->setOperations &&
		!rows->hasTargetSRFs && streams_named(search->def, rows) > 0)
		rows->targetList = rows->sortClause = NIL;
	search_expression(sublink->testexpr, search);
	search_level(search, rows,
				 type == EXISTS_SUBLINK || type == ANY_SUBLINK || type == ALL_SUBLINK);
	return false;
}

static void
search_branches(CoreSearch *search, Query *query, Node *node, bool as_set)
{
	check_stack_depth();
	if (IsA(node, RangeTblRef))
	{
		search_level(search, rt_fetch(((RangeTblRef *) node)->rtindex, query->rtable)->subquery,
					 as_set);
		return;
	}

	SetOperationStmt *operation = castNode(SetOperationStmt, node);

	as_set = !operation->all || (as_set && operation->op == SETOP_UNION);
	search_branches(search, query, operation->larg, as_set);
	search_branches(search, query, operation->rarg, as_set);
}

/* For a SELECT whose groups could be a core, but for what its select list or HAVING reads. */
static bool
sink_groups(const QueryDef *def, Query *query)
{
	Query *outer = separate_groups(query);
	Query *groups = outer ? linitial_node(RangeTblEntry, outer->rtable)->subquery : NULL;

	if (groups == NULL || !has_additive_from(def, groups) || refers_outside((Node *) groups))
		return false;
	*query = *outer;
	return true;
}

/* Puts a core beneath a SELECT that cannot be one, if its FROM yields a stream's rows. */
static void
give_core(CoreSearch *search, Query *query, bool as_set)
{
	const QueryDef *def = search->def;
	int sources = count_row_sources(def, query);

	if (sources > 0 && sources + count_sought(def, query) > 1)
		view_refuse_join_among_parts();
	search->restated |= sources > 0;
	if (sources == 0 || (has_additive_from(def, query) && decorrelate(query)) ||
		sink_groups(def, query))
		return;
	for (int rtindex = 1; rtindex <= list_length(query->rtable); rtindex++)
	{
		RangeTblEntry *entry = rt_fetch(rtindex, query->rtable);

		if (entry->rtekind == RTE_SUBQUERY
				? !is_additive(def, entry->subquery) || refers_outside((Node *) entry->subquery)
				: !names_stream(def, entry))
			continue;

		Query *rows = isolate_read(query, rtindex);

		if (rows == NULL)
			return;
		rows->queryId = query->queryId;
		if (as_set)
			drop_repeats(rows);
		return;
	}
}

/* as_set says that it makes no difference how often query yields a row. */
static void
search_level(CoreSearch *search, Query *query, bool as_set)
{
	int flags = QTW_IGNORE_JOINALIASES;

	if (streams_named(search->def, query) == 0)
		return;
	as_set = as_set && ignores_repeats(query);
	if (has_additive_from(search->def, query) && !refers_outside((Node *) query))
	{
		if (as_set)
			drop_repeats(query);
		search->cores = lappend(search->cores, query);
		return;
	}
	if (query->setOperations)
	{
		search_branches(search, query, query->setOperations, as_set);
		flags |= QTW_IGNORE_RT_SUBQUERIES;
	}
	else
		give_core(search, query, as_set);
	query_tree_walker(query, search_expression, search, flags);
}

/* Numbers the Queries from *next, or clears their numbers if next is NULL. */
static bool
number_levels(Node *node, int *next)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, number_levels, next);
	((Query *) node)->queryId = next ? (*next)++ : 0;
	return query_tree_walker((Query *) node, number_levels, next, QTW_IGNORE_JOINALIASES);
}

static List *
add_to_part(const QueryDef *def, List *parts, Query *core)
{
	ListCell *cell;

	foreach (cell, parts)
	{
		const Query *first = linitial(lfirst(cell));

		if ((def->layout == QUERY_LAYOUT_FIRST || first->queryId == core->queryId) &&
			equal(first, core))
		{
			lfirst(cell) = lappend(lfirst(cell), core);
			return parts;
		}
	}
	return lappend(parts, list_make1(core));
}

List *
view_find_cores(const QueryDef *def, Query *query)
{
	CoreSearch search = {.def = def};
	List *parts = NIL;
	int next = 1;
	ListCell *cell;

	number_levels((Node *) query, &next);
	prepare_levels((Node *) query, unconstify(QueryDef *, def));
	search_level(&search, query, false);
	if (search.cores == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("the SELECT of view \"%s\" names no stream", def->name),
				errhint("Name a stream in FROM, not through another view, or use CREATE VIEW."));
	foreach (cell, search.cores)
		parts = add_to_part(def, parts, lfirst(cell));
	number_levels((Node *) query, NULL);
	if (list_length(parts) > MAX_VIEW_PARTS)
		view_refuse("Each is a table, and a statement for every batch.",
					"Split it into several views.", "store more than %d parts", MAX_VIEW_PARTS);
	if (def->layout == QUERY_LAYOUT_FIRST && (search.restated || list_length(parts) > 1))
		view_refuse_in_first_layout();
	return parts;
}
