/*
 * query.h
 *		Runs a query of either kind.
 *
 * Everything here runs as the query's owner under the query's settings, in the
 * caller's transaction, and raises the errors that the statement raises.  The
 * caller holds the batch lock of the query's streams, and may roll back to a
 * subtransaction and call again with other rows.
 */
#ifndef DSQOS_QUERY_QUERY_H
#define DSQOS_QUERY_QUERY_H

#include "base/allowance.h"
#include "catalog/query_cache.h"
#include "catalog/query_catalog.h"
#include "shmem/query_counters.h"
#include "stream/batch.h"

/* Returns the rows written or produced.  An empty batch still plans and checks rights. */
extern int64 query_run(const QueryDef *def, Batch *batch);

/* What the runs between these two calls add to their query's counters, but for errors and time. */
extern void query_count_begin(void);
extern QueryCounters query_count_end(int64 rows_in, int64 rows_out);

/* Plans the stored query and checks its owner's rights, without running it. */
extern void query_try(const QueryDef *def);

/* Call it after the last run of a batch, even an empty one, with the positions that failed. */
extern void query_note_taken(const QueryDef *def, const Batch *batch, const Bitmapset *failed);

/* Whether it would be wrong if only some of a shed_key's rows were shed. */
extern bool query_needs_whole_keys(const QueryDef *def);

/* Whether the query has work that no arrival prompts. */
extern bool query_needs_upkeep(const QueryDef *def);

/*
 * Does as much of it as the allowance covers: trims windows, slides, applies retain.  Writes
 * nothing unless something is due.  Returns when to call again: now if it is not finished,
 * or DT_NOEND for "after the next batch".  Both times are by clock_wall().
 */
extern TimestampTz query_upkeep(const QueryDef *def, TimestampTz now, Allowance *allowance);

/*
 * The same for the work that a watermark prompts, if query_follows_watermark().  frontier is
 * frontier_of(def).  Returns the watermark at which there is more: at most frontier if it is not
 * finished, or DT_NOEND for "after the next batch".  held_from is when the next held row is
 * due, or DT_NOEND: nothing is final that a held row could still change.
 */
extern TimestampTz query_advance(const QueryDef *def, TimestampTz frontier, Allowance *allowance,
								 TimestampTz held_from);

/* Drops whatever is left of the query's objects, and its catalog row. */
extern void query_drop(const QueryDef *def);

#endif
