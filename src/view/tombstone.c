/*
 * tombstone.c
 *		Removes an expired group's distinct values in steps, unseen by readers.
 *
 * A group with many values is replaced by a tombstone: a row with its keys and its "touched".
 * Readers leave out every row that has a tombstone's keys and was touched no later, or never.
 *
 * The group may get new rows meanwhile.  While there is a tombstone, merge.c therefore marks the
 * groups and values that it writes as touched after all tombstones.  A group is always touched at
 * least as late as its values, so its own tombstone hides them all.
 *
 * Readers never see the values of a set (value_set.c).  For those, a tombstone only keeps the
 * group's numbers until the values have gone.
 *
 * A view that 0.1.0 made has no such condition, and no tombstone_index, until it is altered.  Its
 * groups go in one step.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relscan.h"
#include "access/tableam.h"
#include "catalog/pg_operator.h"
#include "executor/executor.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "catalog/query_cache.h"
#include "catalog/store.h"
#include "catalog/sweep.h"
#include "compat.h"
#include "view/results_search.h"
#include "view/row_identity.h"
#include "view/tombstone.h"
#include "view/value_set.h"

#define VALUES_REMOVED_AT_ONCE 256

/* How far the values of one tombstone have been deleted. */
typedef struct Clearing
{
	ItemPointerData tombstone;
	SweepPlace place;
	SetPlaces set_places;
} Clearing;

static void
release_clearing(void *entry)
{
	sweep_forget(&((Clearing *) entry)->place);
	set_places_forget(&((Clearing *) entry)->set_places);
}

static const QueryCache clearings = {sizeof(Clearing), release_clearing};

static bool
is_being_cleared(Clearing *clearing, TupleTableSlot *tombstone)
{
	return ItemPointerIsValid(&clearing->tombstone) &&
		   ItemPointerEquals(&clearing->tombstone, &tombstone->tts_tid);
}

static TimestampTz
touched_at(const Results *results, TupleTableSlot *row)
{
	slot_getallattrs(row);
	return row->tts_isnull[results->touched]
			   ? DT_NOBEGIN
			   : DatumGetTimestampTz(row->tts_values[results->touched]);
}

static IndexScanDesc
scan_tombstones(const Results *results)
{
	IndexScanDesc scan =
		index_scan_begin(results->table, results->tombstone_index, SnapshotSelf, 0);

	index_rescan(scan, NULL, 0, NULL, 0);
	return scan;
}

static void
note_tombstone(Results *results, TimestampTz through)
{
	if (results->tombstones++ == 0 || through > results->hidden_through)
		results->hidden_through = through;
}

void
tombstones_count(Results *results)
{
	results->tombstones = 0;
	if (results->tombstone_index == NULL)
		return;

	IndexScanDesc scan = scan_tombstones(results);

	while (index_getnext_slot(scan, ForwardScanDirection, results->found))
		note_tombstone(results, touched_at(results, results->found));
	index_endscan(scan);
}

/* Deletes the values that are no newer than the group.  Returns whether that is finished. */
static bool
delete_values(Results *results, TupleTableSlot *group, SweepPlace *place, Allowance *allowance)
{
	if (!results->layout->has_marks)
		return true;

	Sweep *sweep = results_sweep_values(results, group, place, allowance);

	while (sweep_next(sweep))
	{
		TupleTableSlot *value = sweep_row(sweep);

		if (value && results_same_keys(results, group, value) &&
			touched_at(results, value) <= touched_at(results, group))
			results_delete(results, value);
	}
	return sweep_end(sweep);
}

static bool
has_numbers(const Results *results, TupleTableSlot *tombstone)
{
	for (int i = 0; i < results->layout->ncolumns; i++)
		if (results->layout->columns[i].is_set &&
			!slot_attisnull(tombstone, results->columns[i] + 1))
			return true;
	return false;
}

/*
 * Late rows can make a group expire in every batch.  The tombstone that is being cleared stays,
 * or its sweep would never end.  So a group has at most two, besides any with numbers.
 */
