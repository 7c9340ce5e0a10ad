/*
 * dedup.c
 *		Drops the rows whose dedup_key has passed recently.
 *
 * Keys are written in the batch's own transaction, so they agree with its results after any
 * rollback or crash.  They are kept as text, which a dump can restore on any server.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/subtransaction.h"
#include "catalog/passed_keys.h"
#include "stream/dedup.h"

/* Rows are taken in nearly the order of their arrival, so keys are kept this much longer. */
#define GRACE_US USECS_PER_SEC

#define REMOVED_PER_KEY_ADDED 2
#define REMOVED_PER_STEP 1000

struct Dedup
{
	const StreamDef *def;
	RowKey key;
	char *types;
	int64 added;
	TimestampTz earliest;
};

Dedup *
dedup_begin(Relation stream, const StreamDef *def)
{
	if (def->dedup.key == NIL)
		return NULL;

	Dedup *dedup = palloc(sizeof(Dedup));

	*dedup = (Dedup){.def = def,
					 .key = row_key(stream, def->dedup.key, "dedup_key"),
					 .types = "",
					 .earliest = DT_NOEND};
	for (int i = 0; i < dedup->key.count; i++)
		dedup->types =
			psprintf(i ? "%s,%s" : "%s%s", dedup->types,
					 format_type_be_qualified(getBaseType(dedup->key.columns[i].type->type_id)));
	return dedup;
}

typedef struct Comparison
{
	const KeyColumn *column;
	char *text;
	Datum value;
	bool equal;
} Comparison;

static void
compare(void *argument)
{
	Comparison *comparison = argument;
	Oid input;
	Oid parameter;

	getTypeInputInfo(getBaseType(comparison->column->type->type_id), &input, &parameter);
	comparison->equal = key_column_equal(
		comparison->column, OidInputFunctionCall(input, comparison->text, parameter, -1),
		comparison->value);
}

/* Equal values may be written differently, as 1.0 and 1.00 are.  Old text may no longer be valid.
 */
static bool
reads_as(const KeyColumn *column, char *text, Datum value)
{
	Comparison comparison = {.column = column, .text = text, .value = value};

	return subtransaction_try(compare, &comparison) == NULL && comparison.equal;
}

static bool
is_same(const Dedup *dedup, const PassedKey *old, const PassedKey *new, const Datum *values)
{
	if (list_length(old->key) != dedup->key.count)
		return false;
	for (int i = 0; i < dedup->key.count; i++)
		if (strcmp(list_nth(old->key, i), list_nth(new->key, i)) != 0 &&
			(strcmp(old->types, new->types) != 0 ||
			 !reads_as(&dedup->key.columns[i], list_nth(old->key, i), values[i])))
			return false;
	return true;
}

bool
dedup_passes(Dedup *dedup, HeapTuple tuple, TupleDesc desc, TimestampTz arrival)
{
	PassedKey new = {.stream = dedup->def->stream, .arrived_at = arrival, .types = dedup->types};
	Datum *values = palloc(sizeof(Datum) * dedup->key.count);
	ListCell *cell;

	for (int i = 0; i < dedup->key.count; i++)
	{
		Oid output;
		bool varlena;
		bool null;

		values[i] = heap_getattr(tuple, dedup->key.columns[i].attno, desc, &null);
		if (null)
			return true;
		getTypeOutputInfo(dedup->key.columns[i].type->type_id, &output, &varlena);
		new.key = lappend(new.key, OidOutputFunctionCall(output, values[i]));
	}
	new.hash = (int64) row_key_hash(&dedup->key, tuple, desc, 0);
	foreach (cell, passed_keys_find(new.stream, new.hash, arrival - dedup->def->dedup.within_us))
		if (is_same(dedup, lfirst(cell), &new, values))
			return false;
	passed_keys_add(&new);
	dedup->added++;
	dedup->earliest = Min(dedup->earliest, arrival);
	return true;
}

void
dedup_end(Dedup *dedup, KeyPlace *place)
{
	if (dedup->added == 0)
		return;
	if (dedup->earliest <= place->arrived_at)
		*place = (KeyPlace){dedup->earliest, PG_INT64_MIN};
	passed_keys_trim(dedup->def->stream, place,
					 dedup->earliest - dedup->def->dedup.within_us - GRACE_US,
					 REMOVED_PER_KEY_ADDED * dedup->added);
}

TimestampTz
dedup_trim(const StreamDef *def, KeyPlace *place, TimestampTz now)
{
	int64 kept_us = def->dedup.within_us + GRACE_US;
	TimestampTz oldest = passed_keys_trim(def->stream, place, now - kept_us, REMOVED_PER_STEP);

	if (oldest == DT_NOEND)
		return DT_NOEND;
	return oldest < now - kept_us ? now : oldest + kept_us + GRACE_US;
}
