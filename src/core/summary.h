/*
 * summary.h
 *		When a backlog's rows arrived, in bounded space.
 */
#ifndef DSQOS_CORE_SUMMARY_H
#define DSQOS_CORE_SUMMARY_H

#include <stdint.h>

#define SUMMARY_BUCKETS 32

/* The rows are taken to be spread evenly from first_us to last_us. */
typedef struct SummaryBucket
{
	int64_t first_us;
	int64_t last_us;
	int64_t rows;
} SummaryBucket;

/* All zeroes is empty.  The oldest bucket comes first. */
typedef struct BacklogSummary
{
	int64_t rows;
	int count;
	SummaryBucket buckets[SUMMARY_BUCKETS + 1];
} BacklogSummary;

extern void summary_add(BacklogSummary *summary, int64_t at_us, int64_t rows);
extern void summary_take(BacklogSummary *summary, int64_t rows);

/* Rows that arrived before at_us: the best guess, and a number that is never too high. */
extern int64_t summary_rows_before(const BacklogSummary *summary, int64_t at_us);
extern int64_t summary_rows_surely_before(const BacklogSummary *summary, int64_t at_us);

#endif
