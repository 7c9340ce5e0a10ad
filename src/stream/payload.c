/*
 * payload.c
 *		Stores a channel's JSON payloads as rows of a stream.
 *
 * An ordinary INSERT does the storing, so defaults, constraints and triggers apply,
 * and the server's own jsonb_to_recordset() converts the values.  Neighbouring
 * objects that name the same columns share a statement.  Only the stream's column
 * names and types enter its text; the payloads are a parameter.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/identity.h"
#include "base/limits.h"
#include "base/subtransaction.h"
#include "catalog/stream_catalog.h"
#include "shmem/slot.h"
#include "stream/arrivals.h"
#include "stream/dead_letter.h"
#include "stream/payload.h"

typedef struct Store
{
	Relation stream;
	List *payloads;
	int first;
	int count;

	/* The objects gathered for the next statement. */
	Bitmapset *columns;
	JsonbParseState *rows;
} Store;

static bool
accepts_values(Form_pg_attribute column)
{
	return !column->attisdropped && !column->attgenerated &&
		   column->attidentity != ATTRIBUTE_IDENTITY_ALWAYS;
}

static char *
folded(const char *name)
{
	return TextDatumGetCString(
		DirectFunctionCall1Coll(lower, DEFAULT_COLLATION_OID, CStringGetTextDatum(name)));
}

/* The index of the key's column, or -1.  folded_names is filled on first need. */
static int
column_for_key(TupleDesc desc, char **folded_names, const char *key, bool *exact)
{
	char *folded_key;
	int found = -1;

	*exact = true;
	for (int i = 0; i < desc->natts; i++)
		if (strcmp(NameStr(TupleDescAttr(desc, i)->attname), key) == 0)
			return accepts_values(TupleDescAttr(desc, i)) ? i : -1;

	*exact = false;
	folded_key = folded(key);
	for (int i = 0; i < desc->natts; i++)
	{
		if (folded_names[i] == NULL)
			folded_names[i] = folded(NameStr(TupleDescAttr(desc, i)->attname));
		if (!accepts_values(TupleDescAttr(desc, i)) || strcmp(folded_names[i], folded_key) != 0)
			continue;
		if (found >= 0)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
					errmsg("key \"%s\" could mean column \"%s\" or \"%s\"", key,
						   NameStr(TupleDescAttr(desc, found)->attname),
						   NameStr(TupleDescAttr(desc, i)->attname)));
		found = i;
	}
	return found;
}

/* Fills values by column, and returns the columns given.  An exact key beats any other. */
static Bitmapset *
match_keys(TupleDesc desc, char **folded_names, JsonbContainer *object, JsonbValue *values)
{
	JsonbIterator *iterator = JsonbIteratorInit(object);
	Bitmapset *given = NULL;
	Bitmapset *settled = NULL;
	Bitmapset *doubled = NULL;
	JsonbIteratorToken token;
	JsonbValue key;

	while ((token = JsonbIteratorNext(&iterator, &key, true)) != WJB_DONE)
	{
		JsonbValue value;
		bool exact;
		int i;

		if (token != WJB_KEY)
			continue;
		JsonbIteratorNext(&iterator, &value, true);
		i = column_for_key(desc, folded_names, pnstrdup(key.val.string.val, key.val.string.len),
						   &exact);
		if (i < 0 || bms_is_member(i, settled))
			continue;
		if (exact)
			settled = bms_add_member(settled, i);
		else if (bms_is_member(i, given))
			doubled = bms_add_member(doubled, i);
		given = bms_add_member(given, i);
		values[i] = value;
	}

	doubled = bms_del_members(doubled, settled);
	if (!bms_is_empty(doubled))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
				errmsg("two keys could mean column \"%s\"",
					   NameStr(TupleDescAttr(desc, bms_next_member(doubled, -1))->attname)));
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
		return psprintf("INSERT INTO %s SELECT FROM jsonb_array_elements($1)", table);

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
	return psprintf("INSERT INTO %s (%s) SELECT * FROM jsonb_to_recordset($1) AS payload (%s)",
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
	SPI_finish();
}

