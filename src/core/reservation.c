/*
 * reservation.c
 *		Watches a reservation's buffer, and adapts it when it no longer fits its stream.
 *
 * The worker takes rows as soon as it can, so the backlog says little about the input.  The
 * buffer is therefore a model: it starts half full, arrivals fill it, and the scheduled rate
 * drains it.  The rows themselves wait in the stream's table, and a fault loses none.
 */
#include "core/reservation.h"

#include <math.h>
#include <stdlib.h>

/* So many faults of one kind in a row, none too long after the last, end a steady state. */
#define REPEATED_FAULTS 3
#define FAULT_MEMORY_US 10000000.0
#define FAULT_MEMORY_JITTERS 100

/* Jitter blurs a rate that is measured over less than several times its length. */
#define MEASURE_US 1000000.0
#define MEASURE_JITTERS 4

/* A cost outside these multiples of the plan for this long ends a steady state too. */
#define COST_RISE 1.25
#define COST_FALL 0.5
#define DRIFT_US 1000000

/* Of the worker.  A smaller change is noise in the cost of tiny batches. */
#define LEAST_DRIFT 0.01

/* A paced stream that fell behind is given the rate to catch up in this time. */
#define CATCH_UP_S 5.0

/* Time that nobody has claimed covers an overrun until adaptation does. */
#define MOST_OVERRUN 2.0

static Request
at_rate(const Reservation *reservation, double rows_per_s)
{
	Request request = reservation->declared;

	request.rows_per_s = rows_per_s;
	return request;
}

static void
schedule(Reservation *reservation, const Pipeline *pipeline, double rows_per_s)
{
	Request request = at_rate(reservation, rows_per_s);

	reservation->pipeline = *pipeline;
	reservation->rows_per_s = rows_per_s;
	reservation->cpu_share = reservation_terms(pipeline, &request).cpu_share;
	reservation->held = at_rate(reservation, fmax(rows_per_s, reservation->declared.rows_per_s));
	reservation->terms = reservation_terms(pipeline, &reservation->held);
	reservation->lead_rows = 0;
	reservation->faults = 0;
	reservation->drift_from_us = TIME_NEVER;
}

void
reservation_start(Reservation *reservation, const Pipeline *pipeline, const Request *request,
				  int64_t now_us)
{
	*reservation = (Reservation){.declared = *request, .counted_from_us = now_us};
	schedule(reservation, pipeline, request->rows_per_s);
	reservation->declared_share = reservation->cpu_share;
}

static void
start_measuring(Reservation *reservation, int64_t now_us)
{
	reservation->measured_from_us = now_us;
	reservation->measured_rows = 0;
}

static void
count_fault(Reservation *reservation, int direction, int64_t now_us)
{
	double memory_us =
		fmax(FAULT_MEMORY_US, FAULT_MEMORY_JITTERS * (double) reservation->declared.jitter_us);

	if (direction > 0)
		reservation->overflows++;
	else
		reservation->underflows++;
	reservation->lead_rows = 0;
	if (abs(reservation->faults) >= REPEATED_FAULTS)
		return;
	if (reservation->faults * direction < 0 ||
		(double) (now_us - reservation->fault_at_us) > memory_us)
		reservation->faults = 0;
	reservation->faults += direction;
	reservation->fault_at_us = now_us;
}

static void
drain(Reservation *reservation, int64_t now_us)
{
	double elapsed_us = fmax(0, (double) (now_us - reservation->lead_at_us));

	reservation->lead_at_us += (int64_t) elapsed_us;
	reservation->lead_rows -= reservation->rows_per_s * elapsed_us / 1e6;

	/* A paced stream that still has a stock of rows is not short of them. */
	if (reservation->declared.paced && reservation->backlog_rows > reservation->terms.buffer_rows)
		reservation->lead_rows = fmax(0, reservation->lead_rows);
	if (reservation->lead_rows < (double) -reservation->terms.buffer_rows / 2)
		count_fault(reservation, -1, now_us);
}

