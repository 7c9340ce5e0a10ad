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
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"
#include "parser/parse_clause.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "parser/parser.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "base/extension.h"
#include "base/identity.h"
#include "compat.h"
#include "rewrite/expression.h"
#include "view/aggregate.h"
#include "view/group_inputs.h"
#include "view/grouping_sets.h"
#include "view/order.h"
#include "view/parts.h"
#include "view/read_query.h"
#include "view/read_ties.h"
#include "view/tombstone.h"

typedef struct Reader
{
	const QueryDef *def;
	const ViewLayout *layout;
	const ViewShape *shape;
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
	Oid type = exprType(list_nth(reader->shape->expressions, index));

	if (exprType(value) == type)
		return value;
	return (Node *) makeRelabelType((Expr *) value, type, -1, exprCollation(value),
									COERCE_EXPLICIT_CAST);
}

/* An aggregate over a group's own stored rows, which meets them oldest first if in_order. */
static Node *
over_group(const Reader *reader, Aggref *aggregate, Oid collation, bool in_order)
{
	aggregate->aggcollid = aggregate->inputcollid = collation;
	if (!reader->layout->has_marks)
		return (Node *) aggregate;
	aggregate->aggfilter =
		operator_call("=", (Expr *) stored(reader, PART_COLUMN), int4_constant(PART_RESULT));

	/* The server may sort the rows again, to suit a DISTINCT aggregate. */
	if (in_order && view_slides(reader->layout))
	{
		TargetEntry *slice =
			makeTargetEntry((Expr *) stored(reader, SLICE_COLUMN),
							(AttrNumber) (list_length(aggregate->args) + 1), NULL, true);

		aggregate->args = lappend(aggregate->args, slice);
		aggregate->aggorder = list_make1(compare_by(slice, NULL));
	}
	return (Node *) aggregate;
}

static Node *
latest_value(const Reader *reader, int index)
{
	Node *value = stored_value(reader, index);
	Oid type = exprType(value);
	Aggref *latest = aggregate_call(extension_function("latest"), type, list_make1(value));

	return coerce_to_target_type(NULL, over_group(reader, latest, exprCollation(value), true), type,
								 type, exprTypmod(value), COERCION_EXPLICIT, COERCE_EXPLICIT_CAST,
								 -1);
}

static Node *
finished_state(const Reader *reader, int index)
{
	const ViewColumn *column = &reader->layout->columns[index];
	const Aggref *original = column->aggregate;
	Node *state = stored(reader, NameStr(column->name));

	if (!reader->regroups && aggregate_state_is_result(original))
		return state;

	List *arguments =
		list_make4(int4_constant(reader->def->id),
				   int4_constant(reader->def->part * STATE_NUMBERS_PER_PART + index + 1), state,
				   makeNullConst(original->aggtype, -1, original->aggcollid));

	if (!reader->regroups)
		return (Node *) makeFuncExpr(extension_function("finish_state"), original->aggtype,
									 arguments, original->aggcollid, original->aggcollid,
									 COERCE_EXPLICIT_CALL);

	Aggref *combined =
		aggregate_call(extension_function("finish_states"), original->aggtype, arguments);

	return over_group(reader, combined, original->aggcollid, column->shows_order);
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
		List *fields = aggregate_argument_fields(argument->expr);
		ListCell *field;

		if (fields == NIL)
			argument->expr = (Expr *) stored_value(reader, ++index);
		foreach (field, fields)
			lfirst(field) = stored_value(reader, ++index);
	}
	if (++index == reader->layout->ncolumns ||
		reader->layout->columns[index].role != COLUMN_COUNTED)
		return (Node *) aggregate;

	Expr *freed =
		(Expr *) aggregate_call(F_SUM_INT8, NUMERICOID, list_make1(stored_value(reader, index)));
	Expr *counted =
		coalesce_call(function_call(F_INT8_NUMERIC, INT8OID, list_make1(freed)), int8_constant(0));

	return (Node *) operator_call("+", (Expr *) aggregate, counted);
}

static Node *
read_stored(Var *column, replace_rte_variables_context *context)
{
	Node *value = stored_value(context->callback_arg, column->varattno - 1);

	IncrementVarSublevelsUp(value, (int) column->varlevelsup, 0);
	return value;
}

