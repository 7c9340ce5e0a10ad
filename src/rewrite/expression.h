/*
 * expression.h
 *		Builds small pieces of analysed query trees.
 */
#ifndef DSQOS_REWRITE_EXPRESSION_H
#define DSQOS_REWRITE_EXPRESSION_H

#include "datatype/timestamp.h"
#include "nodes/parsenodes.h"
#include "storage/lockdefs.h"

/* A Var of a type without modifier or collation. */
extern Var *plain_var(int rtindex, int attno, Oid type);

/* The statement's parameter $number. */
extern Expr *parameter(int number, Oid type);

extern Expr *float8_constant(float8 value);
extern Expr *int8_constant(int64 value);
extern Expr *int4_constant(int32 value);
extern Expr *interval_constant(int64 length_us);
extern Expr *timestamptz_constant(TimestampTz value);

/* For a function whose arguments and result need no collation. */
extern Expr *function_call(Oid function, Oid result_type, List *arguments);

/* The operator of that name in pg_catalog that takes exactly these types. */
extern Expr *operator_call(const char *name, Expr *left, Expr *right);

extern Expr *case_when(Expr *condition, Expr *then, Expr *otherwise);

/* For a type without collation. */
extern Expr *coalesce_call(Expr *value, Expr *otherwise);

/* Gives value a type that is binary compatible, or another collation. */
extern Expr *relabel_as(Expr *value, Oid type, int32 typmod, Oid collation);

/* dsqos.key_hash(values), as the parser would build it. */
extern Expr *key_hash_call(List *values);

/* SELECT with no columns FROM rte, which becomes entry 1.  rte may be NULL. */
extern Query *select_from(RangeTblEntry *rte);

/* Replaces the query's range table, FROM and WHERE. */
extern void query_set_from(Query *query, RangeTblEntry *rte, Expr *condition);

/* A copy of query with only its FROM and WHERE. */
extern Query *query_bare_from(const Query *query);

extern TargetEntry *query_add_output(Query *query, Expr *value);
extern void query_add_condition(Query *query, Expr *condition);

/* The type's own order, with nulls last, for no target yet. */
extern SortGroupClause default_order(Oid type, bool descending);

/* A clause that compares target as model does, or else by default.  Its reference is its resno. */
extern SortGroupClause *compare_by(TargetEntry *target, const SortGroupClause *model);

/* An entry for a relation, which this locks.  Pass it to rte_new_rights(). */
extern RangeTblEntry *relation_entry(Oid relation, LOCKMODE lock);

/* The names of query's outputs, as String nodes. */
extern List *query_output_names(const Query *query);

/* column_names are String nodes. */
extern RangeTblEntry *subquery_entry(const char *name, Query *subquery, List *column_names);

/* Turns a reference to a CTE into a subquery with a copy of it. */
extern void inline_cte_reference(RangeTblEntry *rte, const CommonTableExpr *cte);

#endif
