/*
 * succession.c
 *		Finds which stored columns of a changed view continue those that it had.
 *
 * A column continues one that means the same (canonical.c), whatever its name or place.
 */
#include "postgres.h"

#include "utils/regproc.h"

#include "view/canonical.h"
#include "view/methods.h"
#include "view/succession.h"

/* What a column holds, in a form that equal() can compare between two SELECTs. */
typedef struct Meaning
{
	Node *expression;
	Node *aggregate; /* NULL unless the column belongs to just one */
	List *storage;
} Meaning;

void
refuse_to_keep(const QueryDef *def, const char *reason, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("cannot keep the results of view \"%s\" through this change", def->name),
			errdetail("%s", reason),
			hint ? errhint("%s Or start the results afresh with results => 'reset'.", hint)
				 : errhint("Start them afresh with results => 'reset'."));
}

static bool
is_ranked_by_user(const ViewColumn *column)
{
	return column->rank > 0 && !column->is_ours;
}

static Meaning
column_meaning(const ViewShape *shape, int index, List *exchanged)
{
	const ViewLayout *layout = &shape->layout;
	const ViewColumn *column = &layout->columns[index];
	bool shared = column->role == COLUMN_INPUT || column->is_set ||
				  (column->per_row && column->role == COLUMN_ARGUMENT);
	bool ranked = is_ranked_by_user(column);

	/* DISTINCT has one stored row for each key, which shows a value just as it does a key. */
	bool key_or_value = !layout->kind->aggregated && !view_has_top(layout);
	int traits[] = {key_or_value ? COLUMN_VALUE : column->role,
					(int) column->type,
					column->typmod,
					(int) column->collation,
					column->is_ours,
					column->is_set,
					ranked ? column->rank : 0,
					ranked ? (int) column->comparison.sortop : 0,
					ranked && column->comparison.nulls_first};
	Meaning meaning = {
		.expression = view_canonical_across(shape, shape->core, list_nth(shape->expressions, index),
											exchanged),
		.aggregate = shared ? NULL
							: view_canonical_across(shape, shape->core, (Node *) column->aggregate,
													exchanged)};

	for (size_t i = 0; i < lengthof(traits); i++)
		meaning.storage = lappend_int(meaning.storage, traits[i]);
	return meaning;
}

static Meaning *
meanings_of(const ViewShape *shape, List *exchanged)
{
	Meaning *meanings = palloc(sizeof(Meaning) * shape->layout.ncolumns);

	for (int i = 0; i < shape->layout.ncolumns; i++)
		meanings[i] = column_meaning(shape, i, exchanged);
	return meanings;
}

static bool
same_meaning(const Meaning *a, const Meaning *b)
{
	return equal(a->storage, b->storage) && equal(a->expression, b->expression) &&
		   equal(a->aggregate, b->aggregate);
}

static bool
closes_alike(const QueryDef *def, const QueryDef *old)
{
	if (def->close_after == NULL || old->close_after == NULL)
		return def->close_after == old->close_after && def->session_gap_us == old->session_gap_us;
	return memcmp(def->close_after, old->close_after, sizeof(Interval)) == 0;
}

static const char *
why_other_kind(const Succession *succession)
{
	const ViewLayout *layout = &succession->shape->layout;
	const ViewLayout *old = &succession->old->layout;

	if (view_has_top(old) && (!view_has_top(layout) || layout->top.places > old->top.places))
		return psprintf("It has kept only its top %d, and would need rows beyond those.",
						old->top.places);
	if (view_has_top(layout) && (!view_has_top(old) || layout->top.with_ties != old->top.with_ties))
		return "It would start to keep only its top rows, or change whether it keeps their ties.";
	if (strcmp(layout->kind->holds, old->kind->holds) != 0)
		return "It would change between rows, distinct rows, groups and sessions.";
	if (!closes_alike(succession->def, succession->old_def))
		return "What is final would change with close_column, close_after or session_gap.";
	if (layout->window != old->window)
		return "It would gain or lose a window, or change the kind of its window.";
	if (layout->by_event_time != old->by_event_time &&
		(view_closes(layout) || (view_slides(layout) && !layout->window->slice_per_row)))
		return "It has gone by the time of arrival, and would go by the event_time of a new stream.";
	return NULL;
}

