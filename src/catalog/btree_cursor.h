/*
 * btree_cursor.h
 *		Looks up and inserts btree entries, starting from the leaf that it used last.
 *
 * Keys that come in rising order then share one descent for each leaf.  Any order is right, and
 * so is any change to the index between calls.  A cursor does only what one leaf can settle, and
 * says when the caller must ask the index in the usual way.
 */
#ifndef DSQOS_CATALOG_BTREE_CURSOR_H
#define DSQOS_CATALOG_BTREE_CURSOR_H

#include "storage/itemptr.h"
#include "utils/relcache.h"

typedef struct BtreeCursor BtreeCursor;

typedef enum BtreeMatches
{
	BTREE_NO_MATCH,
	BTREE_ONE_MATCH,
	BTREE_MAY_HAVE_MORE
} BtreeMatches;

/* NULL for an index of another kind.  Holds no pin or lock between calls, and needs no ending. */
extern BtreeCursor *btree_cursor_create(Relation table, Relation index);

/* Counts the entries, dead or alive, that start with nkeys values.  Sets *place if there is one. */
extern BtreeMatches btree_cursor_probe(BtreeCursor *cursor, int nkeys, const Datum *values,
									   const bool *nulls, ItemPointer place);

/*
 * Enters the first of some rising places under one key, and returns how many.  That is 0 if the
 * leaf must be split or cleaned first.  Uniqueness is not checked.  Leaks into the current context.
 */
extern int btree_cursor_insert(BtreeCursor *cursor, Datum *values, bool *nulls, ItemPointer places,
							   int count);

#endif
