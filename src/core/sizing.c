/*
 * sizing.c
 *		Sizes batches.
 *
 * A batch cannot be preempted and its rows all finish at its end.  So it must be
 * short beside the slack of its oldest row and the deadline of any other flow,
 * yet long beside its own fixed cost.
 */
#include "core/sizing.h"

#include "core/adaptor.h"
#include "core/steady.h"

#define LONGEST_BATCH_US 100000.0
#define LONGEST_TURN_US 15000.0
#define TIMEOUT_SHARE 0.125
#define DEADLINE_SHARE 0.25

/* A batch ends in time even if it takes this many times as long as expected, noise aside. */
#define OVERRUN 3.0

/* A batch lasts at most this share of the time over which its cost was measured. */
#define PROVEN_SHARE 0.75

/* With a spread of 1, a batch would last this share of the margin. */
#define SPREAD_BATCH_SHARE 0.025

/* A long probe that overruns by this factor is repeated, not widened. */
#define PROBE_OVERRUN 2.0

#define PROBE_GROWTH 4.0
#define LEAST_PROBE_ROWS 4.0
#define MOST_PROBE_ROWS 1e9

/* A probe this long has shown the cost well enough to shed by. */
#define CONVINCING_US 8000.0

/* The first batch is mostly planning, and a stall in the second shows only in the third. */
#define CONVINCING_BATCHES 3

/* However few rows have been passing the thresholds, many more may pass next time. */
#define LEAST_PASS_SHARE 0.1

#define VARY_EVERY 32

/* Decision.most_processed is twice the rows expected plus this, which chance hardly reaches. */
#define SPARE_ROWS 32

int64_t
sizing_patience_us(const Flow *flow)
{
	double patience_us = DEADLINE_SHARE * (double) flow->spec.deadline_us;

	if (budget_exists(&flow->budget))
		patience_us = fmin(patience_us, (double) flow->budget.terms.period_us);
	return (int64_t) patience_us;
}

double
sizing_longest_us(const Engine *engine, const Flow *flow)
{
	const QueueEntry *other = flow_queue_first_but(&engine->patience, flow);
	double longest_us = fmax(LONGEST_BATCH_US, 4 * flow->cost.fixed_us);

	/* A flow that is idle now may get a row at any moment. */
	if (other != NULL)
		longest_us = fmin(longest_us, fmax((double) other->key, SHORTEST_BATCH_US));
	return fmin(longest_us, TIMEOUT_SHARE * (double) flow->spec.batch_timeout_us);
}

bool
sizing_in_doubt(const Engine *engine, const Flow *flow)
{
	double probe_us = flow->probe_rows * flow->cost.per_row_us;
	double waiting = (double) flow->backlog.rows;

	if (waiting <= flow->probe_rows)
		return false;
	if (flow->cost.batches < CONVINCING_BATCHES)
		return true;

	/* A batch that is no larger than those measured, once it is shed, rests on no guess. */
	return probe_us < fmin(CONVINCING_US, sizing_longest_us(engine, flow)) &&
		   waiting * adaptor_quality(engine, flow, engine->price).keep > flow->probe_rows;
}

static Quality
choose_quality(Engine *engine, Flow *flow)
{
	Quality last = flow->grant.quality;
	Quality quality;

	if (engine->config.controller != CONTROLLER_PREDICTIVE)
		return adaptor_quality(engine, flow, engine->price);
	if (sizing_in_doubt(engine, flow))
		return FULL_QUALITY;
	quality = adaptor_quality(engine, flow, flow->plan.behind ? 0 : engine->price);
	if (flow->spec.steady)
		quality = steady_quality(engine, flow, quality);

	/* Raising quality inside the margin would spend it, and end a burst on its very deadline. */
	if ((double) (flow_due_us(flow) - engine->now_us) < flow_margin_us(flow) &&
		flow->grant.at_us >= flow_oldest_us(flow) && last.load < quality.load)
		return last;
	return quality;
}

