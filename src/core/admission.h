/*
 * admission.h
 *		The smoothed load that admission goes by: the paper's U_e.
 */
#ifndef DSQOS_CORE_ADMISSION_H
#define DSQOS_CORE_ADMISSION_H

#define ADMISSION_PERIODS 8

/* All zeroes is a past with no load. */
typedef struct LoadEstimate
{
	double past[ADMISSION_PERIODS];
	int next;
} LoadEstimate;

/* Takes one period's requested utilization, and returns the estimate. */
extern double load_estimate_update(LoadEstimate *estimate, double requested);

#endif
