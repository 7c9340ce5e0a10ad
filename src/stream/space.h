/*
 * space.h
 *		Reclaims the pages that taken rows leave behind.
 */
#ifndef DSQOS_STREAM_SPACE_H
#define DSQOS_STREAM_SPACE_H

#include "access/transam.h"
#include "nodes/bitmapset.h"
#include "storage/block.h"
#include "utils/relcache.h"

/* Fewer dead pages than this are not worth a transaction. */
#define RECLAIM_FROM_PAGES 16

/* Pages whose dead rows were all deleted by newest_xid or an earlier transaction. */
typedef struct DeadPages
{
	Bitmapset *blocks;
	int64 count;
	FullTransactionId newest_xid;
} DeadPages;

/* All zeroes is empty.  Its sets live in TopMemoryContext. */
typedef struct Space
{
	DeadPages fresh;         /* still growing */
	DeadPages ripening;      /* waiting for every snapshot to pass it, or being reclaimed */
	DeadPages deferred;      /* ripe, but so many that they are reclaimed by and by */
	double owed_pages;       /* how many of those are due while rows arrive */
	BlockNumber used_pages;  /* up to the last that rows were taken from */
	BlockNumber used_before; /* the same at the last space_provide() */
	bool growing;            /* quickly, under an old snapshot */
} Space;

extern void space_note_page(Space *space, BlockNumber block, FullTransactionId xid);
extern void space_reset(Space *space);

static inline int64
space_dead_pages(const Space *space)
{
	return space->fresh.count + space->ripening.count + space->deferred.count;
}

typedef enum Reclaim
{
	RECLAIM_PROGRESS,
	RECLAIM_BUSY,        /* VACUUM has the table, or others have the pages */
	RECLAIM_OLD_SNAPSHOT /* somebody may still see the rows */
} Reclaim;

/* The caller holds RowExclusiveLock, and this waits for no lock.  quiet: no rows are arriving. */
extern Reclaim space_reclaim(Space *space, Relation stream, int64 most_pages, bool quiet);
extern bool space_has_work(const Space *space, bool quiet);

/* While nothing can be reclaimed, adds the pages that producers are about to need. */
extern void space_provide(Space *space, Relation stream);

/* Whether the table is large, and vacuum_truncate allows cutting it. */
extern bool space_may_shrink(Relation stream);

/* Cuts some empty pages off the end of the table.  True if it is worth calling again. */
extern bool space_shrink(Space *space, Relation stream);

#endif