static void
pair_columns(Succession *succession, const Meaning *meanings, const Meaning *old_meanings)
{
	int ncolumns = succession->shape->layout.ncolumns;

	for (int to = 0; to < ncolumns; to++)
		succession->origins[to] = -1;
	for (int from = 0; from < succession->old->layout.ncolumns; from++)
	{
		int to = 0;

		while (to < ncolumns &&
			   (succession->origins[to] >= 0 || !same_meaning(&old_meanings[from], &meanings[to])))
			to++;
		succession->heirs[from] = to < ncolumns ? to : -1;
		succession->drops_columns |= to == ncolumns;
		succession->drops_keys |= succession_drops_key(succession, from);
		if (to == ncolumns)
			continue;
		succession->origins[to] = from;
		succession->nkept++;
	}
}

bool
succession_drops_key(const Succession *succession, int index)
{
	int heir = succession->heirs[index];

	return succession->old->layout.columns[index].role == COLUMN_KEY &&
		   (heir < 0 || succession->shape->layout.columns[heir].role != COLUMN_KEY);
}

/* An old column without an heir may go, unless the new SELECT still wants what it holds. */
static const char *
why_not_dropped(const Succession *succession, const ViewColumn *column, const Meaning *meaning,
				const Meaning *meanings)
{
	const ViewLayout *layout = &succession->shape->layout;
	const char *reason = NULL;

	if (is_ranked_by_user(column))
		return "The order of its DISTINCT ON or its top rows would change.";
	for (int to = 0; to < layout->ncolumns; to++)
	{
		if (same_meaning(meaning, &meanings[to]))
			return NULL;
		if (meaning->aggregate && equal(meaning->aggregate, meanings[to].aggregate))
			reason = psprintf("The aggregate %s would be stored in another way.",
							  format_procedure(column->aggregate->aggfnoid));
		else if (!column->aggregate && !column->is_ours && !layout->columns[to].aggregate &&
				 succession->origins[to] < 0 && equal(meaning->expression, meanings[to].expression))
			reason = "A column would change its type, or start or cease to be a key.";
	}
	return reason;
}

static const char *
why_not_continued(const Succession *succession, int index)
{
	const ViewColumn *column = &succession->shape->layout.columns[index];
	int from = succession->origins[index];
	const ViewColumn *old = from < 0 ? NULL : &succession->old->layout.columns[from];

	if (column->role == COLUMN_KEY && succession->drops_keys && (!old || old->role != COLUMN_KEY))
		return "A key would change, and all the stored groups would become one with a null for it.";
	if (old == NULL && is_ranked_by_user(column))
		return "The order of its DISTINCT ON or its top rows would change.";
	if (old == NULL && succession->nkept == 0 && succession->drops_columns)
		return "None of its stored columns would continue.";
	if (old && column->is_count && succession->origins[column->set] != old->set)
		return "A count(DISTINCT) would lose its values to one that names the same argument in another way.";
	return NULL;
}

static const char *
match_columns(Succession *succession)
{
	const ViewLayout *layout = &succession->shape->layout;
	const ViewLayout *old = &succession->old->layout;
	Meaning *meanings = meanings_of(succession->shape, succession->exchanged);
	Meaning *old_meanings = meanings_of(succession->old, succession->exchanged);
	const char *reason = NULL;

	pair_columns(succession, meanings, old_meanings);
	for (int from = 0; reason == NULL && from < old->ncolumns; from++)
		if (succession->heirs[from] < 0)
			reason =
				why_not_dropped(succession, &old->columns[from], &old_meanings[from], meanings);
	for (int to = 0; reason == NULL && to < layout->ncolumns; to++)
		reason = why_not_continued(succession, to);
	if (reason == NULL && layout->close_column >= 0 &&
		succession->origins[layout->close_column] != old->close_column)
		return "Its groups would close by another column.";
	return reason;
}

Succession *
succession_find(const QueryDef *def, const ViewShape *shape, const QueryDef *old_def,
				const ViewShape *old)
{
	Succession *succession = palloc(sizeof(Succession));

	*succession = (Succession){
		.def = def,
		.old_def = old_def,
		.shape = shape,
		.old = old,
		.exchanged = list_concat(list_difference_oid(shape->layout.streams, old->layout.streams),
								 list_difference_oid(old->layout.streams, shape->layout.streams)),
		.origins = palloc(sizeof(int) * shape->layout.ncolumns),
		.heirs = palloc(sizeof(int) * old->layout.ncolumns)};
	succession->obstacle = why_other_kind(succession);
	if (succession->obstacle == NULL)
		succession->obstacle = match_columns(succession);
	return succession;
}
