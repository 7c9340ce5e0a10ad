/*
 * warn_clock.c
 *		Warns of a query that expects to follow the clock, and does not.
 *
 * A view tests each row once.  That misleads if the test is one that a row passes now and would
 * fail later.  The opposite kind picks out late rows or rejects future ones, and is left alone.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"

#include "base/extension.h"
#include "query/origin.h"
#include "query/warn_clock.h"
#include "rewrite/expression.h"
#include "rewrite/inspect.h"

static bool
is_time_type(Oid type)
{
	return TypeCategory(type) == TYPCATEGORY_DATETIME;
}

/* The word, if text opens with one that the server reads as a time relative to the present. */
static const char *
relative_time_word(const char *text)
{
	static const char *const words[] = {"now", "today", "yesterday", "tomorrow"};

	text += strspn(text, " ");
	for (size_t i = 0; i < lengthof(words); i++)
		if (pg_strncasecmp(text, words[i], strlen(words[i])) == 0)
			return words[i];
	return NULL;
}

bool
is_clock(const Node *node)
{
	if (IsA(node, SQLValueFunction))
		return is_time_type(exprType(node));
	if (IsA(node, CoerceViaIO) && is_time_type(exprType(node)))
	{
		const Const *string = (const Const *) ((const CoerceViaIO *) node)->arg;

		if (!IsA(string, Const) || string->constisnull)
			return false;

		/* Folding turns the text into a cstring. */
		if (string->consttype == CSTRINGOID)
			return relative_time_word(DatumGetCString(string->constvalue)) != NULL;
		return string->consttype == TEXTOID &&
			   relative_time_word(TextDatumGetCString(string->constvalue)) != NULL;
	}
	return name_among(called_name(node),
					  "now transaction_timestamp statement_timestamp clock_timestamp timeofday");
}

/* Sets *trend to 1 if node rises as time passes, or to -1 if it falls.  False if neither. */
static bool
find_trend(Node *node, int *trend)
{
	if (node == NULL || IsA(node, Query))
		return false;

	const char *name = called_name(node);
	List *operands = NIL;

	if (name_among(name, "- age"))
		operands = IsA(node, OpExpr) ? ((OpExpr *) node)->args : ((FuncExpr *) node)->args;
	if (is_clock(node) || (name_among(name, "age") && list_length(operands) == 1))
	{
		*trend = 1;
		return true;
	}
	if (operands == NIL)
		return expression_tree_walker(node, find_trend, trend);
	if (list_length(operands) == 2 && find_trend(linitial(operands), trend))
		return true;
	if (!find_trend(llast(operands), trend))
		return false;
	*trend = -*trend;
	return true;
}

static int
trend_of(Node *node)
{
	int trend = 0;

	find_trend(node, &trend);
	return trend;
}

/* A table's column that is compared with the clock is a lookup, made as the row is processed. */
static bool
uses_stream_row(const Reads *reads, Node *node)
{
	Oid arrival_time = extension_function("arrival_time");
	ListCell *cell;

	foreach (cell, origin_find(node, T_Var))
		if (!OidIsValid(origin_relation(lfirst(cell))) ||
			list_member_oid(reads->streams, origin_relation(lfirst(cell))))
			return true;
	return tree_calls_function(node, &arrival_time);
}

/* As in expires_at > now(), which asks whether the row is still valid when it is processed. */
static bool
is_validity_test(const Node *column, const Node *clock)
{
	return IsA(column, Var) && is_clock(clock) &&
		   (exprType(clock) != DATEOID || exprType(column) == DATEOID);
}

static bool
fails_with_age(const OpExpr *test)
{
	if (list_length(test->args) != 2)
		return false;

	const char *name = called_name((const Node *) test);
	bool reversed = name_among(name, "< <= <@");
	Node *greater = reversed ? lsecond(test->args) : linitial(test->args);
	Node *lesser = reversed ? linitial(test->args) : lsecond(test->args);

	if (name_among(name, "< <= > >="))
		return trend_of(greater) < trend_of(lesser) && !is_validity_test(greater, lesser);
	if (name_among(name, "@> <@"))
		return trend_of(greater) != 0;
	return name_among(name, "= &&") && trend_of(greater) != trend_of(lesser);
}

/* Folding puts in the bodies of simple SQL functions, and takes NOT into its comparison. */
static bool
tests_recency(const Reads *reads, Level *level, Node *expression)
{
	Node *expanded = origin_expand(reads, level, eval_const_expressions(NULL, expression));
	ListCell *cell;

	foreach (cell, origin_find(expanded, T_OpExpr))
		if (fails_with_age(lfirst(cell)) && uses_stream_row(reads, lfirst(cell)))
			return true;
	foreach (cell, origin_find(expanded, T_FuncExpr))
		if (name_among(called_name(lfirst(cell)), "overlaps") && trend_of(lfirst(cell)) != 0 &&
			uses_stream_row(reads, lfirst(cell)))
			return true;
	return false;
}

static bool
level_tests_recency(const Reads *reads, Level *level)
{
	Query *query = level->query;
	List *tests = list_make1(query->jointree->quals);
	ListCell *cell;

	foreach (cell, origin_find((Node *) query->jointree, T_JoinExpr))
		tests = lappend(tests, lfirst_node(JoinExpr, cell)->quals);
	foreach (cell, origin_find((Node *) list_make2(query->targetList, query->havingQual), T_Aggref))
		tests = lappend(lappend(tests, lfirst_node(Aggref, cell)->aggfilter),
						lfirst_node(Aggref, cell)->args);
	return tests_recency(reads, level, (Node *) tests);
}

void
warn_of_recency_filter(const QueryDef *def, const ViewShape *shape)
{
	const Reads *reads = reads_survey(shape->core, def->sources);
	ListCell *cell;

	foreach (cell, reads->levels)
	{
		Level *level = lfirst(cell);

		if (level->items == NIL || !level_tests_recency(reads, level))
			continue;
		ereport(WARNING, errmsg("view \"%s\" compares rows with the clock only once", def->name),
				errdetail("A row that passes when it is processed stays in the view as it ages."),
				reads_are_joined(reads)
					? errhint("Give retain and retain_column to remove old results.")
					: errhint("Give window_time to make the view slide, or retain and "
							  "retain_column to go by the rows' own time."));
		return;
	}
}

typedef struct LiteralSearch
{
	const char *sql;
	const char *word;
} LiteralSearch;

static bool
find_relative_literal(Node *node, LiteralSearch *search)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, find_relative_literal, search, 0);
	if (!IsA(node, Const))
		return expression_tree_walker(node, find_relative_literal, search);

	const Const *literal = (const Const *) node;

	if (literal->location < 0 || !is_time_type(literal->consttype))
		return false;
	Assert((size_t) literal->location < strlen(search->sql));
	if (search->sql[literal->location] == '\'')
		search->word = relative_time_word(search->sql + literal->location + 1);
	return search->word != NULL;
}

void
warn_of_frozen_time(const QueryDef *def, const Query *parsed)
{
	LiteralSearch search = {def->sql, NULL};

	if (find_relative_literal((Node *) unconstify(Query *, parsed), &search))
		ereport(WARNING, errmsg("'%s' in query \"%s\" is a fixed time", search.word, def->name),
				errdetail("It has been read once, and will not follow the clock."),
				errhint("Use now() or current_date. To make a view slide, give window_time."));
}