static void
delete_superseded(Results *results, TupleTableSlot *newer)
{
	Clearing *clearing = query_cache_enter_part(&clearings, results->def->id, results->def->part);
	TupleTableSlot *older = table_slot_create(results->table, NULL);
	IndexScanDesc scan = scan_tombstones(results);

	while (index_getnext_slot(scan, ForwardScanDirection, older))
		if (!is_being_cleared(clearing, older) && results_same_keys(results, newer, older) &&
			touched_at(results, older) <= touched_at(results, newer) &&
			!has_numbers(results, older))
		{
			results_delete(results, older);
			results->tombstones--;
		}
	index_endscan(scan);
	ExecDropSingleTupleTableSlot(older);
}

int64
tombstone_remove_values(Results *results, TupleTableSlot *group)
{
	Allowance at_once = {.entries =
							 results->tombstone_index ? VALUES_REMOVED_AT_ONCE : PG_INT64_MAX,
						 .until = DT_NOEND};

	bool sets_cleared = value_sets_clear(results, group, NULL, &at_once);

	if (!delete_values(results, group, NULL, &at_once) || !sets_cleared)
	{
		TupleTableSlot *tombstone = results_row_of_group(results, group, PART_TOMBSTONE);

		for (int i = 0; !sets_cleared && i < results->layout->ncolumns; i++)
			if (results->layout->columns[i].is_set)
				row_put(tombstone, results->columns[i], row_get(group, results->columns[i]));
		delete_superseded(results, tombstone);
		note_tombstone(results, touched_at(results, tombstone));
		results_insert(results, tombstone);
		ExecDropSingleTupleTableSlot(tombstone);
	}
	return at_once.spent;
}

/* It stays with the tombstone that it has begun, though a new one may sort before that. */
static bool
next_tombstone(Results *results, Clearing *clearing, TupleTableSlot *tombstone)
{
	IndexScanDesc scan = scan_tombstones(results);
	bool begun = false;
	bool any = false;

	while (!begun && index_getnext_slot(scan, ForwardScanDirection, results->found))
	{
		any = true;
		begun = is_being_cleared(clearing, results->found);
		ExecCopySlot(tombstone, results->found);
		tombstone->tts_tid = results->found->tts_tid;
	}
	index_endscan(scan);
	if (!begun)
		release_clearing(clearing);
	clearing->tombstone = tombstone->tts_tid;
	return any;
}

void
tombstones_clear(Results *results, Allowance *allowance)
{
	Clearing *clearing = query_cache_enter_part(&clearings, results->def->id, results->def->part);
	TupleTableSlot *tombstone = results_make_row(results, &TTSOpsBufferHeapTuple);

	while (results->tombstones > 0 && next_tombstone(results, clearing, tombstone) &&
		   value_sets_clear(results, tombstone, &clearing->set_places, allowance) &&
		   delete_values(results, tombstone, &clearing->place, allowance))
	{
		results_delete(results, tombstone);
		results->tombstones--;
		ItemPointerSetInvalid(&clearing->tombstone);
	}
}

static char *
equality_name(Oid equality)
{
	HeapTuple tuple = SearchSysCache1(OPEROID, ObjectIdGetDatum(equality));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for operator %u", equality);

	Form_pg_operator form = (Form_pg_operator) GETSTRUCT(tuple);
	char *name =
		psprintf("OPERATOR(%s.%s)", quote_identifier(get_namespace_name(form->oprnamespace)),
				 NameStr(form->oprname));

	ReleaseSysCache(tuple);
	return name;
}

char *
tombstone_condition(const QueryDef *def, const ViewLayout *layout)
{
	StringInfo sql = makeStringInfo();

	appendStringInfo(sql,
					 "NOT EXISTS (SELECT FROM " STORE_SCHEMA
					 ".%s tombstone WHERE tombstone." PART_COLUMN " = %d "
					 "AND (results." TOUCHED_COLUMN " <= tombstone." TOUCHED_COLUMN
					 ") IS NOT FALSE",
					 store_name(def->id, part_suffix(def, RESULTS_TABLE)), PART_TOMBSTONE);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const ViewColumn *column = &layout->columns[i];
		const char *name = NameStr(column->name);

		/* After a restore, IS NOT DISTINCT FROM would not find an extension's equality. */
		if (column->role == COLUMN_KEY)
			appendStringInfo(
				sql,
				" AND coalesce(tombstone.%s %s results.%s, pg_catalog.num_nulls(tombstone.%s, results.%s) = 2)",
				name, equality_name(column->comparison.eqop), name, name, name);
	}
	appendStringInfoChar(sql, ')');
	return sql->data;
}
