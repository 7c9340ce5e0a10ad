/*
 * table.h
 *		Creates and reshapes the table that holds a view's results.
 */
#ifndef DSQOS_VIEW_TABLE_H
#define DSQOS_VIEW_TABLE_H

#include "view/succession.h"

/* Raises an error unless every column of the layout can be stored. */
extern void view_table_check(const ViewLayout *layout);

extern Oid view_table_create(const QueryDef *def, const ViewLayout *layout);

/* Frees the names of the table and its indexes, if it exists, for view_table_create(). */
extern void view_table_retire(const QueryDef *def);
extern void view_table_drop_retired(const QueryDef *def);

/* Builds the table's indexes again if one is missing. */
extern void view_table_repair(const QueryDef *def, const ViewLayout *layout);

/*
 * Fits the table to a layout that drops no column, keeping its rows.  If its part's number changes,
 * it has been retired.  The caller has the owner's rights.
 */
extern Oid view_table_reshape(const Succession *succession);

/* Creates an empty table to follow a retired one, whose sets it takes over. */
extern Oid view_table_replace(const Succession *succession);

/* What a stored row or group gets in a column that is added. */
extern NullableDatum view_added_value(const ViewColumn *column);

/* Runs AlterTableCmds on a relation, without needing to be able to name it. */
extern void view_alter_relation(Oid relation, List *commands);

#endif
