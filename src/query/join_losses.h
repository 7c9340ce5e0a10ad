/*
 * join_losses.h
 *		Keeps the rows that a stream or a query loses from making a join's absences false.
 */
#ifndef DSQOS_QUERY_JOIN_LOSSES_H
#define DSQOS_QUERY_JOIN_LOSSES_H

#include "catalog/query_catalog.h"
#include "join/pattern.h"
#include "stream/batch.h"

/* Of the stored statement, which must join streams. */
extern JoinSides join_losses_sides(const QueryDef *def);

/* For a batch that has left its stream, with the positions of the rows that failed. */
extern void join_losses_note(const QueryDef *def, const Batch *batch, const Bitmapset *failed);

#endif
