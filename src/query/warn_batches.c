/*
 * warn_batches.c
 *		Warns of an action whose effect depends on where batches end.
 *
 * Counts, sums, extremes and collections of a batch can be put together again, by the statement
 * or by whoever reads what it writes.  They draw a warning only when tested or overwritten.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"

#include "join/window.h"
#include "query/origin.h"
#include "query/warn_batches.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"

#define MEANS_AND_SPREADS                                                                          \
	"avg stddev stddev_pop stddev_samp variance var_pop var_samp corr covar_pop covar_samp "       \
	"regr_avgx regr_avgy regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy"

static bool
is_integer(Node *node, int64 value)
{
	const Const *constant = (const Const *) strip_implicit_coercions(node);

	if (constant == NULL || !IsA(constant, Const) || constant->constisnull)
		return false;
	return (constant->consttype == INT4OID && DatumGetInt32(constant->constvalue) == value) ||
		   (constant->consttype == INT8OID && DatumGetInt64(constant->constvalue) == value);
}

/* Whether "total > bound", or >= if or_equal, only asks whether some row exists. */
static bool
exceeds_by_one_row(Node *total, Node *bound, bool or_equal)
{
	const char *name = called_name(strip_implicit_coercions(total));

	if (name_among(name, "count"))
		return is_integer(bound, or_equal ? 1 : 0);
	if (origin_find(total, T_Aggref) == NIL)
		return name_among(called_name(strip_implicit_coercions(bound)), "min");
	return name_among(name, "max") && origin_find(bound, T_Aggref) == NIL;
}

/* Whether a condition on aggregates can hold for some rows and for none of their parts. */
static bool
tests_total(Node *test, void *context)
{
	if (origin_find(test, T_Aggref) == NIL || IsA(test, NullTest))
		return false;
	if (IsA(test, BoolExpr) && !is_notclause(test))
		return expression_tree_walker(test, tests_total, context);

	const char *name = called_name(test);

	if (!IsA(test, OpExpr) || list_length(((OpExpr *) test)->args) != 2)
		return !name_among(name, "bool_or");

	Node *left = linitial(((OpExpr *) test)->args);
	Node *right = lsecond(((OpExpr *) test)->args);

	if (name_among(name, "> >="))
		return !exceeds_by_one_row(left, right, name_among(name, ">="));
	if (name_among(name, "< <="))
		return !exceeds_by_one_row(right, left, name_among(name, "<="));

	/* Leaving out a sum of zero changes no total. */
	return !(name_among(name, "<>") && name_among(called_name(left), "count sum") &&
			 is_integer(right, 0));
}

/* The latest time of a batch is as a rule the latest of all, so it may replace the last. */
static bool
holds_total(Node *value)
{
	ListCell *cell;

	foreach (cell, origin_find(value, T_Aggref))
	{
		const char *name = called_name(lfirst(cell));

		if (name_among(name, "count sum") ||
			(name_among(name, "min max") &&
			 TypeCategory(exprType(lfirst(cell))) != TYPCATEGORY_DATETIME))
			return true;
	}
	return false;
}

static bool
uses_relation(Node *expanded, Oid relation)
{
	ListCell *cell;

	foreach (cell, origin_find(expanded, T_Var))
		if (origin_relation(lfirst(cell)) == relation)
			return true;
	return false;
}

/* Whether one of the assignments puts a batch's total in place of the stored one, untested. */
static bool
overwrites(const Reads *reads, Level *level, List *assignments, Node *condition)
{
	Oid target = rt_fetch(level->query->resultRelation, level->query->rtable)->relid;
	ListCell *cell;

	if (holds_total(origin_expand(reads, level, condition)))
		return false;
	foreach (cell, assignments)
	{
		Node *value = origin_expand(reads, level, lfirst(cell));

		if (holds_total(value) && !uses_relation(value, target))
			return true;
	}
	return false;
}

static bool
loses_totals(const Reads *reads, Level *level)
{
	const Query *query = level->query;
	const OnConflictExpr *conflict = query->onConflict;
	ListCell *cell;

	if (conflict && conflict->action == ONCONFLICT_NOTHING)
		return holds_total(origin_expand(reads, level, (Node *) query->targetList));
	if (conflict)
		return overwrites(reads, level, conflict->onConflictSet, conflict->onConflictWhere);
	foreach (cell, query->mergeActionList)
	{
		const MergeAction *action = lfirst(cell);

		if (action->commandType == CMD_UPDATE &&
			overwrites(reads, level, action->targetList, action->qual))
			return true;
	}
	return query->commandType == CMD_UPDATE &&
		   overwrites(reads, level, query->targetList, query->jointree->quals);
}

