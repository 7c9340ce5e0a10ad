/*
 * monitor.c
 *		Ends each control period: measures it, and runs the paper's controllers
 *		on the result.
 */
#include "core/monitor.h"

#include "core/adaptor.h"
#include "core/scheduler.h"

/* A flow with no rows for this long is no longer looked at. */
#define QUIET_US 20000000

/* A tick that comes late stands for the periods that it missed, up to this many. */
#define MOST_MISSED_PERIODS 32

void
monitor_watch(Engine *engine, Flow *flow)
{
	flow->busy_at_us = engine->now_us;
	if (flow->active_index >= 0)
		return;
	flow->active_index = engine->active_count;
	engine->active[engine->active_count++] = flow;
}

void
monitor_forget(Engine *engine, Flow *flow)
{
	if (flow->active_index < 0)
		return;
	engine->active[flow->active_index] = engine->active[--engine->active_count];
	engine->active[flow->active_index]->active_index = flow->active_index;
	flow->active_index = -1;
}

/* Sets the requested and the accumulated utilization, and starts the flows' next period. */
static void
measure_flows(Engine *engine, double elapsed_us, ControlSample *sample, PeriodSignals *signals)
{
	double requested_us = engine->period.fixed_us;
	double admitted_us = 0;
	double left_over_us = 0;

	for (int i = engine->active_count - 1; i >= 0; i--)
	{
		Flow *flow = engine->active[i];
		double row_us;

		adaptor_appraise(engine, flow);
		row_us = flow_row_us(flow, adaptor_quality(engine, flow, engine->price).load, 0);
		requested_us += (double) flow->period_rows * flow_row_us(flow, 1, 0);
		admitted_us += (double) flow->period_rows * row_us;
		if (!flow->spec.drop_late && flow->turn.queue != NULL)
			left_over_us += (double) flow->backlog.rows * row_us;
		flow->period_rows = 0;
		if (flow->backlog.rows == 0 && engine->now_us - flow->busy_at_us > QUIET_US)
			monitor_forget(engine, flow);
	}
	sample->requested_utilization = requested_us / elapsed_us;
	if (left_over_us > 0)
		signals->accumulated_utilization = (left_over_us + admitted_us) / elapsed_us;
}

/* A flow may wait long for its first turn, and its rows are load all the while. */
static void
guess_costs(Engine *engine)
{
	double sum_us = 0;
	int measured = 0;

	for (int i = 0; i < engine->active_count; i++)
		if (flow_is_measured(engine->active[i]))
		{
			sum_us += flow_row_us(engine->active[i], 1, 0);
			measured++;
		}
	for (int i = 0; i < engine->active_count; i++)
		engine->active[i]->guessed_row_us = measured > 0 ? sum_us / measured : 0;
}

static double
ratio(int64_t part, int64_t whole)
{
	return whole > 0 ? (double) part / (double) whole : 0;
}

static void
run_controller(Engine *engine, PeriodSignals *signals, int periods, ControlSample *sample)
{
	const Period *period = &engine->period;

	if (engine->config.controller == CONTROLLER_PREDICTIVE)
	{
		sample->shed_factor = ratio(period->shed, period->shed + period->processed);
		sample->error = 1 - sample->requested_utilization;
		if (engine->due.count > 0 && engine->plan.excess > 0)
			sample->signal = -engine->plan.excess;
	}
	else if (engine->config.controller != CONTROLLER_OFF)
	{
		/* One long batch also makes a tick late, and is no reason to shed many times over. */
		int steps = signals->utilization < engine->config.target_utilization / 2 ? periods : 1;

		signals->most_shed = adaptor_most_shed(engine);
		for (int i = 0; i < steps; i++)
			feedback_update(&engine->feedback, &engine->config, signals);
		engine->price = adaptor_price_of(engine, engine->feedback.shed_factor);
		sample->shed_factor = engine->feedback.shed_factor;
		sample->error = engine->feedback.error;
		sample->signal = engine->feedback.signal;
	}
}

bool
monitor_tick(Engine *engine, int64_t now_us, ControlSample *sample)
{
	Period *period = &engine->period;
	double elapsed_us = (double) (now_us - period->started_us);
	PeriodSignals signals = {0};
	int periods;

	if (elapsed_us < 0) /* the clock was set back */
		period->started_us = now_us;
	if (elapsed_us < (double) engine->config.control_period_us)
		return false;
	periods =
		(int) fmin(MOST_MISSED_PERIODS, elapsed_us / (double) engine->config.control_period_us);
	scheduler_advance(engine, now_us, false);

	signals.utilization = fmin(1, period->busy_us / elapsed_us);
	signals.miss_ratio = ratio(period->late + period->expired, period->processed + period->expired);
	*sample = (ControlSample){.at_us = now_us,
							  .controller = engine->config.controller,
							  .utilization = signals.utilization,
							  .miss_ratio = signals.miss_ratio};
	measure_flows(engine, elapsed_us, sample, &signals);
	guess_costs(engine);
	run_controller(engine, &signals, periods, sample);
	for (int i = 0; i < periods; i++)
		sample->estimated_utilization =
			load_estimate_update(&engine->estimate, sample->requested_utilization);
	sample->admitting = sample->estimated_utilization < engine->config.target_utilization;

	*period = (Period){.started_us = now_us};
	return true;
}
