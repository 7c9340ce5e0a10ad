/*
 * admission.c
 *		Blends the latest period's load with the mean of those before it.
 *		The paper prints their sum, which would refuse at a fraction of the target.
 */
#include "core/admission.h"

#define LATEST_WEIGHT 0.25

double
load_estimate_update(LoadEstimate *estimate, double requested)
{
	double sum = 0;

	for (int i = 0; i < ADMISSION_PERIODS; i++)
		sum += estimate->past[i];
	estimate->past[estimate->next] = requested;
	estimate->next = (estimate->next + 1) % ADMISSION_PERIODS;
	return LATEST_WEIGHT * requested + (1 - LATEST_WEIGHT) * sum / ADMISSION_PERIODS;
}
