/*
 * join_losses.c
 *		Keeps the rows that a stream or a query loses from making a join's absences false.
 */
#include "postgres.h"

#include "base/subtransaction.h"
#include "catalog/query_function.h"
#include "join/gaps.h"
#include "join/join.h"
#include "query/join_losses.h"
#include "view/shape.h"
#include "view/write_query.h"

typedef struct Failure
{
	const QueryDef *def;
	Batch *batch;
	const Bitmapset *positions;
} Failure;

JoinSides
join_losses_sides(const QueryDef *def)
{
	Query *query = query_function_load(def);

	if (OidIsValid(def->view))
		query = view_write_query(def, view_shape(def, query));

	Reads *reads = reads_find(reads_rewrite(copyObject(query)), def->sources);

	return reads_are_joined(reads) ? join_analyse(def, reads)->sides : (JoinSides){0};
}

static void
note_by_key(void *argument)
{
	const Failure *failure = argument;
	JoinSides sides = join_losses_sides(failure->def);

	gaps_note_failed(failure->def, sides_hold_rows(&sides) ? &sides : NULL, failure->batch,
					 failure->positions);
}

void
join_losses_note(const QueryDef *def, const Batch *batch, const Bitmapset *failed)
{
	Failure failure = {def, unconstify(Batch *, batch), failed};

	if ((batch->nlosses == 0 && (batch->nrows == 0 || bms_is_empty(failed))) || !gaps_are_kept(def))
		return;

	Identity caller = query_become_owner(def);

	gaps_note_shed(def, batch);

	/* The rows may have failed because the statement no longer makes sense. */
	if (batch->nrows > 0 && !bms_is_empty(failed) && subtransaction_try(note_by_key, &failure))
		gaps_note_failed(def, NULL, failure.batch, failed);
	identity_leave(caller);
}
