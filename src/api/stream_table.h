/*
 * stream_table.h
 *		Makes, checks, equips and drops a stream's table, with the caller's rights.
 */
#ifndef DSQOS_API_STREAM_TABLE_H
#define DSQOS_API_STREAM_TABLE_H

#include "nodes/primnodes.h"

extern Oid stream_table_create(RangeVar *name, const char *columns, bool logged);

/* Raises an error unless the table could become a stream.  The caller has locked writers out. */
extern void stream_table_check(Oid relid);

/* Adds the index and the trigger that report changes, if they are not there. */
extern void stream_table_equip(Oid relid);

extern void stream_table_drop(Oid table, bool cascade);

#endif
