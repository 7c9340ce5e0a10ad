/*
 * test_reservation.c
 *		Negotiation, enforcement and adaptation, on a simulated clock.
 */
#include <string.h>

#include "sim/reservation_simulation.h"
#include "scene.h"

#define CAPACITY (1e6 / ROW_US)

/* A reserved stream, which may feed another, beside a lossless one of high priority. */
typedef struct Rig
{
	Simulation simulation;
	SimulatedStream stream;
	SimulatedStream below;
	SimulatedStream hog;
	SimulatedReservation reserved;
	double hog_rows_per_s;
	int64_t now_us;
	char changes[64]; /* a letter each: unsteady, adapted, lost */
} Rig;

static void
note_change(SimulatedReservation *reserved, ReservationChange change)
{
	char *changes = ((Rig *) reserved->observer)->changes;
	size_t count = strlen(changes);

	assert_true(count < 63);
	if (change != CHANGE_NONE && change != CHANGE_STILL_LOST)
		changes[count] = " ual"[change];
}

static void
rig_start(Rig *rig, const SimulatedWorker *worker, bool chained)
{
	EngineConfig config = config_with(CONTROLLER_PREDICTIVE);
	FlowSpec spec = spec_with(100 * MS, 0.9);
	FlowSpec hog_spec = spec_with(50 * MS, 0);

	*rig = (Rig){.stream.row_us = ROW_US, .below.row_us = 5 * ROW_US, .hog.row_us = ROW_US};
	hog_spec.priority = 100;
	assert_true(simulation_start(&rig->simulation, &config, worker, 1));
	assert_true(simulation_add(&rig->simulation, &rig->stream, &spec));
	assert_true(simulation_add(&rig->simulation, &rig->below, &spec));
	assert_true(simulation_add(&rig->simulation, &rig->hog, &hog_spec));
	rig->stream.next = chained ? &rig->below : NULL;
	rig->stream.held_back = chained ? 0.9 : 0;
	rig->reserved = (SimulatedReservation){.simulation = &rig->simulation,
										   .stream = &rig->stream,
										   .room = 0.9,
										   .on_review = note_change,
										   .observer = rig};
	for (int i = 1; i <= 20; i++)
		simulation_send(&rig->simulation, &rig->stream, i * 50 * MS, i % 2 ? 1000 : 100);
	rig->now_us = 2 * SECOND;
	simulation_run(&rig->simulation, rig->now_us);
	rig->stream.latency = rig->below.latency = (LatencyHistogram){0};
	rig->stream.counts.shed = rig->stream.counts.late = 0;
}

static void
rig_end(Rig *rig)
{
	simulation_remove(&rig->simulation, &rig->stream);
	simulation_remove(&rig->simulation, &rig->below);
	simulation_remove(&rig->simulation, &rig->hog);
	simulation_end(&rig->simulation);
}

static Terms
reserve(Rig *rig, double rows_per_s, int64_t jitter_us, bool paced)
{
	Offer offer = simulated_reserve(&rig->reserved, &(Request){rows_per_s, jitter_us, paced});

	assert_int_equal(offer.verdict, VERDICT_GRANTED);
	return offer.terms;
}

/* Sends a commit every gap_us, and returns the changes that came about. */
static const char *
send_every(Rig *rig, double rows_per_s, int64_t span_us, int64_t gap_us)
{
	int64_t rows = llround(rows_per_s * (double) gap_us / 1e6);

	memset(rig->changes, 0, sizeof(rig->changes));
	for (int64_t end_us = rig->now_us + span_us; rig->now_us < end_us; rig->now_us += gap_us)
	{
		simulated_reservation_run(&rig->reserved, rig->now_us);
		if (rows > 0)
			simulated_reservation_send(&rig->reserved, rig->now_us, rows);
		simulation_send(&rig->simulation, &rig->hog, rig->now_us,
						llround(rig->hog_rows_per_s * (double) gap_us / 1e6));
	}
	return rig->changes;
}

static const char *
send(Rig *rig, double rows_per_s, int64_t span_us)
{
	return send_every(rig, rows_per_s, span_us, 2 * MS);
}

static double
worst_latency_us(const SimulatedStream *stream)
{
	return latency_quantile_us(&stream->latency, 1);
}

static const Pipeline example = {
	1, {{.deadline_us = 100 * MS, .reach = 1, .fixed_us = 100, .row_us = 10}}};

