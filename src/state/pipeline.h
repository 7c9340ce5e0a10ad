/*
 * pipeline.h
 *		A stream and the chain below it, as the workers have measured them.
 */
#ifndef DSQOS_STATE_PIPELINE_H
#define DSQOS_STATE_PIPELINE_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

#include "core/reservation_terms.h"

/* Rows that a batch wrote to another stream. */
typedef struct Feed
{
	Oid stream;
	int64 rows;
} Feed;

/* A batch of so many processed rows committed, with this list of Feed. */
extern void pipeline_record(Oid stream, int64 processed, List *feeds, TimestampTz now);

/*
 * Fills in all but the deadlines, and leaves out streams that no query reads.  Needs no
 * transaction.  False if the chain has more than MAX_STAGES streams, or feeds itself.
 */
extern bool pipeline_measure(Oid stream, Pipeline *pipeline);

#endif
