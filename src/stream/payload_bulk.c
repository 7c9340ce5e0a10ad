/*
 * payload_bulk.c
 *		Stores flat JSON objects as COPY stores lines.
 *
 * The server's lexer feeds the columns' input functions, and rows go in many at a time.  Whatever
 * is in doubt is left to payload.c: nested values, bad syntax, rival keys, types that
 * jsonb_to_recordset() reads in its own way, and tables on which an INSERT does more than store.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "common/jsonapi.h"
#include "executor/executor.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"

#include "base/limits.h"
#include "catalog/bulk_insert.h"
#include "compat.h"
#include "stream/payload_bulk.h"
#include "stream/payload_fit.h"

#define KEYS_REMEMBERED 256
#define NO_COLUMN (-1)
#define SEVERAL_COLUMNS (-2)

/* numeric has room for any number of this many characters that has no exponent. */
#define MAX_PLAIN_NUMBER_BYTES 100

typedef struct Column
{
	bool takes_text; /* its input function is all that reads a JSON scalar */
	FmgrInfo input;
	Oid input_parameter;

	bool default_known;
	bool default_needs_insert;
	ExprState *default_value; /* or NULL */

	/* In the current payload; JSON_TOKEN_INVALID if it is not given. */
	JsonTokenType token;
	char *text;
} Column;

typedef struct Key
{
	char *name;
	int column;
} Key;

typedef struct Loader
{
	Relation stream;
	TupleDesc desc;
	EState *executor;
	ResultRelInfo *target;
	BulkInsert *bulk;
	TupleTableSlot *row;
	Column *columns;
	Spelling *spellings;
	Key keys[KEYS_REMEMBERED];
	int nkeys;
} Loader;

static bool
insert_only_stores(Relation stream)
{
	const TriggerDesc *triggers = stream->trigdesc;
	const TupleConstr *constraints = RelationGetDescr(stream)->constr;

	if (triggers &&
		(triggers->trig_insert_before_row || triggers->trig_insert_after_row ||
		 triggers->trig_insert_before_statement || triggers->trig_insert_after_statement))
		return false;
	return stream->rd_rules == NULL && !(constraints && constraints->has_generated_stored) &&
		   pg_class_aclcheck(RelationGetRelid(stream), GetUserId(), ACL_INSERT) == ACLCHECK_OK &&
		   check_enable_rls(RelationGetRelid(stream), InvalidOid, true) != RLS_ENABLED;
}

static void
describe_column(Column *column, Form_pg_attribute attribute)
{
	Oid type = attribute->atttypid;
	Oid input;

	column->default_known = attribute->attisdropped || attribute->attgenerated;
	if (column->default_known || type == JSONOID || type == JSONBOID || type_is_array(type) ||
		type_is_rowtype(type) || get_typtype(type) == TYPTYPE_DOMAIN)
		return;
	column->takes_text = true;
	getTypeInputInfo(type, &input, &column->input_parameter);
	fmgr_info(input, &column->input);
}

static Loader *
loader_begin(Relation stream)
{
	Loader *loader = palloc0(sizeof(Loader));

	loader->stream = stream;
	loader->desc = RelationGetDescr(stream);
	loader->executor = CreateExecutorState();
	loader->target = makeNode(ResultRelInfo);
	InitResultRelInfo(loader->target, stream, 0, NULL, 0);
	ExecOpenIndices(loader->target, false);
	loader->bulk =
		bulk_insert_begin(loader->target, loader->executor, BULK_ORDERED_ROWS, NULL, NULL);
	loader->row = MakeSingleTupleTableSlot(loader->desc, &TTSOpsVirtual);
	loader->columns = palloc0(sizeof(Column) * loader->desc->natts);
	loader->spellings = palloc0(sizeof(Spelling) * loader->desc->natts);
	for (int i = 0; i < loader->desc->natts; i++)
		describe_column(&loader->columns[i], TupleDescAttr(loader->desc, i));
	return loader;
}

