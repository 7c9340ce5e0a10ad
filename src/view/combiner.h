/*
 * combiner.h
 *		Stores, combines and finishes the partial states of any aggregate.
 */
#ifndef DSQOS_VIEW_COMBINER_H
#define DSQOS_VIEW_COMBINER_H

#include "nodes/primnodes.h"

/* The functions of one aggregate call, ready to run. */
typedef struct Combiner Combiner;

/* A state in the making.  Start from all zeroes. */
typedef struct Combined
{
	NullableDatum state;
	bool started;
} Combined;

/* Allocates in the current context, and checks that the current user may run the aggregate. */
extern Combiner *combiner_create(const Aggref *aggregate);

extern const Aggref *combiner_aggregate(const Combiner *combiner);

/*
 * One that can also add rows, by combiner_advance().  Unless combines, it cannot store a state of
 * type internal, and can add a stored state only to an empty sum.
 */
extern Combiner *combiner_create_for_rows(const Aggref *aggregate, bool combines);

extern void combiner_advance(Combiner *combiner, Combined *sum, const NullableDatum *arguments,
							 MemoryContext context);

/* Turns what a partial Agg node yields into a stored state. */
extern NullableDatum combiner_seal(const Combiner *combiner, NullableDatum partial);

/* Adds a stored state.  The sum lives in context, and scratch work in the current one. */
extern void combiner_add(Combiner *combiner, Combined *sum, NullableDatum stored,
						 MemoryContext context);

/* Both allocate in the current context, and may use sum up. */
extern NullableDatum combiner_store(Combiner *combiner, Combined *sum);

/* The stored state that two stored states add up to. */
extern NullableDatum combiner_merge(Combiner *combiner, NullableDatum first, NullableDatum second,
									MemoryContext context);

extern NullableDatum combiner_finish(Combiner *combiner, Combined *sum);

#endif
