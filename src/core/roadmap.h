/*
 * roadmap.h
 *		The way down in quality that a flow's owner chose, and what each part is worth.
 */
#ifndef DSQOS_CORE_ROADMAP_H
#define DSQOS_CORE_ROADMAP_H

#include "core/engine_types.h"

/* No row's chance is less than this, whatever max_loss says. */
#define LEAST_KEEP 0.001

#define ROADMAP_RUNGS 15

typedef struct Quality
{
	double frequency;
	double keep;
	double load; /* as a share of the load at full quality */
} Quality;

#define FULL_QUALITY ((Quality){1, 1, 1})

typedef struct Rung
{
	Quality quality;
	double price; /* the flow comes down to here when the price does */
} Rung;

/* The first rung is full quality.  Prices never rise from one rung to the next. */
typedef struct Roadmap
{
	double exponent; /* of the pass model that it was built for */
	int count;
	Rung rungs[ROADMAP_RUNGS];
} Roadmap;

extern void roadmap_build(Roadmap *roadmap, const FlowSpec *spec, double exponent);
extern Quality roadmap_quality(const Roadmap *roadmap, double price);

/* What turns a price for all flows into this flow's own. */
extern double roadmap_price_scale(const FlowSpec *spec, double load);

extern double quality_least_keep(const FlowSpec *spec);
extern double quality_utility(const FlowSpec *spec, Quality quality);

#endif
