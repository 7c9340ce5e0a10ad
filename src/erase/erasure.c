/*
 * erasure.c
 *		One call of dsqos.erase(): the value, how to recognise it, and the report.
 */
#include "postgres.h"

#include <ctype.h>

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/heap.h"
#include "catalog/indexing.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "base/identity.h"
#include "base/subtransaction.h"
#include "erase/erasure.h"
#include "stream/dead_letter.h"

static Datum
read_value(Oid type, char *text)
{
	Oid input;
	Oid parameter;

	getTypeInputInfo(type, &input, &parameter);
	return OidInputFunctionCall(input, text, parameter, -1);
}

Erasure *
erasure_create(Form_pg_attribute column, char *text)
{
	Erasure *erasure = palloc0(sizeof(Erasure));
	StringInfo json = makeStringInfo();
	Oid output;
	bool varlena;

	erasure->type = getBaseType(column->atttypid);
	erasure->collation = column->attcollation;
	if (!OidIsValid(lookup_type_cache(erasure->type, TYPECACHE_EQ_OPR)->eq_opr))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("cannot erase by column \"%s\" of type %s", NameStr(column->attname),
					   format_type_be(column->atttypid)),
				errdetail("The type has no equality operator."),
				errhint("Erase by another column of the same rows."));
	erasure->value = read_value(erasure->type, text);

	Identity caller = identity_enter(GetUserId(), dead_letter_settings());

	getTypeOutputInfo(erasure->type, &output, &varlena);
	erasure->text = OidOutputFunctionCall(output, erasure->value);
	identity_leave(caller);
	escape_json(json, erasure->text);
	erasure->spellings = list_make3(erasure->text, text, pnstrdup(json->data + 1, json->len - 2));
	return erasure;
}

void
erasure_report(Erasure *erasure, char *place, int64 erased, bool complete)
{
	Place *row = NULL;
	ListCell *cell;

	foreach (cell, erasure->places)
		if (strcmp(((Place *) lfirst(cell))->name, place) == 0)
			row = lfirst(cell);
	if (row == NULL)
	{
		row = palloc(sizeof(Place));
		*row = (Place){.name = place, .complete = true};
		erasure->places = lappend(erasure->places, row);
	}
	row->erased += erased;
	row->complete &= complete;
}

static bool
are_one_word(char a, char b)
{
	return isalnum((unsigned char) a) && isalnum((unsigned char) b);
}

bool
erasure_is_mentioned(const Erasure *erasure, const char *text)
{
	ListCell *cell;

	foreach (cell, text ? erasure->spellings : NIL)
	{
		const char *value = lfirst(cell);
		size_t length = strlen(value);

		for (const char *at = text; length > 0 && *at != '\0'; at++)
			if (pg_strncasecmp(at, value, length) == 0 &&
				(at == text || !are_one_word(at[-1], at[0])) &&
				!are_one_word(at[length - 1], at[length]))
				return true;
	}
	return false;
}

Matcher **
erasure_matchers(const Erasure *erasure, TupleDesc desc, Traces traces)
{
	Matcher **matchers = palloc0(sizeof(Matcher *) * desc->natts);

	for (int i = 0; i < Min(traces.count, desc->natts); i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);

		if (traces.columns[i].copied == NULL || column->attisdropped)
			continue;

		Oid type = getBaseType(column->atttypid);

		matchers[i] = palloc(sizeof(Matcher));
		*matchers[i] = (Matcher){
			.type = lookup_type_cache(type, TYPECACHE_EQ_OPR_FINFO),
			.collation = OidIsValid(erasure->collation) ? erasure->collation : column->attcollation,
			.value = type == erasure->type ? erasure->value : read_value(type, erasure->text),
			.text = erasure->text};
	}
	return matchers;
}

/* A cast that only relabels can lead to a type with no equality. */
static bool
equals(const Matcher *matcher, Datum value)
{
	if (!OidIsValid(matcher->type->eq_opr))
		return datum_image_eq(value, matcher->value, matcher->type->typbyval,
							  matcher->type->typlen);
	return DatumGetBool(
		FunctionCall2Coll(&matcher->type->eq_opr_finfo, matcher->collation, value, matcher->value));
}

bool
matcher_accepts(const Matcher *matcher, const TupleTableSlot *row, int position)
{
	return matcher && !row->tts_isnull[position] && equals(matcher, row->tts_values[position]);
}

