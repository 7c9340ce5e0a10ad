/*
 * options.c
 *		Reads and checks the options of "dsqos simulate".
 */
#include "cli/simulate/options.h"

#include <stdlib.h>
#include <string.h>

#include "cli/options.h"

enum
{
	OPTION_MODEL = 1000,
	OPTION_CONTROLLER,
	OPTION_ADAPTOR,
	OPTION_SCHEDULER,
	OPTION_CONTROL_PERIOD,
	OPTION_DURATION,
	OPTION_WARM_UP,
	OPTION_SEED,
	OPTION_REPORT,
	OPTION_LOAD,
	OPTION_BIAS,
	OPTION_TRACE,
	OPTION_SPEED,
	OPTION_STREAMS,
	OPTION_ROW_COST,
	OPTION_COST_ERROR,
	OPTION_STALLS,
	OPTION_DEADLINE,
	OPTION_PRIORITY,
	OPTION_MAX_LOSS,
	OPTION_ON_MISS,
	OPTION_ROADMAP,
	OPTION_LIFETIME,
	OPTION_ADMISSION
};

static const struct option known[] = {
	{"model", required_argument, NULL, OPTION_MODEL},
	{"controller", required_argument, NULL, OPTION_CONTROLLER},
	{"adaptor", required_argument, NULL, OPTION_ADAPTOR},
	{"scheduler", required_argument, NULL, OPTION_SCHEDULER},
	{"control-period", required_argument, NULL, OPTION_CONTROL_PERIOD},
	{"duration", required_argument, NULL, OPTION_DURATION},
	{"warm-up", required_argument, NULL, OPTION_WARM_UP},
	{"seed", required_argument, NULL, OPTION_SEED},
	{"report", required_argument, NULL, OPTION_REPORT},
	{"load", required_argument, NULL, OPTION_LOAD},
	{"bias", required_argument, NULL, OPTION_BIAS},
	{"trace", required_argument, NULL, OPTION_TRACE},
	{"speed", required_argument, NULL, OPTION_SPEED},
	{"streams", required_argument, NULL, OPTION_STREAMS},
	{"row-cost", required_argument, NULL, OPTION_ROW_COST},
	{"cost-error", required_argument, NULL, OPTION_COST_ERROR},
	{"stalls", required_argument, NULL, OPTION_STALLS},
	{"deadline", required_argument, NULL, OPTION_DEADLINE},
	{"priority", required_argument, NULL, OPTION_PRIORITY},
	{"max-loss", required_argument, NULL, OPTION_MAX_LOSS},
	{"on-miss", required_argument, NULL, OPTION_ON_MISS},
	{"roadmap", required_argument, NULL, OPTION_ROADMAP},
	{"lifetime", required_argument, NULL, OPTION_LIFETIME},
	{"admission", required_argument, NULL, OPTION_ADMISSION},
	TRACE_OPTIONS,
	{NULL, 0, NULL, 0},
};

