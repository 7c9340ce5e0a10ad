/*
 * workload.c
 *		Makes the streams of the paper's section 4.1, or equal ones, and feeds them.
 */
#include "cli/simulate/workload.h"

#include <math.h>
#include <stdlib.h>

#include "cli/options.h"

#define PAPER_RATE_CLASSES 4

/* In a whole run, on average.  Each is kept to the end, for the report. */
#define MOST_PASSING_SOURCES 100000

typedef struct Operator
{
	double cost_ms;
	double selectivity;
} Operator;

/* The sources born so far, less those that have been found to be gone. */
typedef struct Living
{
	int *indexes;
	int count;
	int born;
} Living;

/* One of the profiles in the paper's table 1, which gives no unit, as its pipeline cost h. */
static double
paper_row_us(Random *random)
{
	double s1 = random_uniform(random);
	double s2 = random_between(random, 1.5, 2.2);
	const Operator profiles[][4] = {{{0.5, s1}, {4, 0}},
									{{0.4, s1}, {2, s1}, {2.2, s1}, {4, 0}},
									{{0.4, s1}, {1.3, s2}, {1.5, s1}, {4, 0}},
									{{4, s1}, {1.5, s2}, {1.3, 0}}};
	const Operator *profile = profiles[random_bits(random) % CLI_LENGTH(profiles)];
	double reaching = 1;
	double cost_ms = 0;

	for (int i = 0; i < CLI_LENGTH(profiles[0]); i++)
	{
		cost_ms += reaching * profile[i].cost_ms;
		reaching *= profile[i].selectivity;
	}
	return cost_ms * 1000;
}

static double
class_value(const ClassList *list, int index)
{
	return list->values[index % list->count];
}

static void
describe(Workload *workload, Source *source, int index)
{
	const SimulateOptions *options = workload->options;
	Random *random = &workload->random;
	double frequency_weight = random_between(random, 0.1, 0.9);
	double arbitrary_weight = random_between(random, 0.1, 0.9);
	FlowSpec *spec = &source->stream.spec;

	*source = (Source){.rows_per_s = 1, .life = {0, TIME_NEVER}};
	source->stream.row_us = options->paper ? paper_row_us(random) : options->row_us;
	source->stream.pass_exponent = random_between(random, 0.5, 2);
	if (options->paper)
		source->rows_per_s /= (double) (1 + random_bits(random) % PAPER_RATE_CLASSES);
	source->next_admission_us =
		(int64_t) (random_uniform(random) *
				   (double) (options->admission_us == TIME_NEVER ? 0 : options->admission_us));

	*spec = (FlowSpec){.deadline_us = (int64_t) class_value(&options->deadlines_us, index),
					   .batch_timeout_us = 5000000,
					   .max_loss = class_value(&options->max_losses, index),
					   .priority = class_value(&options->priorities, index),
					   .drop_late = options->drop_late,
					   .min_frequency = 1,
					   .loss_step = 0.1,
					   .frequency_step = 0.1};
	if (options->roadmap != ROADMAP_NONE)
	{
		spec->min_frequency = 0.1;
		spec->loss_step = 0.2 * frequency_weight;
		spec->frequency_step = 0.2 - spec->loss_step;
	}
	source->wishes = *spec;
	if (options->roadmap == ROADMAP_ARBITRARY)
	{
		spec->loss_step = 0.2 * arbitrary_weight;
		spec->frequency_step = 0.2 - spec->loss_step;
	}
}

/* Returns its load, before the rates are scaled. */
static double
add_source(Workload *workload)
{
	Source *source;

	if (workload->count == workload->capacity)
	{
		workload->capacity = 2 * workload->capacity + 4;
		workload->sources =
			cli_realloc(workload->sources, sizeof(Source) * (size_t) workload->capacity);
	}
	source = &workload->sources[workload->count];
	describe(workload, source, workload->count++);
	return source->rows_per_s * source->stream.row_us / 1e6;
}