/* The user's own call, for the mark at index.  It meets rows that tie in the stream's order. */
static Node *
aggregate_of_inputs(const Reader *reader, Query *kept, int index)
{
	const ViewLayout *layout = reader->layout;
	int ncalls = 0;

	for (int i = 0; i < index; i++)
		ncalls += layout->columns[i].per_row && layout->columns[i].role == COLUMN_MARK;

	Aggref *call = (Aggref *) replace_rte_variables(list_nth(reader->shape->input_calls, ncalls), 1,
													0, read_stored, unconstify(Reader *, reader),
													&kept->hasSubLinks);

	if (call->aggkind != AGGKIND_NORMAL || call->aggdistinct != NIL || call->aggstar)
		return (Node *) call;

	TargetEntry *number =
		makeTargetEntry((Expr *) stored_value(reader, group_inputs_number_column(layout)),
						(AttrNumber) (list_length(call->args) + 1), NULL, true);

	/* No argument's reference can exceed the number of arguments. */
	call->args = lappend(call->args, number);
	call->aggorder = lappend(call->aggorder, compare_by(number, NULL));
	return (Node *) call;
}

/* The result that closing has stored for the mark at index, if any, and else the call's. */
static Node *
outcome_or(const Reader *reader, int index, Node *call)
{
	if (!group_inputs_has_outcome(reader->layout, index))
		return call;

	Expr *number = (Expr *) stored_value(reader, group_inputs_number_column(reader->layout));
	Expr *is_outcome = operator_call("=", number, int8_constant(OUTCOME_NUMBER));
	Aggref *outcome = aggregate_call(extension_function("latest"), exprType(call),
									 list_make1(stored_value(reader, index + 1)));

	outcome->aggcollid = outcome->inputcollid = exprCollation(call);
	outcome->aggfilter = copyObject(is_outcome);
	return (Node *) case_when((Expr *) aggregate_call(F_BOOL_OR, BOOLOID, list_make1(is_outcome)),
							  (Expr *) outcome, (Expr *) call);
}

static void
add_output(const Reader *reader, Query *kept, int index)
{
	const ViewColumn *column = &reader->layout->columns[index];
	Node *value;

	if (column->role == COLUMN_STATE && !column->is_set)
		value = finished_state(reader, index);
	else if (column->role == COLUMN_MARK && column->per_row)
		value = outcome_or(reader, index, aggregate_of_inputs(reader, kept, index));
	else if (column->role == COLUMN_MARK)
		value = distinct_aggregate(reader, index);
	else if (column->role == COLUMN_ARGUMENT || column->role == COLUMN_COUNTED || column->per_row ||
			 column->is_set)
		value = makeBoolConst(false, true); /* keeps the columns after it in their places */
	else if (column->role == COLUMN_VALUE && reader->regroups)
		value = latest_value(reader, index);
	else
		value = stored_value(reader, index);

	TargetEntry *target = makeTargetEntry((Expr *) value, (AttrNumber) (index + 1),
										  pstrdup(NameStr(column->name)), false);

	kept->targetList = lappend(kept->targetList, target);
	kept->hasSubLinks |= checkExprHasSubLink(value);
	kept->hasAggs |= contain_aggs_of_level(value, 0);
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

/* A sliding DISTINCT view has a row for each key in each slice, and the reader chooses among them.
 */
static void
choose_among_slices(const Reader *reader, Query *kept)
{
	const ViewLayout *layout = reader->layout;

	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == COLUMN_KEY)
			kept->distinctClause =
				lappend(kept->distinctClause,
						compare_by(list_nth(kept->targetList, i), &layout->columns[i].comparison));
	kept->hasDistinctOn = layout->nvalues > 0 || layout->shows_order;
	if (!kept->hasDistinctOn || !grouping_is_sortable(kept->distinctClause))
		return;

	TargetEntry *slice = query_add_output(kept, (Expr *) stored(reader, SLICE_COLUMN));
	SortGroupClause by_age = default_order(layout->window->slice_type, view_picks_rows(layout));

	slice->resjunk = true;
	kept->sortClause =
		list_concat(copyObject(kept->distinctClause), order_of_ranks(layout, kept->targetList));
	kept->sortClause = lappend(kept->sortClause, compare_by(slice, &by_age));
}

static void
sort_by_stored(const Reader *reader, Query *rows, const char *name, const SortGroupClause *model)
{
	TargetEntry *target =
		list_nth(rows->targetList, castNode(Var, stored(reader, name))->varattno - 1);

	if (model == NULL || OidIsValid(model->sortop))
		rows->sortClause = lappend(rows->sortClause, compare_by(target, model));
}

