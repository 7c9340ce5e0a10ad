/*
 * set_table.h
 *		Creates and reshapes the tables that hold the values of a view's distinct counts.
 */
#ifndef DSQOS_VIEW_SET_TABLE_H
#define DSQOS_VIEW_SET_TABLE_H

#include "view/succession.h"

#define SET_NUMBER_COLUMN "number"
#define SET_VALUE_COLUMN "value"

/* Their names in the store, for the set at that index of the layout. */
extern const char *set_table_suffix(const QueryDef *def, int set);
extern const char *set_index_suffix(const QueryDef *def, int set);

/* Each goes with the function of the like name in table.h. */
extern void set_tables_create(const QueryDef *def, const ViewLayout *layout);
extern void set_tables_retire(const QueryDef *def, const char *retired);
extern void set_tables_take_retired(const QueryDef *def, const QueryDef *old_def,
									const char *retired);
extern void set_tables_reshape(const Succession *succession);

#endif