/* Gives the sources an end, and adds those born during the run.  Returns the load of the latter. */
static double
add_passing_sources(Workload *workload)
{
	const SimulateOptions *options = workload->options;
	double births = workload->count * (double) options->duration_us / (double) options->lifetime_us;
	double load = 0;
	Lifetimes lifetimes;
	Lifetime life;

	if (births > MOST_PASSING_SOURCES)
		cli_usage_error(
			"about %.0f streams would come and go, and the most is %d; raise --lifetime, or lower --duration or --streams",
			births, MOST_PASSING_SOURCES);
	lifetimes_start(&lifetimes, workload->count, options->lifetime_us,
					random_bits(&workload->random));
	for (int i = 0; (life = lifetimes_next(&lifetimes)).from_us < options->duration_us; i++)
	{
		if (i == workload->count)
			load += add_source(workload);
		workload->sources[i].life = life;
	}
	return load;
}

void
workload_create(Workload *workload, const SimulateOptions *options)
{
	double load = 0;

	*workload = (Workload){.options = options};
	random_seed(&workload->random, options->seed);
	if (!simulation_start(&workload->simulation, &options->config, &options->worker,
						  random_bits(&workload->random)))
		cli_fatal("out of memory");

	do
		load += add_source(workload);
	while (options->streams > 0 ? workload->count < options->streams : load < options->load);
	if (options->lifetime_us > 0)
	{
		int population = workload->count;

		load += add_passing_sources(workload);
		load *= (double) population / workload->count;
	}

	for (int i = 0; i < workload->count; i++)
	{
		Source *source = &workload->sources[i];
		FlowSpec spec = source->stream.spec;

		source->rows_per_s *= options->load / load;
		source->utility = spec.priority;
		if (!simulation_add(&workload->simulation, &source->stream, &spec))
			cli_fatal("out of memory");
	}
}

void
workload_destroy(Workload *workload)
{
	for (int i = 0; i < workload->count; i++)
		simulation_remove(&workload->simulation, &workload->sources[i].stream);
	simulation_end(&workload->simulation);
	free(workload->sources);
}

static void
end_warm_up(Workload *workload)
{
	workload->counted_from_us = workload->options->warm_up_us;
	simulation_run(&workload->simulation, workload->counted_from_us);
	for (int i = 0; i < workload->count; i++)
	{
		Source *source = &workload->sources[i];

		/* Rows that wait now are counted when they are taken, so they count as arrived. */
		source->stream.counts = (SimulatedCounts){.arrived = source->stream.backlog_rows};
		source->stream.latency = (LatencyHistogram){0};
		source->refused_rows = 0;
	}
}

static void
send_rows(Workload *workload, Source *source, int64_t at_us, int64_t rows)
{
	Simulation *simulation = &workload->simulation;
	int64_t admission_us = workload->options->admission_us;

	if (workload->counted_from_us < workload->options->warm_up_us &&
		at_us >= workload->options->warm_up_us)
		end_warm_up(workload);
	if (admission_us > 0 && at_us >= source->next_admission_us &&
		(rows > 0 || admission_us != TIME_NEVER))
	{
		simulation_run(simulation, at_us);
		source->refused = !simulation->sample.admitting;
		source->next_admission_us = admission_us == TIME_NEVER ? TIME_NEVER : at_us + admission_us;
	}
	if (source->refused)
		source->refused_rows += rows;
	else
		simulation_send(simulation, &source->stream, at_us, rows);
	if (simulation->out_of_memory)
		cli_fatal("out of memory for the backlog; lower --load or --duration");
}

/* TIME_NEVER once the source has gone. */
static int64_t
next_row_us(Source *source)
{
	int64_t at_us = source->life.from_us + arrivals_next_us(&source->arrivals);

	return at_us < source->life.until_us ? at_us : TIME_NEVER;
}

