/*
 * tombstone.h
 *		Removes an expired group's distinct values in steps, unseen by readers.
 */
#ifndef DSQOS_VIEW_TOMBSTONE_H
#define DSQOS_VIEW_TOMBSTONE_H

#include "base/allowance.h"
#include "view/results.h"

/* Readers compare each row with every tombstone, so expiry waits while there are this many. */
#define MAX_TOMBSTONES 8

/* Sets results->tombstones and results->hidden_through. */
extern void tombstones_count(Results *results);

/* ViewKind.remove_dependents: deletes a few values at once, and hides many. */
extern int64 tombstone_remove_values(Results *results, TupleTableSlot *group);

/* Deletes hidden values, and each tombstone once it hides none. */
extern void tombstones_clear(Results *results, Allowance *allowance);

/* The SQL of a condition on the alias "results" that hidden rows and tombstones fail. */
extern char *tombstone_condition(const QueryDef *def, const ViewLayout *layout);

#endif