/*
 * Puts a subquery in the table's place, with the same columns, which yields each group's rows
 * oldest first.  Grouping then needs no sort of its own, which could shuffle them.
 */
static void
sort_stored_rows(const Reader *reader, Query *kept)
{
	const ViewLayout *layout = reader->layout;
	Query *rows = select_from(reader->table->p_rte);
	List *names = copyObject(reader->table->p_rte->eref->colnames);
	ListCell *cell;

	foreach (cell, names)
		query_add_output(rows, (Expr *) stored(reader, strVal(lfirst(cell))))->resname =
			strVal(lfirst(cell));
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == COLUMN_KEY)
			sort_by_stored(reader, rows, NameStr(layout->columns[i].name),
						   &layout->columns[i].comparison);
	sort_by_stored(reader, rows, PART_COLUMN, NULL);
	if (view_slides(layout))
		sort_by_stored(reader, rows, SLICE_COLUMN, NULL);
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == COLUMN_ARGUMENT)
			sort_by_stored(reader, rows, NameStr(layout->columns[i].name),
						   &layout->columns[i].comparison);
	rows->jointree->quals = kept->jointree->quals;
	rows->hasSubLinks = kept->hasSubLinks;
	compat_take_permissions(rows, reader->parse);
	query_set_from(kept, subquery_entry("results", rows, names), NULL);
	kept->hasSubLinks = checkExprHasSubLink((Node *) kept->targetList);
}

/* Without slices, a group has one row of states, and only its key comes from several rows. */
static bool
order_of_stored_rows_shows(const ViewLayout *layout)
{
	if (view_slides(layout))
		return layout->shows_order || layout->nvalues > 0;
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == COLUMN_KEY && layout->columns[i].shows_order)
			return true;
	return false;
}

Query *
view_kept_query(const QueryDef *def, const ViewShape *shape, Relation table)
{
	const ViewLayout *layout = &shape->layout;
	Reader reader = {def, layout, shape, make_parsestate(NULL), NULL, false};

	reader.table = addRangeTableEntryForRelation(reader.parse, table, AccessShareLock,
												 makeAlias("results", NIL), true, true);
	reader.regroups = layout->kind->regroups && layout->kind->regroups(layout);

	Query *kept = select_from(reader.table->p_rte);

	for (int i = 0; i < layout->ncolumns; i++)
		add_output(&reader, kept, i);

	/* With neither keys nor aggregates, as after a bare HAVING, there is still one group. */
	if (reader.regroups && !kept->hasAggs && kept->groupClause == NIL)
		kept->groupingSets = list_make1(makeGroupingSet(GROUPING_SET_EMPTY, NIL, -1));

	if (layout->rolls_up)
		grouping_sets_apply(shape, kept);

	if (view_slides(layout))
		query_add_condition(kept,
							layout->window->covers(def, (Expr *) stored(&reader, SLICE_COLUMN),
												   (Expr *) stored(&reader, PART_COLUMN)));
	if (view_has_tombstones(layout) && !layout->has_marks)
		query_add_condition(kept, operator_call("<>", (Expr *) stored(&reader, PART_COLUMN),
												int4_constant(PART_TOMBSTONE)));
	else if (view_has_tombstones(layout))
	{
		query_add_condition(kept, parse_condition(&reader, tombstone_condition(def, layout)));
		kept->hasSubLinks = true;
	}
	if (view_slides(layout) && layout->kind->keyed && !layout->kind->aggregated)
		choose_among_slices(&reader, kept);
	if (reader.regroups && order_of_stored_rows_shows(layout))
		sort_stored_rows(&reader, kept);
	else
		compat_take_permissions(kept, reader.parse);
	return kept;
}

Query *
view_read_query(const QueryDef *def, List *shapes, List *tables)
{
	ListCell *cell;

	for (int part = 0; part < list_length(shapes); part++)
	{
		const ViewShape *shape = list_nth(shapes, part);
		Relation results = table_open(list_nth_oid(tables, part), AccessShareLock);

		foreach (cell, shape->kept_entries)
			lfirst_node(RangeTblEntry, cell)->subquery =
				view_kept_query(view_part(def, part), shape, results);
		table_close(results, NoLock);
	}

	Query *read = copyObject(((ViewShape *) linitial(shapes))->read);

	foreach (cell, tables)
		view_break_ties(read, lfirst_oid(cell));
	return read;
}
