/*
 * simulate.c
 *		Runs a simulated workload and reports on it.
 */
#include "cli/simulate/simulate.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/simulate/workload.h"
#include "core/roadmap.h"

static double
ratio(int64_t part, int64_t whole)
{
	return whole > 0 ? (double) part / (double) whole : 0;
}

static void
add_counts(SimulatedCounts *sum, const SimulatedCounts *counts, int sign)
{
	sum->arrived += sign * counts->arrived;
	sum->expired += sign * counts->expired;
	sum->filtered += sign * counts->filtered;
	sum->shed += sign * counts->shed;
	sum->processed += sign * counts->processed;
	sum->late += sign * counts->late;
	sum->batches += sign * counts->batches;
	sum->offered_us += sign * counts->offered_us;
	sum->processed_us += sign * counts->processed_us;
	sum->sum_frequency += sign * counts->sum_frequency;
	sum->sum_weight += sign * counts->sum_weight;
	sum->variance += sign * counts->variance;
}

/* Expired rows count as lost.  With no rows to go by, the utility stays as it was. */
static double
score(Source *source, const SimulatedCounts *counts)
{
	int64_t passed = counts->processed + counts->shed + counts->expired;

	if (passed > 0)
		source->utility = quality_utility(
			&source->wishes,
			(Quality){.frequency = counts->sum_frequency / (double) (passed + counts->filtered),
					  .keep = ratio(counts->processed, passed)});
	return source->utility;
}

/* Whether it lived in the period that ends at end_us, and had not been refused for good. */
static bool
is_present(const Workload *workload, const Source *source, int64_t end_us)
{
	return source->life.from_us < end_us && source->life.until_us > workload->reported_us &&
		   !(source->refused && source->next_admission_us == TIME_NEVER);
}

static void
print_period(Simulation *simulation, const ControlSample *sample)
{
	Workload *workload = simulation->observer;
	SimulatedCounts total = {0};
	double utility = 0;

	for (int i = 0; i < workload->count; i++)
	{
		Source *source = &workload->sources[i];
		SimulatedCounts counts = source->stream.counts;

		add_counts(&counts, &source->reported, -1);
		add_counts(&total, &counts, 1);
		if (is_present(workload, source, sample->at_us))
			utility += score(source, &counts);
		source->reported = source->stream.counts;
	}
	if (workload->reported_us == 0)
		puts("time_s,load,utilization,miss_ratio,shed_factor,error,signal,utility,admitting");
	printf("%.3f,%.4f,%.4f,%.5f,%.4f,%.4f,%.4f,%.3f,%d\n", (double) sample->at_us / 1e6,
		   total.offered_us / (double) (sample->at_us - workload->reported_us), sample->utilization,
		   sample->miss_ratio, sample->shed_factor, sample->error, sample->signal, utility,
		   sample->admitting);
	workload->reported_us = sample->at_us;
}

static void
print_totals(Workload *workload, int first, int count)
{
	double duration_us = (double) (workload->options->duration_us - workload->counted_from_us);
	SimulatedCounts total = {0};
	LatencyHistogram latency = {0};
	int64_t refused = 0;
	double utility_lost = 0;

	for (int i = first; i < first + count; i++)
	{
		Source *source = &workload->sources[i];

		add_counts(&total, &source->stream.counts, 1);
		latency_merge(&latency, &source->stream.latency);
		refused += source->refused_rows;
		utility_lost += source->wishes.priority - score(source, &source->stream.counts);
	}
	printf("%.4f,%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64
		   ",%" PRId64,
		   total.offered_us / duration_us, total.arrived, total.processed - total.late, total.late,
		   total.expired, total.shed, total.filtered, refused, total.batches);
	printf(",%.6f,%.4f,%.4f,%.4f,%.5f,%.1f,%.1f\n",
		   ratio(total.late + total.expired, total.processed + total.expired),
		   ratio(total.shed + total.expired, total.arrived),
		   total.processed_us / fmax(duration_us, (double) (workload->simulation.now_us -
															workload->counted_from_us)),
		   utility_lost, sqrt(total.variance) / fmax(1, total.sum_weight),
		   latency_quantile_us(&latency, 0.5) / 1000, latency_quantile_us(&latency, 0.99) / 1000);
}

static void
print_report(Workload *workload)
{
	bool by_stream = workload->options->report == REPORT_STREAMS;

	printf("%sload,arrived,on_time,late,expired,shed,filtered,refused,batches,late_share,"
		   "lost_share,capacity_used,utility_lost,count_error,latency_p50_ms,latency_p99_ms\n",
		   by_stream ? "stream,deadline_ms,priority,max_loss," : "");
	if (!by_stream)
		print_totals(workload, 0, workload->count);
	for (int i = 0; by_stream && i < workload->count; i++)
	{
		const FlowSpec *spec = &workload->sources[i].wishes;

		printf("%d,%g,%g,%g,", i + 1, (double) spec->deadline_us / 1000, spec->priority,
			   spec->max_loss);
		print_totals(workload, i, 1);
	}
}

int
simulate_main(int argc, char **argv)
{
	SimulateOptions options = simulate_options_parse(argc, argv);
	Workload workload;

	if (options.report == REPORT_PERIODS && options.config.control_period_us >= options.duration_us)
		cli_usage_error("--report=periods needs a --duration longer than the control period");
	workload_create(&workload, &options);
	if (options.report == REPORT_PERIODS)
	{
		workload.simulation.on_period = print_period;
		workload.simulation.observer = &workload;
	}
	workload_send(&workload);
	if (options.report != REPORT_PERIODS)
	{
		workload_drain(&workload);
		print_report(&workload);
	}
	workload_destroy(&workload);
	return EXIT_SUCCESS;
}
