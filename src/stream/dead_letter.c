/*
 * dead_letter.c
 *		Keeps failed rows and bad payloads, and reads rows back.
 *
 * A row is kept as a JSON object by column name, which survives dump and restore
 * and ALTER TABLE.  Values are as their types print them.  Unlike to_json(), that
 * runs no user's cast, and loses nothing, such as an array's bounds.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/htup_details.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "common/jsonapi.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "base/extension.h"
#include "base/identity.h"
#include "base/settings.h"
#include "base/subtransaction.h"
#include "base/values.h"
#include "catalog/access.h"
#include "stream/columns.h"
#include "stream/dead_letter.h"
#include "stream/value_text.h"
#include "base/clock.h"
#include "base/locks.h"

#define TAKE_ROWS 5000
#define SPARE_ZEROS (1024 * 1024) /* in a row; see value_text() */

typedef struct Reading
{
	DeadLetter letter;
	Batch *batch; /* to read it back into */
} Reading;

ArrayType *
dead_letter_settings(void)
{
	return text_list_to_array(list_make5("DateStyle=ISO, YMD", "IntervalStyle=postgres",
										 "extra_float_digits=1", "array_nulls=on",
										 "bytea_output=hex"));
}

static DeadLetter
new_letter(Oid stream, int32 query_id, const char *payload, const char *sqlstate,
		   const char *message)
{
	return (DeadLetter){.stream = stream,
						.query_id = query_id,
						.id = catalog_nextval("dead_letter_id"),
						.at = clock_wall(clock_now()),
						.sqlstate = sqlstate,
						.message = message,
						.payload = payload};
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

void
dead_letter_add_row(const Batch *batch, int32 query_id, TupleTableSlot *row, const char *sqlstate,
					const char *message)
{
	TupleDesc desc = row->tts_tupleDescriptor;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos dead letter", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	DeadLetter letter;

	Assert(batches_are_locked(list_make1_oid(batch->stream)));
	slot_getallattrs(row);
	letter = new_letter(batch->stream, query_id, dead_letter_payload(row), sqlstate, message);
	letter.released = batch->released;
	letter.weight = DatumGetFloat8(row->tts_values[BATCH_WEIGHT_ATTNO(desc) - 1]);
	letter.arrived_at = DatumGetTimestampTz(row->tts_values[BATCH_ARRIVAL_ATTNO(desc) - 1]);
	catalog_insert_fields(&letter_table, &letter);
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
}

void
dead_letter_add_payload(Oid stream, const char *payload, const char *sqlstate, const char *message)
{
	DeadLetter letter = new_letter(stream, NO_QUERY, payload, sqlstate, message);

	catalog_insert_fields(&letter_table, &letter);
}

static CatalogScan
scan_letters(Oid stream, int32 query_id, int64 first_id, LOCKMODE mode)
{
	CatalogKey keys[] = {oid_key("stream", stream),
						 int4_key("query_id", query_id),
						 {"id", Int64GetDatum(first_id), BTGreaterEqualStrategyNumber, F_INT8GE}};

	if (query_id == ANY_QUERY)
		keys[1] =
			(CatalogKey){"query_id", Int32GetDatum(NO_QUERY), BTGreaterStrategyNumber, F_INT4GT};
	return catalog_scan(&letter_table, "dead_letter_pkey", mode, lengthof(keys), keys);
}

int64
dead_letter_count(Oid stream, int32 query_id)
{
	CatalogScan scan = scan_letters(stream, query_id, 0, AccessShareLock);
	int64 count = 0;

	while (catalog_next(&scan, NULL))
		count++;
	catalog_end(&scan);
	return count;
}

void
dead_letter_trim_payloads(Oid stream)
{
	int64 excess;
	TM_FailureData failure;
	CatalogScan scan;

	CommandCounterIncrement();
	excess = dead_letter_count(stream, NO_QUERY) - settings.max_rejected_payloads;
	scan = scan_letters(stream, NO_QUERY, 0, RowExclusiveLock);

	/* A letter that another transaction is deleting is as good as gone, so nobody waits. */
	for (; excess > 0 && catalog_next(&scan, NULL); excess--)
		(void) heap_delete(scan.binding.relation, &scan.tuple->t_self, GetCurrentCommandId(true),
						   InvalidSnapshot, false, &failure, false);
	catalog_end(&scan);
}

int64
dead_letter_discard(Oid stream, int32 query_id)
{
	Assert(batches_are_locked(list_make1_oid(stream)));
	return letter_catalog_delete(stream, query_id);
}

int64
dead_letter_id_bound(void)
{
	return catalog_nextval("dead_letter_id");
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

/* A column added since is NULL. */
static void
read_back(void *argument)
{
	Reading *reading = argument;
	const DeadLetter *letter = &reading->letter;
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
		values[i] = OidInputFunctionCall(input, TextDatumGetCString(field->tts_values[1]),
										 parameter, TupleDescAttr(desc, i)->atttypmod);
		nulls[i] = false;
	}
	ExecDropSingleTupleTableSlot(field);
	tuplestore_end(fields.setResult);
	batch_add_values(reading->batch, values, nulls, letter->weight, letter->arrived_at);
}

bool
dead_letter_take(Batch *batch, Oid stream, int32 query_id, int64 *next_id, int64 id_bound)
{
	CatalogScan scan = scan_letters(stream, query_id, *next_id, RowExclusiveLock);
	Reading reading = {.batch = batch};
	DeadLetter *letter = &reading.letter;
	CatalogRow row;
	bool any = false;

	Assert(batches_are_locked(list_make1_oid(stream)));
	while (batch->nrows < TAKE_ROWS && batch->bytes < BATCH_MAX_BYTES && catalog_next(&scan, &row))
	{
		ErrorData *error;

		row_decode(&row, letter);
		if (letter->id >= id_bound)
			break;
		if (letter->released != batch->released)
			continue;
		error = subtransaction_try(read_back, &reading);
		any = true;
		*next_id = letter->id + 1;
		if (error == NULL)
			catalog_remove(&scan);
		else
		{
			letter->sqlstate = error_sqlstate(error);
			letter->message = error_text(error);
			row = row_encode(&letter_table, letter);
			catalog_replace(&scan, &row);
		}
	}
	catalog_end(&scan);
	CommandCounterIncrement();
	return any;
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
