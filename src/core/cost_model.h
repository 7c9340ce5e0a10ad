/*
 * cost_model.h
 *		What a flow's batches cost: a fixed part, and a part for each row.
 */
#ifndef DSQOS_CORE_COST_MODEL_H
#define DSQOS_CORE_COST_MODEL_H

#include <stdint.h>

/* What a row costs to take, even if no query sees it.  Any more shows up in per_row_us. */
#define TAKE_ROW_US 0.06

#define COST_FIXED_SAMPLES 5

typedef struct CostModel
{
	double fixed_us;
	double per_row_us; /* beyond TAKE_ROW_US; 0 until measured */
	int64_t batches;   /* measured */
	double noise;      /* how far batches usually are from the prediction, as a logarithm */
	int64_t fixed_samples;
	double recent_fixed_us[COST_FIXED_SAMPLES];

	/* Fading sums over the batches that say something about rows. */
	double sum_us;
	double sum_rows;
	double sum_batches;

	/* The batch before. */
	double last_us;
	double last_rows;
	double last_overrun; /* its time over the time predicted */
} CostModel;

extern void cost_model_init(CostModel *cost);

/* The noise beyond what is ordinary: 0 for most flows, and about 0.3 for the wildest. */
extern double cost_model_spread(const CostModel *cost);

/* Learns from a batch.  Returns the part of spent_us that it puts down to a stall. */
extern double cost_model_learn(CostModel *cost, int64_t taken, int64_t processed, double spent_us);

/* So many rows were not done after spent_us of real work, which was therefore no stall. */
extern void cost_model_overran(CostModel *cost, int64_t rows, double spent_us);

#endif
