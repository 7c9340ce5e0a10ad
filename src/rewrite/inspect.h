/*
 * inspect.h
 *		Answers small questions about analysed query trees.
 */
#ifndef DSQOS_REWRITE_INSPECT_H
#define DSQOS_REWRITE_INSPECT_H

#include "nodes/parsenodes.h"

typedef bool (*EntryTest)(const RangeTblEntry *entry, void *argument);

/* Whether it has aggregates, GROUP BY or HAVING. */
extern bool query_is_grouped(const Query *query);

/* Whether what a SELECT yields for one row of its FROM depends on the others. */
extern bool query_relates_rows(const Query *query);

/* Whether a range table entry at any depth passes the test.  Stops at the first that does. */
extern bool tree_has_entry(Node *node, EntryTest test, void *argument);

extern Node *without_relabel(Node *node);

/* NULL unless expression folds to a constant that is not null.  Leaves expression as it was. */
extern Const *folded_constant(Node *expression);

/*
 * Whether it is array_agg() or string_agg().  Their states can be combined and stored only from
 * PostgreSQL 16, and a layout must outlast pg_upgrade, so none is ever stored in layout 2.
 */
extern bool aggregate_collects_values(Oid aggregate);

/* Whether a tree of set operations has none but UNION ALL. */
extern bool is_union_all(const Node *node);

/* Searches subqueries too, and passes over the String and Integer nodes of view_canonical(). */
extern bool tree_calls_function(Node *node, Oid *function);

#endif
