/*
 * payload.c
 *		Stores JSON payloads as rows of a stream.
 *
 * An ordinary INSERT does the storing, so defaults, constraints and triggers apply,
 * and the server's own jsonb_to_recordset() converts the values.  Neighbouring
 * objects that name the same columns share a statement.  Only the stream's column
 * names and types enter its text; the payloads are a parameter.  payload_bulk.c has a
 * faster way for the leading payloads that it can take.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "base/identity.h"
#include "base/limits.h"
#include "base/subtransaction.h"
#include "shmem/events.h"
#include "stream/dead_letter.h"
#include "stream/payload.h"
#include "stream/payload_bulk.h"
#include "stream/payload_fit.h"

#define MAX_KEPT_BYTES 65536 /* of a rejected payload */

/* The best key for a column so far. */
typedef struct Match
{
	Fit fit;
	JsonbValue value;
	bool doubled; /* another key fits as well */
	const char *key;
	const char *rival; /* another column that the key fits as well, or NULL */
} Match;

typedef struct Store
{
	Relation stream;
	List *payloads;
	bool as_owner;
	int first;
	int count;
	int64 stored;              /* rows, of these payloads */
	Spelling *spellings;       /* of the columns, filled on first need */
	JsonbContainer *unmatched; /* an object of which no key fits, or NULL */

	/* The objects gathered for the next statement. */
	Bitmapset *columns;
	JsonbParseState *rows;
} Store;

static void
match_key(Store *store, const char *key, const JsonbValue *value, Match *matches)
{
	TupleDesc desc = RelationGetDescr(store->stream);
	Fit fit;
	Bitmapset *columns = payload_fit_key(desc, store->spellings, key, &fit);

	/* A loose fit is a guess: in doubt the key is unknown, which is no reason to reject a row. */
	if (fit == FIT_BUT_PUNCTUATION && bms_num_members(columns) > 1)
		return;
	for (int i = -1; (i = bms_next_member(columns, i)) >= 0;)
	{
		int rival = bms_next_member(columns, -1);

		if (rival == i)
			rival = bms_next_member(columns, i);
		if (fit == matches[i].fit)
			matches[i].doubled = true;
		else if (fit > matches[i].fit)
			matches[i] =
				(Match){.fit = fit,
						.value = *value,
						.key = key,
						.rival = rival < 0 ? NULL : NameStr(TupleDescAttr(desc, rival)->attname)};
	}
}

/* Fills matches by column, and returns the columns given. */
static Bitmapset *
match_keys(Store *store, JsonbContainer *object, Match *matches)
{
	TupleDesc desc = RelationGetDescr(store->stream);
	JsonbIterator *iterator = JsonbIteratorInit(object);
	Bitmapset *given = NULL;
	JsonbIteratorToken token;
	JsonbValue key;

	while ((token = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE)
	{
		JsonbValue value;

		if (token != WJB_KEY)
			continue;
		JsonbIteratorNext(&iterator, &value, true);
		match_key(store, pnstrdup(key.val.string.val, key.val.string.len), &value, matches);
	}
	for (int i = 0; i < desc->natts; i++)
	{
		const char *name = NameStr(TupleDescAttr(desc, i)->attname);

		if (matches[i].doubled && matches[i].fit == FIT_BUT_PUNCTUATION)
			continue;
		if (matches[i].rival)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
					errmsg("key \"%s\" could mean column \"%s\" or \"%s\"", matches[i].key, name,
						   matches[i].rival));
		if (matches[i].doubled)
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
					errmsg("two keys could mean column \"%s\"", name));
		if (matches[i].fit != FIT_NONE)
			given = bms_add_member(given, i);
	}
	return given;
}

