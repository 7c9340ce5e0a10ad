/*
 * pipeline.h
 *		A stream and the chain below it, as the workers have measured them.
 */
#ifndef DSQOS_SHMEM_PIPELINE_H
#define DSQOS_SHMEM_PIPELINE_H

#include "nodes/pg_list.h"

#include "core/reservation_terms.h"

/* Rows that a batch wrote to another stream. */
typedef struct Feed
{
	Oid stream;
	int64 rows;
} Feed;

/* A batch committed, with this list of Feed.  Another version of its queries starts afresh. */
extern void pipeline_record(Oid stream, uint32 version, const BatchReport *report, List *feeds);

/* Whether the stream's latest batch ran this version of its queries. */
extern bool pipeline_has_run(Oid stream, uint32 version);

/* The mean size of the stream's recent batches; 0 if it has had none. */
extern double pipeline_batch_rows(Oid stream);

/*
 * Fills in all but the deadlines, and leaves out streams that no query reads.  Needs no
 * transaction.  False if the chain has more than MAX_STAGES streams, or feeds itself.
 */
extern bool pipeline_measure(Oid stream, Pipeline *pipeline);

#endif
