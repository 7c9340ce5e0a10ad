/*
 * robustness.c
 *		Reserves a load's mean rate on a simulated worker, plays the load, and reports.
 */
#include "cli/simulate/robustness.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/trace/trace.h"
#include "sim/arrivals.h"
#include "sim/reservation_simulation.h"

#define CEILING 0.9
#define WARM_UP_ROWS 2000
#define GENERATED_ROWS_PER_S 250
#define GENERATED_BIAS 0.6
#define GENERATED_US INT64_C(3600000000)
#define LONGEST_US (30 * INT64_C(86400000000))

enum
{
	OPTION_JITTER = 1000,
	OPTION_DEADLINE,
	OPTION_ROW_COST,
	OPTION_TRACE,
	OPTION_UNPACED,
	OPTION_TIMELINE
};

typedef struct Experiment
{
	Request request;
	int64_t deadline_us;
	double row_us;
	const char *trace_path;
	TraceOptions trace;
	bool timeline;

	Simulation simulation;
	SimulatedStream stream;
	SimulatedReservation reserved;
	int64_t start_us;
	int64_t reported_rows;
	int64_t reviews;
	int64_t steady_reviews;
	double buffer_rows; /* summed over the reviews */
} Experiment;

static const struct option known[] = {{"jitter", required_argument, NULL, OPTION_JITTER},
									  {"deadline", required_argument, NULL, OPTION_DEADLINE},
									  {"row-cost", required_argument, NULL, OPTION_ROW_COST},
									  {"trace", required_argument, NULL, OPTION_TRACE},
									  {"unpaced", no_argument, NULL, OPTION_UNPACED},
									  {"timeline", no_argument, NULL, OPTION_TIMELINE},
									  TRACE_OPTIONS,
									  {NULL, 0, NULL, 0}};

static const char help[] =
	"dsqos robustness reserves a load's mean rate on a simulated worker, plays the\n"
	"load, and prints as CSV how often the reservation adapted.  It needs no server.\n\n"
	"Usage:\n  dsqos robustness [OPTION]...\n\n"
	"      --jitter=TIME        tolerated (default: 1s)\n"
	"      --deadline=TIME      of the stream (default: 1min)\n"
	"      --row-cost=MICROSECONDS  (default: 200)\n"
	"      --unpaced            process rows as they come, not at an even rate\n"
	"      --timeline           print the rates every 200 ms, not a summary\n"
	"      --trace=FILE         a row for each line of a CSV file, in real time\n"
	"                           (default: an hour of b-model bursts)\n" TRACE_OPTIONS_HELP;

static void
parse_options(Experiment *experiment, int argc, char **argv)
{
	int option;

	while ((option = option_next(argc, argv, "", known, help)) != -1)
	{
		if (option == OPTION_JITTER)
			experiment->request.jitter_us = option_duration_us("--jitter", optarg);
		else if (option == OPTION_DEADLINE)
			experiment->deadline_us = option_duration_us("--deadline", optarg);
		else if (option == OPTION_ROW_COST)
			experiment->row_us = option_number("--row-cost", optarg, 0.1, 1e6);
		else if (option == OPTION_TRACE)
			experiment->trace_path = optarg;
		else if (option == OPTION_UNPACED)
			experiment->request.paced = false;
		else if (option == OPTION_TIMELINE)
			experiment->timeline = true;
		else
			trace_option(&experiment->trace, option, optarg);
	}
	if (optind < argc)
		cli_usage_error("unexpected argument \"%s\"; give a trace with --trace", argv[optind]);
}

static void
note_review(SimulatedReservation *reserved, ReservationChange change)
{
	Experiment *experiment = reserved->observer;
	const Reservation *current = &reserved->current;
	int64_t arrived = experiment->stream.counts.arrived;

	if (experiment->timeline && experiment->reviews == 0)
		puts("time_s,input_rate,scheduled_rate,backlog,steady,adapted");
	if (experiment->timeline)
		printf("%.1f,%.1f,%.1f,%" PRId64 ",%d,%d\n",
			   (double) (reserved->review_at_us - experiment->start_us) / 1e6,
			   (double) (arrived - experiment->reported_rows) * 1e6 / RESERVATION_REVIEW_US,
			   current->rows_per_s, experiment->stream.backlog_rows,
			   current->state == RESERVATION_STEADY, change == CHANGE_ADAPTED);
	experiment->reported_rows = arrived;
	experiment->reviews++;
	experiment->steady_reviews += current->state == RESERVATION_STEADY;
	experiment->buffer_rows += (double) current->terms.buffer_rows;
}

