/*
 * reservation_terms.h
 *		Negotiation: what a rate needs, and whether it can be had.
 *
 * docs/reservations.md derives the formulas.
 */
#ifndef DSQOS_CORE_RESERVATION_TERMS_H
#define DSQOS_CORE_RESERVATION_TERMS_H

#include "core/engine_types.h"

#define MAX_STAGES 32

/* A reserved stream, or one that it feeds. */
typedef struct Stage
{
	uint32_t id; /* the driver's name for it */
	int level;   /* steps below the reserved stream, by the longest way */
	int64_t deadline_us;
	double reach; /* its rows for each row of the reserved stream */
	double fixed_us;
	double row_us; /* 0 if it has not been measured */
} Stage;

/* The reserved stream comes first. */
typedef struct Pipeline
{
	int count;
	Stage stages[MAX_STAGES];
} Pipeline;

typedef struct Request
{
	double rows_per_s;
	int64_t jitter_us;
	bool paced;
} Request;

typedef struct Terms
{
	double cpu_share; /* for all the stages */
	int64_t period_us;
	int64_t batch_rows;
	int64_t buffer_rows;
	int64_t stage_delay_us;
	int64_t delay_bound_us; /* to the end of the longest chain */
} Terms;

typedef enum Verdict
{
	VERDICT_GRANTED,
	VERDICT_UNMEASURED,
	VERDICT_DEADLINE, /* too short for any rate */
	VERDICT_JITTER,   /* too long to be evened out within the deadline */
	VERDICT_NO_ROOM
} Verdict;

typedef struct Offer
{
	Verdict verdict;
	Terms terms;               /* of the rate asked for */
	double offered_rows_per_s; /* the most that would be granted */
	int64_t most_jitter_us;    /* that pacing allows */
	int unmeasured;            /* the stage, with VERDICT_UNMEASURED */
} Offer;

extern Terms reservation_terms(const Pipeline *pipeline, const Request *request);

/* room is the share of the worker that the other reservations leave. */
extern Offer reservation_negotiate(const Pipeline *pipeline, const Request *request, double room);

/* What the engine is to enforce on one stage. */
extern FlowGuarantee reservation_guarantee(const Pipeline *pipeline, const Request *request,
										   int stage);

#endif
