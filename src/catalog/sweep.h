/*
 * sweep.h
 *		Walks a btree of a query's table a bounded step at a time, from one transaction to the next.
 *
 * The caller holds the batch lock, so it is the table's only writer.  It must store no entry
 * behind a place that it goes on using.
 */
#ifndef DSQOS_CATALOG_SWEEP_H
#define DSQOS_CATALOG_SWEEP_H

#include "access/itup.h"
#include "executor/tuptable.h"
#include "lib/ilist.h"
#include "utils/relcache.h"

#include "base/allowance.h"

/*
 * Where a walk has got to.  It moves when the transaction commits.  All zeroes is the start.
 * It must stay at its address until sweep_forget().
 */
typedef struct SweepPlace
{
	Oid files[2]; /* of the table and the index: a rewrite moves rows */
	IndexTuple passed;
	IndexTuple passed_uncommitted;
	dlist_node in_transaction; /* while there is such an entry */
} SweepPlace;

typedef struct Sweep Sweep;

/* Covers the entries whose first nkeys columns have these values.  place may be NULL. */
extern Sweep *sweep_begin(Relation table, Relation index, int nkeys, const Datum *values,
						  const bool *nulls, SweepPlace *place, Allowance *allowance);

/*
 * Passes the current entry for good, and goes to the next.  False if there is none, or if the
 * allowance is spent.  So stopping without this call leaves the current entry for the next sweep.
 */
extern bool sweep_next(Sweep *sweep);

/* The entry's first column. */
extern NullableDatum sweep_key(const Sweep *sweep);

/* The entry's row, or NULL if that is dead. */
extern TupleTableSlot *sweep_row(Sweep *sweep);

/* Returns whether it reached the last entry. */
extern bool sweep_end(Sweep *sweep);

extern void sweep_forget(SweepPlace *place);

/* This process's place in the index, for whoever has nowhere to keep one.  Use it at once. */
extern SweepPlace *sweep_place_of(Relation index);
extern void sweep_forget_kept(void); /* all of those */

#endif
