/*
 * flow.h
 *		The insides of an Engine and its flows, for the files that make up the engine.
 */
#ifndef DSQOS_CORE_FLOW_H
#define DSQOS_CORE_FLOW_H

#include <stddef.h>

#include "core/admission.h"
#include "core/budget.h"
#include "core/cost_model.h"
#include "core/engine_types.h"
#include "core/feedback.h"
#include "core/pass_model.h"
#include "core/queue.h"
#include "core/rate.h"
#include "core/roadmap.h"
#include "core/summary.h"

/* Where deadlines allow, a batch lasts at least this many times its fixed cost. */
#define EFFICIENT 16.0
#define SHORTEST_BATCH_US 1000.0

/* What the flow's latest decision allowed. */
typedef struct Grant
{
	Quality quality;
	int64_t at_us;
	int64_t backlog_rows;
	bool covered;  /* by its guarantee */
	bool probing;  /* cut short because the cost is in doubt */
	bool by_share; /* run from the queue of flows that are behind */
} Grant;

/* What the latest plan made of the flow. */
typedef struct FlowPlan
{
	double price_scale;
	double rows_per_us; /* expected, and counted nowhere else */
	double row_us;      /* of a waiting row, at the quality being tried */
	double due_us;      /* its part of the work that does not fit */
	double turn_share;  /* of the worker, while it is behind */
	bool behind;        /* runs in the time that the others leave */
	bool measure_first; /* its probes go ahead of other work */
} FlowPlan;

/* See steady.c. */
typedef struct Steady
{
	double keep; /* 0 while none is held */
	double mean; /* of the chance that could be sustained */
	int64_t held_since_us;
	int64_t load_began_us;
	int64_t followed_us;
} Steady;

struct Flow
{
	void *owner;
	FlowSpec spec;
	Budget budget;
	Grant grant;
	FlowPlan plan;
	CostModel cost;
	PassModel pass;
	Steady steady;

	QueueEntry turn;     /* in the queue that it waits in, if it has rows and may run */
	QueueEntry timer;    /* when time alone will change that queue */
	QueueEntry patience; /* always queued */
	int active_index;    /* -1 once it has been quiet for long */

	int64_t blocked_until_us;
	int64_t gather_until_us;
	int64_t next_turn_us; /* on the engine's turn clock */
	int64_t missed_at_us;
	int64_t busy_at_us;
	int64_t period_rows;
	int64_t unvaried_batches;
	double probe_rows;     /* the most that its next batch may process */
	double guessed_row_us; /* stands in for its cost, in its load, until that is measured */
	double spared_share;   /* of its recent rows, which may not be shed */

	FadingRate recent_rate;
	FadingRate rate;
	FadingRate lasting_rate;
	FadingRate fed_rate; /* the part of rate that flows upstream answer for */

	/* Work that a processed row causes downstream: all, and what cannot be shed there. */
	double downstream_us;
	double committed_us;
	double batch_downstream_us;
	double batch_committed_us;
	double chain_rows;

	Roadmap roadmap;
	BacklogSummary backlog;
};

/* Rows of one flow that fall due left_us from now, or from then on at a rate. */
typedef struct Demand
{
	Flow *flow;
	double left_us;
	double rows;
	double rows_per_us;
	double fixed_us;
	double least_us;   /* all the work due by then, at the least quality */
	double allowed_us; /* how much it may come to */
} Demand;

typedef struct Plan
{
	Demand *demands; /* by left_us */
	int count;
	int64_t at_us;
	int64_t next_us;
	bool busy; /* the last decision was a batch */
	int64_t busy_from_us;
	double reserved_share; /* of the worker: for guarantees */
	double turn_share;     /* for flows that are behind */
	double lost_share;     /* for upkeep and stalls */
	double spare_us;       /* what flows that are behind may take before the next plan */
	double spread;         /* cost_model_spread(), averaged over the work waiting */
	double slack_us;
	double excess; /* the worst share of the work due that does not fit */
} Plan;

/* The control period so far. */
typedef struct Period
{
	int64_t started_us;
	double busy_us;
	double fixed_us;
	int64_t processed;
	int64_t shed;
	int64_t expired;
	int64_t late;
} Period;

struct Engine
{
	EngineConfig config;
	int64_t now_us;
	double price; /* sets every flow's quality; INFINITY is full */
	int capacity;

	/* Flows with rows or a recent rate.  No timed work looks at any other. */
	Flow **active;
	int active_count;

	FlowQueue reserved;
	FlowQueue due;
	FlowQueue behind;
	FlowQueue gathering;
	FlowQueue timers;
	FlowQueue patience;
	int64_t turn_clock_us;

	FadingRate batch_rate;
	FadingRate lost_rate;
	Plan plan;
	Period period;
	Feedback feedback;
	double sustainable_price; /* at which arrivals would just fill the worker */
	int64_t sustainable_at_us;
	LoadEstimate estimate;
};

/* These need a backlog. */
static inline int64_t
flow_oldest_us(const Flow *flow)
{
	return flow->backlog.buckets[0].first_us;
}

static inline int64_t
flow_due_us(const Flow *flow)
{
	return flow_oldest_us(flow) + flow->spec.deadline_us;
}

/* How long before its deadline a row should be done, so that a stall does not make it late. */
static inline double
flow_margin_us(const Flow *flow)
{
	return fmin(40000, 0.3 * (double) flow->spec.deadline_us);
}

/* A batch may last this long even if rows of other flows are due before its last ones. */
static inline double
flow_least_batch_us(const Flow *flow)
{
	return fmax(SHORTEST_BATCH_US,
				fmin(EFFICIENT * flow->cost.fixed_us, (double) flow->spec.deadline_us / 10));
}

/* The first batch is mostly planning. */
static inline bool
flow_is_measured(const Flow *flow)
{
	return flow->cost.batches > 1;
}

/* The share of its rows that is kept, if those that may be shed have this chance. */
static inline double
flow_kept_share(const Flow *flow, double keep)
{
	return keep + flow->spared_share * (1 - keep);
}

/* What a waiting row will cost this flow at a share of full load, plus so much downstream. */
static inline double
flow_row_us(const Flow *flow, double load, double downstream_us)
{
	double own_us = flow_is_measured(flow) ? flow->cost.per_row_us : 0;

	return TAKE_ROW_US + load * flow->pass.full_share * (own_us + downstream_us);
}

static inline double
flow_backlog_us(const Flow *flow)
{
	return (double) flow->backlog.rows * flow_row_us(flow, 1, flow->downstream_us);
}

#endif
