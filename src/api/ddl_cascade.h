/*
 * ddl_cascade.h
 *		Drops a query together with whatever depends on it.
 */
#ifndef DSQOS_API_DDL_CASCADE_H
#define DSQOS_API_DDL_CASCADE_H

/* Does nothing if the query has already gone.  The caller has checked the rights. */
extern void cascade_drop_query(int32 id);

#endif
