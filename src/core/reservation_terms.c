/*
 * reservation_terms.c
 *		Negotiation: what a rate needs, and whether it can be had.
 *
 * Input that swings from its jitter behind to its jitter ahead brings two jitters' rows at
 * once.  Served at its rate, the last of them waits that long.  If the deadline does not
 * allow it, the burst must be served faster, and the share grows in proportion.
 */
#include "core/reservation_terms.h"

#include <math.h>

/* Costs are estimates.  dsqos.target_utilization leaves more to spare. */
#define HEADROOM 1.05

/* Rows gather for a period, wait a period for another stream's batch, and run within a third. */
#define PERIODS_OF_DELAY 3

#define SHORTEST_PERIOD_US 1000.0
#define LONGEST_USUAL_PERIOD_US 50000.0
#define USUAL_PERIOD_SHARE 0.05
#define LONGEST_PERIOD_SHARE 0.2
#define FIXED_COSTS_PER_PERIOD 20

/* For the operating system, which may take the CPU away. */
#define STALL_SHARE 0.25
#define LONGEST_STALL_US 40000.0

#define MOST_ROWS 1e18
#define SEARCH_STEPS 64

typedef struct Timing
{
	int levels;
	double allowed_us; /* at each level */
	double period_us;
	double latency_us; /* at each level, with no burst */
	double burst_us;
	double haste; /* how much faster than its rate a burst must be served */
	bool feasible;
} Timing;

static Timing
timing_of(const Pipeline *pipeline, const Request *request)
{
	Timing timing = {.allowed_us = INFINITY, .burst_us = 2 * (double) request->jitter_us};
	double fixed_us = 0;
	double one_row_us = 0;

	for (int i = 0; i < pipeline->count; i++)
	{
		const Stage *stage = &pipeline->stages[i];

		timing.levels = stage->level >= timing.levels ? stage->level + 1 : timing.levels;
		timing.allowed_us = fmin(timing.allowed_us, (double) stage->deadline_us);
		fixed_us += stage->fixed_us;
		one_row_us = fmax(one_row_us, stage->fixed_us + stage->row_us);
	}
	timing.allowed_us =
		fmin(timing.allowed_us, (double) pipeline->stages[0].deadline_us / timing.levels);
	timing.period_us =
		fmax(fmin(USUAL_PERIOD_SHARE * timing.allowed_us, LONGEST_USUAL_PERIOD_US),
			 fmin(FIXED_COSTS_PER_PERIOD * fixed_us, LONGEST_PERIOD_SHARE * timing.allowed_us));
	timing.period_us = ceil(fmax(timing.period_us, fmax(SHORTEST_PERIOD_US, one_row_us)));
	timing.latency_us = PERIODS_OF_DELAY * timing.period_us +
						fmin(STALL_SHARE * timing.allowed_us, LONGEST_STALL_US);
	timing.feasible = timing.latency_us < timing.allowed_us;
	timing.haste =
		timing.feasible ? fmax(1, timing.burst_us / (timing.allowed_us - timing.latency_us)) : 1;
	return timing;
}

/* A stage runs a batch each period, or for each row if rows are rarer than that. */
static double
stage_share(const Stage *stage, const Timing *timing, double rows_per_s)
{
	double rows_per_us = rows_per_s * stage->reach / 1e6;
	double batches_per_us = fmin(1 / timing->period_us, rows_per_us);

	return HEADROOM *
		   (timing->haste * rows_per_us * stage->row_us + batches_per_us * stage->fixed_us);
}

static double
pipeline_share(const Pipeline *pipeline, const Timing *timing, double rows_per_s)
{
	double share = 0;

	for (int i = 0; i < pipeline->count; i++)
		share += stage_share(&pipeline->stages[i], timing, rows_per_s);
	return share;
}

static int64_t
rows_within(double rows_per_s, double span_us)
{
	return (int64_t) fmin(MOST_ROWS, fmax(1, ceil(rows_per_s * span_us / 1e6)));
}

Terms
reservation_terms(const Pipeline *pipeline, const Request *request)
{
	Timing timing = timing_of(pipeline, request);
	Terms terms = {.cpu_share = pipeline_share(pipeline, &timing, request->rows_per_s),
				   .period_us = (int64_t) timing.period_us,
				   .batch_rows = rows_within(request->rows_per_s, timing.period_us),
				   .stage_delay_us =
					   (int64_t) (timing.latency_us + timing.burst_us / timing.haste)};

	terms.buffer_rows = rows_within(request->rows_per_s, timing.burst_us) + 2 * terms.batch_rows;
	terms.delay_bound_us = terms.stage_delay_us * timing.levels;
	return terms;
}

/* The share rises with the rate, so bisect.  Whole rows read better, where there are some. */
static double
most_rows_per_s(const Pipeline *pipeline, const Timing *timing, double room)
{
	double low = 0;
	double high = fmax(0, room) * 1e6 / pipeline->stages[0].row_us;

	for (int i = 0; i < SEARCH_STEPS; i++)
	{
		double middle = (low + high) / 2;

		if (pipeline_share(pipeline, timing, middle) <= room)
			low = middle;
		else
			high = middle;
	}
	return low >= 100 ? floor(low) : floor(low * 1000) / 1000;
}

Offer
reservation_negotiate(const Pipeline *pipeline, const Request *request, double room)
{
	Timing timing = timing_of(pipeline, request);
	Offer offer = {.terms = reservation_terms(pipeline, request),
				   .most_jitter_us =
					   (int64_t) fmax(0, (timing.allowed_us - timing.latency_us) / 2)};

	for (int i = 0; i < pipeline->count; i++)
		if (pipeline->stages[i].row_us <= 0)
			return (Offer){.verdict = VERDICT_UNMEASURED, .unmeasured = i};
	if (!timing.feasible)
		offer.verdict = VERDICT_DEADLINE;
	else if (request->paced && timing.haste > 1)
		offer.verdict = VERDICT_JITTER;
	else
	{
		offer.offered_rows_per_s = most_rows_per_s(pipeline, &timing, room);
		offer.verdict = offer.terms.cpu_share <= room ? VERDICT_GRANTED : VERDICT_NO_ROOM;
	}
	return offer;
}

FlowGuarantee
reservation_guarantee(const Pipeline *pipeline, const Request *request, int stage)
{
	const Stage *at = &pipeline->stages[stage];
	Timing timing = timing_of(pipeline, request);
	Terms terms = reservation_terms(pipeline, request);
	double rows_per_s = request->rows_per_s * at->reach;

	/* What a stage above has held back may come all at once. */
	double burst_us = timing.burst_us + timing.period_us + at->level * timing.latency_us;

	return (FlowGuarantee){.rows_per_s = rows_per_s,
						   .burst_rows = rows_within(rows_per_s, burst_us),
						   .period_us = terms.period_us,
						   .delay_us = terms.stage_delay_us,
						   .cpu_share = stage_share(at, &timing, request->rows_per_s),
						   .paced = request->paced && stage == 0};
}
