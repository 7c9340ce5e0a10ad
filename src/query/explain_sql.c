/*
 * explain_sql.c
 *		Prints the pieces of a split view in the user's own names, each on one line.
 *
 * The server prints only whole statements, so a piece is printed in a SELECT over the core's FROM,
 * and cut out of that.  The trees made here are for printing, and could not be run.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/ruleutils.h"

#include "base/extension.h"
#include "query/explain_sql.h"
#include "query/view_readers.h"
#include "rewrite/expression.h"
#include "view/aggregate.h"
#include "view/methods.h"
#include "view/relation.h"

#define END_NAME "dsqos_end_of_piece"

char *
explain_one_line(const char *sql)
{
	StringInfo line = makeStringInfo();

	for (sql += strspn(sql, " \t\r\n"); *sql; sql++)
	{
		if (*sql != '\n')
		{
			appendStringInfoChar(line, *sql);
			continue;
		}
		sql += strspn(sql + 1, " \t\r\n");
		if (sql[1] && line->data[line->len - 1] != ' ')
			appendStringInfoChar(line, ' ');
	}
	return line->data;
}

static const WindowFunc *
running_call(const Running *running, int number)
{
	ListCell *window;
	ListCell *cell;

	foreach (window, running->windows)
		foreach (cell, ((RunningWindow *) lfirst(window))->functions)
			if (((RunningFunction *) lfirst(cell))->number == number)
				return ((RunningFunction *) lfirst(cell))->call;
	elog(ERROR, "there is no running function %d", number);
}

/* Puts back the calls that dsqos has replaced with its own.  A window's OVER is left out. */
static Node *
as_written(Node *node, void *running)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, as_written, running, 0);
	if (running && IsA(node, FuncExpr) &&
		((FuncExpr *) node)->funcid == extension_function("running_value"))
	{
		const Const *number = linitial(((FuncExpr *) node)->args);
		const WindowFunc *call = running_call(running, DatumGetInt32(number->constvalue));
		List *arguments = (List *) as_written((Node *) call->args, running);

		return call->winagg ? (Node *) aggregate_call(call->winfnoid, call->wintype, arguments)
							: (Node *) function_call(call->winfnoid, call->wintype, arguments);
	}
	node = expression_tree_mutator(node, as_written, running);
	if (IsA(node, Aggref) && aggregate_is_ours(((Aggref *) node)->aggfnoid, "sum_intervals"))
		((Aggref *) node)->aggfnoid = F_SUM_INTERVAL;
	return node;
}

static char *
print(Query *query, const Running *running)
{
	query = (Query *) as_written((Node *) query, unconstify(Running *, running));
	return explain_one_line(pg_get_querydef(statement_name_views(query), true));
}

/* Yields "SELECT <value> AS <END_NAME> FROM ...". */
static char *
print_over_core(const ViewShape *shape, const Running *running, Node *value)
{
	Query *select = copyObject(shape->core);

	select->targetList = list_make1(makeTargetEntry((Expr *) value, 1, END_NAME, false));
	select->groupClause = select->groupingSets = select->windowClause = NIL;
	select->distinctClause = select->sortClause = NIL;
	select->havingQual = select->limitCount = select->limitOffset = NULL;
	return print(select, running);
}

char *
explain_source(const ViewShape *shape, const Running *running)
{
	char *sql = print_over_core(shape, running, (Node *) int4_constant(0));

	return strstr(sql, END_NAME) + strlen(END_NAME " ");
}

/* A row's position and its time are calls of no function; see rewrite/reads.h. */
static bool
has_nameless_call(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr) && !OidIsValid(((FuncExpr *) node)->funcid))
		return true;
	return expression_tree_walker(node, has_nameless_call, context);
}

char *
explain_column(const ViewShape *shape, const Running *running, int index)
{
	const ViewLayout *layout = &shape->layout;
	const ViewColumn *column = &layout->columns[index];
	bool aggregates = column->role == COLUMN_STATE || column->role == COLUMN_MARK;
	Node *value = aggregates ? (Node *) column->aggregate : list_nth(shape->expressions, index);

	if (value == NULL || column->role == COLUMN_COUNTED || column->is_set ||
		index == layout->session_key || (column->role == COLUMN_ARGUMENT && IsA(value, Const)) ||
		(column->role == COLUMN_VALUE && IsA(value, Const) && layout->top.turn > 0 &&
		 (index == layout->top.turn || (view_has_top(layout) && index == layout->top.seat))) ||
		has_nameless_call(as_written(value, unconstify(Running *, running)), NULL))
		return NULL;

	char *piece = strstr(print_over_core(shape, running, value), "SELECT ") + strlen("SELECT ");
	char *end = strstr(piece, " AS " END_NAME);

	/* The server prints no AS for a column that has this name already. */
	return end ? pnstrdup(piece, end - piece) : pstrdup(END_NAME);
}

char *
explain_part_name(int part, int nparts)
{
	return nparts == 1 ? "stored" : psprintf("stored_%d", part + 1);
}

/* The entry prints as a relation whose columns are named for what they hold. */
static void
name_kept_entry(RangeTblEntry *entry, const ViewShape *shape, const Running *running, char *name)
{
	ListCell *cell;

	foreach (cell, entry->eref->colnames)
	{
		int index = foreach_current_index(cell);

		if (index < shape->layout.ncolumns)
		{
			char *label = explain_column(shape, running, index);

			lfirst(cell) = makeString(label ? label : "arrival_order");
		}
	}
	entry->rtekind = RTE_CTE;
	entry->ctename = name;
	entry->alias = NULL;
	entry->eref->aliasname = name;
}

char *
explain_read(const QueryDef *def, List *shapes, const Running *running)
{
	Query *read = ((ViewShape *) linitial(shapes))->read;
	ListCell *part;
	ListCell *cell;

	foreach (part, shapes)
		foreach (cell, ((ViewShape *) lfirst(part))->kept_entries)
			name_kept_entry(lfirst(cell), lfirst(part), running,
							explain_part_name(foreach_current_index(part), list_length(shapes)));
	view_relation_copy_names(def, read);
	return print(read, running);
}
