/*
 * engine.c
 *		The engine's entry points: flows come and go, rows arrive, batches end.
 *
 * All memory is taken when a flow is added, so that nothing later can fail.
 */
#include "core/engine.h"

#include <stdlib.h>

#include "core/adaptor.h"
#include "core/demand.h"
#include "core/monitor.h"
#include "core/planner.h"
#include "core/scheduler.h"
#include "core/sizing.h"

#define RECENT_US 250000.0
#define SECOND_US 1000000.0
#define LASTING_US 5000000.0

/* For how long the last batch's quality, and a missed deadline, describe a flow. */
#define QUALITY_SHOWN_US 250000
#define MISS_SHOWN_US 1000000

/* Longer than any server runs, yet safe to add to a time. */
#define LONGEST_DEADLINE_US (INT64_C(1) << 55)

#define FEW_FLOWS 32
#define CHAIN_FADE 0.75
#define LEAST_STEP 1e-6
#define SPARED_MEMORY_ROWS 1000

#define QUEUES(engine)                                                                             \
	{                                                                                              \
		&(engine)->reserved, &(engine)->due, &(engine)->behind, &(engine)->gathering,              \
			&(engine)->timers, &(engine)->patience, NULL                                           \
	}

Engine *
engine_create(const EngineConfig *config, int64_t now_us)
{
	Engine *engine = malloc(sizeof(Engine));

	if (engine != NULL)
		*engine = (Engine){.config = *config,
						   .now_us = now_us,
						   .price = INFINITY,
						   .batch_rate = {RECENT_US, 0, now_us},
						   .lost_rate = {SECOND_US, 0, now_us},
						   .plan = {.at_us = now_us, .next_us = now_us},
						   .period = {.started_us = now_us}};
	return engine;
}

void
engine_destroy(Engine *engine)
{
	FlowQueue *queues[] = QUEUES(engine);

	for (int i = 0; i < engine->patience.count; i++)
		free(engine->patience.entries[i]->flow);
	for (int i = 0; queues[i] != NULL; i++)
		flow_queue_free(queues[i]);
	free(engine->plan.demands);
	free((void *) engine->active);
	free(engine);
}

void
engine_configure(Engine *engine, const EngineConfig *config)
{
	/* A price means nothing to another controller or adaptor. */
	if (config->controller != engine->config.controller ||
		config->adaptor != engine->config.adaptor)
	{
		engine->price = INFINITY;
		engine->feedback = (Feedback){0};
	}
	engine->config = *config;
	engine->plan.next_us = INT64_MIN;
}

static bool
grow(Engine *engine)
{
	FlowQueue *queues[] = QUEUES(engine);
	int capacity = 2 * engine->capacity + 16;
	Flow **active;
	Demand *demands;

	for (int i = 0; queues[i] != NULL; i++)
		if (!flow_queue_reserve(queues[i], capacity))
			return false;
	active = (Flow **) realloc((void *) engine->active, sizeof(Flow *) * (size_t) capacity);
	if (active == NULL)
		return false;
	engine->active = active;
	demands = realloc(engine->plan.demands,
					  sizeof(Demand) * (DEMANDS_SHARED + DEMANDS_PER_FLOW * (size_t) capacity));
	if (demands == NULL)
		return false;
	engine->plan.demands = demands;
	engine->capacity = capacity;
	return true;
}

Flow *
engine_add(Engine *engine, const FlowSpec *spec, void *owner, int64_t now_us)
{
	Flow *flow;

	if (engine->patience.count == engine->capacity && !grow(engine))
		return NULL;
	flow = malloc(sizeof(Flow));
	if (flow == NULL)
		return NULL;
	*flow = (Flow){.owner = owner,
				   .grant = {.quality = FULL_QUALITY, .at_us = now_us},
				   .turn = {.flow = flow},
				   .timer = {.flow = flow},
				   .patience = {.flow = flow},
				   .active_index = -1,
				   .blocked_until_us = INT64_MIN,
				   .gather_until_us = INT64_MIN,
				   .missed_at_us = INT64_MIN,
				   .probe_rows = 1,
				   .recent_rate = {RECENT_US, 0, now_us},
				   .rate = {SECOND_US, 0, now_us},
				   .lasting_rate = {LASTING_US, 0, now_us},
				   .fed_rate = {SECOND_US, 0, now_us}};
	cost_model_init(&flow->cost);
	pass_model_init(&flow->pass);
	engine_alter(engine, flow, spec);
	return flow;
}

static void
terms_changed(Engine *engine, Flow *flow)
{
	flow_queue_put(&engine->patience, &flow->patience, sizing_patience_us(flow), 0);
	scheduler_place(engine, flow);
	planner_hasten(engine);
}

