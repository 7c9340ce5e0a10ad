/*
 * release_pace.h
 *		Sizes and watches the steps of upkeep that run a query on its held rows.
 */
#ifndef DSQOS_WORKER_RELEASE_PACE_H
#define DSQOS_WORKER_RELEASE_PACE_H

#include "query/release.h"
#include "worker/guard.h"
#include "worker/live_stream.h"

/* Before the transaction.  Returns the Release for release_and_advance(), and sets limits. */
extern Release release_plan(LiveStream *live, LiveQuery *query, const Allowance *allowance,
							Guard *guard);

extern void release_committed(LiveQuery *query, const Release *release, TimestampTz started,
							  bool finished);

/* For a step that had taken rows.  Returns how long to wait before the next. */
extern int64 release_rolled_back(LiveStream *live, LiveQuery *query, const Release *release,
								 const Guard *guard);

#endif