static char *
insert_statement(Relation stream, const Bitmapset *columns)
{
	char *table = quote_qualified_identifier(get_namespace_name(RelationGetNamespace(stream)),
											 RelationGetRelationName(stream));
	StringInfoData names;
	StringInfoData fields;

	if (bms_is_empty(columns))
		return psprintf("INSERT INTO %s SELECT FROM pg_catalog.jsonb_array_elements($1)", table);

	initStringInfo(&names);
	initStringInfo(&fields);
	for (int i = -1; (i = bms_next_member(columns, i)) >= 0;)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(stream), i);
		const char *name = quote_identifier(NameStr(column->attname));
		const char *comma = names.len > 0 ? ", " : "";

		appendStringInfo(&names, "%s%s", comma, name);
		appendStringInfo(&fields, "%s%s %s", comma, name,
						 format_type_with_typemod(column->atttypid, column->atttypmod));
	}
	return psprintf(
		"INSERT INTO %s (%s) SELECT * FROM pg_catalog.jsonb_to_recordset($1) AS payload (%s)",
		table, names.data, fields.data);
}

static void
insert_gathered(Store *store)
{
	Oid type = JSONBOID;
	Datum rows;
	char *statement;

	if (store->rows == NULL)
		return;
	rows = JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&store->rows, WJB_END_ARRAY, NULL)));
	statement = insert_statement(store->stream, store->columns);
	SPI_connect();
	SPI_execute_with_args(statement, 1, &type, &rows, NULL, false, 0);
	store->stored += (int64) SPI_processed;
	SPI_finish();
}

static void
gather_object(Store *store, JsonbContainer *object)
{
	TupleDesc desc = RelationGetDescr(store->stream);
	Match *matches = palloc0(sizeof(Match) * desc->natts);
	Bitmapset *columns = match_keys(store, object, matches);

	if (bms_is_empty(columns) && JsonContainerSize(object) > 0)
		store->unmatched = object;
	if (!bms_equal(columns, store->columns))
		insert_gathered(store);
	if (store->rows == NULL)
		pushJsonbValue(&store->rows, WJB_BEGIN_ARRAY, NULL);
	store->columns = columns;

	pushJsonbValue(&store->rows, WJB_BEGIN_OBJECT, NULL);
	for (int i = -1; (i = bms_next_member(columns, i)) >= 0;)
	{
		char *name = NameStr(TupleDescAttr(desc, i)->attname);
		JsonbValue key = {.type = jbvString, .val.string = {(int) strlen(name), name}};

		payload_fit_value(&matches[i].value, getBaseType(TupleDescAttr(desc, i)->atttypid));
		pushJsonbValue(&store->rows, WJB_KEY, &key);
		pushJsonbValue(&store->rows, WJB_VALUE, &matches[i].value);
	}
	pushJsonbValue(&store->rows, WJB_END_OBJECT, NULL);
	pfree(matches);
}

static void
check_depth(Jsonb *json)
{
	JsonbIterator *iterator = JsonbIteratorInit(&json->root);
	JsonbIteratorToken token;
	JsonbValue value;
	int depth = 0;

	while ((token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE)
	{
		depth += token == WJB_BEGIN_ARRAY || token == WJB_BEGIN_OBJECT;
		depth -= token == WJB_END_ARRAY || token == WJB_END_OBJECT;
		if (depth > MAX_JSON_DEPTH)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("the payload is nested more than %d deep", MAX_JSON_DEPTH));
	}
}

static Jsonb *
parse_payload(const char *payload)
{
	static const char byte_order_mark[] = "\xEF\xBB\xBF";

	if (strnlen(payload, MAX_PAYLOAD_BYTES + 1) > MAX_PAYLOAD_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the payload is longer than %zu bytes", MAX_PAYLOAD_BYTES));
	if (strncmp(payload, byte_order_mark, strlen(byte_order_mark)) == 0)
		payload += strlen(byte_order_mark);
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(payload)));
}

static void
gather_payload(Store *store, const char *payload)
{
	Jsonb *json = parse_payload(payload);

	check_depth(json);
	if (JB_ROOT_IS_OBJECT(json))
	{
		gather_object(store, &json->root);
		return;
	}

	/* A scalar is held as an array of one, so it is refused here as well. */
	for (uint32 i = 0; i < JB_ROOT_COUNT(json); i++)
	{
		JsonbValue *element = getIthJsonbValueFromContainer(&json->root, i);

		if (element->type != jbvBinary || !JsonContainerIsObject(element->val.binary.data))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("a payload must be a JSON object or an array of objects"));
		gather_object(store, element->val.binary.data);
	}
}

