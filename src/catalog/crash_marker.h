/*
 * crash_marker.h
 *		Reads and writes dsqos.crash_marker, an unlogged table that a crash empties.
 */
#ifndef DSQOS_CATALOG_CRASH_MARKER_H
#define DSQOS_CATALOG_CRASH_MARKER_H

extern bool crash_marker_is_set(void);
extern void crash_marker_set(void);

#endif
