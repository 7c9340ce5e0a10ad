/*
 * reservations.c
 *		dsqos.negotiate(), reserve() and release(), and dsqos_stats_reservations.
 */
#include "postgres.h"

#include <math.h>

#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/args.h"
#include "api/result_rows.h"
#include "base/limits.h"
#include "base/settings.h"
#include "base/values.h"
#include "catalog/query_catalog.h"
#include "catalog/reservation_catalog.h"
#include "catalog/stream_catalog.h"
#include "query/forecast.h"
#include "shmem/pipeline.h"
#include "base/clock.h"

PG_FUNCTION_INFO_V1(dsqos_negotiate);
PG_FUNCTION_INFO_V1(dsqos_reserve);
PG_FUNCTION_INFO_V1(dsqos_release);
PG_FUNCTION_INFO_V1(dsqos_reservation_stats);

#define LEAST_RATE 1e-6
#define MOST_RATE 1e15

/* The offered rate sets the size of a batch, which in turn bears on the cost of a row. */
#define FORECAST_ROUNDS 3

typedef struct Negotiation
{
	Request request;
	Pipeline pipeline;
	int others;
	double others_share;
	Offer offer;
	const char *reason; /* NULL if it is granted */
} Negotiation;

static Request
read_request(FunctionCallInfo fcinfo)
{
	Request request = {.paced = arg_flag(fcinfo, 3)};

	arg_require(fcinfo, 1, "rate");
	arg_require(fcinfo, 2, "jitter");
	request.rows_per_s = PG_GETARG_FLOAT8(1);
	request.jitter_us = interval_to_us(PG_GETARG_INTERVAL_P(2));
	if (!(request.rows_per_s >= LEAST_RATE && request.rows_per_s <= MOST_RATE))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("rate is %g, which is out of range", request.rows_per_s),
				errhint("Pass rows a second, from %g to %g.", LEAST_RATE, MOST_RATE));
	if (request.jitter_us < 0 || request.jitter_us > USECS_PER_DAY)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("jitter is out of range"),
			errhint("Pass how far input may run ahead of or behind its rate, from 0 to 1 day."));
	return request;
}

/* A stream's own reservation does not count: a new one would replace it. */
static void
count_others(Negotiation *negotiation, Oid stream)
{
	ListCell *cell;

	foreach (cell, reservation_catalog_all())
	{
		StreamReservation *other = lfirst(cell);

		if (other->stream != stream)
		{
			negotiation->others++;
			negotiation->others_share += reservation_claim(&other->current);
		}
	}
}

/* Leaves out a stream that has been dropped since it was fed. */
static void
add_deadlines(Pipeline *pipeline)
{
	int kept = 0;

	for (int i = 0; i < pipeline->count; i++)
	{
		StreamDef *def = stream_catalog_get(pipeline->stages[i].id);

		if (def == NULL && i > 0)
			continue;
		if (def == NULL)
			require_stream(pipeline->stages[i].id);
		else
			pipeline->stages[i].deadline_us = def->qos.deadline_us;
		pipeline->stages[kept++] = pipeline->stages[i];
	}
	pipeline->count = kept;
}

static Offer
offer_at(Pipeline *forecast, const Pipeline *measured, const Request *request, double rows_per_s,
		 double room)
{
	double period_s = (double) reservation_terms(measured, request).period_us / 1e6;

	*forecast = *measured;
	for (int i = 0; i < forecast->count; i++)
		forecast_stage(&forecast->stages[i], rows_per_s * period_s * forecast->stages[i].reach);
	return reservation_negotiate(forecast, request, room);
}

/* The offered rate is found apart from the rate asked for, so that asking for it succeeds. */
static void
make_offer(Negotiation *negotiation, const Pipeline *measured)
{
	const Request *request = &negotiation->request;
	double room = settings.target_utilization - negotiation->others_share;
	double offered = 0;
	Pipeline scratch;

	for (int i = 0; i < FORECAST_ROUNDS; i++)
		offered = offer_at(&scratch, measured, request, offered, room).offered_rows_per_s;
	negotiation->offer =
		offer_at(&negotiation->pipeline, measured, request, request->rows_per_s, room);
	negotiation->offer.offered_rows_per_s = negotiation->offer.verdict == VERDICT_GRANTED
												? fmax(offered, request->rows_per_s)
												: offered;
}

static const char *
explain(const Negotiation *negotiation)
{
	const Offer *offer = &negotiation->offer;
	Oid unmeasured = negotiation->pipeline.stages[offer->unmeasured].id;

	switch (offer->verdict)
	{
		case VERDICT_GRANTED:
			break;
		case VERDICT_UNMEASURED:
			return psprintf("there is no measured cost yet for the queries of %s: send it some "
							"typical rows, flush, and ask again",
							may_see_stream(unmeasured)
								? psprintf("stream \"%s\"", stream_name(unmeasured))
								: "a stream that this one feeds");
		case VERDICT_DEADLINE:
			return psprintf("the deadline is too short for any rate: with a period of %.1f ms, "
							"rows may take %.1f ms",
							(double) offer->terms.period_us / 1000,
							(double) offer->terms.delay_bound_us / 1000);
		case VERDICT_JITTER:
			return psprintf("pacing can even out a jitter of at most %.1f ms within the deadline",
							(double) offer->most_jitter_us / 1000);
		case VERDICT_NO_ROOM:
			return psprintf("it needs %.3g of a worker's CPU, other reservations hold %.3g, and "
							"dsqos.target_utilization is %.3g; %.10g rows a second could be had",
							offer->terms.cpu_share, negotiation->others_share,
							settings.target_utilization, offer->offered_rows_per_s);
	}
	return NULL;
}