static void
loader_end(Loader *loader)
{
	bulk_insert_flush(loader->bulk);
	ExecDropSingleTupleTableSlot(loader->row);
	ExecCloseIndices(loader->target);
	FreeExecutorState(loader->executor);
	CommandCounterIncrement();
}

/* Keys mostly come in the same order, so the search starts at likely. */
static int
column_of_key(Loader *loader, const char *name, int likely)
{
	if (likely < loader->nkeys && strcmp(loader->keys[likely].name, name) == 0)
		return loader->keys[likely].column;
	for (int i = 0; i < loader->nkeys; i++)
		if (strcmp(loader->keys[i].name, name) == 0)
			return loader->keys[i].column;
	if (loader->nkeys == KEYS_REMEMBERED)
		return SEVERAL_COLUMNS;

	MemoryContext previous = MemoryContextSwitchTo(loader->executor->es_query_cxt);
	Fit fit;
	Bitmapset *columns = payload_fit_key(loader->desc, loader->spellings, name, &fit);
	int column = bms_is_empty(columns) ? NO_COLUMN : SEVERAL_COLUMNS;

	bms_get_singleton_member(columns, &column);
	loader->keys[loader->nkeys++] = (Key){pstrdup(name), column};
	MemoryContextSwitchTo(previous);
	return column;
}

static JsonTokenType
next_token(JsonLexContext *lexer)
{
	return json_lex(lexer) == JSON_SUCCESS ? lexer->token_type : JSON_TOKEN_INVALID;
}

/* column is NULL for a value that is ignored. */
static bool
read_value(JsonLexContext *lexer, Column *column)
{
	JsonTokenType token = next_token(lexer);

	if (token != JSON_TOKEN_STRING && token != JSON_TOKEN_NUMBER && token != JSON_TOKEN_TRUE &&
		token != JSON_TOKEN_FALSE && token != JSON_TOKEN_NULL)
		return false;
	if (column == NULL)
		return true;
	if (!column->takes_text || column->token != JSON_TOKEN_INVALID)
		return false;

	bool quoted = token == JSON_TOKEN_STRING;
	Size length = quoted ? lexer->strval->len : lexer->token_terminator - lexer->token_start;

	column->token = token;
	column->text =
		memcpy(palloc(length + 1), quoted ? lexer->strval->data : lexer->token_start, length);
	column->text[length] = '\0';
	return true;
}

/* Fills in each column's token, unless the payload is not for this file. */
static bool
read_object(Loader *loader, char *payload)
{
	Size length = strlen(payload);
	JsonLexContext *lexer = compat_json_lexer(payload, (int) length);
	JsonTokenType token = JSON_TOKEN_COMMA;
	bool any_column = false;

	if (length > MAX_PAYLOAD_BYTES || next_token(lexer) != JSON_TOKEN_OBJECT_START)
		return false;
	for (int i = 0; i < loader->desc->natts; i++)
		loader->columns[i].token = JSON_TOKEN_INVALID;
	for (int place = 0; token == JSON_TOKEN_COMMA; place++, token = next_token(lexer))
	{
		if (next_token(lexer) != JSON_TOKEN_STRING)
			return false;

		int column = column_of_key(loader, lexer->strval->data, place);

		if (column == SEVERAL_COLUMNS || next_token(lexer) != JSON_TOKEN_COLON ||
			!read_value(lexer, column == NO_COLUMN ? NULL : &loader->columns[column]))
			return false;
		any_column |= column != NO_COLUMN;
	}
	return any_column && token == JSON_TOKEN_OBJECT_END && next_token(lexer) == JSON_TOKEN_END;
}

/* As for COPY, a volatile default might read the rows that have yet to be flushed. */
static void
prepare_default(Loader *loader, int index)
{
	MemoryContext previous = MemoryContextSwitchTo(loader->executor->es_query_cxt);
	Column *column = &loader->columns[index];
	Node *value = build_column_default(loader->stream, index + 1);

	column->default_known = true;
	if (value == NULL)
		column->default_needs_insert =
			get_typtype(TupleDescAttr(loader->desc, index)->atttypid) == TYPTYPE_DOMAIN;
	else if (contain_volatile_functions_not_nextval((Node *) expression_planner((Expr *) value)))
		column->default_needs_insert = true;
	else
		column->default_value = ExecPrepareExpr((Expr *) value, loader->executor);
	MemoryContextSwitchTo(previous);
}

