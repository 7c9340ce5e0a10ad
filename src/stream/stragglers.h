/*
 * stragglers.h
 *		Sets aside the rows that come after their result is final.
 *
 * A row is judged by its query's watermark as it was before the row's transaction.  A row that is
 * retried or backfilled is judged by the last watermark that the query acted on.
 */
#ifndef DSQOS_STREAM_STRAGGLERS_H
#define DSQOS_STREAM_STRAGGLERS_H

#include "catalog/query_catalog.h"
#include "stream/batch.h"

typedef struct Judge Judge;

/* The stragglers of the runs that this process has finished. */
extern int64 stragglers_counted;

/* For one run of a timed query.  It allocates in the current context, which must outlast it. */
extern Judge *judge_create(const QueryDef *def, Batch *batch);

/* Joined rows are then judged by a watermark that is so much further back. */
extern void judge_delay_results(Judge *judge, int64 delay_us);

/* Sets the judge, or NULL, for the calls below.  Returns the last, to restore on error too. */
extern Judge *judge_use(Judge *judge);

/* Stores and counts the stragglers. */
extern void judge_finish(Judge *judge);

/*
 * Whether a result that is final once the watermark reaches final_at can still take a row.  If not,
 * the row is a straggler.  An infinite final_at is no time.  position is the row's in the batch, or
 * 0 for joined rows.  A statement calls this through on_time_call().
 */
extern bool judge_is_on_time(TimestampTz final_at, TimestampTz arrival, int32 position);

/* The judge's batch, without the rows that are behind the watermark or have no time. */
extern Batch *judge_sift(void);

#endif