void
engine_alter(Engine *engine, Flow *flow, const FlowSpec *spec)
{
	Quality *last = &flow->grant.quality;

	flow->spec = *spec;
	if (spec->deadline_us > LONGEST_DEADLINE_US)
		flow->spec.deadline_us = LONGEST_DEADLINE_US;
	flow->spec.loss_step = fmax(spec->loss_step, LEAST_STEP);
	flow->spec.frequency_step = fmax(spec->frequency_step, LEAST_STEP);

	/* The next batch may reuse the last one's quality, which must still be allowed. */
	if (last->keep < quality_least_keep(spec) || last->frequency < spec->min_frequency)
		*last = FULL_QUALITY;
	roadmap_build(&flow->roadmap, &flow->spec, flow->pass.exponent);
	adaptor_appraise(engine, flow);
	terms_changed(engine, flow);
}

void
engine_guarantee(Engine *engine, Flow *flow, const FlowGuarantee *guarantee, int64_t now_us)
{
	budget_refill(&flow->budget, now_us, flow->backlog.rows);
	budget_set(&flow->budget, guarantee, now_us);
	terms_changed(engine, flow);
}

void
engine_remove(Engine *engine, Flow *flow)
{
	flow_queue_leave(&flow->turn);
	flow_queue_leave(&flow->timer);
	flow_queue_leave(&flow->patience);
	monitor_forget(engine, flow);
	planner_hasten(engine);
	free(flow);
}

void *
flow_owner(const Flow *flow)
{
	return flow->owner;
}

void
engine_restore(Engine *engine, Flow *flow, int64_t at_us, int64_t rows)
{
	if (rows <= 0)
		return;

	/* Bring the budget up to date first: these rows were not waiting while it filled. */
	if (at_us > flow->budget.at_us)
		budget_refill(&flow->budget, at_us, flow->backlog.rows);
	if (at_us > engine->now_us)
		scheduler_advance(engine, at_us, false);
	summary_add(&flow->backlog, at_us, rows);
	monitor_watch(engine, flow);
	scheduler_place(engine, flow);
	if ((double) rows * flow_row_us(flow, 1, flow->downstream_us) > flow_margin_us(flow))
		planner_hasten(engine);
}

void
engine_arrive(Engine *engine, Flow *flow, int64_t at_us, int64_t rows)
{
	if (rows <= 0)
		return;
	engine_restore(engine, flow, at_us, rows);
	flow->period_rows += rows;
	rate_add(&flow->recent_rate, engine->now_us, (double) rows);
	rate_add(&flow->rate, engine->now_us, (double) rows);
	rate_add(&flow->lasting_rate, engine->now_us, (double) rows);
}

void
engine_clear(Engine *engine, Flow *flow)
{
	summary_take(&flow->backlog, flow->backlog.rows);
	scheduler_place(engine, flow);
	planner_hasten(engine);
}

void
engine_back_off(Engine *engine, Flow *flow, int64_t until_us)
{
	flow->blocked_until_us = until_us != 0 ? until_us : INT64_MIN;
	scheduler_place(engine, flow);
	planner_hasten(engine);
}

Decision
engine_next(Engine *engine, int64_t now_us, bool hurry)
{
	Flow *flow;

	scheduler_advance(engine, now_us, hurry);
	planner_prepare(engine, scheduler_pick(engine));
	flow = scheduler_pick(engine);
	if (flow != NULL)
		return sizing_decide(engine, flow);
	return (Decision){.wake_us = scheduler_wake_us(engine),
					  .expire_before_us = INT64_MIN,
					  .frequency = 1,
					  .keep = 1};
}

/*
 * Work that the flow downstream may not shed is certain once a row is kept upstream.  So it
 * is planned as part of that row's cost, in committed_us.
 */
void
engine_fed(Engine *engine, Flow *from, Flow *to, int64_t rows)
{
	double least = adaptor_quality(engine, to, 0).load;

	from->batch_downstream_us += (double) rows * flow_row_us(to, 1, to->downstream_us);
	from->batch_committed_us += (double) rows * flow_row_us(to, least, to->committed_us);
	rate_add(&to->fed_rate, engine->now_us, (double) rows * least);
	if (to->cost.batches < COST_FIXED_SAMPLES && from->grant.probing && from->roadmap.count > 1)
	{
		to->plan.measure_first = true;
		scheduler_place(engine, to);
	}
}

static void
learn_chain(Flow *flow, int64_t processed)
{
	if (processed > 0)
	{
		double rows = (double) processed;

		flow->chain_rows = flow->chain_rows * CHAIN_FADE + rows;
		flow->downstream_us +=
			(flow->batch_downstream_us - flow->downstream_us * rows) / flow->chain_rows;
		flow->committed_us +=
			(flow->batch_committed_us - flow->committed_us * rows) / flow->chain_rows;
	}
	flow->batch_downstream_us = flow->batch_committed_us = 0;
}

/* Only a batch that sheds tells which rows it had to spare. */
static void
learn_spared(Flow *flow, const BatchReport *report)
{
	double drawn = (double) (report->shed + report->processed);

	if (flow->grant.quality.keep < 1)
		flow->spared_share +=
			((double) report->spared - flow->spared_share * drawn) / (drawn + SPARED_MEMORY_ROWS);
}

