/*
 * letter_json.c
 *		A failed row or a straggler as JSON: writes it, reads it back, and renames its fields.
 *
 * A row is kept as a JSON object by column name, which survives dump and restore
 * and ALTER TABLE.  Values are as their types print them.  Unlike to_json(), that
 * runs no user's cast, and loses nothing, such as an array's bounds.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "common/jsonapi.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "base/extension.h"
#include "base/identity.h"
#include "base/subtransaction.h"
#include "base/values.h"
#include "stream/columns.h"
#include "stream/letter_json.h"
#include "stream/value_text.h"

#define SPARE_ZEROS (1024 * 1024) /* in a row; see value_text() */

typedef struct Reading
{
	const DeadLetter *letter;
	Batch *batch; /* to read it back into */
} Reading;

ArrayType *
dead_letter_settings(void)
{
	return text_list_to_array(list_make5("DateStyle=ISO, YMD", "IntervalStyle=postgres",
										 "extra_float_digits=1", "array_nulls=on",
										 "bytea_output=hex"));
}

static void
append_value(StringInfo json, Datum value, Oid declared_type, int *spare_zeros)
{
	Oid type = getBaseType(declared_type);
	bool number = is_number_type(type);
	char *text = value_text(value, type, spare_zeros);

	if (type == BOOLOID)
		appendStringInfoString(json, DatumGetBool(value) ? "true" : "false");
	else if ((number && IsValidJsonNumber(text, (int) strlen(text)) && strcmp(text, "-0") != 0) ||
			 (type == JSONBOID && (text[0] == '{' || text[0] == '[')))
		appendStringInfoString(json, text);
	else
		append_json_string(json, text, strlen(text));
	pfree(text);
}

char *
dead_letter_payload(TupleTableSlot *row)
{
	TupleDesc desc = row->tts_tupleDescriptor;
	StringInfoData json;
	int spare_zeros = SPARE_ZEROS;

	initStringInfo(&json);
	appendStringInfoChar(&json, '{');
	for (int i = 0; i < desc->natts - BATCH_EXTRA_COLUMNS; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);

		if (column->attisdropped)
			continue;
		if (json.len > 1)
			appendStringInfoString(&json, ", ");
		escape_json(&json, NameStr(column->attname));
		appendStringInfoString(&json, ": ");
		if (row->tts_isnull[i])
			appendStringInfoString(&json, "null");
		else
			append_value(&json, row->tts_values[i], column->atttypid, &spare_zeros);
	}
	appendStringInfoChar(&json, '}');
	return json.data;
}

/* The rows of json_each_text().  jsonb would spell out each number, and holds at most 256 MB. */
static ReturnSetInfo
split_fields(const char *payload)
{
	LOCAL_FCINFO(call, 1);
	FmgrInfo function;
	ReturnSetInfo fields = {.type = T_ReturnSetInfo,
							.econtext = CreateStandaloneExprContext(),
							.allowedModes = SFRM_Materialize};

	fmgr_info(F_JSON_EACH_TEXT, &function);
	InitFunctionCallInfoData(*call, &function, 1, InvalidOid, NULL, (Node *) &fields);
	call->args[0] = (NullableDatum){.value = CStringGetTextDatum(payload)};
	FunctionCallInvoke(call);
	pfree(DatumGetPointer(call->args[0].value));
	return fields;
}

/* The index of the column, or -1.  Fields mostly come in order, so the search starts at likely. */
static int
column_named(TupleDesc desc, const char *name, int likely)
{
	int count = desc->natts - BATCH_EXTRA_COLUMNS;

	for (int tried = 0; tried < count; tried++)
	{
		int i = (likely + tried) % count;

		if (!TupleDescAttr(desc, i)->attisdropped &&
			strcmp(NameStr(TupleDescAttr(desc, i)->attname), name) == 0)
			return i;
	}
	return -1;
}