static bool
reads_relation(const RangeTblEntry *entry, void *relation)
{
	return entry->relid == *(Oid *) relation && entry->inFromCl;
}

/* Whether the statement adds rows without regard to those that earlier batches added. */
static bool
appends(const Reads *reads)
{
	ListCell *cell;

	foreach (cell, reads->levels)
	{
		const Query *query = ((Level *) lfirst(cell))->query;

		if (query->commandType == CMD_INSERT && query->onConflict == NULL &&
			!tree_has_entry((Node *) reads->top->query, reads_relation,
							&rt_fetch(query->resultRelation, query->rtable)->relid))
			return true;
	}
	return false;
}

/* The first thing in level that needs more rows than a batch has, or NULL. */
static const char *
find_dependence(const Reads *reads, Level *level)
{
	Query *query = level->query;
	Node *outputs = (Node *) list_make2(query->targetList, query->havingQual);
	bool appending = appends(reads);
	ListCell *cell;

	if (tests_total(origin_expand(reads, level, query->havingQual), NULL))
		return "HAVING";
	if (query->commandType == CMD_SELECT &&
		tests_total(origin_expand(reads, level, query->jointree->quals), NULL))
		return "a condition on an aggregate";
	foreach (cell, origin_find(outputs, T_Aggref))
	{
		const Aggref *aggregate = lfirst(cell);
		const char *name = called_name(lfirst(cell));

		if (aggregate->aggdistinct && name_among(name, "count sum"))
			return psprintf("%s(DISTINCT)", name);
		if (name_among(name, MEANS_AND_SPREADS) || AGGKIND_IS_ORDERED_SET(aggregate->aggkind))
			return psprintf("%s()", get_func_name(aggregate->aggfnoid));
	}

	/* Unless rows are appended, the next three only pick the row that an upsert is to use. */
	foreach (cell, origin_find(outputs, T_WindowFunc))
		if (appending || !name_among(called_name(lfirst(cell)), "row_number"))
			return psprintf("window function %s()",
							get_func_name(lfirst_node(WindowFunc, cell)->winfnoid));
	if (query->limitCount && (appending || !is_integer(query->limitCount, 1)))
		return "LIMIT";
	if (appending && level->users != NIL && query->distinctClause)
		return "DISTINCT";
	if (appending && level->users != NIL && query->groupClause && !query->hasAggs)
		return "GROUP BY";
	if (appending && level->users != NIL && query->setOperations &&
		!is_union_all(query->setOperations))
		return "a set operation";
	return query->limitOffset && !is_integer(query->limitOffset, 0) ? "OFFSET" : NULL;
}

/* The only LIMIT that a join allows beneath it.  It sees the window, and not a batch. */
static bool
is_as_of_lookup(const QueryDef *def, const Level *level)
{
	return def->holds_rows && level->degree == 1 && level->query->limitCount &&
		   window_serves_pattern(def);
}

void
warn_of_batch_dependence(const QueryDef *def, const Query *query)
{
	const Reads *reads = reads_survey(reads_rewrite(copyObjectImpl(query)), def->sources);
	ListCell *cell;

	foreach (cell, reads->levels)
	{
		Level *level = lfirst(cell);
		const char *construct =
			level->items && !is_as_of_lookup(def, level) ? find_dependence(reads, level) : NULL;

		if (construct == NULL)
			continue;
		ereport(WARNING,
				errmsg("%s in action \"%s\" sees one batch at a time", construct, def->name),
				errdetail("A batch may hold one row or thousands, so the result depends on load."),
				errhint("Compute it in a view, with dsqos.create_view(), or add counts and sums "
						"up in a table with ON CONFLICT DO UPDATE."));
		return;
	}
	foreach (cell, reads->levels)
	{
		if (!loses_totals(reads, lfirst(cell)))
			continue;
		ereport(WARNING, errmsg("action \"%s\" keeps the aggregate of one batch only", def->name),
				errdetail("It does not combine the batch's value with the stored one."),
				errhint("Add to the stored value, as in SET n = t.n + EXCLUDED.n, or use "
						"greatest() or least()."));
		return;
	}
}
