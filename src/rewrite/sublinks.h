/*
 * sublinks.h
 *		Moves an EXISTS, NOT EXISTS or IN from WHERE into FROM, for a join's conditions.
 */
#ifndef DSQOS_REWRITE_SUBLINKS_H
#define DSQOS_REWRITE_SUBLINKS_H

#include "nodes/parsenodes.h"

/* The conditions that condition, which may be NULL, joins by AND. */
extern List *conjuncts(Node *condition);

/* Whether each row of the subquery's FROM is a match or not by itself. */
extern bool sublink_works_row_by_row(const SubLink *sublink);

/* The EXISTS, NOT EXISTS and IN among the conditions that WHERE joins by AND, as SubLinks. */
extern List *sublinks_required(const Query *query);

/*
 * Makes one of those a LATERAL subquery of no columns, and returns its entry.  NOT EXISTS becomes a
 * left join, and the others an inner join, so the caller must still pick the rows that it wants.
 * Returns NULL, and changes nothing, if the subquery does not work row by row.
 */
extern RangeTblEntry *sublink_to_join(Query *query, SubLink *sublink, bool *negated);

#endif
