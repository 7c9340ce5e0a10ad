/*
 * weight_warning.c
 *		Warns of a view's aggregates that ignore dsqos.weight().
 */
#include "postgres.h"

#include "access/table.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "base/extension.h"
#include "base/subtransaction.h"
#include "catalog/query_function.h"
#include "catalog/stream_catalog.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"
#include "rewrite/reads.h"
#include "stream/condition.h"
#include "view/aggregate.h"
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

typedef struct Proof
{
	const QueryDef *def;
	const StreamDef *stream;
	int place; /* of the stream, in the range table */
	List *known;
	bool holds;
} Proof;

/* Simplifying calls functions, so each side is simplified as its own owner. */
static void
prove_keep_if(void *argument)
{
	Proof *proof = argument;
	Relation table = table_open(proof->stream->stream, AccessShareLock);
	Node *keep_if = (Node *) condition_plan(table, proof->stream->shed.keep_if, "keep_if");
	Identity caller = query_become_owner(proof->def);
	List *known = NIL;
	ListCell *cell;

	/* A clause such as random() < 0.1 says nothing of another like it. */
	foreach (cell, make_ands_implicit((Expr *) eval_const_expressions(
					   NULL, (Node *) make_ands_explicit(proof->known))))
		if (!contain_mutable_functions(lfirst(cell)))
			known = lappend(known, lfirst(cell));
	ChangeVarNodes(keep_if, 1, proof->place, 0);
	proof->holds = predicate_implied_by(list_make1(keep_if), known, false);
	identity_leave(caller);
	table_close(table, AccessShareLock);
}

/* Whether every row that passes level's WHERE and the filter is one that is never shed. */
static bool
sees_only_spared(const QueryDef *def, Query *level, Expr *filter)
{
	Proof proof = {.def = def, .stream = stream_catalog_get(linitial_oid(def->sources))};
	ListCell *cell;

	if (proof.stream == NULL || proof.stream->shed.keep_if == NULL ||
		proof.stream->weight_column != NULL || list_length(def->sources) > 1 ||
		reads_are_joined(reads_survey(level, def->sources)))
		return false;
	foreach (cell, level->rtable)
		if (lfirst_node(RangeTblEntry, cell)->relid == proof.stream->stream)
			proof.place = foreach_current_index(cell) + 1;
	proof.known = list_concat_copy(make_ands_implicit((Expr *) level->jointree->quals),
								   make_ands_implicit(filter));
	return proof.place > 0 && subtransaction_try(prove_keep_if, &proof) == NULL && proof.holds;
}

/* False only where it is plain that the rows of one value of key have different draws. */
static bool
may_be_shed_key(const StreamDef *stream, const Query *level, const Expr *key)
{
	const Var *column = (const Var *) key;
	ListCell *cell;

	if (stream->weight_column != NULL)
		return true;
	if (!IsA(key, Var) || column->varlevelsup > 0 ||
		rt_fetch(column->varno, level->rtable)->relid != stream->stream)
		return stream->shed.shed_key != NIL;
	foreach (cell, stream->shed.shed_key)
		if (get_attnum(stream->stream, lfirst(cell)) == column->varattno)
			return true;
	return false;
}

/* count_distinct() and standard_error() are right only if their key is what the draws went by. */
static void
warn_if_draws_differ(const QueryDef *def, const Query *level, const Aggref *aggregate)
{
	const Expr *key = aggregate_key(aggregate);
	bool keyed = false;
	ListCell *cell;

	foreach (cell, def->sources)
	{
		const StreamDef *stream = stream_catalog_get(lfirst_oid(cell));

		keyed |=
			stream && (key ? may_be_shed_key(stream, level, key) : stream->shed.shed_key != NIL);
	}
	if (!keyed && aggregate_is_ours(aggregate->aggfnoid, "count_distinct"))
		ereport(
			WARNING,
			errmsg("dsqos.count_distinct() in view \"%s\" counts something other than a shed_key",
				   def->name),
			errdetail("Its stream may shed rows, and the count is then biased."),
			errhint("Make the key the stream's shed_key."));
	else if (keyed && key == NULL && aggregate_is_ours(aggregate->aggfnoid, "standard_error"))
		ereport(WARNING,
				errmsg("dsqos.standard_error() in view \"%s\" ignores the shed_key", def->name),
				errdetail("The rows of a key are shed together, so the error may be far larger."),
				errhint("Use dsqos.standard_error(x, dsqos.weight(), key)."));
}

static bool
any_sheds(List *streams)
{
	ListCell *cell;

	foreach (cell, streams)
	{
		const StreamDef *stream = stream_catalog_get(lfirst_oid(cell));

		if (stream && stream->qos.max_loss > 0)
			return true;
	}
	return false;
}

/* Returns whether the part stores rows of a sample, which the read side may aggregate. */
static bool
warn_of_part(const QueryDef *def, const ViewShape *shape)
{
	ListCell *cell;

	foreach (cell, shape->aggregates)
	{
		Aggref *aggregate = lfirst(cell);

		if (sees_only_spared(def, shape->core, aggregate->aggfilter))
			continue;
		warn_if_unweighted(def, shape->core, aggregate->aggfnoid, aggregate->args,
						   aggregate->aggdistinct != NIL);
		warn_if_draws_differ(def, shape->core, aggregate);
	}
	return shape->aggregates == NIL && !sees_only_spared(def, shape->core, NULL);
}

void
view_warn_unweighted(const QueryDef *def)
{
	Query *query = query_function_load(def);
	bool stores_sample = false;
	ListCell *cell;

	foreach (cell, view_shapes(def, copyObject(query)))
	{
		const ViewShape *shape = lfirst(cell);
		QueryDef part = *def;

		part.sources = shape->layout.streams;
		if (shape->layout.nparts == 1 || any_sheds(part.sources))
			stores_sample |= warn_of_part(&part, shape);
	}
	if (stores_sample)
	{
		view_find_cores(def, query); /* for its writing out of WITH */
		warn_of_read_side(def, reads_survey(query, def->sources)->top);
	}
}

void
view_warn_if_shed(const QueryDef *def)
{
	if (any_sheds(def->sources))
		view_warn_unweighted(def);
}