static bool
defaults_are_ready(Loader *loader)
{
	for (int i = 0; i < loader->desc->natts; i++)
	{
		if (loader->columns[i].token != JSON_TOKEN_INVALID)
			continue;
		if (!loader->columns[i].default_known)
			prepare_default(loader, i);
		if (loader->columns[i].default_needs_insert)
			return false;
	}
	return true;
}

/* Whether the type reads the number's text as it reads what jsonb and payload_fit_value() make of
 * it. */
static bool
is_plain_number(const char *text, Oid type)
{
	Size plain =
		strspn(text, type == FLOAT8OID || type == FLOAT4OID || type == NUMERICOID ? "-.0123456789"
																				  : "-0123456789");

	if (type == TIMESTAMPTZOID || type == TIMESTAMPOID || text[plain] != '\0' ||
		plain > MAX_PLAIN_NUMBER_BYTES)
		return false;

	/* numeric has no negative zero. */
	return text[0] != '-' || text[strspn(text, "-.0")] != '\0';
}

static char *
fitted_text(const Column *column, Oid type)
{
	char *text = column->text;
	JsonbValue value;

	if (column->token == JSON_TOKEN_NUMBER && !is_plain_number(text, type))
		value = (JsonbValue){.type = jbvNumeric,
							 .val.numeric = DatumGetNumeric(DirectFunctionCall3(
								 numeric_in, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
								 Int32GetDatum(-1)))};
	else if (column->token == JSON_TOKEN_STRING && (type == TIMESTAMPTZOID || type == TIMESTAMPOID))
		value = (JsonbValue){.type = jbvString, .val.string = {(int) strlen(text), text}};
	else
		return text;
	payload_fit_value(&value, type);
	return value.type == jbvString ? value.val.string.val
								   : DatumGetCString(DirectFunctionCall1(
										 numeric_out, NumericGetDatum(value.val.numeric)));
}

static void
form_row(Loader *loader)
{
	TupleTableSlot *row = ExecClearTuple(loader->row);

	for (int i = 0; i < loader->desc->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(loader->desc, i);
		Column *column = &loader->columns[i];

		row->tts_isnull[i] =
			column->token == JSON_TOKEN_INVALID || column->token == JSON_TOKEN_NULL;
		if (!row->tts_isnull[i])
			row->tts_values[i] =
				InputFunctionCall(&column->input, fitted_text(column, attribute->atttypid),
								  column->input_parameter, attribute->atttypmod);
		else if (column->token == JSON_TOKEN_INVALID && column->default_value)
			row->tts_values[i] =
				ExecEvalExpr(column->default_value, GetPerTupleExprContext(loader->executor),
							 &row->tts_isnull[i]);
	}
	ExecStoreVirtualTuple(row);
}

static bool
store_payload(Loader *loader, char *payload)
{
	MemoryContext previous = MemoryContextSwitchTo(GetPerTupleMemoryContext(loader->executor));
	bool flat = read_object(loader, payload) && defaults_are_ready(loader);

	if (flat)
		form_row(loader);
	MemoryContextSwitchTo(previous);
	if (!flat)
		return false;
	if (loader->desc->constr)
		ExecConstraints(loader->target, loader->row, loader->executor);
	if (loader->stream->rd_rel->relispartition)
		ExecPartitionCheck(loader->target, loader->row, loader->executor, true);
	bulk_insert_add(loader->bulk, loader->row, 0);
	ResetPerTupleExprContext(loader->executor);
	return true;
}

int
payloads_store_flat(Relation stream, List *payloads, int first, int count)
{
	if (!insert_only_stores(stream))
		return 0;

	Loader *loader = loader_begin(stream);
	int stored = 0;

	for (; stored < count && store_payload(loader, list_nth(payloads, first + stored)); stored++)
		CHECK_FOR_INTERRUPTS();
	loader_end(loader);
	return stored;
}
