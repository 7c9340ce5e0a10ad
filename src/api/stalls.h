/*
 * stalls.h
 *		Tells whether a stream's watermark has stalled, and why.
 */
#ifndef DSQOS_API_STALLS_H
#define DSQOS_API_STALLS_H

#include "api/stream_report.h"

/* What one call's streams share.  Start with zeroes. */
typedef struct StallSearch
{
	bool done;
	List *awaiting; /* the OIDs of the streams that have rows waiting, and all below them */
	List *origins;  /* for each of those, the stream in which the rows wait */
} StallSearch;

/* NULL if the watermark is moving, or has no reason to. */
extern const char *stall_cause(const StreamReport *stream, StallSearch *search);

#endif
