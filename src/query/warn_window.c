/*
 * warn_window.c
 *		Warns of a join whose own condition on time reaches further than its window.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/values.h"
#include "catalog/stream_catalog.h"
#include "query/origin.h"
#include "query/warn_window.h"

static int
count_event_times(const QueryDef *def, Node *expression)
{
	int count = 0;
	ListCell *cell;

	foreach (cell, origin_find(expression, T_Var))
	{
		const Var *column = lfirst(cell);
		Oid stream = origin_relation(column);
		const char *time =
			list_member_oid(def->sources, stream) ? stream_catalog_get(stream)->time.column : NULL;

		count += time != NULL && get_attnum(stream, time) == column->varattno;
	}
	return count;
}

/* The interval in a comparison of two rows' times, if it is longer than the window. */
static const Const *
longer_span(const QueryDef *def, Node *comparison)
{
	List *constants = origin_find(comparison, T_Const);
	const Const *span = list_length(constants) == 1 ? linitial(constants) : NULL;

	if (span == NULL || span->consttype != INTERVALOID || span->constisnull ||
		exprType(comparison) != BOOLOID || count_event_times(def, comparison) != 2)
		return NULL;
	return interval_to_us(DatumGetIntervalP(span->constvalue)) > def->window_us ? span : NULL;
}

void
warn_of_short_window(const QueryDef *def, const Query *query)
{
	const Reads *reads = reads_survey(query, def->sources);
	ListCell *level;
	ListCell *cell;

	if (!def->by_event_time || def->window_us == 0 || !reads_are_joined(reads))
		return;
	foreach (level, reads->levels)
		foreach (cell, origin_find((Node *) ((Level *) lfirst(level))->query->jointree, T_OpExpr))
		{
			const Const *span = longer_span(def, origin_expand(reads, lfirst(level), lfirst(cell)));

			if (span == NULL)
				continue;
			ereport(
				WARNING,
				errmsg("query \"%s\" compares times %s apart, which is more than its window_time",
					   def->name,
					   DatumGetCString(DirectFunctionCall1(interval_out, span->constvalue))),
				errdetail(
					"Rows further apart than the window never meet, whatever the condition says."),
				errhint("Give a window_time of at least that."));
			return;
		}
}
