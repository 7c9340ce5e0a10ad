/*
 * scheduler.h
 *		The order in which flows run.
 */
#ifndef DSQOS_CORE_SCHEDULER_H
#define DSQOS_CORE_SCHEDULER_H

#include "core/flow.h"

/* Puts the flow in the queue where it belongs.  Call it after any change to the flow. */
extern void scheduler_place(Engine *engine, Flow *flow);

/* Moves the engine's clock, and the flows whose wait is over. */
extern void scheduler_advance(Engine *engine, int64_t now_us, bool hurry);

/* The flow to run now, or NULL; and then when to ask again. */
extern Flow *scheduler_pick(const Engine *engine);
extern int64_t scheduler_wake_us(const Engine *engine);

/* Accounts for a batch, whose rows have left the backlog. */
extern void scheduler_charge(Engine *engine, Flow *flow, const BatchReport *report);

#endif