/* The time that the deadlines of waiting rows leave for this batch. */
static double
unhurried_us(const Engine *engine, const Flow *flow, double row_us)
{
	const QueueEntry *next = flow_queue_first_but(&engine->due, flow);
	double slack_us = (double) (flow_due_us(flow) - engine->now_us);
	double deadline_us = (double) flow->spec.deadline_us;
	double length_us = slack_us > 0 ? slack_us / (OVERRUN * exp(2 * flow->cost.noise)) : INFINITY;
	double ahead_rows;

	/* Rows expire at the front all the while, and a long batch would add to them. */
	if (flow->spec.drop_late && (flow->plan.behind || slack_us <= 0))
		length_us = fmax(slack_us / OVERRUN, deadline_us / 50);
	if (next == NULL || flow->turn.queue == &engine->reserved)
		return length_us;

	/* Rows that are due after the next flow's get only a fair part of its slack. */
	slack_us = fmax(0, (double) (flow_due_us(next->flow) - engine->now_us));
	ahead_rows = (double) summary_rows_before(&flow->backlog,
											  flow_due_us(next->flow) - flow->spec.deadline_us);
	if (flow->grant.by_share)
		return fmin(fmin(length_us, LONGEST_TURN_US),
					fmin(engine->plan.spare_us, slack_us / (2 * OVERRUN)));
	return fmin(length_us, fmax(ahead_rows * row_us, slack_us / (OVERRUN + engine->due.count)));
}

/*
 * The longest batch that the cost model can vouch for.  The errors of many short
 * batches cancel out where that of a long one would not, so the length goes with
 * the inverse square of the spread.
 */
static double
steady_us(const Flow *flow)
{
	double spread = cost_model_spread(&flow->cost);
	double proven_us = fmax(CONVINCING_US, PROVEN_SHARE * flow->cost.sum_us);

	if (spread == 0)
		return proven_us;
	return fmin(proven_us, SPREAD_BATCH_SHARE * flow_margin_us(flow) / (spread * spread));
}

static double
rows_in_time(const Engine *engine, const Flow *flow, double row_us)
{
	double fixed_us = flow->cost.fixed_us;
	double wanted_us = fmin(unhurried_us(engine, flow, row_us), steady_us(flow));
	double length_us =
		fmin(sizing_longest_us(engine, flow), fmax(wanted_us, flow_least_batch_us(flow)));

	/* Any less would hardly end sooner, and one row always fits or nothing would progress. */
	return fmax(1, fmax(length_us - fixed_us, fixed_us / 2) / row_us);
}

/*
 * Batches of one size cannot tell the fixed cost from the rest.  A costly batch
 * taken for a costly row would stay at one row for ever.
 */
static double
vary(const Engine *engine, Flow *flow, double rows, double row_us)
{
	bool unknown = flow->cost.fixed_samples < COST_FIXED_SAMPLES;
	double processed = rows * row_us / fmax(row_us, flow->cost.per_row_us);
	double doubled_us = flow->cost.fixed_us + 2 * rows * row_us;

	if (++flow->unvaried_batches < (unknown ? 2 : VARY_EVERY))
		return rows;
	flow->unvaried_batches = 0;
	if (processed >= 4)
		return rows / fmin(64, processed);
	if (doubled_us < (unknown ? 2 * TIMEOUT_SHARE * (double) flow->spec.batch_timeout_us
							  : 2 * sizing_longest_us(engine, flow)))
		return 2 * floor(rows);
	return rows;
}

/* Rows that would not finish in time expire now, and are taken on top of the batch. */
static void
add_expired(const Engine *engine, const Flow *flow, Decision *decision)
{
	double lead_us =
		fmin(1.25 * (double) decision->expected_us, 0.75 * (double) flow->spec.deadline_us);
	double expired;

	decision->expire_before_us = engine->now_us + (int64_t) lead_us - flow->spec.deadline_us;
	expired = fmin((double) summary_rows_surely_before(&flow->backlog, decision->expire_before_us),
				   lead_us / 8 / TAKE_ROW_US);
	if (!flow->grant.covered)
		decision->rows += (int64_t) fmin(expired, (double) (flow->backlog.rows - decision->rows));
}

