/*
 * ddl.h
 *		What is shared by the code that creates and reshapes a view's tables.
 */
#ifndef DSQOS_VIEW_DDL_H
#define DSQOS_VIEW_DDL_H

#include "catalog/query_catalog.h"

extern void view_table_report_dropped(const QueryDef *def);

#endif