/* The worked example of docs/reservations.md. */
static void
terms_follow_the_formulas(void **state)
{
	Offer offer = reservation_negotiate(&example, &(Request){50000, 20 * MS, false}, 0.9);

	assert_int_equal(offer.verdict, VERDICT_GRANTED);
	assert_int_equal(offer.terms.period_us, 5 * MS);
	assert_int_equal(offer.terms.batch_rows, 250);
	assert_int_equal(offer.terms.buffer_rows, 2500);
	assert_int_equal(offer.terms.delay_bound_us, 80 * MS);
	assert_near(offer.terms.cpu_share, 0.546, 1e-9);
	assert_near(offer.offered_rows_per_s, 83714, 0);

	/* A burst of 120 ms must be served in the 60 ms that the deadline leaves. */
	offer = reservation_negotiate(&example, &(Request){10000, 60 * MS, false}, 0.9);
	assert_int_equal(offer.terms.delay_bound_us, 100 * MS);
	assert_near(offer.terms.cpu_share, 0.231, 1e-9);
}

static void
refusals_have_reasons(void **state)
{
	Pipeline pipeline = example;
	Request request = {1e9, 20 * MS, false};
	Offer offer = reservation_negotiate(&pipeline, &request, 0.3);

	assert_int_equal(offer.verdict, VERDICT_NO_ROOM);
	request.rows_per_s = offer.offered_rows_per_s;
	assert_int_equal(reservation_negotiate(&pipeline, &request, 0.3).verdict, VERDICT_GRANTED);
	request.rows_per_s++;
	assert_int_equal(reservation_negotiate(&pipeline, &request, 0.3).verdict, VERDICT_NO_ROOM);
	assert_near(reservation_negotiate(&pipeline, &request, -0.1).offered_rows_per_s, 0, 0);

	offer = reservation_negotiate(&pipeline, &(Request){100, 31 * MS, true}, 0.9);
	assert_int_equal(offer.verdict, VERDICT_JITTER);
	assert_int_equal(offer.most_jitter_us, 30 * MS);

	pipeline.stages[0].row_us = 30 * MS;
	assert_int_equal(reservation_negotiate(&pipeline, &request, 0.9).verdict, VERDICT_DEADLINE);
	pipeline.stages[pipeline.count++] = (Stage){.level = 1, .deadline_us = SECOND, .reach = 1};
	offer = reservation_negotiate(&pipeline, &request, 0.9);
	assert_int_equal(offer.verdict, VERDICT_UNMEASURED);
	assert_int_equal(offer.unmeasured, 1);
}

static void
the_offered_rate_is_kept_beside_an_overload(void **state)
{
	Rig rig;
	Offer offer;
	Terms terms;
	double rate;

	rig_start(&rig, &quiet_worker, false);
	offer = simulated_reserve(&rig.reserved, &(Request){1e9, 20 * MS, false});
	assert_between(offer.offered_rows_per_s, 0.7 * CAPACITY, 0.9 * CAPACITY);
	rate = 500 * floor(offer.offered_rows_per_s / 500);
	terms = reserve(&rig, rate, 20 * MS, false);
	rig.hog_rows_per_s = 5 * CAPACITY;
	assert_string_equal(send(&rig, rate, 10 * SECOND), "");

	/* The largest bursts that its jitter allows. */
	send_every(&rig, rate, 5 * SECOND, 40 * MS);
	assert_int_equal(rig.stream.counts.shed + rig.stream.counts.late, 0);
	assert_between(worst_latency_us(&rig.stream), 0, terms.delay_bound_us);
	rig_end(&rig);
}

static void
a_chain_keeps_its_bound(void **state)
{
	Rig rig;
	Terms terms;

	rig_start(&rig, &quiet_worker, true);
	terms = reserve(&rig, 15000, 5 * MS, false);
	assert_between(terms.cpu_share, 0.45, 0.65);
	rig.hog_rows_per_s = 5 * CAPACITY;
	assert_string_equal(send(&rig, 15000, 10 * SECOND), "");
	assert_int_equal(rig.stream.counts.shed + rig.below.counts.shed, 0);
	assert_between(worst_latency_us(&rig.stream) + worst_latency_us(&rig.below), 0,
				   terms.delay_bound_us);
	rig_end(&rig);
}

static void
stalls_and_tolerated_jitter_leave_it_steady(void **state)
{
	Rig rig;

	rig_start(&rig, &simulated_busy_worker, false);
	reserve(&rig, 10000, 20 * MS, false);
	rig.hog_rows_per_s = 5 * CAPACITY;
	assert_string_equal(send_every(&rig, 10000, 60 * SECOND, 20 * MS), "");
	assert_int_equal(rig.stream.counts.shed + rig.stream.counts.late, 0);
	assert_true(isinf(reservation_robustness_s(&rig.reserved.current, rig.now_us)));
	rig_end(&rig);
}

