/*
 * fold_step.h
 *		Advances one aggregate's states over many rows at a time.
 */
#ifndef DSQOS_EXEC_FOLD_STEP_H
#define DSQOS_EXEC_FOLD_STEP_H

#include "nodes/primnodes.h"

typedef struct FoldStep FoldStep;

typedef struct StepRows
{
	int count;
	NullableDatum *const *groups;   /* each row's group: an array with the state in it */
	const NullableDatum *arguments; /* NULL for count(*) */
	const NullableDatum *filters;   /* NULL if there is no FILTER */
} StepRows;

extern bool fold_step_supports(const Aggref *aggregate);

/* place is that of the state in a group.  What a state points to is put in state_context. */
extern FoldStep *fold_step_create(const Aggref *aggregate, int place, MemoryContext state_context);

extern void fold_step_start(const FoldStep *step, NullableDatum *group);

/* May reset the current memory context. */
extern void fold_step_advance(FoldStep *step, const StepRows *rows);

/* The partial state, serialized if its type is internal. */
extern NullableDatum fold_step_result(FoldStep *step, const NullableDatum *group);

#endif
