/*
 * feedback.c
 *		Equations 4 to 6 of the paper, and its static baseline.
 */
#include "core/feedback.h"

#include <math.h>
#include <string.h>

/* The paper's m: how the miss ratio rises with load. */
#define MISS_SLOPE 0.64

/* A real worker is never quite all busy. */
#define SATURATED 0.97

/* Equation 6 multiplies, so a signal of -1 or less would shed everything for good. */
#define LEAST_SIGNAL (-0.5)
#define GREATEST_SIGNAL 1.0

#define STATIC_STEP 0.1

/*
 * Equation 5, whose two conditions are printed the wrong way round.  At saturation
 * utilization says only that there is too much, and the other signals say how much.
 */
static double
control_error(const EngineConfig *config, const PeriodSignals *signals)
{
	double error = config->target_utilization - signals->utilization;

	if (signals->utilization < SATURATED)
		return error;
	error = fmin(error, config->target_utilization - signals->accumulated_utilization);
	return fmax(-1, fmin(error, -MISS_SLOPE * signals->miss_ratio));
}

static double
pi_shed_factor(Feedback *feedback, const EngineConfig *config)
{
	double integral = 0;

	for (int i = 0; i < config->pi_window && i < FEEDBACK_WINDOW; i++)
		integral += feedback->past_errors[i];
	feedback->signal = fmin(GREATEST_SIGNAL, fmax(LEAST_SIGNAL, config->pi_alpha * feedback->error +
																	config->pi_beta * integral));
	return 1 - (1 - feedback->shed_factor) * (1 + feedback->signal);
}

static double
static_shed_factor(Feedback *feedback)
{
	feedback->signal = feedback->error < 0 ? -STATIC_STEP : STATIC_STEP;
	return feedback->shed_factor - feedback->signal;
}

void
feedback_update(Feedback *feedback, const EngineConfig *config, const PeriodSignals *signals)
{
	double wanted;
	bool pinned;

	feedback->error = control_error(config, signals);
	wanted = config->controller == CONTROLLER_PI ? pi_shed_factor(feedback, config)
												 : static_shed_factor(feedback);
	feedback->shed_factor = wanted < 1e-9 ? 0 : fmin(wanted, signals->most_shed);

	/* An error that the shed factor cannot answer must not wind up the integral. */
	pinned = feedback->error > 0 ? wanted < 0 : wanted > signals->most_shed;
	memmove(&feedback->past_errors[1], &feedback->past_errors[0],
			sizeof(double) * (FEEDBACK_WINDOW - 1));
	feedback->past_errors[0] = pinned ? 0 : feedback->error;
}
