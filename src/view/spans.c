/*
 * spans.c
 *		Records since when each stored aggregate has seen rows, and tells where spans are mixed.
 *
 * An aggregate that was added to a view with rows has a comment on its column, which says when.  A
 * dump keeps that.  A sliding view has no such comments, since its window evens the spans out.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_class.h"
#include "commands/comment.h"
#include "executor/tuptable.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "base/clock.h"
#include "view/methods.h"
#include "view/read_sources.h"
#include "view/spans.h"
#include "view/succession.h"

#define WHOLE_SPAN "from the view's start"

static bool
has_rows(Oid table)
{
	Relation relation = table_open(table, AccessShareLock);
	TupleTableSlot *row = table_slot_create(relation, NULL);
	TableScanDesc scan = table_beginscan(relation, SnapshotSelf, 0, NULL);
	bool found = table_scan_getnextslot(scan, ForwardScanDirection, row);

	table_endscan(scan);
	ExecDropSingleTupleTableSlot(row);
	table_close(relation, NoLock);
	return found;
}

/* Returns each column's span, or NULL for one that is no aggregate.  now is NULL in an empty view.
 */
static const char **
record_spans(const ViewLayout *layout, const Succession *succession, Oid table, const char *now)
{
	const char **spans = palloc0(sizeof(char *) * layout->ncolumns);

	for (int i = 0; i < layout->ncolumns; i++)
	{
		const ViewColumn *column = &layout->columns[i];

		if (column->role != COLUMN_STATE && column->role != COLUMN_MARK)
			continue;

		AttrNumber attribute = get_attnum(table, NameStr(column->name));
		bool added = succession == NULL || succession->origins[i] < 0;
		const char *span = added || !now ? now : GetComment(table, RelationRelationId, attribute);

		if (!view_slides(layout))
			CreateComments(table, RelationRelationId, attribute, span);
		spans[i] = span ? span : WHOLE_SPAN;
	}
	return spans;
}

/* Returns whether the expression does mix spans. */
static bool
tell_if_mixed(const QueryDef *def, const ReadExpression *expression, List *shapes, List *spans)
{
	const char *first_name = NULL;
	const char *first_span = NULL;

	for (int source = -1; (source = bms_next_member(expression->sources, source)) >= 0;)
	{
		const ViewShape *shape = list_nth(shapes, source_part(source));
		const char *span = ((char **) list_nth(spans, source_part(source)))[source_column(source)];

		if (span == NULL || (first_span && strcmp(span, first_span) == 0))
			continue;

		char *name =
			get_func_name(shape->layout.columns[source_column(source)].aggregate->aggfnoid);

		if (first_span == NULL)
		{
			first_name = name;
			first_span = span;
			continue;
		}
		ereport(
			NOTICE,
			errmsg("%s of view \"%s\" mixes aggregates that cover different spans",
				   expression->column ? psprintf("column \"%s\"", expression->column)
									  : "an expression",
				   def->name),
			errdetail("Its %s() covers rows %s, and its %s() rows %s.", first_name, first_span,
					  name, span),
			errhint(
				"To have them cover the same rows, use results => 'reset' and dsqos.backfill()."));
		return true;
	}
	return false;
}

void
spans_note_change(const QueryDef *def, List *shapes, List *successions, List *tables)
{
	const char *now = NULL;
	List *spans = NIL;
	Bitmapset *told = NULL;
	ListCell *cell;

	foreach (cell, tables)
		if (now == NULL && has_rows(lfirst_oid(cell)))
			now = psprintf("since %s", timestamptz_to_str(clock_wall(clock_now())));
	for (int part = 0; part < list_length(shapes); part++)
		spans = lappend(spans,
						record_spans(&((ViewShape *) list_nth(shapes, part))->layout,
									 list_nth(successions, part), list_nth_oid(tables, part), now));
	CommandCounterIncrement();

	/* A column's own subqueries would repeat its notice. */
	foreach (cell, read_expressions(shapes))
	{
		const ReadExpression *expression = lfirst(cell);

		if ((expression->column || !bms_is_subset(expression->sources, told)) &&
			tell_if_mixed(def, expression, shapes, spans))
			told = bms_add_members(told, expression->sources);
	}
}
