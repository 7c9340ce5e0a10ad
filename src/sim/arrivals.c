/*
 * arrivals.c
 *		Poisson and b-model arrival times.
 *
 * The b-model is a binary tree of intervals.  It is walked depth first, so only
 * the halves that are still to come along one path are remembered.
 */
#include "sim/arrivals.h"

#include <math.h>

#define LONGEST_SLOT_US 100000.0

/* Keeps the conversion to an integer defined at absurdly low rates. */
#define LATEST_US 4e18

void
arrivals_poisson(Arrivals *arrivals, double rows_per_s, uint64_t seed)
{
	*arrivals = (Arrivals){.rows_per_us = rows_per_s / 1e6};
	random_seed(&arrivals->random, seed);
}

void
arrivals_bmodel(Arrivals *arrivals, double rows_per_s, double bias, int64_t span_us, uint64_t seed)
{
	arrivals_poisson(arrivals, rows_per_s, seed);
	arrivals->bursty = true;
	arrivals->bias = bias;

	/* A span with no row in it would be walked for nothing. */
	arrivals->slot_us = fmax((double) span_us, 1.0 / arrivals->rows_per_us);
	while (arrivals->slot_us > LONGEST_SLOT_US && arrivals->levels < BMODEL_MAX_LEVELS)
	{
		arrivals->slot_us /= 2;
		arrivals->levels++;
	}
}

static int64_t
begin_span(Arrivals *arrivals)
{
	double end_us =
		(double) (arrivals->next_slot + (INT64_C(1) << arrivals->levels)) * arrivals->slot_us;
	int64_t rows = llround(end_us * arrivals->rows_per_us) - arrivals->spanned_rows;

	arrivals->spanned_rows += rows;
	return rows;
}

/* Move to the next slot, or past the next interval if that is empty. */
static void
descend(Arrivals *arrivals)
{
	int height = 0;
	int64_t rows;

	while (height < arrivals->levels && (arrivals->next_slot >> height & 1) == 0)
		height++;
	rows = height == arrivals->levels ? begin_span(arrivals) : arrivals->second_half[height];

	while (rows > 0 && height > 0)
	{
		double share =
			random_uniform(&arrivals->random) < 0.5 ? arrivals->bias : 1.0 - arrivals->bias;
		int64_t first = (int64_t) ((double) rows * share + random_uniform(&arrivals->random));

		arrivals->second_half[--height] = rows - first;
		rows = first;
	}
	arrivals->at_us = (double) arrivals->next_slot * arrivals->slot_us;
	arrivals->slot_rows = rows;
	arrivals->next_slot += INT64_C(1) << height;
}

int64_t
arrivals_next_us(Arrivals *arrivals)
{
	if (arrivals->bursty)
	{
		double left_us;

		while (arrivals->slot_rows == 0)
			descend(arrivals);

		/* The earliest of slot_rows uniform times in what is left of the slot. */
		left_us = (double) arrivals->next_slot * arrivals->slot_us - arrivals->at_us;
		arrivals->at_us -= left_us * expm1(-random_exponential(&arrivals->random, 1.0) /
										   (double) arrivals->slot_rows--);
	}
	else
		arrivals->at_us += random_exponential(&arrivals->random, 1.0 / arrivals->rows_per_us);
	return (int64_t) fmin(arrivals->at_us, LATEST_US);
}
