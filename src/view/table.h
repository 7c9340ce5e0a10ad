/*
 * table.h
 *		Creates and reshapes the table that holds a view's results.
 */
#ifndef DSQOS_VIEW_TABLE_H
#define DSQOS_VIEW_TABLE_H

#include "view/layout.h"

/* Raises an error unless every column of the layout can be stored. */
extern void view_table_check(const ViewLayout *layout);

extern Oid view_table_create(const QueryDef *def, const ViewLayout *layout);

/* Frees the names of the table and its indexes, if it exists, for view_table_create(). */
extern void view_table_retire(const QueryDef *def);
extern void view_table_drop_retired(const QueryDef *def);

/* Gives a part the retired table of another.  view_table_reshape() must follow. */
extern void view_table_take_retired(const QueryDef *def, const QueryDef *old_def);

/*
 * Fits the table to a new layout, keeping its rows.  Column i of the new layout was column
 * origins[i] of the old, or is added if that is -1.  The caller has the owner's rights.
 */
extern Oid view_table_reshape(const QueryDef *def, const ViewLayout *layout,
							  const QueryDef *old_def, const ViewLayout *old_layout,
							  const int *origins);

/* Runs AlterTableCmds on a relation, without needing to be able to name it. */
extern void view_alter_relation(Oid relation, List *commands);

#endif
