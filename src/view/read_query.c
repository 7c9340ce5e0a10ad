/*
 * read_query.c
 *		Builds the ordinary view through which a continuous view is read.
 *
 * What is added here is the subquery "kept", which turns stored rows into the values
 * that the core's select list needs.  It must print as SQL that means the same after a
 * restore, so it names an aggregate by query id and column number, never by OID.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_clause.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"

#include "base/extension.h"
#include "base/identity.h"
#include "compat.h"
#include "rewrite/expression.h"
#include "view/aggregate.h"
#include "view/read_query.h"
#include "view/tombstone.h"

typedef struct Reader
{
	const QueryDef *def;
	const ViewLayout *layout;
	List *expressions;
	ParseState *parse;
	ParseNamespaceItem *table;
	bool regroups; /* a group is spread over several stored rows, or may have none */
} Reader;

static Node *
stored(const Reader *reader, const char *name)
{
	Node *column = scanNSItemForColumn(reader->parse, reader->table, 0, name, -1);

	if (column == NULL)
		elog(ERROR, "the results of view \"%s\" have no column \"%s\"", reader->def->name, name);
	return column;
}

/* A key, value or argument, in its own type even if that is a domain and its base is stored. */
static Node *
stored_value(const Reader *reader, int index)
{
	Node *value = stored(reader, NameStr(reader->layout->columns[index].name));
	Oid type = exprType(list_nth(reader->expressions, index));

	if (exprType(value) == type)
		return value;
	return (Node *) makeRelabelType((Expr *) value, type, -1, exprCollation(value),
									COERCE_EXPLICIT_CAST);
}

static Node *
finished_state(const Reader *reader, int index)
{
	const ViewColumn *column = &reader->layout->columns[index];
	const Aggref *original = column->aggregate;
	Node *state = stored(reader, NameStr(column->name));

	if (!reader->regroups && aggregate_state_is_result(original))
		return state;

	List *arguments = list_make4(int4_constant(reader->def->id), int4_constant(index + 1), state,
								 makeNullConst(original->aggtype, -1, original->aggcollid));

	if (!reader->regroups)
		return (Node *) makeFuncExpr(extension_function("finish_state"), original->aggtype,
									 arguments, original->aggcollid, original->aggcollid,
									 COERCE_EXPLICIT_CALL);

	Aggref *combined =
		aggregate_call(extension_function("finish_states"), original->aggtype, arguments);

	combined->aggcollid = combined->inputcollid = original->aggcollid;
	if (reader->layout->has_marks)
		combined->aggfilter =
			operator_call("=", (Expr *) stored(reader, PART_COLUMN), int4_constant(PART_RESULT));
	return (Node *) combined;
}

/* The user's own call, over the arguments that follow the mark at index. */
static Node *
distinct_aggregate(const Reader *reader, int index)
{
	const ViewColumn *mark = &reader->layout->columns[index];
	Aggref *aggregate = copyObject(mark->aggregate);
	ListCell *cell;

	aggregate->aggfilter = (Expr *) stored(reader, NameStr(mark->name));
	foreach (cell, aggregate->args)
	{
		TargetEntry *argument = lfirst(cell);
		List *fields = view_argument_fields(argument->expr);
		ListCell *field;

		if (fields == NIL)
			argument->expr = (Expr *) stored_value(reader, ++index);
		foreach (field, fields)
			lfirst(field) = stored_value(reader, ++index);
	}
	return (Node *) aggregate;
}

static void
add_output(const Reader *reader, Query *kept, int index)
{
	const ViewColumn *column = &reader->layout->columns[index];
	Node *value;

	if (column->role == COLUMN_STATE)
		value = finished_state(reader, index);
	else if (column->role == COLUMN_MARK)
		value = distinct_aggregate(reader, index);
	else if (column->role == COLUMN_ARGUMENT)
		value = makeBoolConst(false, true); /* keeps the columns after it in their places */
	else
		value = stored_value(reader, index);

	TargetEntry *target = makeTargetEntry((Expr *) value, (AttrNumber) (index + 1),
										  pstrdup(NameStr(column->name)), false);

	kept->targetList = lappend(kept->targetList, target);
	kept->hasAggs |= IsA(value, Aggref);
	if (reader->regroups && column->role == COLUMN_KEY)
	{
		SortGroupClause *clause = copyObjectImpl(&column->comparison);

		clause->tleSortGroupRef = target->ressortgroupref = target->resno;
		kept->groupClause = lappend(kept->groupClause, clause);
	}
}

/* The text names the store, on which the view's owner has no rights. */
static Expr *
parse_condition(const Reader *reader, const char *sql)
{
	RawStmt *raw = linitial(raw_parser(psprintf("SELECT WHERE %s", sql), RAW_PARSE_DEFAULT));
	Identity caller = identity_enter_catalog();

	addNSItemToQuery(reader->parse, reader->table, false, true, true);

	Node *condition = transformWhereClause(
		reader->parse, castNode(SelectStmt, raw->stmt)->whereClause, EXPR_KIND_WHERE, "WHERE");

	identity_leave(caller);
	assign_expr_collations(reader->parse, condition);
	return (Expr *) condition;
}

static Query *
kept_query(const QueryDef *def, const ViewShape *shape, Relation table)
{
	const ViewLayout *layout = &shape->layout;
	Reader reader = {def, layout, shape->expressions, make_parsestate(NULL), NULL, false};

	reader.table = addRangeTableEntryForRelation(reader.parse, table, AccessShareLock,
												 makeAlias("results", NIL), true, true);
	reader.regroups = layout->kind->regroups && layout->kind->regroups(layout);

	Query *kept = select_from(reader.table->p_rte);

	for (int i = 0; i < layout->ncolumns; i++)
		add_output(&reader, kept, i);

	/* With neither keys nor aggregates, as after a bare HAVING, there is still one group. */
	if (reader.regroups && !kept->hasAggs && kept->groupClause == NIL)
		kept->groupingSets = list_make1(makeGroupingSet(GROUPING_SET_EMPTY, NIL, -1));

	if (view_slides(layout))
		query_add_condition(kept,
							layout->window->covers(def, (Expr *) stored(&reader, SLICE_COLUMN),
												   (Expr *) stored(&reader, PART_COLUMN)));
	if (view_has_tombstones(layout))
	{
		query_add_condition(kept, parse_condition(&reader, tombstone_condition(def, layout)));
		kept->hasSubLinks = true;
	}
	compat_take_permissions(kept, reader.parse);
	return kept;
}

Query *
view_read_query(const QueryDef *def, const ViewShape *shape, Oid table)
{
	Relation results = table_open(table, AccessShareLock);
	ListCell *cell;

	foreach (cell, shape->kept_entries)
		lfirst_node(RangeTblEntry, cell)->subquery = kept_query(def, shape, results);
	table_close(results, NoLock);
	return copyObject(shape->read);
}
