/*
 * dead_letter.h
 *		Keeps failed rows and bad payloads, and reads rows back.
 *
 * Whoever adds, takes or discards a stream's failed rows holds its batch lock.
 */
#ifndef DSQOS_STREAM_DEAD_LETTER_H
#define DSQOS_STREAM_DEAD_LETTER_H

#include "executor/tuptable.h"

#include "catalog/letter_catalog.h"
#include "stream/batch.h"
#include "stream/letter_json.h"

/* row is one of a batch's.  Rows are printed under dead_letter_settings(). */
extern void dead_letter_add_row(const Batch *batch, int32 query_id, TupleTableSlot *row,
								const char *sqlstate, const char *message);
extern void dead_letter_add_payload(Oid stream, const char *payload, const char *sqlstate,
									const char *message);

/* Deletes the oldest bad payloads past dsqos.max_rejected_payloads. */
extern void dead_letter_trim_payloads(Oid stream);

/* With ANY_QUERY, the failed rows of all queries, and no payloads. */
extern int64 dead_letter_count(Oid stream, int32 query_id);

/* With ANY_QUERY, payloads too. */
extern int64 dead_letter_discard(Oid stream, int32 query_id);

/* An id above that of every letter so far. */
extern int64 dead_letter_id_bound(void);

/*
 * Moves some of the query's letters from stream, with ids from *next_id up to id_bound, into
 * the batch, and advances *next_id.  Returns false once there are none.  A letter that
 * no longer fits the columns stays.  Runs the columns' input functions.  It takes only those that
 * were released, or only the others, as batch->released says.
 */
extern bool dead_letter_take(Batch *batch, Oid stream, int32 query_id, int64 *next_id,
							 int64 id_bound);

#endif
