/*
 * pick.h
 *		The state of dsqos.first() and dsqos.last().
 */
#ifndef DSQOS_VIEW_PICK_H
#define DSQOS_VIEW_PICK_H

#include "datatype/timestamp.h"

/* The state is flat, and so is its own serialized form. */
typedef struct Pick
{
	int32 vl_len_;
	int32 last; /* the greatest time wins */
	TimestampTz at;
	char value[FLEXIBLE_ARRAY_MEMBER]; /* from datumSerialize() */
} Pick;

#endif
