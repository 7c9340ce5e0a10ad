/*
 * downstream.h
 *		Follows a value from its stream through every query, and erases it on the way.
 */
#ifndef DSQOS_ERASE_DOWNSTREAM_H
#define DSQOS_ERASE_DOWNSTREAM_H

#include "erase/erasure.h"

/* Stops the stream and all below it until the transaction ends, and any change of their queries. */
extern void erase_lock(Oid stream);

/* The current user owns the stream, and has called erase_lock(). */
extern void erase_downstream(Erasure *erasure, Oid stream, AttrNumber column);

#endif
