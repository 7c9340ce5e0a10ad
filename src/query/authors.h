/*
 * authors.h
 *		The roles whose functions and operators a statement calls.
 */
#ifndef DSQOS_QUERY_AUTHORS_H
#define DSQOS_QUERY_AUTHORS_H

#include "nodes/parsenodes.h"

/* The OIDs of those roles. */
extern List *authors_of(Query *statement);

/* Raises an error unless each is among the trusted, or has the current user's rights anyway. */
extern void authors_require_trusted(Query *statement, List *trusted);

#endif
