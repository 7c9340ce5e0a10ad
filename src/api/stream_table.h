/*
 * stream_table.h
 *		Makes, checks, equips and drops a stream's table, with the caller's rights.
 */
#ifndef DSQOS_API_STREAM_TABLE_H
#define DSQOS_API_STREAM_TABLE_H

#include "nodes/primnodes.h"

#include "catalog/schema_copy.h"

extern Oid stream_table_create(RangeVar *name, const char *columns, bool logged);

/* Raises an error unless the table could become a stream.  The caller has locked writers out. */
extern void stream_table_check(Oid relid);

/* The part of that which a restore must meet too. */
extern void stream_table_check_kind(Oid relid);

/* Whether a foreign key refers to the table, its own included; the check raises an error if so. */
extern bool stream_table_is_referenced(Oid relid);
extern void stream_table_check_unreferenced(Oid relid);

/* Raises an error unless a stream could be a partition or child of parent. */
extern void stream_table_check_parent(Oid stream, Oid parent);

/* These lock nothing.  The indexes are those that report every new row. */
extern List *stream_table_indexes(Oid relid);
extern bool stream_table_has_trigger(Oid relid);

/* Makes the trigger fire always again, if it exists. */
extern void stream_table_enable_trigger(Oid relid);

/* Adds the index and the trigger that report changes, if they are not there. */
extern void stream_table_equip(Oid relid);

extern void stream_table_drop(Oid table, bool cascade);

#endif
