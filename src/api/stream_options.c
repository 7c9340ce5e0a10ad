/*
 * stream_options.c
 *		Checks a stream's options against each other and against its table.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "utils/rel.h"

#include "api/stream_options.h"
#include "catalog/options.h"
#include "stream/columns.h"

static void
check_thresholds(const CatalogRow *row)
{
	int thresholds = row_has(row, "update_change") + row_has(row, "update_delta");

	if (thresholds != row_has(row, "update_column"))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("update_column goes with exactly one of update_change and update_delta"),
				errhint("Give the column and one threshold, or reset them together."));
}

void
stream_options_check(const CatalogRow *row)
{
	Relation table = table_open(stream_row_relation(row), AccessShareLock);

	options_check(row);
	check_thresholds(row);
	if (table->rd_tableam != GetHeapamTableAmRoutine())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("stream \"%s\" must be a heap table", RelationGetRelationName(table)),
				errhint("Use the table access method \"heap\"."));
	check_named_columns(table, row);
	table_close(table, NoLock);
}