static const char help[] =
	"dsqos simulate runs the scheduler and controllers on a simulated worker, and\n"
	"prints the results as CSV.  It needs no server.\n\n"
	"Usage:\n  dsqos simulate [OPTION]...\n\n"
	"The run:\n"
	"      --model=NAME         worker: batches, overhead and noise (default);\n"
	"                           paper: a row at a time, with the paper's costs and rates\n"
	"      --duration=TIME      for which rows arrive (default: 30s; paper: 400s)\n"
	"      --warm-up=TIME       leave this much of the start out of the totals\n"
	"      --seed=N             the same seed gives the same run (default: 1)\n"
	"      --report=NAME        a line for: summary (default), streams or periods\n\n"
	"Control:\n"
	"      --controller=NAME    predictive (default), pi, static or off\n"
	"      --adaptor=NAME       utility (default) or uniform\n"
	"      --scheduler=NAME     edf (default), rdm, fifo, or plain-edf, which sets no\n"
	"                           overloaded stream aside\n"
	"      --control-period=TIME  (default: 250ms; paper: 5s)\n"
	"      --admission=TIME     each stream asks for admission this often, and sends\n"
	"                           nothing while it is refused (default: never)\n"
	"      --admission=once     each asks when it first sends, and the answer stands\n\n"
	"Streams, which take the values of a comma-separated LIST in turn:\n"
	"      --streams=N          (default: 4; paper: as many as make up the load)\n"
	"      --lifetime=TIME      streams come and go, N at a time on average, with\n"
	"                           heavy-tailed lifetimes of this mean (default: they stay)\n"
	"      --deadline=LIST      (default: 250ms,500ms,1s,2s)\n"
	"      --priority=LIST      (default: 1)\n"
	"      --max-loss=LIST      (default: 1)\n"
	"      --on-miss=NAME       drop (default) or process\n"
	"      --roadmap=NAME       none (default); owner: random update thresholds, and steps\n"
	"                           that follow random weights; arbitrary: steps that do not\n\n"
	"Costs:\n"
	"      --row-cost=MICROSECONDS  for the model worker (default: 20)\n"
	"      --stalls=N           of 10 to 30 ms, a second (default: 0.5; paper: 0)\n"
	"      --cost-error=K       the paper's k: 0 for exact costs, 2 for 0.5 to 1.5 times\n"
	"                           the profile, 4 for 0.1 to 4.1 times\n\n"
	"Arrivals, which are Poisson by default:\n"
	"      --load=X             their mean cost, as a multiple of capacity (default: 1.4)\n"
	"      --bias=B             b-model bursts, from 0.5 (even) to 1; the paper uses 0.7\n"
	"      --trace=FILE         the times in a CSV file, with rows scaled to the load\n"
	"      --speed=X            of the trace (default: all of it within the duration)\n" TRACE_OPTIONS_HELP;

static int
choose(const char *name, const char *first, const char *second, const char *third)
{
	return option_choice(name, optarg, (const char *const[]){first, second, third, NULL});
}

/* A max of 0 stands for a list of durations. */
static ClassList
parse_list(const char *name, double min, double max)
{
	ClassList list = {0};

	for (const char *rest = optarg; rest != NULL;)
	{
		const char *comma = strchr(rest, ',');
		char *item = cli_format("%.*s", (int) strcspn(rest, ","), rest);

		if (list.count == MOST_CLASSES)
			cli_usage_error("%s takes at most %d values", name, MOST_CLASSES);
		list.values[list.count++] =
			max > 0 ? option_number(name, item, min, max) : (double) option_duration_us(name, item);
		free(item);
		rest = comma != NULL ? comma + 1 : NULL;
	}
	return list;
}

static bool
parse_control(SimulateOptions *options, int option)
{
	static const char *const controllers[] = {"predictive", "pi", "static", "off", NULL};
	static const char *const schedulers[] = {"edf", "rdm", "fifo", "plain-edf", NULL};
	EngineConfig *config = &options->config;

	if (option == OPTION_CONTROLLER)
		config->controller = (ControllerKind) option_choice("--controller", optarg, controllers);
	else if (option == OPTION_ADAPTOR)
		config->adaptor = (AdaptorKind) choose("--adaptor", "utility", "uniform", NULL);
	else if (option == OPTION_SCHEDULER)
		config->scheduler = (SchedulerKind) option_choice("--scheduler", optarg, schedulers);
	else if (option == OPTION_CONTROL_PERIOD)
		config->control_period_us = option_duration_us("--control-period", optarg);
	else if (option == OPTION_ADMISSION)
		options->admission_us = strcmp(optarg, "once") == 0
									? TIME_NEVER
									: option_duration_us("--admission, if not \"once\",", optarg);
	else
		return false;
	return true;
}

static bool
parse_streams(SimulateOptions *options, int option)
{
	if (option == OPTION_STREAMS)
		options->streams = (int) option_integer("--streams", optarg, 1, 20000);
	else if (option == OPTION_LIFETIME)
		options->lifetime_us = option_duration_us("--lifetime", optarg);
	else if (option == OPTION_DEADLINE)
		options->deadlines_us = parse_list("--deadline", 0, 0);
	else if (option == OPTION_PRIORITY)
		options->priorities = parse_list("--priority", 1e-6, 1e6);
	else if (option == OPTION_MAX_LOSS)
		options->max_losses = parse_list("--max-loss", 0, 1);
	else if (option == OPTION_ON_MISS)
		options->drop_late = choose("--on-miss", "drop", "process", NULL) == 0;
	else if (option == OPTION_ROADMAP)
		options->roadmap = (RoadmapKind) choose("--roadmap", "none", "owner", "arbitrary");
	else if (option == OPTION_ROW_COST)
		options->row_us = option_number("--row-cost", optarg, 0.1, 1e6);
	else
		return false;
	return true;
}

