/*
 * feedback.h
 *		The paper's controllers, pi and static: a shed factor from each period's signals.
 */
#ifndef DSQOS_CORE_FEEDBACK_H
#define DSQOS_CORE_FEEDBACK_H

#include "core/engine_types.h"

/* A longer pi_window is cut to this. */
#define FEEDBACK_WINDOW 128

typedef struct PeriodSignals
{
	double utilization;
	double miss_ratio;
	double accumulated_utilization; /* U_c; 0 when no soft real-time rows were left over */
	double most_shed;               /* a higher shed factor would change nothing */
} PeriodSignals;

/* All zeroes is at rest. */
typedef struct Feedback
{
	double error;
	double signal;
	double shed_factor;
	double past_errors[FEEDBACK_WINDOW]; /* the latest first */
} Feedback;

extern void feedback_update(Feedback *feedback, const EngineConfig *config,
							const PeriodSignals *signals);

#endif