/* Has the cost measured on some rows that do not count, and reserves. */
static void
begin(Experiment *experiment, double rows_per_s)
{
	EngineConfig config = {.target_utilization = CEILING, .control_period_us = 250000};
	FlowSpec spec = {.deadline_us = experiment->deadline_us,
					 .batch_timeout_us = 5000000,
					 .priority = 1,
					 .min_frequency = 1};
	Simulation *simulation = &experiment->simulation;
	SimulatedStream *stream = &experiment->stream;
	Offer offer;

	stream->row_us = experiment->row_us;
	if (!simulation_start(simulation, &config, &simulated_busy_worker, 1) ||
		!simulation_add(simulation, stream, &spec))
		cli_fatal("out of memory");
	simulation_send(simulation, stream, 0, WARM_UP_ROWS);
	while (stream->backlog_rows > 0)
		simulation_run(simulation, simulation->now_us + 1000);
	stream->latency = (LatencyHistogram){0};
	experiment->reported_rows = stream->counts.arrived;
	experiment->start_us = simulation->now_us;

	experiment->request.rows_per_s = rows_per_s;
	experiment->reserved = (SimulatedReservation){.simulation = simulation,
												  .stream = stream,
												  .room = CEILING,
												  .on_review = note_review,
												  .observer = experiment};
	offer = simulated_reserve(&experiment->reserved, &experiment->request);
	if (offer.verdict == VERDICT_NO_ROOM)
		cli_fatal("the mean rate is %.0f rows a second, and only %.0f can be had; lower --row-cost",
				  rows_per_s, offer.offered_rows_per_s);
	if (offer.verdict != VERDICT_GRANTED)
		cli_fatal("the deadline is too short for this jitter and cost; raise --deadline");
}

static void
play_trace(Experiment *experiment)
{
	Trace *trace = trace_open(experiment->trace_path, &experiment->trace);
	TraceSummary summary = trace_survey(trace, NULL, NULL);
	TraceRow row;

	if (summary.span_us <= 0)
		cli_fatal("%s needs rows at two different times at least", trace_name(trace));
	begin(experiment, (double) summary.rows * 1e6 / (double) summary.span_us);
	if (summary.span_us > LONGEST_US)
		cli_warning("only the first 30 days of %s are played", trace_name(trace));
	while (trace_next(trace, &row) && row.offset_us <= LONGEST_US)
		simulated_reservation_send(&experiment->reserved, experiment->start_us + row.offset_us, 1);
	trace_close(trace);
}

static void
play_generated(Experiment *experiment)
{
	Arrivals arrivals;
	int64_t at_us;

	arrivals_bmodel(&arrivals, GENERATED_ROWS_PER_S, GENERATED_BIAS, GENERATED_US / 16, 1);
	begin(experiment, GENERATED_ROWS_PER_S);
	while ((at_us = arrivals_next_us(&arrivals)) < GENERATED_US)
		simulated_reservation_send(&experiment->reserved, experiment->start_us + at_us, 1);
}

static void
print_summary(const Experiment *experiment)
{
	const Reservation *current = &experiment->reserved.current;
	double reviews = fmax(1, (double) experiment->reviews);

	puts("jitter_s,rate,buffer_rows,delay_bound_ms,latency_p50_ms,latency_p99_ms,overflows,"
		 "underflows,adaptations,robustness_s,steady_share");
	printf("%g,%.1f,%.0f,%.0f,%.1f,%.1f,%" PRId64 ",%" PRId64 ",%" PRId64 ",%.1f,%.3f\n",
		   (double) current->declared.jitter_us / 1e6, current->declared.rows_per_s,
		   experiment->buffer_rows / reviews, (double) current->terms.delay_bound_us / 1000,
		   latency_quantile_us(&experiment->stream.latency, 0.5) / 1000,
		   latency_quantile_us(&experiment->stream.latency, 0.99) / 1000, current->overflows,
		   current->underflows, current->adaptations,
		   reservation_robustness_s(current, experiment->simulation.now_us),
		   (double) experiment->steady_reviews / reviews);
}

int
robustness_main(int argc, char **argv)
{
	Experiment experiment = {
		.request = {.jitter_us = 1000000, .paced = true}, .deadline_us = 60000000, .row_us = 200};

	parse_options(&experiment, argc, argv);
	if (experiment.trace_path != NULL)
		play_trace(&experiment);
	else
		play_generated(&experiment);
	if (experiment.simulation.out_of_memory)
		cli_fatal("out of memory for the backlog");
	if (!experiment.timeline)
		print_summary(&experiment);
	simulation_remove(&experiment.simulation, &experiment.stream);
	simulation_end(&experiment.simulation);
	return EXIT_SUCCESS;
}