void
reservation_arrive(Reservation *reservation, int64_t at_us, int64_t rows)
{
	if (!reservation->flowing)
	{
		reservation->flowing = true;
		reservation->lead_at_us = at_us;
		reservation->lead_rows = 0;
		start_measuring(reservation, at_us);
	}
	drain(reservation, at_us);
	reservation->measured_rows += (double) rows;
	reservation->lead_rows += (double) rows;
	if (reservation->lead_rows > (double) reservation->terms.buffer_rows / 2)
		count_fault(reservation, 1, at_us);
}

void
reservation_suspend(Reservation *reservation)
{
	if (!reservation->flowing)
		return;
	reservation->flowing = false;
	reservation->faults = 0;
	reservation->drift_from_us = TIME_NEVER;
}

static bool
has_risen(double needed, double planned, double tolerated)
{
	return needed > planned + LEAST_DRIFT && needed > tolerated * planned;
}

/* Each stage has a budget of its own, and one that outgrows it overflows no buffer. */
static bool
cost_differs(const Reservation *reservation, const Pipeline *measured, double paid)
{
	const Request *held = &reservation->held;
	double planned = reservation->terms.cpu_share;
	double needed = reservation_terms(measured, held).cpu_share;
	double tolerated = fmin(COST_RISE, paid / planned);

	for (int i = 0; i < measured->count; i++)
		if (has_risen(reservation_guarantee(measured, held, i).cpu_share,
					  reservation_guarantee(&reservation->pipeline, held, i).cpu_share, tolerated))
			return true;
	return has_risen(needed, planned, tolerated) || has_risen(planned, needed, 1 / COST_FALL);
}

static bool
has_drifted(Reservation *reservation, const Pipeline *measured, double paid, int64_t now_us)
{
	bool shape = measured->count != reservation->pipeline.count;
	bool costs;

	for (int i = 0; i < measured->count && !shape; i++)
		shape = measured->stages[i].id != reservation->pipeline.stages[i].id ||
				measured->stages[i].deadline_us != reservation->pipeline.stages[i].deadline_us;
	costs = !shape && reservation->flowing && cost_differs(reservation, measured, paid);
	if (!costs && !shape)
		reservation->drift_from_us = TIME_NEVER;
	else if (reservation->drift_from_us > now_us)
		reservation->drift_from_us = now_us;
	return reservation->drift_from_us <= now_us - DRIFT_US;
}

static bool
fits(const Reservation *reservation, const Pipeline *pipeline, double rows_per_s, double room)
{
	Request request = at_rate(reservation, fmax(rows_per_s, reservation->declared.rows_per_s));

	return reservation_negotiate(pipeline, &request, fmax(room, reservation->declared_share))
			   .verdict == VERDICT_GRANTED;
}

static ReservationChange
adapt(Reservation *reservation, const Pipeline *measured, double room, int64_t now_us)
{
	double measured_s = (double) (now_us - reservation->measured_from_us) / 1e6;
	double wanted = reservation->flowing ? reservation->measured_rows / measured_s
										 : reservation->declared.rows_per_s;
	double overdue_rows = (double) (reservation->backlog_rows - reservation->terms.buffer_rows);
	bool was_refused = reservation->state == RESERVATION_REFUSED;

	if (reservation->declared.paced && wanted > reservation->declared.rows_per_s)
		wanted += fmax(0, overdue_rows) / CATCH_UP_S;
	reservation->wanted_rows_per_s = wanted;
	start_measuring(reservation, now_us);
	if (fits(reservation, measured, wanted, room))
	{
		schedule(reservation, measured, wanted);
		reservation->state = RESERVATION_STEADY;
		reservation->adaptations++;
		return CHANGE_ADAPTED;
	}

	/* The rate that it holds is still guaranteed, if its present cost can be paid. */
	if (fits(reservation, measured, reservation->held.rows_per_s, room))
		schedule(reservation, measured, reservation->held.rows_per_s);
	else if (fits(reservation, measured, reservation->declared.rows_per_s, room))
		schedule(reservation, measured, reservation->declared.rows_per_s);
	reservation->state = RESERVATION_REFUSED;
	reservation->adaptations += !was_refused;
	return was_refused ? CHANGE_STILL_LOST : CHANGE_LOST;
}

