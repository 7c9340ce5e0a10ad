/*
 * ddl.c
 *		What is shared by the code that creates and reshapes a view's tables.
 */
#include "postgres.h"

#include "executor/spi.h"

#include "base/identity.h"
#include "view/ddl.h"

void
view_execute(const char *statement)
{
	Identity previous = identity_enter_catalog();

	SPI_connect();
	if (SPI_execute(statement, false, 0) < 0)
		elog(ERROR, "could not run \"%s\"", statement);
	SPI_finish();
	identity_leave(previous);
}

void
view_table_report_dropped(const QueryDef *def)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("the stored results of view \"%s\" have been dropped", def->name),
			errhint("Start the view afresh with results => 'reset'."));
}
