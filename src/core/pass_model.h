/*
 * pass_model.h
 *		The share of rows that pass a flow's update thresholds at each frequency:
 *		the paper's g, fitted as full_share * frequency ^ exponent.
 */
#ifndef DSQOS_CORE_PASS_MODEL_H
#define DSQOS_CORE_PASS_MODEL_H

#include <stdint.h>

typedef struct PassModel
{
	double full_share;
	double exponent;

	/* How unsure the fit is of log(full_share) and of exponent. */
	double share_variance;
	double exponent_variance;
	double covariance;

	/* Rows seen since the last fit. */
	double seen;
	double passed;
	double sum_log_frequency;
} PassModel;

extern void pass_model_init(PassModel *model);
extern void pass_model_learn(PassModel *model, double frequency, int64_t seen, int64_t passed);
extern double pass_model_share(const PassModel *model, double frequency);

#endif
