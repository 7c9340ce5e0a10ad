/*
 * capture_backfill.h
 *		Lets a backfill read exactly those rows of a captured table that its stream does not bring.
 */
#ifndef DSQOS_API_CAPTURE_BACKFILL_H
#define DSQOS_API_CAPTURE_BACKFILL_H

#include "utils/portal.h"

/* A registered snapshot with which to run the SELECT of cursor, or NULL if its own will do. */
extern Snapshot capture_backfill_snapshot(Oid stream, Portal cursor);

/* Notes that this transaction has changed a source or its stream in a way that ignores snapshots.
 */
extern void capture_note_reshaped(void);

#endif