/* JSON has one kind of number, and many writers give a whole one as 1.0. */
static void
fit_whole_number(JsonbValue *value, Oid type)
{
	if (value->type != jbvNumeric)
		return;
	type = getBaseType(type);
	if (type == INT2OID || type == INT4OID || type == INT8OID)
		value->val.numeric = DatumGetNumeric(
			DirectFunctionCall1(numeric_trim_scale, NumericGetDatum(value->val.numeric)));
}

static void
gather_object(Store *store, char **folded_names, JsonbContainer *object)
{
	TupleDesc desc = RelationGetDescr(store->stream);
	JsonbValue *values = palloc(sizeof(JsonbValue) * desc->natts);
	Bitmapset *columns = match_keys(desc, folded_names, object, values);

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

		fit_whole_number(&values[i], TupleDescAttr(desc, i)->atttypid);
		pushJsonbValue(&store->rows, WJB_KEY, &key);
		pushJsonbValue(&store->rows, WJB_VALUE, &values[i]);
	}
	pushJsonbValue(&store->rows, WJB_END_OBJECT, NULL);
	pfree(values);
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

	if (strncmp(payload, byte_order_mark, strlen(byte_order_mark)) == 0)
		payload += strlen(byte_order_mark);
	return DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(payload)));
}

static void
gather_payload(Store *store, char **folded_names, const char *payload)
{
	Jsonb *json = parse_payload(payload);

	check_depth(json);
	if (JB_ROOT_IS_OBJECT(json))
	{
		gather_object(store, folded_names, &json->root);
		return;
	}

	/* A scalar is held as an array of one, so it is refused here as well. */
	for (uint32 i = 0; i < JB_ROOT_COUNT(json); i++)
	{
		JsonbValue *element = getIthJsonbValueFromContainer(&json->root, i);

		if (element->type != jbvBinary || !JsonContainerIsObject(element->val.binary.data))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("a payload must be a JSON object or an array of objects"));
		gather_object(store, folded_names, element->val.binary.data);
	}
}

static void
store_range(void *argument)
{
	Store *store = argument;
	char **folded_names = palloc0(sizeof(char *) * RelationGetNumberOfAttributes(store->stream));
	Identity previous = identity_enter(store->stream->rd_rel->relowner, NULL);

	store->rows = NULL;
	store->columns = NULL;
	for (int i = store->first; i < store->first + store->count; i++)
		gather_payload(store, folded_names, list_nth(store->payloads, i));
	insert_gathered(store);
	identity_leave(previous);
}

int64
payloads_reject(Oid stream, List *payloads, const char *sqlstate, const char *cause)
{
	ListCell *cell;

	foreach (cell, payloads)
		dead_letter_add_payload(stream, lfirst(cell), sqlstate, cause);
	dead_letter_trim_payloads(stream);
	return list_length(payloads);
}

static bool
is_full(Oid stream)
{
	StreamDef *def = stream_catalog_get(stream);
	StreamSlot slot;

	return def && slot_copy(stream, &slot) && slot.backlog >= def->max_backlog;
}

/* Tries many at once; after a failure, one, and then twice as many each time. */
static int64
store_or_reject(Relation stream, List *payloads)
{
	Store store = {.stream = stream, .payloads = payloads, .count = list_length(payloads)};
	int64 rejected = 0;

	while (store.first < list_length(payloads))
	{
		ErrorData *error = subtransaction_try(store_range, &store);

		if (error && store.count == 1)
		{
			dead_letter_add_payload(RelationGetRelid(stream), list_nth(payloads, store.first),
									error_sqlstate(error), error_text(error));
			rejected++;
		}
		if (error == NULL || store.count == 1)
			store.first += store.count;
		store.count = Min(error ? 1 : store.count * 2, list_length(payloads) - store.first);
	}
	return rejected;
}

int64
payloads_store(Relation stream, List *payloads)
{
	Oid relid = RelationGetRelid(stream);
	int64 rejected;

	/* A sender of NOTIFY cannot be made to wait, so payloads past max_backlog are rejected. */
	if (is_full(relid))
		return payloads_reject(relid, payloads, pstrdup(unpack_sql_state(ERRCODE_STREAM_FULL)),
							   psprintf("stream \"%s\" is full", stream_name(relid)));
	rejected = store_or_reject(stream, payloads);
	if (rejected > 0)
		dead_letter_trim_payloads(relid);
	return rejected;
}
