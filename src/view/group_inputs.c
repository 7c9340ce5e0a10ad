/*
 * group_inputs.c
 *		Stores a group's rows, for the aggregates that have no state to keep.
 *
 * percentile_cont(), json_agg() and their like run on reading.  Their arguments are stored as the
 * values of a DISTINCT aggregate are, in rows of PART_DISTINCT, and so slide, expire and move
 * between sessions with their group.  One such row serves all of these aggregates.  It has a mark
 * for each whose FILTER it passed, and a number that makes it distinct and gives it its order.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/clock.h"
#include "view/group_inputs.h"

/* Far more than can be stored in a microsecond, so the numbers never run ahead of the clock. */
#define NUMBERS_PER_US 256

int
group_inputs_number_column(const ViewLayout *layout)
{
	int index = 0;

	Assert(layout->has_inputs);
	while (!layout->columns[index].per_row || layout->columns[index].role != COLUMN_ARGUMENT)
		index++;
	return index;
}

/* The batch lock orders a view's writers, and the clock carries that from one to the next. */
static int64
next_number(void)
{
	static int64 last;
	int64 by_clock = clock_wall(clock_now()) * NUMBERS_PER_US;

	last = Max(last + 1, by_clock);
	return last;
}

/* Returns whether any aggregate wants the row. */
static bool
copy_inputs(Merge *merge, const TupleTableSlot *input)
{
	bool wanted = false;

	for (int i = 0; i < merge->layout->ncolumns; i++)
	{
		const ViewColumn *column = &merge->layout->columns[i];
		NullableDatum value = row_get(input, i);
		bool passed = column->per_row && column->role == COLUMN_MARK && !value.isnull &&
					  DatumGetBool(value.value);

		if (passed || column->role == COLUMN_INPUT)
			row_put(merge->row, merge->results->columns[i], value);
		wanted |= passed;
	}
	return wanted;
}

void
group_inputs_write(Merge *merge, const TupleTableSlot *input)
{
	Results *results = merge->results;
	int number = group_inputs_number_column(merge->layout);

	if (!copy_inputs(merge, input) || merge_has_expired(merge))
		return;
	if (results->tombstones > 0)
		merge_touch_row(merge);

	/* In the number's place, the statement says how many rows were alike. */
	for (int64 copies = DatumGetInt64(input->tts_values[number]); copies > 0; copies--)
	{
		CHECK_FOR_INTERRUPTS();
		row_put(merge->row, results->columns[number],
				(NullableDatum){.value = Int64GetDatum(next_number())});
		results_insert(results, merge->row);
	}
}

bool
group_inputs_has_outcome(const ViewLayout *layout, int index)
{
	return index + 1 < layout->ncolumns && layout->columns[index + 1].role == COLUMN_OUTCOME;
}

bool
group_inputs_can_be_freed(const ViewLayout *layout)
{
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].per_row && layout->columns[i].role == COLUMN_MARK &&
			!group_inputs_has_outcome(layout, i))
			return false;
	return layout->has_inputs;
}

bool
group_inputs_are_in(const Results *results, const TupleTableSlot *row)
{
	NullableDatum number =
		row_get(row, results->columns[group_inputs_number_column(results->layout)]);

	return !number.isnull && DatumGetInt64(number.value) != OUTCOME_NUMBER;
}