bool
matchers_accept(Matcher **matchers, const TupleTableSlot *row)
{
	for (int i = 0; i < row->tts_nvalid; i++)
		if (matcher_accepts(matchers[i], row, i))
			return true;
	return false;
}

typedef struct Comparison
{
	const Matcher *matcher;
	char *text;
	bool equal;
} Comparison;

static void
compare_text(void *argument)
{
	Comparison *comparison = argument;

	comparison->equal = equals(comparison->matcher,
							   read_value(comparison->matcher->type->type_id, comparison->text));
}

/* Equal values may be written differently, and the text may not be of the type at all. */
bool
matcher_accepts_text(const Matcher *matcher, char *text)
{
	Comparison comparison = {.matcher = matcher, .text = text};

	if (matcher == NULL || text == NULL)
		return false;
	return strcmp(text, matcher->text) == 0 ||
		   (subtransaction_try(compare_text, &comparison) == NULL && comparison.equal);
}

bool
erase_row(TableWalk *walk)
{
	TM_FailureData failure;
	TM_Result result =
		table_tuple_delete(walk->table, &walk->row->tts_tid, GetCurrentCommandId(true),
						   walk->snapshot, InvalidSnapshot, true, &failure, false);

	if (result != TM_Ok && result != TM_Deleted)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("a row of \"%s\" was updated while it was being erased",
					   RelationGetRelationName(walk->table)),
				errhint("Call dsqos.erase() again."));
	return result == TM_Ok;
}

void
erase_replace(TableWalk *walk, int position, NullableDatum value)
{
	TupleTableSlot *row = walk->row;

	row->tts_values[position] = value.value;
	row->tts_isnull[position] = value.isnull;
	CatalogTupleUpdate(walk->table, &row->tts_tid,
					   heap_form_tuple(row->tts_tupleDescriptor, row->tts_values, row->tts_isnull));
}

/* It does not wait for a VACUUM or ANALYZE, since the streams are standing still. */
void
erase_statistics(Erasure *erasure, Oid table, int position)
{
	AttrNumber attno = (AttrNumber) (position + 1);

	if (!SearchSysCacheExists3(STATRELATTINH, ObjectIdGetDatum(table), Int16GetDatum(attno),
							   BoolGetDatum(false)))
		return;

	bool locked = ConditionalLockRelationOid(table, ShareUpdateExclusiveLock);

	if (locked)
		RemoveStatistics(table, attno);
	erasure_report(erasure, "planner statistics", locked, locked);
	CommandCounterIncrement();
}

void
erasure_review_table(Erasure *erasure, char *place, Traces table, int64 erased)
{
	List *doubtful = NIL;
	bool complete = true;
	ListCell *cell;

	for (int i = 0; i < table.count; i++)
		if (trace_escapes(table, i))
			doubtful = lappend_int(doubtful, i);
	if (doubtful != NIL)
	{
		TableWalk walk = walk_begin(table_open(table.relation, AccessShareLock), NULL);

		while (complete && walk_next(&walk))
			foreach (cell, doubtful)
				complete &= walk.row->tts_isnull[lfirst_int(cell)];
		walk_end(&walk);
		table_close(walk.table, NoLock);
	}
	erasure_report(erasure, place, erased, complete);
	for (int i = 0; i < table.count; i++)
		if (!trace_is_empty(table.columns[i]))
			erase_statistics(erasure, table.relation, i);
}

int64
erase_from_table(Erasure *erasure, char *place, Traces table)
{
	if (!OidIsValid(table.relation) || traces_are_empty(table))
		return 0;

	Relation relation = table_open(table.relation, RowExclusiveLock);
	Matcher **matchers = erasure_matchers(erasure, RelationGetDescr(relation), table);
	TableWalk walk = walk_begin(relation, NULL);
	int64 erased = 0;

	while (walk_next(&walk))
		erased += matchers_accept(matchers, walk.row) && erase_row(&walk);
	walk_end(&walk);
	table_close(relation, NoLock);
	erasure_review_table(erasure, place, table, erased);
	return erased;
}

Traces
traces_for_table(Oid table, LOCKMODE lock)
{
	Relation relation = table_open(table, lock);
	Traces traces = traces_create(table, RelationGetNumberOfAttributes(relation));

	table_close(relation, NoLock);
	return traces;
}
