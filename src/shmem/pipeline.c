/*
 * pipeline.c
 *		Measures what each stream's batches take and yield, and follows that down a chain.
 *
 * The engine's cost model follows the last tenth of a second, and when batches are all of a
 * size it may put their whole cost down to the fixed part.  That serves the next batch, but
 * not a promise about another rate.  So where rows make up most of the time, their cost is
 * taken from longer sums, and the fixed part is held to the cheapest batch seen.
 */
#include "postgres.h"

#include <math.h>

#include "shmem/blob.h"
#include "shmem/pipeline.h"
#include "shmem/shared.h"
#include "shmem/slot.h"

/* Older batches fade with this time constant, but never below so many rows. */
#define MEMORY_US 1500000.0
#define LEAST_REMEMBERED_ROWS 1000.0

/* A stream that gets less than this share of the rows is no longer part of the chain. */
#define LEAST_YIELD 1e-9

/* Batches this many times as long as their fixed part show the cost of a row well. */
#define TELLING_BATCH 2.5

/* BLOB_STREAM_YIELD: fading sums over the batches, with the rows written to each stream. */
typedef struct Yield
{
	uint32 version;
	int64 at_us;
	double cheapest_us;
	double processed;
	double batches;
	double spent_us;
	int count;
	Oid streams[MAX_STAGES];
	double rows[MAX_STAGES];
} Yield;

static void
add_feed(Yield *yield, const Feed *feed)
{
	int i = 0;

	while (i < yield->count && yield->streams[i] != feed->stream)
		i++;
	if (i == MAX_STAGES) /* already more than a pipeline holds */
		return;
	if (i == yield->count)
	{
		yield->streams[yield->count++] = feed->stream;
		yield->rows[i] = 0;
	}
	yield->rows[i] += (double) feed->rows;
}

static void
fade_yield(Yield *yield, int64 now_us)
{
	double fade = fmin(1, fmax(exp((double) (yield->at_us - now_us) / MEMORY_US),
							   LEAST_REMEMBERED_ROWS / fmax(1, yield->processed)));
	int kept = 0;

	yield->at_us = now_us;
	yield->processed *= fade;
	yield->batches *= fade;
	yield->spent_us *= fade;
	for (int i = 0; i < yield->count; i++)
		if (yield->rows[i] * fade > LEAST_YIELD * yield->processed)
		{
			yield->streams[kept] = yield->streams[i];
			yield->rows[kept++] = yield->rows[i] * fade;
		}
	yield->count = kept;
}

void
pipeline_record(Oid stream, uint32 version, const BatchReport *report, List *feeds)
{
	BlobEntry *entry = blob_edit(BLOB_STREAM_YIELD, stream, sizeof(Yield));
	Yield *yield = shared_address(entry->data);
	double spent_us = fmax(0, (double) (report->ended_us - report->started_us));
	ListCell *cell;

	if (yield->version != version || yield->batches == 0)
		*yield = (Yield){.version = version, .cheapest_us = spent_us};

	/* A first batch pays for planning, so a second that is as large gives the cost of its rows. */
	if (yield->batches == 1 && (double) report->processed >= yield->processed)
		yield->spent_us = spent_us * yield->processed / (double) report->processed;
	fade_yield(yield, report->ended_us);
	yield->spent_us += spent_us;
	yield->cheapest_us = fmin(yield->cheapest_us, spent_us);
	yield->processed += (double) report->processed;
	yield->batches++;
	foreach (cell, feeds)
		add_feed(yield, lfirst(cell));
	blob_release(entry);
}

bool
pipeline_has_run(Oid stream, uint32 version)
{
	const Yield *yield = blob_get(BLOB_STREAM_YIELD, stream, NULL);

	return yield && yield->version == version;
}

double
pipeline_batch_rows(Oid stream)
{
	const Yield *yield = blob_get(BLOB_STREAM_YIELD, stream, NULL);

	return yield ? yield->processed / yield->batches : 0;
}

static void
steady_cost(Stage *stage)
{
	const Yield *yield = blob_get(BLOB_STREAM_YIELD, stage->id, NULL);
	double fixed_us = yield ? fmin(stage->fixed_us, yield->cheapest_us) : 0;

	if (yield == NULL || stage->row_us <= 0 ||
		yield->spent_us <= TELLING_BATCH * fixed_us * yield->batches)
		return;
	stage->fixed_us = fixed_us;
	stage->row_us = (yield->spent_us - fixed_us * yield->batches) / yield->processed;
}

/* The stream's position; -1 if it is left out, and MAX_STAGES if there is no room for it. */
static int
find_stage(Pipeline *pipeline, Oid stream)
{
	StreamSlot *slot;
	Stage stage = {.id = stream};
	bool runs = false;

	for (int i = 0; i < pipeline->count; i++)
		if (pipeline->stages[i].id == stream)
			return i;
	slot = slot_find(stream, false);
	if (slot)
	{
		runs = slot->state != STREAM_IS_UNREAD;
		stage.fixed_us = slot->status.fixed_us;
		stage.row_us = slot->status.per_row_us;
		slot_release(slot);
	}
	if (!runs && pipeline->count > 0)
		return -1;
	if (pipeline->count == MAX_STAGES)
		return MAX_STAGES;
	steady_cost(&stage);
	pipeline->stages[pipeline->count] = stage;
	return pipeline->count++;
}

/* Each round follows the rows one level down, along every way that they take. */
bool
pipeline_measure(Oid stream, Pipeline *pipeline)
{
	double arriving[MAX_STAGES] = {1};
	bool more = true;

	pipeline->count = 0;
	find_stage(pipeline, stream);
	for (int level = 0; more; level++)
	{
		double below[MAX_STAGES] = {0};

		if (level == MAX_STAGES)
			return false;
		more = false;
		for (int i = 0; i < pipeline->count; i++)
		{
			Stage *stage = &pipeline->stages[i];
			Yield *yield;

			if (arriving[i] == 0)
				continue;
			stage->level = level;
			stage->reach += arriving[i];
			yield = blob_get(BLOB_STREAM_YIELD, stage->id, NULL);
			for (int j = 0; yield && j < yield->count; j++)
			{
				int fed = find_stage(pipeline, yield->streams[j]);

				if (fed == MAX_STAGES)
					return false;
				if (fed >= 0)
					below[fed] += arriving[i] * yield->rows[j] / yield->processed;
				more |= fed >= 0;
			}
		}
		memcpy(arriving, below, sizeof(arriving));
	}
	return true;
}
