/*
 * planner.h
 *		Looks over all the waiting work now and then, so that each decision can be cheap.
 */
#ifndef DSQOS_CORE_PLANNER_H
#define DSQOS_CORE_PLANNER_H

#include "core/flow.h"

/* Plans again if the plan is old. */
extern void planner_refresh(Engine *engine);

/* The same before a batch of this flow, unless no plan could change it.  NULL if there is none. */
extern void planner_prepare(Engine *engine, const Flow *next);

/* Something that the plan rests on has changed a lot. */
extern void planner_hasten(Engine *engine);

#endif
