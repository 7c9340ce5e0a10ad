/*
 * ddl.c
 *		What is shared by the code that creates and reshapes a view's tables.
 */
#include "postgres.h"

#include "view/ddl.h"

void
view_table_report_dropped(const QueryDef *def)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("the stored results of view \"%s\" have been dropped", def->name),
			errhint("Start the view afresh with results => 'reset'."));
}
