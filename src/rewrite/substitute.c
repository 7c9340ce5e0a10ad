/*
 * substitute.c
 *		Puts a batch, a window or nothing in the place of a stream.
 *
 * The stream's entry becomes a subquery whose columns have the numbers of the stream's
 * attributes, so no Var above needs to change, except those of whole rows.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
#include "rewrite/rewriteManip.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "compat.h"
#include "rewrite/carry.h"
#include "rewrite/expression.h"
#include "rewrite/substitute.h"
#include "stream/columns.h"

static void
add_stored_column(RangeTblEntry *rte, const char *name, Oid type, int32 typmod, Oid collation)
{
	rte->eref->colnames = lappend(rte->eref->colnames, makeString(pstrdup(name)));
	rte->coltypes = lappend_oid(rte->coltypes, type);
	rte->coltypmods = lappend_int(rte->coltypmods, typmod);
	rte->colcollations = lappend_oid(rte->colcollations, collation);
}

static RangeTblEntry *
tuplestore_entry(Relation stream, double expected_rows)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);
	TupleDesc desc = RelationGetDescr(stream);

	rte->rtekind = RTE_NAMEDTUPLESTORE;
	rte->enrname = pstrdup(BATCH_TUPLESTORE_NAME);
	rte->enrtuples = expected_rows;
	rte->eref = makeAlias(RelationGetRelationName(stream), NIL);
	rte->inFromCl = true;
	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);

		if (column->attisdropped)
			add_stored_column(rte, "", InvalidOid, 0, InvalidOid);
		else
			add_stored_column(rte, NameStr(column->attname), column->atttypid, column->atttypmod,
							  column->attcollation);
	}
	add_stored_column(rte, "weight", FLOAT8OID, -1, InvalidOid);
	add_stored_column(rte, "arrival_time", TIMESTAMPTZOID, -1, InvalidOid);
	add_stored_column(rte, "position", INT4OID, -1, InvalidOid);
	return rte;
}

static List *
stream_values(Relation stream)
{
	TupleDesc desc = RelationGetDescr(stream);
	List *values = NIL;

	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);
		void *value = virtual_column_expression(stream, column);

		if (column->attisdropped)
			value = makeNullConst(INT4OID, -1, InvalidOid);
		else if (value == NULL)
			value = makeVar(1, column->attnum, column->atttypid, column->atttypmod,
							column->attcollation, 0);
		values = lappend(values, value);
	}
	return values;
}

static Expr *
whole_row(Relation stream)
{
	RowExpr *row = makeNode(RowExpr);

	row->args = stream_values(stream);
	row->row_typeid = stream->rd_rel->reltype;
	row->row_format = COERCE_IMPLICIT_CAST;
	row->location = -1;
	return (Expr *) row;
}

static Node *
policy_value(Var *var, replace_rte_variables_context *context)
{
	Relation stream = context->callback_arg;

	if (var->varattno < 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a policy on stream \"%s\" uses a system column",
					   RelationGetRelationName(stream)),
				errhint("Write the policy in terms of the stream's own columns."));

	Node *value = var->varattno == InvalidAttrNumber
					  ? (Node *) whole_row(stream)
					  : list_nth(stream_values(stream), var->varattno - 1);

	IncrementVarSublevelsUp(value, (int) var->varlevelsup, 0);
	return value;
}

static Expr *
row_position(const Read *read)
{
	return operator_call("+", parameter(1, INT8OID),
						 (Expr *) plain_var(1, read_extra_attno(read, EXTRA_POSITION), INT4OID));
}

static Expr *
row_time(const Read *read, Relation stream)
{
	const StreamDef *def = stream_catalog_get(read->stream);
	TimeColumn column = def ? time_column(stream, &def->time) : (TimeColumn){0};

	if (column.attno == 0)
		return (Expr *) plain_var(1, read_extra_attno(read, EXTRA_ARRIVAL), TIMESTAMPTZOID);

	Expr *value = relabel_as(list_nth(stream_values(stream), column.attno - 1),
							 column.zone ? TIMESTAMPOID : TIMESTAMPTZOID, -1, InvalidOid);

	if (column.zone == NULL)
		return value;

	Const *zone = makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
							CStringGetTextDatum(def->time.zone), false, false);

	return function_call(F_TIMEZONE_TEXT_TIMESTAMP, TIMESTAMPTZOID, list_make2(zone, value));
}

Query *
substitute_batch(const Read *read, double expected_rows)
{
	Relation stream = table_open(read->stream, AccessShareLock);
	RangeTblEntry *rte = tuplestore_entry(stream, expected_rows);
	Query *rows = select_from(rte);
	Node *policies = (Node *) read->item->rte->securityQuals;
	ListCell *cell;

	rows->hasSubLinks = checkExprHasSubLink(policies);
	rte->securityQuals = (List *) replace_rte_variables(policies, read->item->rtindex, 0,
														policy_value, stream, &rows->hasSubLinks);

	foreach (cell, stream_values(stream))
		query_add_output(rows, lfirst(cell));
	query_add_output(rows, (Expr *) plain_var(1, read->natts + 1 + EXTRA_WEIGHT, FLOAT8OID));
	query_add_output(rows, (Expr *) plain_var(1, read->natts + 1 + EXTRA_ARRIVAL, TIMESTAMPTZOID));
	query_add_output(rows, row_position(read));
	query_add_output(rows, row_time(read, stream));
	query_add_output(rows, whole_row(stream));
	table_close(stream, NoLock);
	return rows;
}

Query *
substitute_nothing(const Read *read)
{
	Query *rows = substitute_batch(read, 1);

	query_add_condition(rows, (Expr *) makeBoolConst(false, false));
	return rows;
}

/*
 * The executor checks rights on every relation in a range table, scanned or not, and the
 * plan cache locks and watches them all.  So the stream's entry stays, out of FROM.
 */
RangeTblEntry *
substitute_entry(const Read *read, Query *rows)
{
	RangeTblEntry *checked = copyObject(read->item->rte);

	checked->securityQuals = NIL;
	checked->inh = false;
	rte_copy_rights(read->item->level->query, checked, rows);
	rows->rtable = lappend(rows->rtable, checked);

	return subquery_entry(checked->eref->aliasname, rows, query_output_names(rows));
}

void
substitute_read(const Read *read, Query *rows)
{
	FromItem *item = read->item;
	ListCell *cell;

	*item->rte = *substitute_entry(read, rows);
	foreach (cell, whole_row_references(item->level->query, item->rtindex))
		lfirst_node(Var, cell)->varattno = read_extra_attno(read, EXTRA_WHOLE_ROW);
}