/* Appends a null for each field that a row type, such as dsqos_previous's, has gained. */
static char *
with_added_fields(char *text, Oid type)
{
	size_t length = strlen(text);

	if (!type_is_rowtype(type) || length == 0 || text[length - 1] != ')')
		return text;

	TupleDesc desc = lookup_rowtype_tupdesc_copy(getBaseType(type), -1);
	StringInfo padded = makeStringInfo();
	int missing = -1;
	bool quoted = false;

	for (int i = 0; i < desc->natts; i++)
		missing += !TupleDescAttr(desc, i)->attisdropped;
	for (const char *next = text; *next; next++)
	{
		quoted ^= *next == '"';
		missing -= *next == ',' && !quoted;
	}
	appendBinaryStringInfo(padded, text, (int) length - 1);
	for (; missing > 0; missing--)
		appendStringInfoChar(padded, ',');
	appendStringInfoChar(padded, ')');
	return padded->data;
}

/* A column added since is NULL. */
static void
read_back(void *argument)
{
	Reading *reading = argument;
	const DeadLetter *letter = reading->letter;
	TupleDesc desc = reading->batch->desc;
	Datum *values = palloc0(sizeof(Datum) * desc->natts);
	bool *nulls = palloc(sizeof(bool) * desc->natts);
	ReturnSetInfo fields = split_fields(letter->payload);
	TupleTableSlot *field = MakeSingleTupleTableSlot(fields.setDesc, &TTSOpsMinimalTuple);
	int i = -1;

	memset(nulls, true, sizeof(bool) * desc->natts);
	while (tuplestore_gettupleslot(fields.setResult, true, false, field))
	{
		Oid input;
		Oid parameter;

		slot_getallattrs(field);
		i = column_named(desc, TextDatumGetCString(field->tts_values[0]), i + 1);
		if (i < 0 || field->tts_isnull[1])
			continue;
		getTypeInputInfo(TupleDescAttr(desc, i)->atttypid, &input, &parameter);
		values[i] =
			OidInputFunctionCall(input,
								 with_added_fields(TextDatumGetCString(field->tts_values[1]),
												   TupleDescAttr(desc, i)->atttypid),
								 parameter, TupleDescAttr(desc, i)->atttypmod);
		nulls[i] = false;
	}
	ExecDropSingleTupleTableSlot(field);
	tuplestore_end(fields.setResult);
	batch_add_values(reading->batch, values, nulls, letter->weight, letter->arrived_at);
}

ErrorData *
dead_letter_read_back(const DeadLetter *letter, Batch *batch)
{
	return subtransaction_try(read_back, &(Reading){letter, batch});
}

/* As json, since jsonb would spell out each number and holds at most 256 MB. */
#define RENAME_IN_PAYLOADS                                                                         \
	" SET payload = ("                                                                             \
	"SELECT concat('{', string_agg(concat(to_json(CASE key WHEN $2 THEN $3 ELSE key END), "        \
	"': ', value), ', '), '}') FROM json_each(payload::json) WHERE key <> $3) "                    \
	"WHERE stream = $1 AND query_id > 0 AND payload IS NOT NULL"

void
dead_letter_rename_column(Oid stream, const char *old_name, const char *new_name)
{
	Oid types[] = {REGCLASSOID, TEXTOID, TEXTOID};
	Datum values[] = {ObjectIdGetDatum(stream), CStringGetTextDatum(old_name),
					  CStringGetTextDatum(new_name)};
	Identity previous = identity_enter_catalog();

	SPI_connect();
	SPI_execute_with_args("UPDATE dsqos.dead_letter" RENAME_IN_PAYLOADS, lengthof(types), types,
						  values, NULL, false, 0);
	if (OidIsValid(extension_relation("straggler")))
		SPI_execute_with_args("UPDATE dsqos.straggler" RENAME_IN_PAYLOADS, lengthof(types), types,
							  values, NULL, false, 0);
	SPI_finish();
	identity_leave(previous);
}