ReservationChange
reservation_review(Reservation *reservation, const Pipeline *measured, int64_t backlog_rows,
				   double room, double paid, int64_t now_us)
{
	double measure_us =
		fmax(MEASURE_US, MEASURE_JITTERS * (double) reservation->declared.jitter_us);
	bool piling_up = backlog_rows > reservation->backlog_rows &&
					 reservation->backlog_rows > reservation->terms.buffer_rows;
	bool hoarding;

	reservation->backlog_rows = backlog_rows;
	if (now_us < reservation->measured_from_us) /* the clock was set back */
	{
		reservation->flowing = false;
		start_measuring(reservation, now_us);
		return CHANGE_NONE;
	}
	if (reservation->flowing)
		drain(reservation, now_us);
	if (reservation->flowing && piling_up)
		count_fault(reservation, 1, now_us);

	if (reservation->state != RESERVATION_STEADY)
		return (double) (now_us - reservation->measured_from_us) >= measure_us
				   ? adapt(reservation, measured, room, now_us)
				   : CHANGE_NONE;

	/* A held stream has no underflows to make it give back a higher rate. */
	hoarding =
		!reservation->flowing && reservation->held.rows_per_s > reservation->declared.rows_per_s;
	if (abs(reservation->faults) < REPEATED_FAULTS && !hoarding &&
		!has_drifted(reservation, measured, paid, now_us))
		return CHANGE_NONE;
	reservation->state = RESERVATION_UNSTEADY;
	start_measuring(reservation, now_us);
	return CHANGE_UNSTEADY;
}

bool
reservation_retreat(Reservation *reservation, int64_t now_us)
{
	Pipeline pipeline = reservation->pipeline;

	if (reservation->terms.cpu_share <= reservation->declared_share)
		return false;
	schedule(reservation, &pipeline,
			 fmin(reservation->rows_per_s, reservation->declared.rows_per_s));
	reservation->terms.cpu_share = fmin(reservation->terms.cpu_share, reservation->declared_share);
	reservation->state = RESERVATION_UNSTEADY;
	start_measuring(reservation, now_us);
	return true;
}

double
reservation_claim(const Reservation *reservation)
{
	return fmax(reservation->declared_share, reservation->terms.cpu_share);
}

/* A small reservation may overrun many times over, and still by too little to adapt to. */
double
reservation_paid(const Reservation *reservation, double claimed, int count)
{
	double claim = reservation_claim(reservation);
	double unclaimed = fmax(0, 1 - claimed);

	return claim + fmax(claim * fmin(MOST_OVERRUN - 1, unclaimed / claimed),
						fmin(LEAST_DRIFT, unclaimed / count));
}

FlowGuarantee
reservation_enforced(const Reservation *reservation, int stage, double paid)
{
	const Pipeline *pipeline = &reservation->pipeline;
	FlowGuarantee guarantee = reservation_guarantee(pipeline, &reservation->held, stage);

	/* The stages divide the time as they divide the cost. */
	guarantee.cpu_share *= paid / reservation_terms(pipeline, &reservation->held).cpu_share;

	/* A stage's rate is an estimate, and may rise by this much with no adaptation. */
	if (stage > 0)
	{
		guarantee.rows_per_s *= COST_RISE;
		guarantee.burst_rows = (int64_t) (COST_RISE * (double) guarantee.burst_rows);
	}
	return guarantee;
}

double
reservation_robustness_s(const Reservation *reservation, int64_t now_us)
{
	if (reservation->adaptations == 0)
		return INFINITY;
	return (double) (now_us - reservation->counted_from_us) / 1e6 /
		   (double) reservation->adaptations;
}

void
reservation_reset_counts(Reservation *reservation, int64_t now_us)
{
	reservation->overflows = reservation->underflows = reservation->adaptations = 0;
	reservation->counted_from_us = now_us;
}
