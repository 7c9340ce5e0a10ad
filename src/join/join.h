/*
 * join.h
 *		Works out what a join's windows store, and how they can be searched.
 */
#ifndef DSQOS_JOIN_JOIN_H
#define DSQOS_JOIN_JOIN_H

#include "catalog/query_catalog.h"
#include "join/pattern.h"

/* Equalities by which a read's window can be searched, given a row of something else. */
typedef struct JoinKey
{
	Level *level;       /* where they are written */
	Node **clause;      /* the WHERE or ON of that level that may repeat them */
	Bitmapset *origins; /* what the other sides depend on */
	List *columns;      /* indexes into the read's columns */
	List *others;       /* what each must equal */
} JoinKey;

/*
 * Refuses a join that cannot be kept right.  Fills in, for each read:
 *		columns		what its window stores
 *		filters		conditions on its row alone, which keep a row out of the window
 *		keys		its JoinKeys
 *		timed		whether its window has a column for the row's time
 * The expressions refer to the stream as entry 1.
 */
extern JoinPattern *join_analyse(const QueryDef *def, const Reads *reads);

#endif
