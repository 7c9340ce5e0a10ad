/*
 * sizing.h
 *		How many rows a batch takes, and at what quality.
 */
#ifndef DSQOS_CORE_SIZING_H
#define DSQOS_CORE_SIZING_H

#include "core/flow.h"

/* The longest that this flow lets another's batch run. */
extern int64_t sizing_patience_us(const Flow *flow);

/* The longest that any batch of this flow may be. */
extern double sizing_longest_us(const Engine *engine, const Flow *flow);

/* Is its backlog far larger than any batch that it has been measured on lately? */
extern bool sizing_in_doubt(const Engine *engine, const Flow *flow);

/* The flow's next batch.  Records it in flow->grant. */
extern Decision sizing_decide(Engine *engine, Flow *flow);

/* Widens or narrows the probe after a batch, before which a row was thought to cost old_row_us. */
extern void sizing_learn(Flow *flow, const BatchReport *report, double old_row_us);

#endif
