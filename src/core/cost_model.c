/*
 * cost_model.c
 *		Learns a flow's costs from its batches.
 *
 * One slow batch is put down to a stall.  Two slow or two fast ones running mean
 * that the cost has changed, as does one fast batch that outweighs the evidence
 * before it.  Where costs always vary that much, they are simply averaged.
 * The fixed part shows only between batches of different sizes, so the time of a
 * few costly rows is put down to the rows until such batches show otherwise.
 */
#include "core/cost_model.h"

#include <math.h>
#include <stdbool.h>

#define FIXED_GUESS_US 100.0
#define MEMORY_US 150000.0
#define BATCH_FADE 0.98

/* A batch is slow or fast if it is off by this factor, and by this many times the usual. */
#define SURPRISE 1.5
#define SURPRISE_NOISES 3.0

/* The first batches are off because the model is new, which is not noise. */
#define NOISE_FROM_BATCHES 4
#define NOISE_GAIN 0.1

/* Any machine has this much noise after a stall, and the usual margins allow for it. */
#define ORDINARY_NOISE 0.16

/* Batches of fewer rows than this that take longer than this may owe it to either part. */
#define FEW_ROWS 8
#define COSTLY_US 1000.0

/* Keeps per_row_us above 0 when the fixed part seems to explain everything. */
#define LEAST_ROW_SHARE 0.02

void
cost_model_init(CostModel *cost)
{
	*cost = (CostModel){.fixed_us = FIXED_GUESS_US};
	for (int i = 0; i < COST_FIXED_SAMPLES; i++)
		cost->recent_fixed_us[i] = FIXED_GUESS_US;
}

double
cost_model_spread(const CostModel *cost)
{
	return fmax(0, cost->noise - ORDINARY_NOISE);
}

/* The fixed part is the median of the latest samples. */
static void
sample_fixed(CostModel *cost, double fixed_us)
{
	double sorted[COST_FIXED_SAMPLES];

	cost->recent_fixed_us[cost->fixed_samples++ % COST_FIXED_SAMPLES] = fmax(0, fixed_us);
	for (int i = 0; i < COST_FIXED_SAMPLES; i++)
	{
		int j = i;

		for (; j > 0 && sorted[j - 1] > cost->recent_fixed_us[i]; j--)
			sorted[j] = sorted[j - 1];
		sorted[j] = cost->recent_fixed_us[i];
	}
	cost->fixed_us = sorted[COST_FIXED_SAMPLES / 2];
}

static void
learn_fixed(CostModel *cost, double rows, double spent_us, bool mostly_fixed)
{
	double fewer = fmin(rows, cost->last_rows);
	double fewer_us = rows < cost->last_rows ? spent_us : cost->last_us;
	double more = fmax(rows, cost->last_rows);

	if (mostly_fixed)
		sample_fixed(cost, spent_us - rows * cost->per_row_us);
	else if (cost->batches > 1 && more >= fewer * (fewer < FEW_ROWS ? 2 : 3))
	{
		/*
		 * The steepest that the spread allows: what is in doubt is put down to the rows.
		 * Between two batches of a few rows, twice as much is in doubt.
		 */
		double slope_us = (spent_us - cost->last_us) / (rows - cost->last_rows) +
						  (more < FEW_ROWS ? 2 : 1) * cost_model_spread(cost) *
							  (spent_us + cost->last_us) / (more - fewer);

		sample_fixed(cost, fmin(fewer_us - slope_us * fewer, fmin(spent_us, cost->last_us)));
	}
	cost->fixed_us = fmin(cost->fixed_us, spent_us);
}

static void
learn_rows(CostModel *cost, double rows, double spent_us, bool afresh)
{
	double memory_us = MEMORY_US * fmax(1, 8 * cost->noise);
	double fade = afresh ? 0 : BATCH_FADE * exp(-spent_us / memory_us);

	cost->sum_us = cost->sum_us * fade + spent_us;
	cost->sum_rows = cost->sum_rows * fade + rows;
	cost->sum_batches = cost->sum_batches * fade + 1;
	cost->per_row_us =
		fmax(cost->sum_us - cost->fixed_us * cost->sum_batches, LEAST_ROW_SHARE * cost->sum_us) /
		cost->sum_rows;
}

/*
 * Whether a batch says nothing about the cost of a row.  Costly batches of a few
 * rows always say something: if they only confirmed the fixed part, a wrong one
 * would never be given up.
 */
static bool
is_mostly_fixed(const CostModel *cost, double rows, double spent_us)
{
	if (rows < FEW_ROWS && fmin(spent_us, cost->last_us) > COSTLY_US)
		return false;
	return rows * cost->per_row_us < cost->fixed_us / 2 &&
		   rows * cost->sum_batches <= 2 * cost->sum_rows;
}

double
cost_model_learn(CostModel *cost, int64_t taken, int64_t processed, double spent_us)
{
	double rows = (double) processed;
	double taking_us = fmin((double) taken * TAKE_ROW_US, spent_us * 0.9);
	double query_us = fmax(spent_us - taking_us, 1.0);
	double predicted_us = cost->fixed_us + rows * cost->per_row_us;
	double believed_us = query_us;
	double surprise = fmax(SURPRISE, exp(SURPRISE_NOISES * cost->noise));
	double overrun;
	bool mostly_fixed;
	bool afresh;

	if (processed <= 0)
		return 0;

	/* The first batch pays for planning, so the second replaces it. */
	afresh = cost->batches < 2;
	overrun = afresh ? 1 : query_us / predicted_us;
	mostly_fixed = !afresh && is_mostly_fixed(cost, rows, query_us);
	if (overrun > surprise && cost->last_overrun > surprise)
	{
		believed_us = predicted_us * fmin(overrun, cost->last_overrun);
		afresh = true;
	}
	else if (overrun > surprise)
		believed_us = predicted_us;
	else if (query_us * surprise < rows * cost->per_row_us) /* whatever the fixed part really is */
		afresh |= (cost->last_overrun * surprise < 1 && cost_model_spread(cost) == 0) ||
				  cost->sum_batches <= 1 || rows > 2 * cost->sum_rows;

	learn_fixed(cost, rows, query_us, mostly_fixed);
	if (!mostly_fixed)
		learn_rows(cost, rows, believed_us, afresh);
	if (cost->batches >= NOISE_FROM_BATCHES && !mostly_fixed)
		cost->noise += NOISE_GAIN * (fmin(1, fabs(log(overrun))) - cost->noise);
	cost->last_overrun = afresh ? 1 : overrun;
	cost->last_us = query_us;
	cost->last_rows = rows;
	cost->batches++;
	return query_us - believed_us;
}

void
cost_model_overran(CostModel *cost, int64_t rows, double spent_us)
{
	if (rows <= 0 || spent_us <= cost->fixed_us + (double) rows * cost->per_row_us)
		return;
	learn_rows(cost, (double) rows, spent_us, true);
	cost->last_overrun = 1;
}
