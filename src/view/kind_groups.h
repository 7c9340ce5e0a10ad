/*
 * kind_groups.h
 *		A view that stores its aggregates' partial states for each key.
 */
#ifndef DSQOS_VIEW_KIND_GROUPS_H
#define DSQOS_VIEW_KIND_GROUPS_H

#include "view/merge.h"
#include "view/splitter.h"

extern const ViewKind view_of_groups;

/* What other kinds of groups share with it. */
#define GROUPS_HOLD "groups"
extern void groups_split(Splitter *splitter, Query *read);
extern void groups_reduce(Query *write, const ViewLayout *layout, List *keys);
extern void groups_stop_at_partial_states(const ViewLayout *layout, PlannedStmt *statement);

/* With no GROUP BY, the statement yields a row even if none passed its WHERE. */
extern bool groups_input_is_empty(const ViewLayout *layout, const TupleTableSlot *input);

#endif
