/*
 * split_columns.c
 *		Adds columns to the layout of a view that is being split, and finds them again.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_oper.h"
#include "utils/lsyscache.h"

#include "view/refuse.h"
#include "view/split_columns.h"

#define MAX_STORED_COLUMNS 1000

ViewColumn *
splitter_add_column(Splitter *splitter, ColumnRole role, Node *expression)
{
	static const char *const prefixes[] = {"key",      "value",   "state", "mark",
										   "argument", "counted", "input", "outcome"};
	ViewShape *shape = splitter->shape;
	ViewLayout *layout = &shape->layout;

	if (layout->ncolumns == MAX_STORED_COLUMNS)
		view_refuse("Each is a column of a table.", "Split it into several views.",
					"keep more than %d keys, values and aggregates", MAX_STORED_COLUMNS);
	if (layout->ncolumns == splitter->capacity)
	{
		splitter->capacity *= 2;
		layout->columns = repalloc(layout->columns, sizeof(ViewColumn) * splitter->capacity);
	}

	ViewColumn *column = &layout->columns[layout->ncolumns++];

	*column = (ViewColumn){.role = role,
						   .type = exprType(expression),
						   .typmod = exprTypmod(expression),
						   .collation = exprCollation(expression)};

	/* These are null in the rows of other parts, which a domain might forbid in a restore. */
	if (role == COLUMN_ARGUMENT || role == COLUMN_INPUT || role == COLUMN_OUTCOME ||
		layout->window->slice_per_row || (role == COLUMN_VALUE && layout->kind->aggregated))
		column->type = getBaseTypeAndTypmod(column->type, &column->typmod);
	snprintf(NameStr(column->name), NAMEDATALEN, "%s_%d", prefixes[role], layout->ncolumns);
	shape->expressions = lappend(shape->expressions, expression);
	layout->nkeys += role == COLUMN_KEY;
	layout->nvalues += role == COLUMN_VALUE;
	layout->has_marks |= role == COLUMN_MARK;
	return column;
}

int
splitter_find_column(const ViewShape *shape, const Node *expression)
{
	for (int i = 0; i < shape->layout.ncolumns; i++)
	{
		const Aggref *aggregate = shape->layout.columns[i].aggregate;

		if (!shape->layout.columns[i].is_set &&
			equal(aggregate ? (const void *) aggregate : list_nth(shape->expressions, i),
				  expression))
			return i;
	}
	return -1;
}

Node *
splitter_kept_column(const Splitter *splitter, int index, const Node *like)
{
	return (Node *) makeVar(1, (AttrNumber) (index + 1), exprType(like), exprTypmod(like),
							exprCollation(like), splitter->depth);
}

SortGroupClause
splitter_comparison(const Node *value)
{
	SortGroupClause clause = {.type = T_SortGroupClause};

	get_sort_group_operators(exprType(value), false, true, false, &clause.sortop, &clause.eqop,
							 NULL, &clause.hashable);
	return clause;
}
