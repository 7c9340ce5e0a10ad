/*
 * window_statements.c
 *		Builds the statements that fill and read a join's windows.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "parser/parse_relation.h"
#include "utils/rel.h"

#include "catalog/store.h"
#include "compat.h"
#include "join/join.h"
#include "join/window.h"
#include "join/window_statements.h"
#include "rewrite/carry.h"
#include "rewrite/expression.h"
#include "rewrite/substitute.h"

static Oid
table_of(const QueryDef *def, const Read *read)
{
	Oid table = store_find(def->id, window_suffix_of(read, def->sources));

	if (!OidIsValid(table) || !window_table_fits(table, read))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the windows of query %s no longer fit its statement", query_display_name(def)),
			errdetail("A view that it reads may have been replaced."),
			errhint("Give it its SQL again with dsqos.alter_query()."));
	return table;
}

static void
add_inserted(Query *insert, Expr *value, const Var *column)
{
	query_add_output(insert,
					 relabel_as(value, column->vartype, column->vartypmod, column->varcollid));
}

Query *
window_insertion(const QueryDef *def, const Read *read, Query *batch_rows)
{
	Query *insert = select_from(substitute_entry(read, batch_rows));
	RangeTblEntry *target = relation_entry(table_of(def, read), RowExclusiveLock);
	ListCell *cell;

	insert->commandType = CMD_INSERT;
	insert->rtable = lappend(insert->rtable, target);
	insert->resultRelation = 2;
	rte_new_rights(insert, target)->requiredPerms = ACL_INSERT;

	query_add_output(insert,
					 (Expr *) plain_var(1, read_extra_attno(read, EXTRA_POSITION), INT8OID));
	query_add_output(insert,
					 (Expr *) plain_var(1, read_extra_attno(read, EXTRA_ARRIVAL), TIMESTAMPTZOID));
	query_add_output(insert,
					 (Expr *) plain_var(1, read_extra_attno(read, EXTRA_WEIGHT), FLOAT8OID));
	foreach (cell, read->columns)
		add_inserted(insert, copyObjectImpl(lfirst(cell)),
					 window_column(read, foreach_current_index(cell)));
	if (read->timed)
		query_add_output(insert,
						 (Expr *) plain_var(1, read_extra_attno(read, EXTRA_TIME), TIMESTAMPTZOID));
	foreach (cell, read->filters)
		query_add_condition(insert, copyObjectImpl(lfirst(cell)));
	foreach (cell, whole_row_references(insert, 1))
		lfirst_node(Var, cell)->varattno = read_extra_attno(read, EXTRA_WHOLE_ROW);
	return insert;
}

/* The stored copy of the stream's attribute, or of its whole row for 0; NULL if there is none. */
static Expr *
stored_attribute(const Read *read, int attno)
{
	ListCell *cell;

	foreach (cell, read->columns)
	{
		Var *var = lfirst(cell);

		if (IsA(var, Var) && var->varattno == attno)
			return relabel_as((Expr *) window_column(read, foreach_current_index(cell)),
							  var->vartype, var->vartypmod, var->varcollid);
	}
	return NULL;
}

static Expr *
attribute_value(const Read *read, Form_pg_attribute column)
{
	Expr *stored = stored_attribute(read, column->attnum);
	Expr *whole_row = stored_attribute(read, InvalidAttrNumber);

	if (column->attisdropped)
		return (Expr *) makeNullConst(INT4OID, -1, InvalidOid);
	if (stored != NULL)
		return stored;
	if (whole_row == NULL)
		return (Expr *) makeNullConst(column->atttypid, column->atttypmod, column->attcollation);

	FieldSelect *field = makeNode(FieldSelect);

	field->arg = whole_row;
	field->fieldnum = column->attnum;
	field->resulttype = column->atttypid;
	field->resulttypmod = column->atttypmod;
	field->resultcollid = column->attcollation;
	return (Expr *) field;
}

Query *
window_selection(const QueryDef *def, const Read *read)
{
	RangeTblEntry *rte = relation_entry(table_of(def, read), AccessShareLock);
	Query *rows = select_from(rte);
	Relation stream = table_open(read->stream, AccessShareLock);
	Expr *whole_row = stored_attribute(read, InvalidAttrNumber);
	ListCell *cell;

	rte_new_rights(rows, rte)->requiredPerms = ACL_SELECT;
	for (int i = 0; i < read->natts; i++)
		query_add_output(rows, attribute_value(read, TupleDescAttr(RelationGetDescr(stream), i)));
	query_add_output(rows, (Expr *) plain_var(1, WINDOW_WEIGHT_ATTNO, FLOAT8OID));
	query_add_output(rows, (Expr *) plain_var(1, WINDOW_ARRIVAL_ATTNO, TIMESTAMPTZOID));
	query_add_output(rows, (Expr *) plain_var(1, WINDOW_POSITION_ATTNO, INT8OID));
	query_add_output(rows, (Expr *) window_time_column(read));
	query_add_output(rows, whole_row != NULL
							   ? whole_row
							   : (Expr *) makeNullConst(stream->rd_rel->reltype, -1, InvalidOid));
	foreach (cell, read->keys)
		query_add_output(rows, window_key_hash(read, lfirst(cell)));
	table_close(stream, NoLock);
	return rows;
}
