/*
 * explain.c
 *		Says in words how a query is run and what it stores.
 *
 * No kind of view is named here.  Each part is described from its ViewKind, its window and the
 * roles of its columns.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "base/values.h"
#include "catalog/query_function.h"
#include "join/window.h"
#include "query/current_sql.h"
#include "query/explain.h"
#include "query/explain_sql.h"
#include "view/group_inputs.h"
#include "view/indexes.h"
#include "view/methods.h"
#include "view/shape.h"
#include "view/window_packer.h"

typedef struct Explanation
{
	const QueryDef *def;
	const Running *running;
	List *arriving; /* the lines of each section */
	List *stored;
	List *reading;
	const char *prefix; /* names the part being described, if there are several */
} Explanation;

#define say(explanation, section, ...)                                                             \
	((explanation)->section =                                                                      \
		 lappend((explanation)->section,                                                           \
				 psprintf("  %s%s", (explanation)->prefix, psprintf(__VA_ARGS__))))

static char *
interval_text(const Interval *interval)
{
	return DatumGetCString(DirectFunctionCall1(interval_out, PointerGetDatum(interval)));
}

static char *
duration_text(int64 length_us)
{
	return interval_text(DatumGetIntervalP(
		DirectFunctionCall1(interval_justify_hours, PointerGetDatum(interval_from_us(length_us)))));
}

static char *
window_text(const QueryDef *def)
{
	char *rows = psprintf("the last " INT64_FORMAT " rows", def->window_rows);

	if (def->window_us == 0)
		return rows;
	return psprintf("the last %s, by %s time%s%s", duration_text(def->window_us),
					def->by_event_time ? "event" : "arrival",
					def->window_rows > 0 ? ", and at most " : "", def->window_rows > 0 ? rows : "");
}

static char *
list_more(char *list, const char *item)
{
	return list ? psprintf("%s, %s", list, item) : pstrdup(item);
}

/* What the columns of that role hold, or NULL if the user's SELECT gave rise to none. */
static char *
columns_text(const Explanation *explanation, const ViewShape *shape, ColumnRole role)
{
	char *text = NULL;

	for (int i = 0; i < shape->layout.ncolumns; i++)
	{
		char *label = shape->layout.columns[i].role == role
						  ? explain_column(shape, explanation->running, i)
						  : NULL;

		if (label)
			text = list_more(text, label);
	}
	return text;
}

/* The order in which a kind that picks rows prefers them. */
static char *
ranks_text(const Explanation *explanation, const ViewShape *shape)
{
	char *text = NULL;

	for (int rank = 1; rank <= shape->layout.nvalues; rank++)
		for (int i = 0; i < shape->layout.ncolumns; i++)
		{
			const ViewColumn *column = &shape->layout.columns[i];
			char *label =
				column->rank == rank ? explain_column(shape, explanation->running, i) : NULL;
			bool descending = false;

			if (label == NULL)
				continue;
			get_equality_op_for_ordering_op(column->comparison.sortop, &descending);
			text = list_more(text, psprintf("%s%s", label, descending ? " DESC" : ""));
		}
	return text;
}

static void
describe_arrival(Explanation *explanation, const ViewShape *shape, const char *keys)
{
	const QueryDef *def = explanation->def;
	char *states = columns_text(explanation, shape, COLUMN_STATE);
	char *values = columns_text(explanation, shape, COLUMN_VALUE);

	say(explanation, arriving, "Reads %s", explain_source(shape, explanation->running));
	if (keys)
		say(explanation, arriving, "%s by %s",
			shape->layout.kind->aggregated ? "Groups" : "Tells rows apart", keys);
	if (states)
		say(explanation, arriving, "Updates %s", states);
	if (values)
		say(explanation, arriving, "Computes %s", values);
	if (view_picks_rows(&shape->layout))
	{
		char *ranks = ranks_text(explanation, shape);

		say(explanation, arriving, "Prefers %s",
			ranks ? psprintf("the first by %s, and then the latest", ranks) : "the latest row");
	}
	if (view_has_sessions(&shape->layout))
		say(explanation, arriving, "Closes a session after a gap of %s",
			duration_text(def->session_gap_us));
	else if (view_closes(&shape->layout))
		say(explanation, arriving, "Closes once the watermark is %s past %s",
			def->close_after ? interval_text(def->close_after) : "just",
			explain_column(shape, explanation->running, shape->layout.close_column));
}

static char *
rows_text(const ViewLayout *layout, const char *keys)
{
	char *count = "one row";

	if (!layout->kind->keyed)
		return "every row";
	if (view_has_top(layout))
		count = psprintf("up to %d%s", layout->top.places,
						 layout->top.with_ties ? " and their ties" : "");
	return psprintf("%s%s%s%s%s", count, keys ? " for each " : "", keys ? keys : "",
					view_has_sessions(layout) ? ", in each session" : "",
					!view_slides(layout)  ? ""
					: packer_fits(layout) ? ", for each pack of the window's rows, with its inputs"
					: layout->window->slice_per_row ? ", for each row of the window"
													: ", in each hundredth of the window");
}

