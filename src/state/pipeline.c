/*
 * pipeline.c
 *		Measures how many rows each stream passes to others, and follows that down a chain.
 */
#include "postgres.h"

#include <math.h>

#include "state/blob.h"
#include "state/pipeline.h"
#include "state/shared.h"
#include "state/slot.h"

/* Older batches fade with this time constant, but never below so many rows. */
#define MEMORY_US 1000000.0
#define LEAST_REMEMBERED_ROWS 1000.0

/* A stream that gets less than this share of the rows is no longer part of the chain. */
#define LEAST_YIELD 1e-9

/* BLOB_STREAM_YIELD: fading sums of the rows processed, and of those written to each stream. */
typedef struct Yield
{
	TimestampTz at;
	double processed;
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

void
pipeline_record(Oid stream, int64 processed, List *feeds, TimestampTz now)
{
	BlobEntry *entry = blob_edit(BLOB_STREAM_YIELD, stream, sizeof(Yield));
	Yield *yield = shared_address(entry->data);
	double fade = fmin(1, fmax(exp((double) (yield->at - now) / MEMORY_US),
							   LEAST_REMEMBERED_ROWS / fmax(1, yield->processed)));
	int kept = 0;
	ListCell *cell;

	yield->at = now;
	yield->processed = yield->processed * fade + (double) processed;
	for (int i = 0; i < yield->count; i++)
		if (yield->rows[i] > LEAST_YIELD * yield->processed)
		{
			yield->streams[kept] = yield->streams[i];
			yield->rows[kept++] = yield->rows[i] * fade;
		}
	yield->count = kept;
	foreach (cell, feeds)
		add_feed(yield, lfirst(cell));
	blob_release(entry);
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
