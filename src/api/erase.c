/*
 * erase.c
 *		dsqos.erase().
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_attribute.h"
#include "parser/parse_relation.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "api/args.h"
#include "api/result_rows.h"
#include "erase/downstream.h"

static Form_pg_attribute
stored_column(Relation stream, const char *name)
{
	int attno = attnameAttNum(stream, name, false);
	Form_pg_attribute column =
		attno > 0 ? TupleDescAttr(RelationGetDescr(stream), attno - 1) : NULL;

	if (column == NULL ||
		(column->attgenerated && column->attgenerated != ATTRIBUTE_GENERATED_STORED))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("stream \"%s\" has no stored column \"%s\"", RelationGetRelationName(stream),
					   name),
				errhint("Give a column's exact name, without quotes."));
	return column;
}

PG_FUNCTION_INFO_V1(dsqos_erase);
Datum
dsqos_erase(PG_FUNCTION_ARGS)
{
	Oid stream = arg_owned_stream(fcinfo, 0, AccessShareLock);
	Relation table = table_open(stream, NoLock);
	Form_pg_attribute column = stored_column(table, arg_text(fcinfo, 1, "column_name"));
	Erasure *erasure = erasure_create(column, arg_text(fcinfo, 2, "value"));
	AttrNumber attno = column->attnum;
	ResultRows *rows = result_begin(fcinfo);
	ListCell *cell;

	table_close(table, NoLock);
	erase_lock(stream);
	require_stream(stream);
	PushCopiedSnapshot(GetLatestSnapshot());
	erase_downstream(erasure, stream, attno);
	PopActiveSnapshot();
	foreach (cell, erasure->places)
	{
		const Place *place = lfirst(cell);

		result_text(rows, place->name);
		result_int(rows, place->erased);
		result_bool(rows, place->complete);
		result_end_row(rows);
	}
	return (Datum) 0;
}