static void
a_rising_rate_is_adapted_to_and_then_refused(void **state)
{
	Rig rig;
	const Reservation *current = &rig.reserved.current;

	rig_start(&rig, &quiet_worker, false);
	reserve(&rig, 10000, 20 * MS, false);
	rig.reserved.room = 0.6;
	assert_string_equal(send(&rig, 10000, 4 * SECOND), "");
	assert_string_equal(send(&rig, 20000, SECOND), "u");
	assert_string_equal(send(&rig, 20000, 5 * SECOND), "a");
	assert_near(current->rows_per_s, 20000, 100);
	assert_between(reservation_claim(current), 0.4, 0.5);
	assert_true(current->overflows >= 3 && current->underflows == 0);
	assert_near(reservation_robustness_s(current, rig.now_us), 10, 0.01);

	assert_string_equal(send(&rig, 40000, 6 * SECOND), "ul");
	assert_int_equal(current->state, RESERVATION_REFUSED);
	assert_near(current->held.rows_per_s, 20000, 100);
	send(&rig, 15000, 4 * SECOND);
	assert_int_equal(current->state, RESERVATION_STEADY);
	assert_near(current->rows_per_s, 15000, 100);
	assert_int_equal(rig.stream.counts.shed, 0);
	rig_end(&rig);
}

static void
a_falling_rate_lends_its_share_and_gets_it_back(void **state)
{
	Rig rig;
	const Reservation *current = &rig.reserved.current;
	Terms terms;
	double hog_us;

	rig_start(&rig, &quiet_worker, false);
	terms = reserve(&rig, 30000, 20 * MS, false);
	rig.hog_rows_per_s = 5 * CAPACITY;
	assert_string_equal(send(&rig, 30000, 2 * SECOND), "");
	assert_string_equal(send(&rig, 5000, 4 * SECOND), "ua");
	assert_near(current->rows_per_s, 5000, 50);
	assert_between(current->cpu_share, 0.1, 0.15);
	assert_true(current->underflows >= 3 && current->overflows == 0);

	assert_string_equal(send(&rig, 0, 4 * SECOND), "ua");
	hog_us = rig.hog.counts.processed_us;
	assert_string_equal(send(&rig, 0, 10 * SECOND), "");
	assert_between(rig.hog.counts.processed_us - hog_us, 9.5 * SECOND, 10.1 * SECOND);
	assert_between(reservation_claim(current), terms.cpu_share, 0.9);

	assert_string_equal(send(&rig, 30000, 4 * SECOND), "ua");
	assert_int_equal(rig.stream.counts.shed, 0);
	assert_between(worst_latency_us(&rig.stream), 0, terms.delay_bound_us);
	rig_end(&rig);
}

static void
a_changed_selectivity_is_adapted_to_and_then_refused(void **state)
{
	Rig rig;
	const Reservation *current = &rig.reserved.current;

	rig_start(&rig, &quiet_worker, true);
	reserve(&rig, 6000, 5 * MS, false);
	rig.reserved.room = 0.7;
	assert_string_equal(send(&rig, 6000, 4 * SECOND), "");

	rig.stream.held_back = 0.5;
	assert_string_equal(send(&rig, 6000, 5 * SECOND), "ua");
	assert_near(current->pipeline.stages[1].reach, 0.5, 0.05);
	assert_between(current->cpu_share, 0.42, 0.6);

	rig.stream.held_back = 0;
	assert_string_equal(send(&rig, 6000, 5 * SECOND), "ul");
	rig.stream.held_back = 0.9;
	assert_string_equal(send(&rig, 6000, 5 * SECOND), "a");
	assert_between(current->cpu_share, 0.18, 0.3);
	rig_end(&rig);
}

static void
pacing_spreads_a_burst(void **state)
{
	Rig rig;

	rig_start(&rig, &quiet_worker, false);
	reserve(&rig, 2000, 20 * MS, true);
	simulated_reservation_send(&rig.reserved, rig.now_us, 10000);
	for (int64_t left = 9000; left > 0; left -= 1000)
	{
		assert_string_equal(send(&rig, 0, 500 * MS), "");
		assert_near(rig.stream.backlog_rows, left, 30);
	}
	rig_end(&rig);
}

static void
retreat_returns_to_the_declared_share(void **state)
{
	Rig rig;
	Terms terms;

	rig_start(&rig, &quiet_worker, false);
	terms = reserve(&rig, 10000, 20 * MS, false);
	assert_false(reservation_retreat(&rig.reserved.current, rig.now_us));
	assert_string_equal(send(&rig, 30000, 4 * SECOND), "ua");
	assert_true(reservation_retreat(&rig.reserved.current, rig.now_us));
	assert_near(reservation_claim(&rig.reserved.current), terms.cpu_share, 1e-9);
	rig_end(&rig);
}

