/*
 * ddl.h
 *		What is shared by the code that creates and reshapes a view's tables.
 */
#ifndef DSQOS_VIEW_DDL_H
#define DSQOS_VIEW_DDL_H

#include "catalog/query_catalog.h"

/* As the extension's owner, so it must evaluate no expression of a user's. */
extern void view_execute(const char *statement);

extern void view_table_report_dropped(const QueryDef *def);

#endif
