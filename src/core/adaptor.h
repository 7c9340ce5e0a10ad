/*
 * adaptor.h
 *		Shares a cut in load among flows.  One price sets the quality of them all.
 */
#ifndef DSQOS_CORE_ADAPTOR_H
#define DSQOS_CORE_ADAPTOR_H

#include "core/flow.h"

typedef bool (*PriceTest)(Engine *engine, double price, double goal);

/* Brings the flow's roadmap and efficiency up to date. */
extern void adaptor_appraise(const Engine *engine, Flow *flow);

/* A price of 0 gives the least quality allowed, and INFINITY the full. */
extern Quality adaptor_quality(const Engine *engine, const Flow *flow, double price);

/* The highest price that passes the test, or 0. */
extern double adaptor_search(Engine *engine, PriceTest fits, double goal);

/* For pi and static: the shed factor that takes all that is allowed, and the price of one. */
extern double adaptor_most_shed(Engine *engine);
extern double adaptor_price_of(Engine *engine, double shed_factor);

#endif
