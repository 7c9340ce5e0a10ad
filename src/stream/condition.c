/*
 * condition.c
 *		A condition on a stream's row that the catalog keeps as text, such as keep_if.
 *
 * What is stored is the server's own printing of the condition, with names qualified and constants
 * spelled out, so it means the same in every session and after a restore.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_clause.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/extension.h"
#include "base/identity.h"
#include "stream/condition.h"

typedef struct Source
{
	const char *option;
	const char *text;
	bool after_ddl;
} Source;

static void
explain_source(void *argument)
{
	const Source *source = argument;

	/* A position would point into text that the user never wrote. */
	errposition(0);
	if (source->after_ddl)
		errhint("First change or reset %s with dsqos.alter_stream().", source->option);
	errcontext("%s: %s", source->option, source->text);
}

static Node *
parse(const Source *source)
{
	List *parsed = raw_parser(psprintf("SELECT WHERE %s\n", source->text), RAW_PARSE_DEFAULT);
	Node *statement = linitial_node(RawStmt, parsed)->stmt;
	SelectStmt *bare = makeNode(SelectStmt);

	if (IsA(statement, SelectStmt))
	{
		bare->whereClause = ((SelectStmt *) statement)->whereClause;
		bare->limitOption = ((SelectStmt *) statement)->limitOption;
	}
	if (list_length(parsed) != 1 || !equal(statement, bare))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("%s must be one condition, and nothing else", source->option),
				errhint("Write it as in a CHECK constraint, such as 'status >= 500'."));
	return bare->whereClause;
}

static bool
is_beyond_worker(Oid function, void *context)
{
	return isAnyTempNamespace(get_func_namespace(function)) ||
		   function == extension_function("weight") ||
		   function == extension_function("arrival_time");
}

static bool
is_unusable(Node *node, void *stream)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
	{
		AttrNumber attno = ((Var *) node)->varattno;
		char generated =
			attno > 0 ? TupleDescAttr(RelationGetDescr((Relation) stream), attno - 1)->attgenerated
					  : 0;

		return attno <= 0 || (generated && generated != ATTRIBUTE_GENERATED_STORED);
	}
	return check_functions_in_node(node, is_beyond_worker, NULL) ||
		   expression_tree_walker(node, is_unusable, stream);
}

/* The text knows the column new_name as old_name, unless those are NULL. */
static Expr *
analyse(Relation stream, Source source, const char *old_name, const char *new_name)
{
	ErrorContextCallback context = {error_context_stack, explain_source, &source};
	ParseState *state = make_parsestate(NULL);
	ParseNamespaceItem *row =
		addRangeTableEntryForRelation(state, stream, AccessShareLock, NULL, false, true);
	ListCell *cell;

	error_context_stack = &context;
	foreach (cell, new_name ? row->p_names->colnames : NIL)
		if (strcmp(strVal(lfirst(cell)), new_name) == 0)
			lfirst(cell) = makeString(pstrdup(old_name));
	addNSItemToQuery(state, row, false, true, true);

	Node *condition =
		transformWhereClause(state, parse(&source), EXPR_KIND_CHECK_CONSTRAINT, source.option);

	assign_expr_collations(state, condition);
	if (is_unusable(condition, stream))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("%s can use only the stored columns of stream \"%s\"", source.option,
				   RelationGetRelationName(stream)),
			errdetail(
				"It cannot use the whole row, a system or virtual column, a temporary function, dsqos.weight() or dsqos.arrival_time()."));
	error_context_stack = context.previous;
	return (Expr *) condition;
}

static char *
print(Relation stream, Expr *condition)
{
	Identity caller = identity_enter_portable(stream->rd_rel->relowner);
	Datum printed =
		DirectFunctionCall3(pg_get_expr_ext, CStringGetTextDatum(nodeToString(condition)),
							ObjectIdGetDatum(RelationGetRelid(stream)), BoolGetDatum(true));

	identity_leave(caller);
	return TextDatumGetCString(printed);
}

char *
condition_normalise(Relation stream, const char *text, const char *option)
{
	char *stored = print(stream, analyse(stream, (Source){option, text, false}, NULL, NULL));

	condition_plan(stream, stored, option);
	return stored;
}

Expr *
condition_plan(Relation stream, const char *text, const char *option)
{
	Identity caller = identity_enter_portable(stream->rd_rel->relowner);
	Source source = {option, text, false};
	Expr *condition = analyse(stream, source, NULL, NULL);
	ErrorContextCallback context = {error_context_stack, explain_source, &source};

	error_context_stack = &context;
	condition = expression_planner(condition);

	/* This checks the right to call its functions. */
	ExecInitExpr(condition, NULL);
	error_context_stack = context.previous;
	identity_leave(caller);
	return condition;
}

void
condition_check_columns(Relation stream, const char *text, const char *option)
{
	Identity caller = identity_enter_portable(stream->rd_rel->relowner);

	analyse(stream, (Source){option, text, true}, NULL, NULL);
	identity_leave(caller);
}

char *
condition_follow_rename(Relation stream, const char *text, const char *option, const char *old_name,
						const char *new_name)
{
	Identity caller = identity_enter_portable(stream->rd_rel->relowner);
	Expr *condition = analyse(stream, (Source){option, text, true}, old_name, new_name);

	identity_leave(caller);
	return print(stream, condition);
}
