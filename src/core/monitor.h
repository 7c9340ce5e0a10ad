/*
 * monitor.h
 *		The list of flows that plans and control periods look at.
 */
#ifndef DSQOS_CORE_MONITOR_H
#define DSQOS_CORE_MONITOR_H

#include "core/flow.h"

/* The flow has rows.  It is forgotten again when it has long had none. */
extern void monitor_watch(Engine *engine, Flow *flow);
extern void monitor_forget(Engine *engine, Flow *flow);

/* See engine_tick(). */
extern bool monitor_tick(Engine *engine, int64_t now_us, ControlSample *sample);

#endif
