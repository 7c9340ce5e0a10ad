/*
 * gap_sift.c
 *		Leaves out the released rows whose result a gap could make false.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "catalog/shed_seed.h"
#include "core/chances.h"
#include "core/weights.h"
#include "join/gap_rows.h"
#include "join/gap_sift.h"
#include "join/gap_table.h"

/* What gaps_sift() compares a row with. */
typedef struct Sifting
{
	List *failures; /* the gaps of one key, in order of key_hash */
	List *gaps;     /* the others */
	bool as_of;
	int64 window_us;
	RowReader paired;
	RowReader shed;
	uint32 shed_columns[2]; /* by side; 0 if a draw by its shed_key cannot be repeated */
} Sifting;

List *
gaps_shed_columns(const JoinSides *sides, int side, int lossy, List *shed_key)
{
	List *names = NIL;
	ListCell *cell;

	foreach (cell, shed_key)
	{
		AttrNumber attno = get_attnum(sides->of[lossy].stream, lfirst(cell));
		int pair = 0;

		while (pair < sides->npaired && sides->of[lossy].paired[pair] != attno)
			pair++;
		if (pair == sides->npaired)
			return NIL;
		names = lappend(names,
						get_attname(sides->of[side].stream, sides->of[side].paired[pair], false));
	}
	return names;
}

static int
compare_keys(const ListCell *a, const ListCell *b)
{
	uint64 one = ((Gap *) lfirst(a))->key_hash;
	uint64 other = ((Gap *) lfirst(b))->key_hash;

	return (one > other) - (one < other);
}

static Sifting
begin_sifting(const QueryDef *def, const JoinSides *sides, int side, List *gaps)
{
	Oid stream = sides->of[side].stream;
	Sifting sifting = {.as_of = sides->kind == PATTERN_AS_OF,
					   .window_us = def->window_us,
					   .paired = gap_row_reader(def, stream, gap_paired_names(sides, side), 0)};
	uint32 partner_columns = gap_columns_hash(gap_paired_names(sides, 1 - side));
	List *drawn_by = NIL;
	ListCell *cell;

	/* A side's own losses bear only on its rows' weights. */
	foreach (cell, gaps)
	{
		Gap *gap = lfirst(cell);

		if (gap->read_index != side && gap->cause == GAP_FAILED &&
			gap->key_columns == partner_columns)
			sifting.failures = lappend(sifting.failures, gap);
		else if (gap->read_index != side || (gap->cause == GAP_SHED && gap->chance > 0))
			sifting.gaps = lappend(sifting.gaps, gap);
	}
	list_sort(sifting.failures, compare_keys);
	for (int lossy = 0; lossy < 2; lossy++)
	{
		const StreamDef *source = stream_catalog_get(sides->of[lossy].stream);
		List *names = gaps_shed_columns(sides, side, lossy, source->shed.shed_key);

		if (names != NIL && (drawn_by == NIL || source->qos.max_loss > 0))
			drawn_by = names;
	}
	for (int lossy = 0; lossy < 2 && drawn_by != NIL; lossy++)
	{
		List *shed_key = stream_catalog_get(sides->of[lossy].stream)->shed.shed_key;

		if (gap_columns_hash(gaps_shed_columns(sides, side, lossy, shed_key)) ==
			gap_columns_hash(drawn_by))
			sifting.shed_columns[lossy] = gap_columns_hash(shed_key);
	}
	sifting.shed = gap_row_reader(def, stream, drawn_by, drawn_by ? shed_seed_get() : 0);
	return sifting;
}

/* The index of the first of sifting->failures whose key_hash is at least this. */
static int
first_failure(const Sifting *sifting, uint64 key_hash)
{
	int low = 0;
	int high = list_length(sifting->failures);

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (((Gap *) list_nth(sifting->failures, middle))->key_hash < key_hash)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/*
 * Returns the lowest chance that rows within the row's reach had.  *lost_through becomes the last
 * time at which a partner may be missing whatever its draw, or stays DT_NOBEGIN.
 */
static double
lowest_chance(const Sifting *sifting, TupleTableSlot *row, TimestampTz *lost_through)
{
	TimestampTz time = time_of_row(sifting->paired.time, row);
	TimestampTz first = time - sifting->window_us;
	TimestampTz last = sifting->as_of ? time : time + sifting->window_us;
	uint64 key_hash = sifting->failures ? gap_row_key(&sifting->paired, row) : 0;
	double chance = 1;
	ListCell *cell;

	for_each_from (cell, sifting->failures, first_failure(sifting, key_hash))
	{
		const Gap *gap = lfirst(cell);

		if (gap->key_hash != key_hash)
			break;
		if (gap->last >= first && gap->first <= last)
			*lost_through = Max(*lost_through, Min(gap->last, last));
	}
	foreach (cell, sifting->gaps)
	{
		const Gap *gap = lfirst(cell);

		if (gap->last < first || gap->first > last)
			continue;
		if (gap->chance > 0 && gap->key_columns != 0 &&
			gap->key_columns == sifting->shed_columns[gap->read_index])
			chance = Min(chance, gap->chance);
		else
			*lost_through = Max(*lost_through, Min(gap->last, last));
	}
	return chance;
}

/* Whether the row's key is in the sample that had at least this chance.  If so, weighs it. */
static bool
draw_again(const Sifting *sifting, TupleTableSlot *row, double chance)
{
	uint64 key_hash = gap_row_key(&sifting->shed, row);
	Datum *weight = &row->tts_values[BATCH_WEIGHT_ATTNO(row->tts_tupleDescriptor) - 1];

	if (key_draw(key_hash) >= chance)
		return false;
	slot_getallattrs(row);

	double weights[] = {DatumGetFloat8(*weight),
						weight_from_draw(1 / chance, draw_of_key(key_hash))};

	*weight = Float8GetDatum(weights_combined(weights, 2));
	return true;
}

static List *
add_part(List *parts, Batch *batch, TimestampTz match_from)
{
	TrustedRows *part = palloc(sizeof(TrustedRows));

	*part = (TrustedRows){batch, match_from};
	return lappend(parts, part);
}

List *
gaps_sift(const QueryDef *def, const JoinSides *sides, int read_index, Batch *batch)
{
	List *gaps = gap_table_load(def);

	if (gaps == NIL)
		return add_part(NIL, batch, DT_NOBEGIN);

	Sifting sifting = begin_sifting(def, sides, read_index, gaps);
	TupleTableSlot *row = batch_rewind(batch);
	List *parts = NIL;

	while (batch_next(batch, row))
	{
		TimestampTz lost_through = DT_NOBEGIN;
		double chance = lowest_chance(&sifting, row, &lost_through);
		TimestampTz match_from = lost_through == DT_NOBEGIN ? DT_NOBEGIN : lost_through + 1;

		CHECK_FOR_INTERRUPTS();
		if ((lost_through != DT_NOBEGIN && !sifting.as_of) ||
			(chance < 1 && !draw_again(&sifting, row, chance)))
			continue;
		if (parts == NIL || ((TrustedRows *) llast(parts))->match_from != match_from)
			parts = add_part(parts, batch_create_part(batch), match_from);
		batch_add_row(((TrustedRows *) llast(parts))->batch, row, batch_row_position(row));
	}
	ExecDropSingleTupleTableSlot(row);
	return parts;
}
