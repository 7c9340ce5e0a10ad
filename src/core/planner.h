/*
 * planner.h
 *		Looks over all the waiting work now and then, so that each decision can be cheap.
 */
#ifndef DSQOS_CORE_PLANNER_H
#define DSQOS_CORE_PLANNER_H

#include "core/flow.h"

/* Plans again if the plan is old. */
extern void planner_refresh(Engine *engine);

/* Something that the plan rests on has changed a lot. */
extern void planner_hasten(Engine *engine);

#endif
