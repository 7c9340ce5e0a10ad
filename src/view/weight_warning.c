/*
 * weight_warning.c
 *		Warns of a view's aggregates that ignore dsqos.weight().
 */
#include "postgres.h"

#include "access/table.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "base/extension.h"
#include "catalog/query_function.h"
#include "catalog/stream_catalog.h"
#include "rewrite/expression.h"
#include "rewrite/reads.h"
#include "stream/condition.h"
#include "stream/keep_if.h"
#include "view/canonical.h"
#include "view/find_split.h"
#include "view/shape.h"
#include "view/weight_warning.h"

#define NO_WEIGHT_HELPS                                                                            \
	"For an exact result, read only rows that keep_if spares, or a stream whose max_loss is 0."

static const char *
advice_for(Oid aggregate, bool distinct)
{
	static const struct
	{
		const char *names;
		const char *advice;
	} known[] = {
		{" count ", "Estimate the count with sum(dsqos.weight())."},
		{" sum ", "Estimate the sum with sum(x * dsqos.weight())."},
		{" avg ", "Estimate the mean with sum(x * dsqos.weight()) / sum(dsqos.weight())."},
		{" min max bool_and bool_or every bit_and bit_or first last ",
		 "One shed row can decide it, and no weight makes up for that. " NO_WEIGHT_HELPS},
		{" stddev stddev_pop stddev_samp variance var_pop var_samp ",
		 "Work it out from the sums of dsqos.weight(), x * dsqos.weight() and x * x * dsqos.weight()."},
		{" percentile_cont percentile_disc mode tdigest tdigest_percentile tdigest_percentile_of ",
		 "The sample leans towards quiet periods. Use dsqos.percentile() of "
		 "dsqos.sketch(x, dsqos.weight())."},
		{" sketch ", "Use dsqos.sketch(x, dsqos.weight())."},
	};
	const char *name = psprintf(" %s ", get_func_name(aggregate));

	if (distinct || strcmp(name, " hll_add_agg ") == 0)
		return "Values that only shed rows had are missed. "
			   "To count the values of the stream's shed_key, use dsqos.count_distinct(key, dsqos.weight()). " NO_WEIGHT_HELPS;
	for (size_t i = 0; i < lengthof(known); i++)
		if (strstr(known[i].names, name))
			return known[i].advice;
	return "Pass it dsqos.weight() if it takes a weight. " NO_WEIGHT_HELPS;
}

static void
warn_if_unweighted(const QueryDef *def, Query *level, Oid aggregate, List *arguments, bool distinct)
{
	Oid weight = extension_function("weight");

	if (!tree_calls_function(view_canonical(level, (Node *) arguments), &weight))
		ereport(WARNING,
				errmsg("aggregate %s in view \"%s\" ignores dsqos.weight()",
					   format_procedure(aggregate), def->name),
				errdetail("Its stream may shed rows, and it then sees only a sample."),
				errhint("%s", advice_for(aggregate, distinct)));
}

static bool
collect_aggregates(Node *node, List **aggregates)
{
	if (node == NULL || IsA(node, Query))
		return false;
	if (IsA(node, Aggref) || (IsA(node, WindowFunc) && ((WindowFunc *) node)->winagg))
	{
		*aggregates = list_append_unique(*aggregates, node);
		return false;
	}
	return expression_tree_walker(node, collect_aggregates, aggregates);
}

/* Warns of the first aggregates that stored rows meet on reading.  False if they meet none. */
static bool
warn_of_read_side(const QueryDef *def, const Level *at)
{
	Query *level = at->query;
	List *aggregates = NIL;
	bool met = false;
	ListCell *cell;

	foreach (cell, at->items)
	{
		const FromItem *item = lfirst(cell);

		if (item->below != NULL && !item->rte->lateral)
			met |= warn_of_read_side(def, item->below);
	}
	if (met)
		return true;
	collect_aggregates((Node *) list_make2(level->targetList, level->havingQual), &aggregates);
	foreach (cell, aggregates)
	{
		const Aggref *plain = lfirst(cell);
		const WindowFunc *windowed = lfirst(cell);

		if (IsA(lfirst(cell), Aggref))
			warn_if_unweighted(def, level, plain->aggfnoid, plain->args, plain->aggdistinct != NIL);
		else
			warn_if_unweighted(def, level, windowed->winfnoid, windowed->args, false);
	}
	return aggregates != NIL;
}

/* The keep_if of the view's only stream, as level would write it; or NULL. */
static Node *
keep_if_at(const QueryDef *def, const Query *level)
{
	const StreamDef *stream =
		list_length(def->sources) == 1 ? stream_catalog_get(linitial_oid(def->sources)) : NULL;
	List *places = NIL;
	Node *condition = NULL;
	ListCell *cell;

	if (stream == NULL || stream->shed.keep_if == NULL || stream->weight_column != NULL)
		return NULL;
	foreach (cell, level->rtable)
		if (lfirst_node(RangeTblEntry, cell)->relid == stream->stream)
			places = lappend_int(places, foreach_current_index(cell) + 1);
	if (list_length(places) != 1)
		return NULL;

	Relation table = table_open(stream->stream, AccessShareLock);

	if (keep_if_fault(table, stream->shed.keep_if) == NULL)
	{
		condition = (Node *) condition_analyse(table, stream->shed.keep_if, "keep_if");
		ChangeVarNodes(condition, 1, linitial_int(places), 0);
	}
	table_close(table, AccessShareLock);
	return condition;
}

/* Whether every row that passes level's WHERE and the filter is one that is never shed. */
static bool
sees_only_spared(const QueryDef *def, const Query *level, Expr *filter)
{
	Node *keep_if = keep_if_at(def, level);
	List *known = list_concat(make_ands_implicit((Expr *) copyObject(level->jointree->quals)),
							  make_ands_implicit(filter));

	return keep_if != NULL &&
		   predicate_implied_by(list_make1(eval_const_expressions(NULL, keep_if)),
								(List *) eval_const_expressions(NULL, (Node *) known), false);
}

void
view_warn_unweighted(const QueryDef *def)
{
	Query *query = query_function_load(def);
	ViewShape *shape = view_shape(def, copyObject(query));
	ListCell *cell;

	foreach (cell, shape->aggregates)
	{
		Aggref *aggregate = lfirst(cell);

		if (!sees_only_spared(def, shape->core, aggregate->aggfilter))
			warn_if_unweighted(def, shape->core, aggregate->aggfnoid, aggregate->args,
							   aggregate->aggdistinct != NIL);
	}
	if (shape->aggregates == NIL && !sees_only_spared(def, shape->core, NULL))
	{
		view_find_cores(def, query); /* for its writing out of WITH */
		warn_of_read_side(def, reads_survey(query, def->sources)->top);
	}
}

void
view_warn_if_shed(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, def->sources)
	{
		const StreamDef *stream = stream_catalog_get(lfirst_oid(cell));

		if (stream && stream->qos.max_loss > 0)
		{
			view_warn_unweighted(def);
			return;
		}
	}
}
