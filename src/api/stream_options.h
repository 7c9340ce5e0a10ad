/*
 * stream_options.h
 *		A stream's options: their defaults, and what values they may have.
 */
#ifndef DSQOS_API_STREAM_OPTIONS_H
#define DSQOS_API_STREAM_OPTIONS_H

#include "fmgr.h"
#include "utils/array.h"

#include "catalog/stream_catalog.h"

extern StreamRow *stream_options_default(Oid stream);

/* Takes the STREAM_OPTIONS arguments from first on, and resets those named.  reset may be NULL. */
extern void stream_options_apply(StreamRow *row, FunctionCallInfo fcinfo, int first,
								 ArrayType *reset);

/* Raises an error unless the table can be a stream with these options. */
extern void stream_options_check(const StreamRow *row);

#endif
