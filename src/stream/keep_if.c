/*
 * keep_if.c
 *		Finds the rows that a stream's keep_if spares from shedding.
 *
 * It runs only in batches that shed, and is analysed afresh for each of them.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "base/subtransaction.h"
#include "stream/condition.h"
#include "stream/keep_if.h"

struct KeepIf
{
	Relation stream;
	const char *text;
	MemoryContext context;
	Expr *condition; /* NULL if it cannot be analysed */
	char *error;

	/* Made again after an error, which may have left a function's cache half built. */
	MemoryContext state_context;
	ExprState *state;
	ExprContext *row_context;

	HeapTupleData *tuples;
	bool *spared;
	int count;
	int next;
};

static void
plan(void *argument)
{
	KeepIf *keep_if = argument;

	MemoryContextSwitchTo(keep_if->context);
	keep_if->condition = condition_plan(keep_if->stream, keep_if->text, "keep_if");
}

char *
keep_if_fault(Relation stream, const char *condition)
{
	KeepIf keep_if = {.stream = stream, .text = condition, .context = CurrentMemoryContext};
	ErrorData *error = subtransaction_try(plan, &keep_if);

	return error ? error_text(error) : NULL;
}

static bool
fails(void (*work)(void *), KeepIf *keep_if)
{
	ErrorData *error = subtransaction_try(work, keep_if);

	if (error && keep_if->error == NULL)
		keep_if->error = MemoryContextStrdup(keep_if->context, error_text(error));
	return error != NULL;
}

KeepIf *
keep_if_begin(Relation stream, const char *condition)
{
	KeepIf *keep_if = palloc(sizeof(KeepIf));

	*keep_if = (KeepIf){.stream = stream,
						.text = condition,
						.context = CurrentMemoryContext,
						.state_context = AllocSetContextCreate(
							CurrentMemoryContext, "dsqos keep_if", ALLOCSET_SMALL_SIZES),
						.row_context = CreateStandaloneExprContext()};
	keep_if->row_context->ecxt_scantuple =
		MakeSingleTupleTableSlot(RelationGetDescr(stream), &TTSOpsHeapTuple);
	(void) fails(plan, keep_if);
	return keep_if;
}

char *
keep_if_end(KeepIf *keep_if)
{
	ExecDropSingleTupleTableSlot(keep_if->row_context->ecxt_scantuple);
	FreeExprContext(keep_if->row_context, true);
	return keep_if->error;
}

static void
test_rows(void *argument)
{
	KeepIf *keep_if = argument;

	MemoryContextSwitchTo(keep_if->state_context);
	if (keep_if->state == NULL)
		keep_if->state = ExecInitExpr(keep_if->condition, NULL);
	for (; keep_if->next < keep_if->count; keep_if->next++)
	{
		bool null;

		ResetExprContext(keep_if->row_context);
		ExecStoreHeapTuple(&keep_if->tuples[keep_if->next], keep_if->row_context->ecxt_scantuple,
						   false);

		Datum holds = ExecEvalExprSwitchContext(keep_if->state, keep_if->row_context, &null);

		keep_if->spared[keep_if->next] = !null && DatumGetBool(holds);
	}
}

void
keep_if_test(KeepIf *keep_if, HeapTupleData *tuples, int count, bool *spared)
{
	memset(spared, true, sizeof(bool) * count);
	if (keep_if->condition == NULL)
		return;
	keep_if->tuples = tuples;
	keep_if->spared = spared;
	keep_if->count = count;
	for (keep_if->next = 0; keep_if->next < count && fails(test_rows, keep_if); keep_if->next++)
	{
		keep_if->state = NULL;
		MemoryContextReset(keep_if->state_context);
	}
}
