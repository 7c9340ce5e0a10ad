/*
 * pieces.h
 *		Takes apart a value that no column can hold, such as an anonymous row.
 */
#ifndef DSQOS_VIEW_PIECES_H
#define DSQOS_VIEW_PIECES_H

#include "nodes/parsenodes.h"

/* Stores one piece, and returns a Var that reads it. */
typedef Node *(*PieceKeeper)(Node *piece, void *context);

/*
 * Calls keep for value, which is over core's FROM, or for each of its pieces if it has a
 * pseudo-type.  Returns an expression that yields the value again.
 */
extern Node *pieces_keep(const Query *core, Node *value, PieceKeeper keep, void *context);

/* Whether a tree has a row whose fields' names a dump would lose.  context is not used. */
extern bool pieces_lose_names(Node *node, void *context);

#endif
