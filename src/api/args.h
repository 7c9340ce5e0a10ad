/*
 * args.h
 *		Checks a call from SQL: its arguments, and the caller's rights to what they name.
 */
#ifndef DSQOS_API_ARGS_H
#define DSQOS_API_ARGS_H

#include "fmgr.h"
#include "storage/lockdefs.h"

#include "catalog/query_catalog.h"

extern void arg_require(FunctionCallInfo fcinfo, int n, const char *name); /* refuses NULL */
extern char *arg_text(FunctionCallInfo fcinfo, int n, const char *name);   /* refuses NULL */
extern bool arg_flag(FunctionCallInfo fcinfo, int n);                      /* NULL is false */

/* A regclass that names a stream. */
extern Oid arg_stream(FunctionCallInfo fcinfo, int n);

/* The same, for a caller who must own it, in a transaction that may write.  Locks its table. */
extern Oid arg_owned_stream(FunctionCallInfo fcinfo, int n, LOCKMODE mode);

extern void require_stream(Oid relid);
extern void require_table_owner(Oid relid);

/* Statistics are open to pg_monitor, and to whoever owns, reads or inserts into the stream. */
extern bool may_see_all_stats(void);
extern bool may_see_stream(Oid stream);

/* Rows are open to those who may read every column and row of the stream. */
extern bool may_read_stream(Oid stream);

#endif
