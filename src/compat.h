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

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define compat_owns_relation(relid, role) object_ownercheck(RelationRelationId, relid, role)
#define compat_new_storage(rel)                                                                    \
	((rel)->rd_firstRelfilelocatorSubid != InvalidSubTransactionId)
#else
#define compat_owns_relation(relid, role) pg_class_ownercheck(relid, role)
#define compat_new_storage(rel) ((rel)->rd_firstRelfilenodeSubid != InvalidSubTransactionId)
#endif

#if PG_VERSION_NUM >= 170000
#define compat_process_number() MyProcNumber
#define compat_lock_held(tag, mode) LockHeldByMe(tag, mode, false)
#define compat_dshash_copy_keys(parameters) ((parameters)->copy_function = dshash_memcpy)
#else
#define compat_process_number() (MyProc->pgprocno)
#define compat_lock_held(tag, mode) LockHeldByMe(tag, mode)
#define compat_dshash_copy_keys(parameters) ((void) 0)
#endif

/* Query trees and plans */

/* Aggregates and views */

#endif
