/*
 * arguments.h
 *		Finds a call's arguments by name, so that one library serves each version's signatures.
 */
#ifndef DSQOS_BASE_ARGUMENTS_H
#define DSQOS_BASE_ARGUMENTS_H

#include "fmgr.h"

/* Null also if the called function has no such argument.  One of another type is an error. */
extern NullableDatum argument_named(FunctionCallInfo fcinfo, const char *name, Oid type);

extern char *argument_text(FunctionCallInfo fcinfo, const char *name); /* or NULL */
extern bool argument_flag(FunctionCallInfo fcinfo, const char *name);  /* null is false */

#endif
