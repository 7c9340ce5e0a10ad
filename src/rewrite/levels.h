/*
 * levels.h
 *		Follows columns and rows from one level of a statement to the next.
 */
#ifndef DSQOS_REWRITE_LEVELS_H
#define DSQOS_REWRITE_LEVELS_H

#include "rewrite/reads.h"

/* Follows a column down through subqueries.  *level becomes NULL if it ends at the stream. */
extern Node *level_trace_column(const Level **level, Node *node);

extern const Level *level_sole_user(const Level *level);

#endif
