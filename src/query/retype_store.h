/*
 * retype_store.h
 *		Converts what a query stores, when its statement has been analysed again over other types.
 *
 * The caller has the query's locks and its owner's identity.
 */
#ifndef DSQOS_QUERY_RETYPE_STORE_H
#define DSQOS_QUERY_RETYPE_STORE_H

#include "nodes/parsenodes.h"

#include "rewrite/running_windows.h"

/* What a statement makes a query store. */
typedef struct StoredState
{
	List *shapes; /* of a view */
	List *reads;  /* of a join */
	List *streams;
	const Running *running;
} StoredState;

extern StoredState stored_state_of(const QueryDef *def, const Query *statement);

/* Leaves out some indexes, which defining the query again makes. */
extern void retype_store(const QueryDef *def, const StoredState *old, const StoredState *new);

#endif
