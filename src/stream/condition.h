/*
 * condition.h
 *		A condition on a stream's row that the catalog keeps as text, such as keep_if.
 */
#ifndef DSQOS_STREAM_CONDITION_H
#define DSQOS_STREAM_CONDITION_H

#include "nodes/primnodes.h"
#include "utils/relcache.h"

/* Checks what a user has given, under the session's settings, and returns the text to store. */
extern char *condition_normalise(Relation stream, const char *text, const char *option);

/* Readies stored text to be run, as the stream's owner.  The stream is entry 1. */
extern Expr *condition_plan(Relation stream, const char *text, const char *option);

/* Raises an error unless stored text still fits the stream, whose columns have just changed. */
extern void condition_check_columns(Relation stream, const char *text, const char *option);

/* The text to store once the column has been renamed. */
extern char *condition_follow_rename(Relation stream, const char *text, const char *option,
									 const char *old_name, const char *new_name);

#endif
