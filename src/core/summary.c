/*
 * summary.c
 *		Keeps a backlog's arrival times as a few buckets, merging as it fills.
 */
#include "core/summary.h"

#include <math.h>
#include <string.h>

static void
remove_buckets(BacklogSummary *summary, int first, int count)
{
	summary->count -= count;
	memmove(&summary->buckets[first], &summary->buckets[first + count],
			sizeof(SummaryBucket) * (size_t) (summary->count - first));
}

/* Merge the neighbours that misplace the fewest rows by the least time, so bursts stay sharp. */
static void
merge_closest(BacklogSummary *summary)
{
	SummaryBucket *buckets = summary->buckets;
	double least = INFINITY;
	int best = 0;

	for (int i = 0; i + 1 < summary->count; i++)
	{
		double blur = (double) (buckets[i + 1].last_us - buckets[i].first_us) *
					  (double) (buckets[i].rows + buckets[i + 1].rows);

		if (blur < least)
		{
			least = blur;
			best = i;
		}
	}
	buckets[best].last_us = buckets[best + 1].last_us;
	buckets[best].rows += buckets[best + 1].rows;
	remove_buckets(summary, best + 1, 1);
}

void
summary_add(BacklogSummary *summary, int64_t at_us, int64_t rows)
{
	if (rows <= 0)
		return;
	summary->rows += rows;

	/* Commits can be reported out of order, but rows still leave from the front. */
	if (summary->count > 0 && at_us <= summary->buckets[summary->count - 1].last_us)
	{
		summary->buckets[summary->count - 1].rows += rows;
		return;
	}
	summary->buckets[summary->count++] = (SummaryBucket){at_us, at_us, rows};
	if (summary->count > SUMMARY_BUCKETS)
		merge_closest(summary);
}

void
summary_take(BacklogSummary *summary, int64_t rows)
{
	int emptied = 0;

	while (rows > 0 && emptied < summary->count)
	{
		SummaryBucket *bucket = &summary->buckets[emptied];
		int64_t taken = rows < bucket->rows ? rows : bucket->rows;

		bucket->first_us += (int64_t) ((double) (bucket->last_us - bucket->first_us) *
									   (double) taken / (double) bucket->rows);
		bucket->rows -= taken;
		summary->rows -= taken;
		rows -= taken;
		if (bucket->rows == 0)
			emptied++;
	}
	remove_buckets(summary, 0, emptied);
}

int64_t
summary_rows_before(const BacklogSummary *summary, int64_t at_us)
{
	int64_t rows = 0;

	for (int i = 0; i < summary->count && summary->buckets[i].first_us < at_us; i++)
	{
		const SummaryBucket *bucket = &summary->buckets[i];

		if (bucket->last_us < at_us)
			rows += bucket->rows;
		else
			rows += (int64_t) ((double) bucket->rows * (double) (at_us - bucket->first_us) /
							   (double) (bucket->last_us - bucket->first_us));
	}
	return rows;
}

int64_t
summary_rows_surely_before(const BacklogSummary *summary, int64_t at_us)
{
	int64_t rows = 0;

	for (int i = 0; i < summary->count && summary->buckets[i].last_us < at_us; i++)
		rows += summary->buckets[i].rows;
	return rows;
}
