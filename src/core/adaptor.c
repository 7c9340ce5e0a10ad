/*
 * adaptor.c
 *		The uniform and utility adaptors.
 *
 * Under uniform the price is simply the share of rows to keep.  Under utility
 * each flow goes down its roadmap as far as the price makes worth while.
 */
#include "core/adaptor.h"

#define SEARCH_STEPS 16

/* How far the learned g may move before the roadmap is priced again. */
#define EXPONENT_TOLERANCE 0.03

static double
lasting_load(const Engine *engine, const Flow *flow, double downstream_us)
{
	return rate_per_us(&flow->lasting_rate, engine->now_us) * flow_row_us(flow, 1, downstream_us);
}

void
adaptor_appraise(const Engine *engine, Flow *flow)
{
	/* Rows found waiting, as after a restart, are load too, though they have no rate. */
	double waiting = flow_backlog_us(flow) / flow->lasting_rate.memory_us;

	if (fabs(flow->roadmap.exponent - flow->pass.exponent) > EXPONENT_TOLERANCE)
		roadmap_build(&flow->roadmap, &flow->spec, flow->pass.exponent);
	flow->plan.price_scale = roadmap_price_scale(
		&flow->spec, fmax(waiting, lasting_load(engine, flow, flow->downstream_us)));
}

Quality
adaptor_quality(const Engine *engine, const Flow *flow, double price)
{
	double keep = fmin(1, fmax(price, quality_least_keep(&flow->spec)));
	Quality quality = engine->config.adaptor == ADAPTOR_UTILITY
						  ? roadmap_quality(&flow->roadmap, price * flow->plan.price_scale)
						  : (Quality){1, keep, keep};

	quality.load *= flow_kept_share(flow, quality.keep) / quality.keep;
	return quality;
}

/* Outside this range, a change of price changes no flow's quality. */
static void
price_range(const Engine *engine, double *low, double *high)
{
	*low = LEAST_KEEP;
	*high = 1;
	if (engine->config.adaptor != ADAPTOR_UTILITY)
		return;
	for (int i = 0; i < engine->active_count; i++)
	{
		const Flow *flow = engine->active[i];
		const Rung *rungs = flow->roadmap.rungs;

		*low = fmin(*low, rungs[flow->roadmap.count - 1].price / flow->plan.price_scale);
		*high = fmax(*high, rungs[0].price / flow->plan.price_scale);
	}
	*low = fmax(*low, 1e-150);
}

double
adaptor_search(Engine *engine, PriceTest fits, double goal)
{
	double best = 0;
	double low;
	double high;

	if (fits(engine, INFINITY, goal))
		return INFINITY;
	price_range(engine, &low, &high);
	for (int i = 0; i < SEARCH_STEPS; i++)
	{
		double price = sqrt(low * high);

		if (fits(engine, price, goal))
			best = low = price;
		else
			high = price;
	}
	return best;
}

static double
share_of_load(const Engine *engine, double price)
{
	double full = 0;
	double kept = 0;

	for (int i = 0; i < engine->active_count; i++)
	{
		const Flow *flow = engine->active[i];
		double load = lasting_load(engine, flow, 0);

		full += load;
		kept += load * adaptor_quality(engine, flow, price).load;
	}
	return full > 0 ? kept / full : 1;
}

static bool
load_fits(Engine *engine, double price, double share)
{
	return share_of_load(engine, price) <= share;
}

double
adaptor_most_shed(Engine *engine)
{
	double least_keep = 1;

	if (engine->config.adaptor == ADAPTOR_UTILITY)
		return 1 - share_of_load(engine, 0);
	for (int i = 0; i < engine->active_count; i++)
		least_keep = fmin(least_keep, quality_least_keep(&engine->active[i]->spec));
	return 1 - least_keep;
}

double
adaptor_price_of(Engine *engine, double shed_factor)
{
	if (shed_factor <= 0)
		return INFINITY;
	if (engine->config.adaptor == ADAPTOR_UNIFORM)
		return 1 - shed_factor;
	return adaptor_search(engine, load_fits, 1 - shed_factor);
}
