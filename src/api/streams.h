/*
 * streams.h
 *		What the functions that create streams share.
 */
#ifndef DSQOS_API_STREAMS_H
#define DSQOS_API_STREAMS_H

#include "fmgr.h"
#include "nodes/primnodes.h"

extern RangeVar *arg_stream_name(FunctionCallInfo fcinfo, int n);

/* Raises an error unless there is room for another stream. */
extern void stream_admit(const char *name);

#endif
