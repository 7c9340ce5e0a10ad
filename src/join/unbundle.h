/*
 * unbundle.h
 *		Turns members of bundles into plain rows, for code that knows only those.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_JOIN_UNBUNDLE_H
#define DSQOS_JOIN_UNBUNDLE_H

#include "executor/tuptable.h"

#include "rewrite/reads.h"

typedef bool (*MemberTest)(const TupleTableSlot *member, void *argument);

/*
 * Takes out the members that pass the test, or all if that is NULL.  They may land behind the place
 * that trimming has reached, so the caller must delete them or rebuild the window's indexes.
 */
extern void unbundle_window(Oid table, const Read *read, MemberTest test, void *argument);

#endif
