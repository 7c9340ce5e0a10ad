/*
 * profile_sums.c
 *		A query's profile in shared memory: sums over its timed batches, in which older ones fade.
 */
#include "postgres.h"

#include <math.h>

#include "exec/profile_sums.h"
#include "shmem/blob.h"

#define STEADY_SAMPLE_ROWS 50
#define MAX_SAMPLES_WEIGHT 64

static bool
same_operators(List *left, List *right)
{
	ListCell *left_cell;
	ListCell *right_cell;

	forboth (left_cell, left, right_cell, right)
		if (strcmp(((ProfileOperator *) lfirst(left_cell))->name,
				   ((ProfileOperator *) lfirst(right_cell))->name) != 0)
			return false;
	return list_length(left) == list_length(right);
}

static void
scale(ProfileOperator *sums, double factor)
{
	sums->batch_rows *= factor;
	sums->rows_in *= factor;
	sums->rows_out *= factor;
	sums->time_us *= factor;
}

static void
add_sample(ProfileOperator *sums, const ProfileOperator *sample)
{
	sums->batch_rows += sample->batch_rows;
	sums->rows_in += sample->rows_in;
	sums->rows_out += sample->rows_out;
	sums->time_us += sample->time_us;
}

/*
 * What is left of the earlier samples.  Small ones must pile up to mean anything, but not
 * under the weight of large batches that have stopped coming.
 */
static double
fade_for(const ProfileOperator *earlier, const ProfileOperator *sample, bool same_plan)
{
	if (earlier->batch_rows > MAX_SAMPLES_WEIGHT * fmax(1, sample->batch_rows))
		return 0.5;
	return same_plan && sample->batch_rows < STEADY_SAMPLE_ROWS ? 1 : 0.8;
}

/* Samples of one plan add up.  Of two plans, the one that has lately seen more rows is shown. */
static List *
blend(List *earlier, List *sample)
{
	if (earlier == NIL)
		return sample;

	bool same = same_operators(earlier, sample);
	ProfileOperator *first = linitial(earlier);
	double fade = fade_for(first, linitial(sample), same);
	ListCell *cell;

	foreach (cell, earlier)
	{
		scale(lfirst(cell), fade);
		if (same)
			add_sample(lfirst(cell), list_nth(sample, foreach_current_index(cell)));
	}
	if (!same && first->batch_rows < ((ProfileOperator *) linitial(sample))->batch_rows)
		return sample;
	return earlier;
}

ProfileOperator *
profile_read(const QueryDef *def, int *count)
{
	Size size = 0;
	ProfileOperator *stored = blob_get(BLOB_QUERY_PROFILE, def->id, &size);
	bool current = stored != NULL && stored->version == query_version(def);

	*count = current ? (int) (size / sizeof(ProfileOperator)) : 0;
	return stored;
}

/*
 * Timing slows a cheap plan by more than the clock's own cost, and timed batches are few.  So
 * they say how the time divides, and untimed ones keep its total true.
 */
void
profile_calibrate(const QueryDef *def, const Batch *batch, double run_us)
{
	int count;
	ProfileOperator *stored = profile_read(def, &count);
	double rows = 0;
	double time_us = 0;

	for (int i = 0; i < count; i++)
		if (stored[i].stream == batch->stream)
		{
			rows = stored[i].batch_rows;
			time_us += stored[i].time_us;
		}
	if (time_us <= 0)
		return;

	double weight = fmin(0.5, (double) batch->nrows / (rows + (double) batch->nrows));
	double factor = 1 - weight + weight * run_us / (double) batch->nrows * rows / time_us;

	for (int i = 0; i < count; i++)
		if (stored[i].stream == batch->stream)
			stored[i].time_us *= factor;
	blob_put(BLOB_QUERY_PROFILE, def->id, stored, sizeof(ProfileOperator) * count);
}

void
profile_add_sample(const QueryDef *def, const Batch *batch, List *sample, double weight)
{
	List *earlier = NIL;
	List *operators = NIL;
	int count;
	ListCell *cell;

	foreach (cell, sample)
	{
		((ProfileOperator *) lfirst(cell))->stream = batch->stream;
		((ProfileOperator *) lfirst(cell))->batch_rows = (double) batch->nrows;
		scale(lfirst(cell), weight);
	}

	ProfileOperator *stored = profile_read(def, &count);

	for (int i = 0; i < count; i++)
		if (stored[i].stream == batch->stream)
			earlier = lappend(earlier, &stored[i]);
		else
			operators = lappend(operators, &stored[i]);
	operators = list_concat(operators, blend(earlier, sample));

	Size size = sizeof(ProfileOperator) * list_length(operators);

	stored = palloc(size);
	foreach (cell, operators)
		stored[foreach_current_index(cell)] = *(ProfileOperator *) lfirst(cell);
	stored->version = query_version(def);
	blob_put(BLOB_QUERY_PROFILE, def->id, stored, size);
}