static void
a_held_stream_frees_what_it_took(void **state)
{
	Rig rig;
	Reservation *current = &rig.reserved.current;
	Terms terms;

	rig_start(&rig, &quiet_worker, false);
	terms = reserve(&rig, 10000, 20 * MS, false);
	assert_string_equal(send(&rig, 30000, 4 * SECOND), "ua");
	reservation_suspend(current);
	assert_string_equal(send(&rig, 0, 10 * SECOND), "ua");
	assert_near(reservation_claim(current), terms.cpu_share, 0.01);
	assert_near(current->rows_per_s, 10000, 0);
	rig_end(&rig);
}

/* Lone rows meet cold caches, so they cost more than the batches that it was granted on. */
static void
a_cost_too_small_to_adapt_to_is_covered(void **state)
{
	Rig rig;
	FlowSpec patient = spec_with(SECOND, 0);
	FlowSpec sooner = spec_with(600 * MS, 0);
	Terms terms;

	rig_start(&rig, &quiet_worker, false);
	rig.stream.spec = patient;
	rig.hog.spec = sooner;
	engine_alter(rig.simulation.engine, rig.stream.flow, &patient);
	engine_alter(rig.simulation.engine, rig.hog.flow, &sooner);
	terms = reserve(&rig, 10, 10 * MS, false);
	rig.stream.fixed_us = 500;
	for (int i = 0; i < 20; i++)
	{
		simulation_send(&rig.simulation, &rig.hog, rig.now_us, (int64_t) (0.4 * CAPACITY));
		assert_string_equal(send_every(&rig, 10, SECOND, 100 * MS), "");
	}
	assert_between(worst_latency_us(&rig.stream), 0, terms.delay_bound_us);
	rig_end(&rig);
}

/* The rows pile up in the chain, where no buffer is watched. */
static void
a_rise_that_the_worker_cannot_pay_is_refused(void **state)
{
	Rig rig;

	rig_start(&rig, &quiet_worker, false);
	rig.stream.next = &rig.below;
	send(&rig, 5000, 2 * SECOND);
	assert_between(reserve(&rig, 6500, 5 * MS, false).cpu_share, 0.85, 0.9);
	rig.below.row_us *= 1.24;
	assert_string_equal(send(&rig, 6500, 5 * SECOND), "ul");
	rig_end(&rig);
}

static void
a_small_stage_keeps_its_guarantee_as_its_rows_grow(void **state)
{
	const double reaches[] = {0.12, 0.4};

	for (int i = 0; i < LENGTH(reaches); i++)
	{
		Rig rig;
		Terms terms;

		rig_start(&rig, &quiet_worker, true);
		rig.below.row_us = ROW_US / 2;
		send(&rig, 20000, 2 * SECOND);
		terms = reserve(&rig, 20000, 5 * MS, false);
		rig.stream.held_back = 1 - reaches[i];
		assert_string_equal(send(&rig, 20000, 5 * SECOND), i == 0 ? "" : "ua");

		rig.hog_rows_per_s = 5 * CAPACITY;
		send(&rig, 20000, 10 * SECOND);
		assert_int_equal(rig.stream.counts.shed + rig.below.counts.shed, 0);
		assert_between(worst_latency_us(&rig.below), 0, terms.stage_delay_us);
		rig_end(&rig);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(terms_follow_the_formulas),
		cmocka_unit_test(refusals_have_reasons),
		cmocka_unit_test(the_offered_rate_is_kept_beside_an_overload),
		cmocka_unit_test(a_chain_keeps_its_bound),
		cmocka_unit_test(stalls_and_tolerated_jitter_leave_it_steady),
		cmocka_unit_test(a_rising_rate_is_adapted_to_and_then_refused),
		cmocka_unit_test(a_falling_rate_lends_its_share_and_gets_it_back),
		cmocka_unit_test(a_changed_selectivity_is_adapted_to_and_then_refused),
		cmocka_unit_test(pacing_spreads_a_burst),
		cmocka_unit_test(retreat_returns_to_the_declared_share),
		cmocka_unit_test(a_held_stream_frees_what_it_took),
		cmocka_unit_test(a_cost_too_small_to_adapt_to_is_covered),
		cmocka_unit_test(a_rise_that_the_worker_cannot_pay_is_refused),
		cmocka_unit_test(a_small_stage_keeps_its_guarantee_as_its_rows_grow)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
