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

#define COMPAT_SERVER_VERSION (PG_VERSION_NUM / 10000)

/* These versions serialize every built-in aggregate that a view stores in the same way. */
#define compat_reads_states_of(version)                                                            \
	((version) == COMPAT_SERVER_VERSION || ((version) <= 18 && COMPAT_SERVER_VERSION <= 18))

#if PG_VERSION_NUM >= 160000
#define compat_may_execute(function, role)                                                         \
	(object_aclcheck(ProcedureRelationId, function, role, ACL_EXECUTE) == ACLCHECK_OK)
#define compat_expand_join_columns(query, node) flatten_join_alias_vars(NULL, query, node)
#define compat_clear_permissions(query) ((query)->rteperminfos = NIL)
#define compat_take_permissions(query, parse) ((query)->rteperminfos = (parse)->p_rteperminfos)
#else
#define compat_may_execute(function, role)                                                         \
	(pg_proc_aclcheck(function, role, ACL_EXECUTE) == ACLCHECK_OK)
#define compat_expand_join_columns(query, node) flatten_join_alias_vars(query, node)
#define compat_clear_permissions(query) ((void) 0)
#define compat_take_permissions(query, parse) ((void) 0)
#endif

/* From 18, a grouped query refers to its keys through a last entry in its range table. */
#if PG_VERSION_NUM >= 180000
#define compat_expand_group_columns(query, node) flatten_group_exprs(NULL, query, node)
#define compat_drop_group_entry(query)                                                             \
	((query)->rtable = (query)->hasGroupRTE ? list_delete_last((query)->rtable) : (query)->rtable, \
	 (query)->hasGroupRTE = false)
#define compat_index_beginscan(table, index, snapshot, nkeys)                                      \
	index_beginscan(table, index, snapshot, NULL, nkeys, 0)
#else
#define compat_expand_group_columns(query, node) (node)
#define compat_drop_group_entry(query) ((void) 0)
#define compat_index_beginscan(table, index, snapshot, nkeys)                                      \
	index_beginscan(table, index, snapshot, nkeys, 0)
#endif

#endif
