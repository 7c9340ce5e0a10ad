/*
 * roadmap.c
 *		Prices the steps of a flow's roadmap by cost efficiency.
 *
 * Efficiency is the paper's equation 8: load saved over utility lost.  Taking
 * steps strictly in that order would strip one of two like flows bare and leave
 * the other whole, and swap them whenever noise did.  So a step's price is its
 * efficiency cubed times the share of load still left: like flows come down
 * together, and one twice as efficient is down to an eighth before the other starts.
 */
#include "core/roadmap.h"

#include <math.h>

#define RUNGS_PER_LEG 6

/* Below this chance weights get wild, so a flow goes there only as a last resort. */
#define SPARSE_KEEP 0.02
#define LAST_RESORT 1e-9

static double
cube(double x)
{
	return x * x * x;
}

double
quality_least_keep(const FlowSpec *spec)
{
	return fmax(1 - spec->max_loss, LEAST_KEEP);
}

static double
unweighted_utility(const FlowSpec *spec, Quality quality)
{
	double frequency_weight = spec->loss_step / (spec->loss_step + spec->frequency_step);

	return 1 - frequency_weight * (1 - quality.frequency) -
		   (1 - frequency_weight) * (1 - quality.keep);
}

double
quality_utility(const FlowSpec *spec, Quality quality)
{
	return spec->priority * unweighted_utility(spec, quality);
}

/* A geometric step of 1 would reach 0 in no steps at all. */
static double
geometric_ratio(double step)
{
	return fmax(1 - step, LEAST_KEEP);
}

static double
after_steps(const FlowSpec *spec, double step, double steps, double least)
{
	return fmax(least, spec->geometric ? pow(geometric_ratio(step), steps) : 1 - step * steps);
}

static double
steps_down_to(const FlowSpec *spec, double step, double least)
{
	return spec->geometric ? log(least) / log(geometric_ratio(step)) : (1 - least) / step;
}

static void
add_rung(Roadmap *roadmap, const FlowSpec *spec, double frequency, double keep)
{
	Rung *above = &roadmap->rungs[roadmap->count - 1];
	Quality quality = {frequency, keep, pow(frequency, roadmap->exponent) * keep};
	double lost = unweighted_utility(spec, above->quality) - unweighted_utility(spec, quality);
	double worth;

	if (lost <= 0)
		return;
	worth = cube((above->quality.load - quality.load) / lost);
	if (roadmap->count == 1)
		above->price = worth;
	roadmap->rungs[roadmap->count++] =
		(Rung){quality, fmin(worth, above->price / above->quality.load) * quality.load};
}

void
roadmap_build(Roadmap *roadmap, const FlowSpec *spec, double exponent)
{
	double least_keep = quality_least_keep(spec);
	double usual_keep = fmax(least_keep, SPARSE_KEEP);
	double keep_steps = steps_down_to(spec, spec->loss_step, usual_keep);
	double frequency_steps = steps_down_to(spec, spec->frequency_step, spec->min_frequency);

	/* On the first leg both fall; on the second, the one that has further to go. */
	double ends[] = {0, fmin(keep_steps, frequency_steps), fmax(keep_steps, frequency_steps)};
	int rungs = spec->min_frequency < 1 ? RUNGS_PER_LEG : 1;

	*roadmap = (Roadmap){.exponent = exponent, .count = 1, .rungs = {{FULL_QUALITY, 1}}};
	for (int leg = 0; leg < 2; leg++)
		for (int i = 1; i <= rungs; i++)
		{
			double steps = ends[leg] + (ends[leg + 1] - ends[leg]) * i / rungs;

			add_rung(roadmap, spec,
					 after_steps(spec, spec->frequency_step, steps, spec->min_frequency),
					 after_steps(spec, spec->loss_step, steps, usual_keep));
		}

	if (least_keep < usual_keep)
	{
		Rung rung = roadmap->rungs[roadmap->count - 1];
		double fall = least_keep / rung.quality.keep;

		rung.price *= LAST_RESORT;
		roadmap->rungs[roadmap->count++] = rung;
		roadmap->rungs[roadmap->count++] = (Rung){
			{rung.quality.frequency, least_keep, rung.quality.load * fall}, rung.price * fall};
	}
}

Quality
roadmap_quality(const Roadmap *roadmap, double price)
{
	const Rung *rungs = roadmap->rungs;

	if (price >= rungs[0].price)
		return FULL_QUALITY;
	for (int i = 1; i < roadmap->count; i++)
		if (price > rungs[i].price)
		{
			Quality low = rungs[i].quality;
			Quality high = rungs[i - 1].quality;
			double part = (price - rungs[i].price) / (rungs[i - 1].price - rungs[i].price);

			return (Quality){low.frequency + part * (high.frequency - low.frequency),
							 low.keep + part * (high.keep - low.keep),
							 low.load + part * (high.load - low.load)};
		}
	return rungs[roadmap->count - 1].quality;
}

double
roadmap_price_scale(const FlowSpec *spec, double load)
{
	return cube(fmin(1e15, fmax(1e-15, spec->priority / fmax(load, 1e-9))));
}
