/*
 * row_limit.h
 *		Refuses rows that are too large for a batch.
 */
#ifndef DSQOS_STREAM_ROW_LIMIT_H
#define DSQOS_STREAM_ROW_LIMIT_H

/* Refuses, at commit, rows past MAX_ROW_BYTES. */
extern void row_limit_install(void);

#endif
