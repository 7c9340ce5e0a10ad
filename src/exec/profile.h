/*
 * profile.h
 *		Times the operators of a query's plans on a sample of its batches.
 */
#ifndef DSQOS_EXEC_PROFILE_H
#define DSQOS_EXEC_PROFILE_H

#include "executor/execdesc.h"
#include "portability/instr_time.h"

#include "catalog/query_catalog.h"
#include "exec/profile_sums.h"
#include "stream/batch.h"

/* How much a plan may spend on being timed. */
typedef struct ProfileBudget
{
	uint32 key;
	double spent_us; /* less what it has earned */
	double overhead_per_row_us;
	double untimed_us; /* since a run last served as a yardstick */
} ProfileBudget;

/* One run of a query. */
typedef struct ProfileRun
{
	struct ProfileRun *outer;
	MemoryContext context; /* holds the operators, which outlive the statement */
	instr_time start;
	bool sampled;
	bool yardstick; /* not timed by operator, and so a true measure of the whole */
	bool cold;      /* it had to plan */
	List *operators;
	double overhead_us;
} ProfileRun;

/* profile_end() must follow, after an error too; profile_publish() only after success. */
extern void profile_begin(ProfileRun *run);
extern void profile_publish(const QueryDef *def, const Batch *batch);
extern void profile_end(void);

/* A new plan takes over the budget that the last for the same query, stream and size left. */
extern ProfileBudget profile_take_budget(const QueryDef *def, Oid stream, int size_class);
extern void profile_leave_budget(const ProfileBudget *budget);

/* Leaves the time so far out of the run. */
extern void profile_note_planning(void);

/* Whether to time this batch; if so, pass each of its statements to profile_collect(). */
extern bool profile_choose(const ProfileBudget *budget, const Batch *batch);
extern void profile_collect(QueryDesc *query);
extern void profile_settle(ProfileBudget *budget, const Batch *batch);

#endif