static char *
bound_text(const Explanation *explanation, const ViewShape *shape, bool has_keys)
{
	const QueryDef *def = explanation->def;
	const ViewLayout *layout = &shape->layout;

	if (view_slides(layout))
		return psprintf("Bounded by the window: %s", window_text(def));
	if (layout->retain_column >= 0)
		return psprintf("Bounded by retain: %s after %s", duration_text(def->retain_us),
						explain_column(shape, explanation->running, layout->retain_column));
	if (layout->retains)
		return psprintf("Bounded by retain: %s after %s", duration_text(def->retain_us),
						view_closes(layout) ? "it closes" : "its last write");
	if (!layout->kind->keyed || (layout->has_inputs && !group_inputs_can_be_freed(layout)))
		return "Not bounded: it grows with the rows. Give retain or a window";
	if (view_closes(layout))
		return "Not bounded: what has closed stays. Give retain";
	if (layout->has_marks || layout->nsets > 0)
		return "Bounded only by the number of keys and distinct values";
	return has_keys ? "Bounded only by the number of keys" : "Bounded: the number of rows is fixed";
}

/* An aggregate with a mark runs on reading, over what is stored for it.  A count has its set. */
static void
describe_marks(Explanation *explanation, const ViewShape *shape)
{
	for (int i = 0; i < shape->layout.ncolumns; i++)
	{
		const ViewColumn *column = &shape->layout.columns[i];
		char *label = column->role == COLUMN_MARK || column->is_count
						  ? explain_column(shape, explanation->running, i)
						  : NULL;

		if (label == NULL)
			continue;
		say(explanation, stored, "For %s: %s", label,
			column->per_row ? "the arguments of every row" : "each distinct value");
		if (!column->is_count)
			say(explanation, reading, "Computes %s", label);
	}
}

static void
describe_part(Explanation *explanation, const ViewShape *shape)
{
	const ViewLayout *layout = &shape->layout;
	char *keys = columns_text(explanation, shape, COLUMN_KEY);
	char *states = columns_text(explanation, shape, COLUMN_STATE);

	describe_arrival(explanation, shape, keys);
	say(explanation, stored, "Keeps %s: %s", layout->kind->holds, rows_text(layout, keys));
	if (view_slides(layout))
		say(explanation, reading, "Takes %s", window_text(explanation->def));
	describe_marks(explanation, shape);
	say(explanation, stored, "%s", bound_text(explanation, shape, keys != NULL));
	if (states)
		say(explanation, reading, "%s %s",
			view_slides(layout) || layout->rolls_up ? "Combines and finishes" : "Finishes", states);
	if (layout->rolls_up)
		say(explanation, reading, "Rolls the groups up into its grouping sets");
}

static void
describe_view(Explanation *explanation)
{
	const QueryDef *def = explanation->def;
	List *shapes = view_shapes(def, query_function_load(def));
	int nparts = list_length(shapes);
	ListCell *cell;

	foreach (cell, shapes)
	{
		if (nparts > 1)
			explanation->prefix =
				psprintf("%s: ", explain_part_name(foreach_current_index(cell), nparts));
		describe_part(explanation, lfirst(cell));
	}
	explanation->prefix = "";
	say(explanation, reading, "Runs %s", explain_read(def, shapes, explanation->running));
	foreach (cell, view_indexes(def))
		say(explanation, stored, "Index %s on %s",
			quote_identifier(((ViewIndex *) lfirst(cell))->name),
			view_index_columns_text(lfirst(cell)));
}

static void
describe_join(Explanation *explanation)
{
	say(explanation, arriving, "Joins each row with the other streams' recent rows");
	say(explanation, stored, "For the join: each stream's rows, in the columns that it needs");
	say(explanation, stored, "Bounded by the window: %s", window_text(explanation->def));
}

static void
describe_running(Explanation *explanation)
{
	const QueryDef *def = explanation->def;
	char *names = NULL;
	ListCell *window;
	ListCell *cell;

	foreach (window, explanation->running->windows)
		foreach (cell, ((RunningWindow *) lfirst(window))->functions)
			names =
				list_more(names, get_func_name(((RunningFunction *) lfirst(cell))->call->winfnoid));
	say(explanation, arriving, "Computes in order of time: %s", names);
	say(explanation, stored, "For %s: a state for each key of PARTITION BY", names);
	if (def->window_us > 0)
		say(explanation, stored, "Bounded by the window: a key is forgotten after %s",
			duration_text(def->window_us));
	else
		say(explanation, stored, "Bounded only by the number of keys");
}

static List *
add_section(List *lines, char *title, List *section)
{
	return list_concat(lappend(lines, title), section ? section : list_make1("  Nothing"));
}

List *
query_explain(const QueryDef *def)
{
	Explanation explanation = {.def = def, .prefix = ""};

	if (def->holds_rows)
	{
		explanation.running = running_find(def, query_function_load(def));
		say(&explanation, stored, "Rows that wait for the watermark, until it passes them");
	}
	if (explanation.running)
		describe_running(&explanation);
	if (window_exists(def))
		describe_join(&explanation);
	if (OidIsValid(def->view))
		describe_view(&explanation);
	else
		say(&explanation, arriving, "Runs on each batch: %s",
			explain_one_line(query_current_sql(def)));

	List *lines = add_section(NIL, "As rows arrive", explanation.arriving);

	lines = add_section(lines, "Stored", explanation.stored);
	return add_section(lines, "On reading", explanation.reading);
}
