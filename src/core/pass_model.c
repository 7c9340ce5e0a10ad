/*
 * pass_model.c
 *		Fits g with a Kalman filter on logarithms.
 *
 * The data's volatility drifts faster than its shape, so a change at a steady
 * frequency moves full_share, and one that comes with a new frequency moves exponent.
 */
#include "core/pass_model.h"

#include <math.h>

#define ENOUGH_PASSED 32
#define ENOUGH_SEEN 4096
#define SHARE_DRIFT 0.002
#define EXPONENT_DRIFT 0.0005
#define LEAST_EXPONENT 0.05
#define GREATEST_EXPONENT 3.0

void
pass_model_init(PassModel *model)
{
	*model =
		(PassModel){.full_share = 1, .exponent = 1, .share_variance = 10, .exponent_variance = 1};
}

static void
fit(PassModel *model)
{
	double x = model->sum_log_frequency / model->seen;
	double miss = log((model->passed + 0.5) / (model->seen + 0.5)) - log(model->full_share) -
				  model->exponent * x;
	double share_pull = model->share_variance + model->covariance * x;
	double exponent_pull = model->covariance + model->exponent_variance * x;
	double variance = share_pull + exponent_pull * x + 1 / (model->passed + 1);

	model->full_share = fmin(1, model->full_share * exp(miss * share_pull / variance));
	model->exponent = fmin(GREATEST_EXPONENT,
						   fmax(LEAST_EXPONENT, model->exponent + miss * exponent_pull / variance));
	model->share_variance += SHARE_DRIFT - share_pull * share_pull / variance;
	model->covariance -= share_pull * exponent_pull / variance;
	model->exponent_variance -= exponent_pull * exponent_pull / variance;
	if (model->exponent_variance < 1)
		model->exponent_variance += EXPONENT_DRIFT;
}

void
pass_model_learn(PassModel *model, double frequency, int64_t seen, int64_t passed)
{
	model->seen += (double) seen;
	model->passed += (double) passed;
	model->sum_log_frequency += (double) seen * log(frequency);
	if (model->passed < ENOUGH_PASSED && model->seen < ENOUGH_SEEN)
		return;
	fit(model);
	model->seen = model->passed = model->sum_log_frequency = 0;
}

double
pass_model_share(const PassModel *model, double frequency)
{
	return frequency < 1 ? model->full_share * pow(frequency, model->exponent) : model->full_share;
}
