/*
 * capture.h
 *		dsqos.capture(), and the triggers that it puts on a table.
 */
#ifndef DSQOS_API_CAPTURE_H
#define DSQOS_API_CAPTURE_H

#include "catalog/captures.h"

/* Warns if the capture is signed, and a crash would empty table. */
extern void capture_warn_if_unlogged(const Capture *capture, Oid table);

#endif
