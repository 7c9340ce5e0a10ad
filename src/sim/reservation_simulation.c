/*
 * reservation_simulation.c
 *		Drives one reservation on a simulated worker, as a real worker drives it.
 */
#include "sim/reservation_simulation.h"

/* A selectivity is measured over at least so many rows. */
#define LEAST_ROWS 100

static void
measure(SimulatedReservation *reserved, Pipeline *pipeline)
{
	int64_t rows = reserved->stream->counts.processed - reserved->seen[0];

	pipeline->count = 0;
	for (SimulatedStream *stream = reserved->stream; stream && pipeline->count < MAX_STAGES;
		 stream = stream->next)
	{
		FlowStatus status = flow_status(stream->flow, reserved->simulation->now_us);
		int i = pipeline->count++;
		int64_t fed = i == 0 ? stream->counts.processed : stream->counts.arrived;

		if (rows >= LEAST_ROWS)
		{
			reserved->reach[i] = (double) (fed - reserved->seen[i]) / (double) rows;
			reserved->seen[i] = fed;
		}
		pipeline->stages[i] = (Stage){.id = (uint32_t) i,
									  .level = i,
									  .deadline_us = stream->spec.deadline_us,
									  .reach = i == 0 ? 1 : reserved->reach[i],
									  .fixed_us = status.fixed_us,
									  .row_us = status.per_row_us};
	}
}

static double
paid(const SimulatedReservation *reserved)
{
	return reservation_paid(&reserved->current, reservation_claim(&reserved->current), 1);
}

static void
enforce(SimulatedReservation *reserved)
{
	SimulatedStream *stream = reserved->stream;

	for (int i = 0; i < reserved->current.pipeline.count; i++, stream = stream->next)
	{
		FlowGuarantee guarantee = reservation_enforced(&reserved->current, i, paid(reserved));

		engine_guarantee(reserved->simulation->engine, stream->flow, &guarantee,
						 reserved->simulation->now_us);
	}
}

Offer
simulated_reserve(SimulatedReservation *reserved, const Request *request)
{
	Pipeline pipeline;
	Offer offer;

	measure(reserved, &pipeline);
	offer = reservation_negotiate(&pipeline, request, reserved->room);
	if (offer.verdict == VERDICT_GRANTED)
	{
		reservation_start(&reserved->current, &pipeline, request, reserved->simulation->now_us);
		reserved->review_at_us = reserved->simulation->now_us + RESERVATION_REVIEW_US;
		enforce(reserved);
	}
	return offer;
}

void
simulated_reservation_run(SimulatedReservation *reserved, int64_t until_us)
{
	for (; reserved->review_at_us <= until_us; reserved->review_at_us += RESERVATION_REVIEW_US)
	{
		Pipeline pipeline;
		ReservationChange change;

		simulation_run(reserved->simulation, reserved->review_at_us);
		measure(reserved, &pipeline);
		change = reservation_review(&reserved->current, &pipeline, reserved->stream->backlog_rows,
									reserved->room, paid(reserved), reserved->review_at_us);
		if (change != CHANGE_NONE)
			enforce(reserved);
		if (reserved->on_review)
			reserved->on_review(reserved, change);
	}
	simulation_run(reserved->simulation, until_us);
}

void
simulated_reservation_send(SimulatedReservation *reserved, int64_t at_us, int64_t rows)
{
	simulated_reservation_run(reserved, at_us);
	simulation_send(reserved->simulation, reserved->stream, at_us, rows);
	reservation_arrive(&reserved->current, at_us, rows);
}