static void
report_unmatched(const Store *store)
{
	JsonbIterator *iterator = JsonbIteratorInit(store->unmatched);
	JsonbIteratorToken token;
	JsonbValue key;
	StringInfoData keys;

	initStringInfo(&keys);
	while ((token = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE)
	{
		if (token != WJB_KEY)
			continue;
		appendStringInfoString(&keys, keys.len > 0 ? ", " : "");
		escape_json(&keys, pnstrdup(key.val.string.val, key.val.string.len));
	}
	event_record("unmatched_keys", RelationGetRelid(store->stream),
				 "a payload became a row of defaults, because no column fits its keys: %s",
				 keys.data);
}

static void
store_range(void *argument)
{
	Store *store = argument;
	Identity previous = {0};

	if (store->as_owner)
		previous = identity_enter(store->stream->rd_rel->relowner, NULL);
	store->spellings = palloc0(sizeof(Spelling) * RelationGetNumberOfAttributes(store->stream));
	store->unmatched = NULL;
	store->rows = NULL;
	store->columns = NULL;
	store->stored = payloads_store_flat(store->stream, store->payloads, store->first, store->count);
	for (int i = store->first + (int) store->stored; i < store->first + store->count; i++)
		gather_payload(store, list_nth(store->payloads, i));
	insert_gathered(store);
	if (store->as_owner)
		identity_leave(previous);
	if (store->unmatched)
		report_unmatched(store);
}

static void
reject(Oid stream, const char *payload, const char *sqlstate, const char *cause)
{
	int length = (int) strnlen(payload, MAX_KEPT_BYTES + 1);
	char *kept = pnstrdup(payload, pg_mbcliplen(payload, length, MAX_KEPT_BYTES));

	dead_letter_add_payload(stream, kept, sqlstate, cause);
	pfree(kept);
}

int64
payloads_reject(Oid stream, List *payloads, const char *sqlstate, const char *cause)
{
	ListCell *cell;

	foreach (cell, payloads)
		reject(stream, lfirst(cell), sqlstate, cause);
	dead_letter_trim_payloads(stream);
	return list_length(payloads);
}

/* Good payloads would fail too: a right is missing, a trigger is broken, or a sequence has ended.
 */
static bool
is_fault_of_setup(const ErrorData *error)
{
	switch (error->sqlerrcode)
	{
		case ERRCODE_INSUFFICIENT_PRIVILEGE:
		case ERRCODE_UNDEFINED_TABLE:
		case ERRCODE_UNDEFINED_COLUMN:
		case ERRCODE_UNDEFINED_FUNCTION:
		case ERRCODE_UNDEFINED_SCHEMA:
		case ERRCODE_SEQUENCE_GENERATOR_LIMIT_EXCEEDED:
		case ERRCODE_DATA_CORRUPTED:
		case ERRCODE_INDEX_CORRUPTED:
			return true;
		default:
			return false;
	}
}

/* Tries many at once; after a failure, one, and then twice as many each time. */
PayloadCounts
payloads_store(Relation stream, List *payloads, bool as_owner)
{
	Store store = {.stream = stream,
				   .payloads = payloads,
				   .as_owner = as_owner,
				   .count = list_length(payloads)};
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos payload errors", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(scratch);
	PayloadCounts counts = {0};

	while (store.first < list_length(payloads))
	{
		ErrorData *error = subtransaction_try(store_range, &store);

		if (error && !as_owner && is_fault_of_setup(error))
			ReThrowError(error);
		if (error == NULL)
			counts.rows += store.stored;
		else if (store.count == 1)
		{
			reject(RelationGetRelid(stream), list_nth(payloads, store.first), error_sqlstate(error),
				   error_text(error));
			counts.rejected++;
		}
		if (error == NULL || store.count == 1)
			store.first += store.count;
		store.count = Min(error ? 1 : store.count * 2, list_length(payloads) - store.first);
		MemoryContextReset(scratch);
	}
	if (counts.rejected > 0)
		dead_letter_trim_payloads(RelationGetRelid(stream));
	MemoryContextSwitchTo(previous);
	MemoryContextDelete(scratch);
	return counts;
}