static bool
parse_run(SimulateOptions *options, int option)
{
	if (option == OPTION_MODEL)
		options->paper = choose("--model", "worker", "paper", NULL) == 1;
	else if (option == OPTION_DURATION)
		options->duration_us = option_duration_us("--duration", optarg);
	else if (option == OPTION_WARM_UP)
		options->warm_up_us = option_duration_us("--warm-up", optarg);
	else if (option == OPTION_SEED)
		options->seed = (uint64_t) option_integer("--seed", optarg, 0, INT64_MAX);
	else if (option == OPTION_REPORT)
		options->report = (ReportKind) choose("--report", "summary", "streams", "periods");
	else if (option == OPTION_LOAD)
		options->load = option_number("--load", optarg, 0.001, 50);
	else if (option == OPTION_BIAS)
		options->bias = option_number("--bias", optarg, 0.5, 1);
	else if (option == OPTION_TRACE)
		options->trace_path = optarg;
	else if (option == OPTION_SPEED)
		options->speed = option_number("--speed", optarg, 1e-6, 1e9);
	else
		return false;
	return true;
}

/* A negative stalls_per_s or cost_error was not given. */
static void
apply_model(SimulateOptions *options, double stalls_per_s, int cost_error)
{
	static const double spread[][2] = {{0, 0}, {0.5, 0.5}, {0.9, 3.1}};
	SimulatedWorker *worker = &options->worker;

	*worker = simulated_busy_worker;
	if (options->paper)
		*worker = (SimulatedWorker){.most_rows = 1,
									.shortest_stall_us = worker->shortest_stall_us,
									.longest_stall_us = worker->longest_stall_us};
	if (stalls_per_s >= 0)
		worker->stalls_per_s = stalls_per_s;
	if (cost_error >= 0)
	{
		worker->low_cost = spread[cost_error][0];
		worker->high_cost = spread[cost_error][1];
	}

	if (options->duration_us == 0)
		options->duration_us = options->paper ? 400000000 : 30000000;
	if (options->config.control_period_us == 0)
		options->config.control_period_us = options->paper ? 5000000 : 250000;
	if (options->streams == 0 && !options->paper)
		options->streams = 4;
	if (options->row_us == 0)
		options->row_us = 20;
}

SimulateOptions
simulate_options_parse(int argc, char **argv)
{
	SimulateOptions options = {
		.config = {.target_utilization = 0.9, .pi_alpha = 0.5, .pi_beta = 0.15, .pi_window = 4},
		.seed = 1,
		.load = 1.4,
		.deadlines_us = {4, {250000, 500000, 1000000, 2000000}},
		.priorities = {1, {1}},
		.max_losses = {1, {1}},
		.drop_late = true};
	double stalls_per_s = -1;
	int cost_error = -1;
	int option;

	while ((option = option_next(argc, argv, "", known, help)) != -1)
	{
		if (option == OPTION_STALLS)
			stalls_per_s = option_number("--stalls", optarg, 0, 20);
		else if (option == OPTION_COST_ERROR)
			cost_error = choose("--cost-error", "0", "2", "4");
		else if (!parse_control(&options, option) && !parse_streams(&options, option) &&
				 !parse_run(&options, option))
			trace_option(&options.trace, option, optarg);
	}

	if (optind < argc)
		cli_usage_error("unexpected argument \"%s\"; give a trace with --trace", argv[optind]);
	if (options.trace_path != NULL && options.bias > 0)
		cli_usage_error("--trace and --bias cannot be used together");
	if (options.trace_path == NULL && options.speed > 0)
		cli_usage_error("--speed needs --trace");
	if (options.paper && options.row_us > 0)
		cli_usage_error("--row-cost cannot be used with --model=paper, which has its own costs");
	apply_model(&options, stalls_per_s, cost_error);
	if (options.warm_up_us >= options.duration_us)
		cli_usage_error("--warm-up must be shorter than --duration");
	if (options.warm_up_us > 0 && options.report == REPORT_PERIODS)
		cli_usage_error("--warm-up cannot be used with --report=periods, which has no totals");
	return options;
}
