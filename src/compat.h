/*
 * compat.h
 *		Every difference between PostgreSQL 15, 16, 17 and 18.
 */
#ifndef DSQOS_COMPAT_H
#define DSQOS_COMPAT_H

#if PG_VERSION_NUM < 150000
#error "dsqos needs PostgreSQL 15 or later"
#elif PG_VERSION_NUM >= 190000
/* Some of the server's functions change their meaning in 19 with no more than a warning. */
#error "this version of dsqos supports PostgreSQL 15 to 18, and this server is newer"
#endif

/* Processes, storage and rights */

#if PG_VERSION_NUM >= 160000
#include "catalog/pg_class.h"
#include "parser/parse_relation.h"
#include "varatt.h"
#define compat_owns_relation(relid, role) object_ownercheck(RelationRelationId, relid, role)
#define compat_new_storage(rel) ((rel)->rd_firstRelfilelocatorSubid != InvalidSubTransactionId)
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

/* Leaves the leaf page for a key locked, or for BT_READ, InvalidBuffer if the btree is empty. */
#if PG_VERSION_NUM >= 170000
#define compat_btree_search(index, table, key, buffer, access)                                     \
	_bt_freestack(_bt_search(index, table, key, buffer, access))
#elif PG_VERSION_NUM >= 160000
#define compat_btree_search(index, table, key, buffer, access)                                     \
	_bt_freestack(_bt_search(index, table, key, buffer, access, NULL))
#else
#define compat_btree_search(index, table, key, buffer, access)                                     \
	_bt_freestack(_bt_search(index, key, buffer, access, NULL))
#endif
#define compat_btree_descend(index, key, buffer)                                                   \
	compat_btree_search(index, NULL, key, buffer, BT_READ)

/* From 16, an update may need entries in only the indexes that summarize, such as BRIN. */
#if PG_VERSION_NUM >= 160000
#define compat_index_row(target, row, executor, updated, only_summaries)                           \
	ExecInsertIndexTuples(target, row, executor, updated, false, NULL, NIL, only_summaries)
#else
#define TU_UpdateIndexes bool
#define TU_None false
#define TU_All true
#define compat_index_row(target, row, executor, updated, only_summaries)                           \
	ExecInsertIndexTuples(target, row, executor, updated, false, NULL, NIL)
#endif

#if PG_VERSION_NUM >= 170000
#define compat_json_lexer(text, length)                                                            \
	makeJsonLexContextCstringLen(NULL, text, length, GetDatabaseEncoding(), true)
#else
#define compat_json_lexer(text, length)                                                            \
	makeJsonLexContextCstringLen(text, length, GetDatabaseEncoding(), true)
#endif

/* Query trees and plans */

/* Since 16, the rights that a range table entry needs are listed apart from it. */
#if PG_VERSION_NUM >= 160000
#define rte_rights(query, rte) getRTEPermissionInfo((query)->rteperminfos, rte)
#define rte_new_rights(query, rte)                                                                 \
	((rte)->perminfoindex = 0, addRTEPermissionInfo(&(query)->rteperminfos, rte))
#define rte_copy_rights(from_query, rte, to_query)                                                 \
	((to_query)->rteperminfos =                                                                    \
		 lappend((to_query)->rteperminfos, copyObject(rte_rights(from_query, rte))),               \
	 (rte)->perminfoindex = list_length((to_query)->rteperminfos))
#define query_keep_nulling(query, join, side)                                                      \
	(*(query) =                                                                                    \
		 *(Query *) remove_nulling_relids((Node *) (query), bms_make_singleton((join)->rtindex),   \
										  get_relids_in_jointree(side, true, true)))
#define var_set_nulling(var, joins) ((var)->varnullingrels = bms_copy(joins))
#define require_can_become(member, role) check_can_set_role(member, role)
#define define_index_unchecked(table, statement)                                                   \
	DefineIndex(table, statement, InvalidOid, InvalidOid, InvalidOid, -1, false, false, false,     \
				false, true)
#else
#define rte_rights(query, rte) ((void) (query), (rte))
#define rte_new_rights(query, rte) rte_rights(query, rte)
#define rte_copy_rights(from_query, rte, to_query) ((void) 0)
#define query_keep_nulling(query, join, side) ((void) 0)
#define var_set_nulling(var, joins) ((void) 0)
#define require_can_become(member, role) check_is_member_of_role(member, role)
#define define_index_unchecked(table, statement)                                                   \
	DefineIndex(table, statement, InvalidOid, InvalidOid, InvalidOid, false, false, false, false,  \
				true)
#endif

#if PG_VERSION_NUM >= 170000
#define query_merge_target(query) ((query)->mergeTargetRelation)
#define query_merge_condition(query) ((query)->mergeJoinCondition)
#else
#define query_merge_target(query) 0
#define query_merge_condition(query) NULL
#endif

#if PG_VERSION_NUM >= 180000
#define rte_group_expressions(rte) (((RangeTblEntry *) (rte))->groupexprs)
#define virtual_column_expression(relation, column)                                                \
	((column)->attgenerated == ATTRIBUTE_GENERATED_VIRTUAL                                         \
		 ? build_generation_expression(relation, (column)->attnum)                                 \
		 : NULL)
#define executor_run_all(query) ExecutorRun(query, ForwardScanDirection, 0)
#define index_scan_begin(table, index, snapshot, nkeys)                                            \
	index_beginscan(table, index, snapshot, NULL, nkeys, 0)
#define NO_TRANSFORMS 0, NIL /* as arguments of ProcedureCreate() */
#else
#define rte_group_expressions(rte) ((void) (rte), NIL)
#define virtual_column_expression(relation, column) NULL
#define executor_run_all(query) ExecutorRun(query, ForwardScanDirection, 0, true)
#define index_scan_begin(table, index, snapshot, nkeys)                                            \
	index_beginscan(table, index, snapshot, nkeys, 0)
#define NO_TRANSFORMS 0
#endif

#if PG_VERSION_NUM >= 170000
#define compat_sets_expression(command) ((command)->subtype == AT_SetExpression)
#else
#define compat_sets_expression(command) false
#endif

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

/* From 18, vacuum_truncate is also a setting, which a table's option overrides. */
#if PG_VERSION_NUM >= 180000
#define compat_vacuum_truncates(options)                                                           \
	((options) && (options)->vacuum_truncate_set ? (options)->vacuum_truncate : vacuum_truncate)
#else
#define compat_vacuum_truncates(options) ((options) == NULL || (options)->vacuum_truncate)
#endif

#if PG_VERSION_NUM >= 160000
#define compat_backend_status(index) (&pgstat_get_local_beentry_by_index(index)->backendStatus)
#else
#define compat_backend_status(index) (&pgstat_fetch_stat_local_beentry(index)->backendStatus)
#endif

/* From 18, a grouped query refers to its keys through a last entry in its range table. */
#if PG_VERSION_NUM >= 180000
#define compat_expand_group_columns(query, node) flatten_group_exprs(NULL, query, node)
#define compat_drop_group_entry(query)                                                             \
	((query)->rtable = (query)->hasGroupRTE ? list_delete_last((query)->rtable) : (query)->rtable, \
	 (query)->hasGroupRTE = false)
#else
#define compat_expand_group_columns(query, node) (node)
#define compat_drop_group_entry(query) ((void) 0)
#endif

/* From 18, a clause records its direction besides its operator. */
#if PG_VERSION_NUM >= 180000
#define compat_set_descending(clause, descending) ((clause)->reverse_sort = (descending))
#else
#define compat_set_descending(clause, descending) ((void) 0)
#endif

#endif
