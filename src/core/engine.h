/*
 * engine.h
 *		Decides which stream runs next, on how many rows, and at what quality.
 *
 * The driver, a worker or the simulator, reports arrivals and finished batches
 * and asks for the next decision.  A Flow is the engine's picture of one stream.
 * Times are microseconds on the driver's clock.  Memory comes from malloc.
 */
#ifndef DSQOS_CORE_ENGINE_H
#define DSQOS_CORE_ENGINE_H

#include "core/engine_types.h"

/* These two return NULL when memory runs out; nothing else can fail. */
extern Engine *engine_create(const EngineConfig *config, int64_t now_us);
extern Flow *engine_add(Engine *engine, const FlowSpec *spec, void *owner, int64_t now_us);

extern void engine_destroy(Engine *engine);
extern void engine_configure(Engine *engine, const EngineConfig *config);
extern void engine_alter(Engine *engine, Flow *flow, const FlowSpec *spec);
extern void engine_guarantee(Engine *engine, Flow *flow, const FlowGuarantee *guarantee,
							 int64_t now_us);
extern void engine_remove(Engine *engine, Flow *flow);
extern void *flow_owner(const Flow *flow);
extern FlowStatus flow_status(const Flow *flow, int64_t now_us);

/* Rows joined the end of the flow's backlog. */
extern void engine_arrive(Engine *engine, Flow *flow, int64_t at_us, int64_t rows);

/* Empty the backlog, and describe it again without counting its rows as new load. */
extern void engine_clear(Engine *engine, Flow *flow);
extern void engine_restore(Engine *engine, Flow *flow, int64_t at_us, int64_t rows);

/* The flow cannot run before until_us, and asks for no time meanwhile.  0 lifts it. */
extern void engine_back_off(Engine *engine, Flow *flow, int64_t until_us);

/* With hurry, somebody is waiting, so rows are not left to gather. */
extern Decision engine_next(Engine *engine, int64_t now_us, bool hurry);

/* The last decision committed.  Precede it with engine_fed() for each flow it wrote to. */
extern void engine_fed(Engine *engine, Flow *from, Flow *to, int64_t rows);
extern void engine_done(Engine *engine, Flow *flow, const BatchReport *report);

/* The last decision was given up, after so much CPU time on so many rows that were not shed. */
extern void engine_overran(Engine *engine, Flow *flow, int64_t rows, int64_t cpu_us);

/* Time that went on anything else: upkeep, channels, a batch that was rolled back. */
extern void engine_overhead(Engine *engine, int64_t spent_us);

/* How long other work may run now without making a row late; may be TIME_NEVER. */
extern int64_t engine_slack_us(Engine *engine, int64_t now_us);

/* How long the flow's work may run at a stretch, for the sake of the other flows. */
extern int64_t engine_longest_us(const Engine *engine, const Flow *flow);

/* Half of the tightest deadline among the other flows; TIME_NEVER if there are none. */
extern int64_t engine_others_can_wait_us(const Engine *engine, const Flow *flow);

/* Ends the control period if it is over, and then fills *sample and returns true. */
extern bool engine_tick(Engine *engine, int64_t now_us, ControlSample *sample);

#endif
