/*
 * stream_time.h
 *		The SQL functions of watermarks, and changes to a stream's time.
 */
#ifndef DSQOS_API_STREAM_TIME_H
#define DSQOS_API_STREAM_TIME_H

#include "catalog/stream_catalog.h"

/* Starts the watermark again if rows have another time now, or refuses if a query depends on it. */
extern void stream_time_follow_alter(const StreamDef *old, const StreamDef *def);

#endif
