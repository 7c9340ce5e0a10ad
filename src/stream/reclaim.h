/*
 * reclaim.h
 *		Makes one page of taken rows fit for new ones.
 */
#ifndef DSQOS_STREAM_RECLAIM_H
#define DSQOS_STREAM_RECLAIM_H

#include "access/transam.h"
#include "storage/block.h"
#include "utils/relcache.h"

typedef struct Reclaimer
{
	Relation stream;
	FullTransactionId next_xid;
	FullTransactionId newest_xid; /* no snapshot sees what it, or an earlier one, deleted */
	bool only_our_index;
	bool excludes_vacuum;
} Reclaimer;

/* The caller holds RowExclusiveLock.  False if nothing can be done until a VACUUM ends. */
extern bool reclaim_begin(Reclaimer *reclaimer, Relation stream, FullTransactionId newest_xid);

/* False if the page still has rows to prune, as when somebody else has it pinned. */
extern bool reclaim_page(const Reclaimer *reclaimer, BlockNumber block);

#endif