static void
learn_costs(Engine *engine, Flow *flow, const BatchReport *report, double spent_us)
{
	double old_row_us = flow->cost.per_row_us;
	double stall_us = cost_model_learn(&flow->cost, report->taken, report->processed, spent_us);
	double fixed_us = fmin(flow->cost.fixed_us, spent_us);
	int64_t passed = report->shed + report->processed;

	pass_model_learn(&flow->pass, flow->grant.quality.frequency, passed + report->filtered, passed);
	learn_chain(flow, report->processed);
	learn_spared(flow, report);
	sizing_learn(flow, report, old_row_us);
	if (flow->grant.covered && budget_exists(&flow->budget))
		budget_spend(&flow->budget, report->taken, spent_us - stall_us, fixed_us);

	/* A plan allows for one batch a flow.  The fixed cost of the others is time lost. */
	rate_add(&engine->lost_rate, report->ended_us,
			 stall_us + (report->taken < flow->grant.backlog_rows ? fixed_us : 0));
	engine->period.fixed_us += fixed_us;
}

void
engine_done(Engine *engine, Flow *flow, const BatchReport *report)
{
	double spent_us = fmax(0, (double) (report->ended_us - report->started_us));
	Period *period = &engine->period;

	period->busy_us += spent_us;
	period->processed += report->processed;
	period->shed += report->shed;
	period->expired += report->expired;
	period->late += report->late;
	if (flow->plan.behind && report->late + report->expired > 0)
		flow->missed_at_us = report->ended_us;

	learn_costs(engine, flow, report, spent_us);
	summary_take(&flow->backlog, report->taken);
	scheduler_charge(engine, flow, report);
	if (flow->grant.probing &&
		(engine->active_count < FEW_FLOWS || flow_backlog_us(flow) > flow_margin_us(flow)))
		planner_hasten(engine);
	flow->plan.measure_first =
		flow->plan.measure_first && isfinite(engine->price) && sizing_in_doubt(engine, flow);
	if (flow->backlog.rows == 0)
		flow->plan.behind = false;
	scheduler_place(engine, flow);
}

void
engine_overran(Engine *engine, Flow *flow, int64_t rows, int64_t cpu_us)
{
	cost_model_overran(&flow->cost, rows, (double) cpu_us);
	planner_hasten(engine);
}

void
engine_overhead(Engine *engine, int64_t spent_us)
{
	if (spent_us <= 0)
		return;
	engine->period.busy_us += (double) spent_us;
	rate_add(&engine->lost_rate, engine->now_us, (double) spent_us);
}

/* Half of what is strictly left, because the length of other work is a guess too. */
int64_t
engine_slack_us(Engine *engine, int64_t now_us)
{
	const QueueEntry *tightest = flow_queue_first(&engine->patience);
	double slack_us;

	if (tightest == NULL)
		return TIME_NEVER;
	scheduler_advance(engine, now_us, false);

	/* A row may arrive at any moment. */
	slack_us = 2 * (double) tightest->key;
	if (engine->due.count + engine->gathering.count > 0)
	{
		planner_refresh(engine);
		slack_us =
			fmin(slack_us, (engine->plan.slack_us - (double) (now_us - engine->plan.at_us)) / 2);
	}
	return engine->reserved.count > 0 ? 0 : (int64_t) fmax(0, slack_us);
}

bool
engine_tick(Engine *engine, int64_t now_us, ControlSample *sample)
{
	return monitor_tick(engine, now_us, sample);
}

FlowStatus
flow_status(const Flow *flow, int64_t now_us)
{
	bool running = flow->backlog.rows > 0 && flow->grant.at_us >= flow_oldest_us(flow);
	Quality quality = FULL_QUALITY;
	FlowStatus status = {.rows_per_s = rate_per_us(&flow->rate, now_us) * 1e6};

	if (running || now_us - flow->grant.at_us < QUALITY_SHOWN_US)
		quality = flow->grant.quality;
	status.shed_factor = 1 - flow_kept_share(flow, quality.keep);
	status.frequency = quality.frequency;
	status.utility = quality_utility(&flow->spec, quality);
	if (flow->cost.batches > 0)
	{
		status.fixed_us = flow->cost.fixed_us;
		status.per_row_us = TAKE_ROW_US + flow->cost.per_row_us;
	}

	/* A backlog keeps the worker busy whatever its deadline, so it counts as a second's rows. */
	status.load = (status.rows_per_s + (double) flow->backlog.rows) / 1e6 *
				  (flow_is_measured(flow) ? flow_row_us(flow, 1, 0) : flow->guessed_row_us);
	status.beyond_allowance = flow->missed_at_us > now_us - MISS_SHOWN_US;
	return status;
}

int64_t
engine_longest_us(const Engine *engine, const Flow *flow)
{
	return (int64_t) sizing_longest_us(engine, flow);
}

int64_t
engine_others_can_wait_us(const Engine *engine, const Flow *flow)
{
	const QueueEntry *other = flow_queue_first_but(&engine->patience, flow);

	return other != NULL ? 2 * other->key : TIME_NEVER;
}