static bool
is_covered(const Engine *engine, Flow *flow)
{
	if (!budget_exists(&flow->budget))
		return false;
	budget_refill(&flow->budget, engine->now_us, flow->backlog.rows);
	return flow->turn.queue == &engine->reserved ||
		   budget_rows_at_us(&flow->budget, flow->backlog.rows) <= engine->now_us;
}

Decision
sizing_decide(Engine *engine, Flow *flow)
{
	bool covered = is_covered(engine, flow);
	Quality quality = covered ? FULL_QUALITY : choose_quality(engine, flow);
	double passing = pass_model_share(&flow->pass, quality.frequency);
	double kept = flow_kept_share(flow, quality.keep);
	double reaching = kept * fmax(passing, LEAST_PASS_SHARE);
	double row_us = TAKE_ROW_US + reaching * (flow->cost.per_row_us + flow->downstream_us);
	double probe_rows = flow->probe_rows / kept;
	double waiting = (double) flow->backlog.rows;
	double rows;
	Decision decision = {.flow = flow,
						 .wake_us = engine->now_us,
						 .expire_before_us = INT64_MIN,
						 .frequency = quality.frequency,
						 .keep = quality.keep};

	flow->grant = (Grant){.quality = quality,
						  .at_us = engine->now_us,
						  .backlog_rows = flow->backlog.rows,
						  .covered = covered,
						  .by_share = flow->turn.queue == &engine->behind};
	rows = rows_in_time(engine, flow, row_us);
	if (rows < fmin(waiting, probe_rows))
		rows = vary(engine, flow, rows, row_us);
	flow->grant.probing =
		probe_rows < waiting && (probe_rows <= rows || sizing_in_doubt(engine, flow));
	rows = fmin(rows, fmin(waiting, probe_rows));
	if (covered)
		rows = fmin(rows, flow->budget.rows);

	decision.rows = (int64_t) fmax(1, rows);
	decision.expected_us =
		(int64_t) (flow->cost.fixed_us +
				   (double) decision.rows * (TAKE_ROW_US + kept * passing * flow->cost.per_row_us));
	decision.longest_us = (int64_t) sizing_longest_us(engine, flow);

	/* A sudden run of rows that may not be shed must not make the batch long. */
	if (quality.keep < 1 && flow_is_measured(flow))
		decision.most_processed = (int64_t) fmin(
			(double) decision.rows, 2 * (double) decision.rows * reaching + SPARE_ROWS);
	if (flow->spec.drop_late)
		add_expired(engine, flow, &decision);
	return decision;
}

/*
 * A cost that has fallen may be one lucky batch, so it is tried again at the same
 * size before a long batch rests on it.  A probe widens even if the driver took
 * fewer rows than it might, or it would never end.
 */
void
sizing_learn(Flow *flow, const BatchReport *report, double old_row_us)
{
	const CostModel *cost = &flow->cost;
	double tried = (double) (report->processed + report->filtered);
	double proven = PROBE_GROWTH * tried;

	if (cost->per_row_us < old_row_us / 2)
		flow->probe_rows =
			fmax(LEAST_PROBE_ROWS, cost->batches < CONVINCING_BATCHES ? proven : tried);
	else if (flow->grant.probing && report->taken > report->expired)
	{
		if (report->processed == 0 || cost->last_overrun <= PROBE_OVERRUN ||
			cost->last_us <= CONVINCING_US)
			flow->probe_rows = fmin(MOST_PROBE_ROWS, flow->probe_rows * PROBE_GROWTH);
	}
	else if (report->taken >= flow->grant.backlog_rows)
		flow->probe_rows = fmax(fmax(LEAST_PROBE_ROWS, proven), flow->probe_rows * 0.75);
}
