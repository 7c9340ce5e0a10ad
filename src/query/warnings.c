/*
 * warnings.c
 *		Chooses the warnings for a query that has just been created or altered.
 *
 * docs/warnings.md lists them.  A restore copies catalog rows, and so raises none.
 */
#include "postgres.h"

#include "catalog/query_function.h"
#include "query/warn_batches.h"
#include "query/warn_clock.h"
#include "query/warn_growth.h"
#include "query/warn_window.h"
#include "query/warnings.h"
#include "rewrite/reads.h"
#include "rewrite/running_windows.h"
#include "view/shape.h"
#include "view/weight_warning.h"

/* A join's window removes no results. */
static void
warn_of_part(const QueryDef *def, const ViewShape *shape)
{
	bool joined = reads_are_joined(reads_survey(shape->core, def->sources));

	if (def->retain_us > 0 || (def->window_us > 0 && !joined && !def->holds_rows))
		return;
	warn_of_recency_filter(def, shape);
	if (def->window_rows == 0 || joined)
		warn_of_growth(def, shape);
}

static void
warn_of_view(const QueryDef *def)
{
	ListCell *cell;

	foreach (cell, view_shapes(def, query_function_load(def)))
		warn_of_part(def, lfirst(cell));
}

static bool
lost_limit(const QueryDef *def, const QueryDef *old)
{
	return (old->retain_us > 0 && def->retain_us == 0) ||
		   (old->window_us > 0 && def->window_us == 0) ||
		   (old->window_rows > 0 && def->window_rows == 0);
}

void
query_warn(const QueryDef *def, const QueryDef *old, const Query *parsed)
{
	Assert(parsed != NULL || old != NULL);

	Identity caller = query_become_owner(def);

	if (parsed)
		warn_of_frozen_time(def, parsed);
	if (parsed || def->window_us < old->window_us)
		warn_of_short_window(def, parsed ? parsed : query_function_load(def));
	if (parsed && !OidIsValid(def->view))
		warn_of_batch_dependence(def, running_statement(def, copyObjectImpl(parsed)));
	if (parsed || lost_limit(def, old))
		warn_of_kept_keys(def);
	if (OidIsValid(def->view) && (parsed || lost_limit(def, old)))
		warn_of_view(def);
	identity_leave(caller);
	if (parsed && OidIsValid(def->view))
		view_warn_if_shed(def);
}