static void
send_generated(Workload *workload)
{
	const SimulateOptions *options = workload->options;
	FlowQueue queue = {0};
	QueueEntry *entry;

	if (!flow_queue_reserve(&queue, workload->count))
		cli_fatal("out of memory");
	for (int i = 0; i < workload->count; i++)
	{
		Source *source = &workload->sources[i];
		uint64_t seed = random_bits(&workload->random);
		int64_t until_us = source->life.until_us < options->duration_us ? source->life.until_us
																		: options->duration_us;

		if (options->bias > 0)
			arrivals_bmodel(&source->arrivals, source->rows_per_s, options->bias,
							until_us - source->life.from_us, seed);
		else
			arrivals_poisson(&source->arrivals, source->rows_per_s, seed);
		flow_queue_put(&queue, &source->next_row, next_row_us(source), i);
	}
	while ((entry = flow_queue_first(&queue)) != NULL && entry->key < options->duration_us)
	{
		Source *source = (Source *) entry;

		send_rows(workload, source, entry->key, 1);
		flow_queue_put(&queue, entry, next_row_us(source), entry->tie);
	}
	flow_queue_free(&queue);
}

/* NULL if none is alive.  at_us must not be before that of the last call. */
static Source *
pick_living(Workload *workload, Living *living, int64_t at_us)
{
	while (living->born < workload->count && workload->sources[living->born].life.from_us <= at_us)
		living->indexes[living->count++] = living->born++;
	while (living->count > 0)
	{
		int *index = &living->indexes[random_bits(&workload->random) % (uint64_t) living->count];

		if (at_us < workload->sources[*index].life.until_us)
			return &workload->sources[*index];
		*index = living->indexes[--living->count];
	}
	return NULL;
}

/* Each line goes to a living stream at random, and stands for as many rows as make up the load. */
static void
send_trace(Workload *workload)
{
	const SimulateOptions *options = workload->options;
	Trace *trace = trace_open(options->trace_path, &options->trace);
	TraceSummary summary = trace_survey(trace, NULL, NULL);
	double duration_us = (double) options->duration_us;
	double speed = options->speed > 0 ? options->speed : (double) summary.span_us / duration_us;
	double used_us = fmin(ceil(duration_us * speed), (double) summary.span_us);
	double mean_row_us = 0;
	double lines = 0;
	double owed = 0;
	Living living = {.indexes = cli_realloc(NULL, sizeof(int) * (size_t) workload->count)};
	TraceRow row;

	if (summary.span_us <= 0)
		cli_fatal("%s needs rows at two different times at least", trace_name(trace));
	while (trace_next(trace, &row) && (double) row.offset_us <= used_us)
		lines++;
	for (int i = 0; i < workload->count; i++)
		mean_row_us += workload->sources[i].stream.row_us / workload->count;

	trace_rewind(trace);
	while (trace_next(trace, &row) && (double) row.offset_us <= used_us)
	{
		int64_t at_us = (int64_t) ((double) row.offset_us / speed);
		Source *source = pick_living(workload, &living, at_us);

		owed += options->load * used_us / speed / mean_row_us / lines;
		if (source != NULL)
			send_rows(workload, source, at_us, (int64_t) owed);
		owed -= floor(owed);
	}
	free(living.indexes);
	trace_close(trace);
}

void
workload_send(Workload *workload)
{
	if (workload->options->trace_path != NULL)
		send_trace(workload);
	else
		send_generated(workload);
	if (workload->counted_from_us < workload->options->warm_up_us)
		end_warm_up(workload);
	simulation_run(&workload->simulation, workload->options->duration_us);
}

void
workload_drain(Workload *workload)
{
	Simulation *simulation = &workload->simulation;

	for (int i = 0; i < workload->count; i++)
		while (workload->sources[i].stream.backlog_rows > 0)
			simulation_run(simulation, simulation->now_us + 1000);
}