/* Keeps out DROP, which would miss uncommitted stages.  Streams first, in DROP's own order. */
static void
lock_for_grant(const Pipeline *pipeline)
{
	for (int i = 0; i < pipeline->count; i++)
		LockRelationOid(pipeline->stages[i].id, AccessShareLock);
	reservation_catalog_lock();
}

static void
negotiate(Negotiation *negotiation, Oid stream, bool to_take)
{
	Pipeline measured;
	bool bounded = pipeline_measure(stream, &measured);

	if (to_take)
		lock_for_grant(&measured);
	negotiation->offer.verdict = VERDICT_UNMEASURED;
	count_others(negotiation, stream);
	if (negotiation->others >= MAX_RESERVATIONS)
		negotiation->reason =
			psprintf("a database can have at most %d reservations", MAX_RESERVATIONS);
	else if (query_catalog_reading(stream) == NIL)
		negotiation->reason = "there is no measured cost yet, because no query reads the stream";
	else if (!bounded)
		negotiation->reason =
			psprintf("the chain below it feeds itself, or has more than %d streams", MAX_STAGES);
	else
	{
		add_deadlines(&measured);
		make_offer(negotiation, &measured);
		negotiation->reason = explain(negotiation);
	}
}

static Datum
answer(FunctionCallInfo fcinfo, const Negotiation *negotiation)
{
	const Terms *terms = &negotiation->offer.terms;
	bool known = negotiation->offer.verdict != VERDICT_UNMEASURED;
	ResultRows *row = result_begin_one(fcinfo);

	result_bool(row, negotiation->reason == NULL);
	result_datum(row, Float8GetDatum(terms->cpu_share), known);
	result_interval(row, terms->period_us, known);
	result_datum(row, Int64GetDatum(terms->batch_rows), known);
	result_datum(row, Int64GetDatum(terms->buffer_rows), known);
	result_interval(row, terms->delay_bound_us, known);
	result_datum(row, Float8GetDatum(negotiation->offer.offered_rows_per_s), known);
	result_text(row, negotiation->reason);
	return result_end_one(row);
}

Datum
dsqos_negotiate(PG_FUNCTION_ARGS)
{
	Oid stream = arg_stream(fcinfo, 0);
	Negotiation negotiation = {.request = read_request(fcinfo)};

	if (!may_see_stream(stream))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for stream %s", stream_name(stream)),
				errhint("Negotiating needs SELECT or INSERT on the stream, or pg_monitor."));
	negotiate(&negotiation, stream, false);
	return answer(fcinfo, &negotiation);
}

Datum
dsqos_reserve(PG_FUNCTION_ARGS)
{
	Oid stream = arg_owned_stream(fcinfo, 0, AccessShareLock);
	Negotiation negotiation = {.request = read_request(fcinfo)};

	negotiate(&negotiation, stream, true);
	if (negotiation.reason == NULL)
		reservation_catalog_store(&negotiation.pipeline, &negotiation.request);
	return answer(fcinfo, &negotiation);
}

/* Looks first, so that an owner with no reservation cannot take reservation_catalog_lock(). */
Datum
dsqos_release(PG_FUNCTION_ARGS)
{
	Oid stream = arg_owned_stream(fcinfo, 0, AccessShareLock);

	PG_RETURN_BOOL(reservation_catalog_get(stream) != NULL && reservation_catalog_delete(stream));
}

Datum
dsqos_reservation_stats(PG_FUNCTION_ARGS)
{
	static const char *const states[] = {"steady", "unsteady", "refused"};
	ResultRows *rows = result_begin(fcinfo);
	ListCell *cell;

	foreach (cell, reservation_catalog_all())
	{
		Oid stream = ((StreamReservation *) lfirst(cell))->stream;
		const Reservation *reservation = &((StreamReservation *) lfirst(cell))->current;

		if (!may_see_stream(stream))
			continue;
		result_datum(rows, ObjectIdGetDatum(stream), true);
		result_float(rows, reservation->rows_per_s);
		result_interval(rows, reservation->declared.jitter_us, true);
		result_float(rows, reservation->cpu_share);
		result_int(rows, reservation->terms.buffer_rows);
		result_interval(rows, reservation->terms.delay_bound_us, true);
		result_bool(rows, reservation->state == RESERVATION_STEADY);
		result_int(rows, reservation->overflows);
		result_int(rows, reservation->underflows);
		result_int(rows, reservation->adaptations);
		result_float(rows, reservation_robustness_s(reservation, clock_now()));
		result_text(rows, states[reservation->state]);
		result_bool(rows, reservation->declared.paced);
		result_interval(rows, reservation->terms.period_us, true);
		result_float(rows, reservation->declared.rows_per_s);
		result_float(rows, reservation->held.rows_per_s);
		result_float(rows, reservation_claim(reservation));
		result_end_row(rows);
	}
	return (Datum) 0;
}
