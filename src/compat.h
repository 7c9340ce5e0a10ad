/*
 * compat.h
 *		Every difference between PostgreSQL 15, 16, 17 and 18.
 */
#ifndef DSQOS_COMPAT_H
#define DSQOS_COMPAT_H

#if PG_VERSION_NUM < 150000
#error "dsqos needs PostgreSQL 15 or later"
#endif

/* Processes, storage and rights */

/* Query trees and plans */

/* Aggregates and views */

#endif
