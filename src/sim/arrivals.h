/*
 * arrivals.h
 *		Endless sequences of arrival times, in constant memory.
 */
#ifndef DSQOS_SIM_ARRIVALS_H
#define DSQOS_SIM_ARRIVALS_H

#include <stdbool.h>
#include <stdint.h>

#include "core/random.h"

#define BMODEL_MAX_LEVELS 30

/* The fields are private. */
typedef struct Arrivals
{
	Random random;
	bool bursty;
	double rows_per_us;
	double at_us;

	double bias;
	double slot_us;
	int levels;
	int64_t next_slot;
	int64_t slot_rows;                          /* still to come in the current slot */
	int64_t spanned_rows;                       /* in all the spans begun */
	int64_t second_half[BMODEL_MAX_LEVELS + 1]; /* rows put aside at each level */
} Arrivals;

/* Rates must be above 0. */
extern void arrivals_poisson(Arrivals *arrivals, double rows_per_s, uint64_t seed);

/*
 * The b-model.  Each span holds just its share of rows.  It is halved again and
 * again, down to slots of 50 to 100 ms, and each time one half, picked at random,
 * gets the share bias of the rows.  A bias of 0.5 is even; towards 1 it is burstier.
 */
extern void arrivals_bmodel(Arrivals *arrivals, double rows_per_s, double bias, int64_t span_us,
							uint64_t seed);

/* Microseconds from the start.  Never less than the time before. */
extern int64_t arrivals_next_us(Arrivals *arrivals);

#endif
