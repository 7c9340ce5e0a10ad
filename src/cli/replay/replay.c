/*
 * replay.c
 *		The command "dsqos replay": turns its options into a schedule, and has it sent.
 */
#include "cli/replay/replay.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/replay/sender.h"

#define DEFAULT_RATE 1000
#define DEFAULT_DURATION_US 10000000
#define DEFAULT_BIAS 0.7
#define DEFAULT_MAX_LAG_US 10000000
#define MAX_LENGTH_US 1e17

typedef enum Model
{
	MODEL_UNSET = -1,
	MODEL_POISSON,
	MODEL_BMODEL
} Model;

/* A number is 0 until its option is given. */
typedef struct Replay
{
	const char *stream;
	const char *trace_path;
	Model model;
	double rate;
	double bias;
	double speed;
	double copies;
	int64_t duration_us;
	int64_t span_us;
	bool fit;
	bool has_trace_option;
	ConnectionOptions connection;
	TraceOptions trace;
	ColumnOptions columns;
	SenderOptions sender;
} Replay;

enum
{
	OPTION_MODEL = 1000,
	OPTION_BIAS,
	OPTION_SPAN,
	OPTION_SEED,
	OPTION_SPEED,
	OPTION_MULTIPLY,
	OPTION_FIT,
	OPTION_SEQUENCE_COLUMN,
	OPTION_KEY_COLUMN,
	OPTION_KEYS,
	OPTION_SENT_COLUMN,
	OPTION_DUE_COLUMN,
	OPTION_SET,
	OPTION_TICK,
	OPTION_BATCH_ROWS,
	OPTION_MAX_LAG
};

static const struct option options[] = {
	{"rate", required_argument, NULL, 'r'},
	{"duration", required_argument, NULL, 'T'},
	{"model", required_argument, NULL, OPTION_MODEL},
	{"bias", required_argument, NULL, OPTION_BIAS},
	{"span", required_argument, NULL, OPTION_SPAN},
	{"seed", required_argument, NULL, OPTION_SEED},
	{"trace", required_argument, NULL, 'f'},
	{"speed", required_argument, NULL, OPTION_SPEED},
	{"multiply", required_argument, NULL, OPTION_MULTIPLY},
	{"fit", no_argument, NULL, OPTION_FIT},
	{"sequence-column", required_argument, NULL, OPTION_SEQUENCE_COLUMN},
	{"key-column", required_argument, NULL, OPTION_KEY_COLUMN},
	{"keys", required_argument, NULL, OPTION_KEYS},
	{"sent-column", required_argument, NULL, OPTION_SENT_COLUMN},
	{"due-column", required_argument, NULL, OPTION_DUE_COLUMN},
	{"set", required_argument, NULL, OPTION_SET},
	{"tick", required_argument, NULL, OPTION_TICK},
	{"batch-rows", required_argument, NULL, OPTION_BATCH_ROWS},
	{"max-lag", required_argument, NULL, OPTION_MAX_LAG},
	{"quiet", no_argument, NULL, 'q'},
	TRACE_OPTIONS,
	CONNECTION_OPTIONS,
	{NULL, 0, NULL, 0}};

static const char help[] =
	"dsqos replay sends generated load or a CSV trace to a stream, on schedule.\n\n"
	"Usage:\n  dsqos replay [OPTION]... STREAM\n\n"
	"Generated load:\n"
	"  -r, --rate=ROWS          mean rows a second (default: 1000)\n"
	"  -T, --duration=TIME      such as 500ms, 30s or 2min (default: 10s)\n"
	"      --model=MODEL        poisson (default), or bmodel for bursts\n"
	"      --bias=SHARE         of bmodel, from 0.5 (even) to 1 (default: 0.7)\n"
	"      --span=TIME          bmodel meets the rate over each span (default: the duration)\n"
	"      --seed=NUMBER        for times and keys (default: 1)\n\n"
	"A trace, whose columns go to the stream's columns of the same names:\n"
	"  -f, --trace=FILE         CSV, perhaps gzipped; - is standard input\n"
	"      --speed=FACTOR       play this many times faster, or \"max\" (default: 1)\n"
	"  -r, --rate=ROWS          instead, the speed that gives this mean rate\n"
	"      --multiply=FACTOR    send each row this many times (default: 1)\n"
	"  -T, --duration=TIME      stop after this long\n"
	"      --fit                play all of it in the duration; --rate then sets --multiply\n"
	/* clang-format off */
	TRACE_OPTIONS_HELP "\n"
	/* clang-format on */
	"Columns, which otherwise take their defaults:\n"
	"      --sequence-column=NAME  gets 1, 2, 3 and so on\n"
	"      --key-column=NAME    gets a random number from 1 to --keys\n"
	"      --keys=COUNT         (default: 1000)\n"
	"      --sent-column=NAME   gets the time when the row was sent\n"
	"      --due-column=NAME    gets the time when it was scheduled\n"
	"      --set=NAME=VALUE     gets this value\n\n"
	"Sending:\n"
	"      --tick=TIME          gather rows for this long between commits (default: 5ms)\n"
	"      --batch-rows=COUNT   the most rows in a commit (default: 20000)\n"
	"      --max-lag=TIME       give up rows that fall this far behind (default: 10s)\n"
	"  -q, --quiet              show no progress on a terminal\n\n" CONNECTION_OPTIONS_HELP;

static void
add_fill(ColumnOptions *columns, FillKind kind, char *argument)
{
	Fill fill = {.kind = kind, .column = argument};

	if (kind == FILL_CONSTANT)
	{
		char *equals = strchr(argument, '=');

		if (equals == NULL)
			cli_usage_error("--set needs NAME=VALUE, not \"%s\"", argument);
		*equals = '\0';
		fill.constant = equals + 1;
	}
	columns->fills = cli_realloc(columns->fills, (size_t) (columns->fill_count + 1) * sizeof(Fill));
	columns->fills[columns->fill_count++] = fill;
}

static bool
column_option(ColumnOptions *columns, int option, char *value)
{
	if (option == OPTION_SEQUENCE_COLUMN)
		add_fill(columns, FILL_SEQUENCE, value);
	else if (option == OPTION_KEY_COLUMN)
		add_fill(columns, FILL_KEY, value);
	else if (option == OPTION_SENT_COLUMN)
		add_fill(columns, FILL_SENT, value);
	else if (option == OPTION_DUE_COLUMN)
		add_fill(columns, FILL_DUE, value);
	else if (option == OPTION_SET)
		add_fill(columns, FILL_CONSTANT, value);
	else if (option == OPTION_KEYS)
		columns->keys = option_integer("--keys", value, 1, INT64_MAX);
	else if (option == OPTION_SEED)
		columns->seed = (uint64_t) option_integer("--seed", value, 0, INT64_MAX);
	else
		return false;
	return true;
}

static bool
sender_option(SenderOptions *sender, int option, const char *value)
{
	if (option == OPTION_TICK)
		sender->tick_us = option_duration_us("--tick", value);
	else if (option == OPTION_BATCH_ROWS)
		sender->batch_rows = option_integer("--batch-rows", value, 1, 1000000);
	else if (option == OPTION_MAX_LAG)
		sender->max_lag_us = option_duration_us("--max-lag", value);
	else if (option == 'q')
		sender->progress = false;
	else
		return false;
	return true;
}

static void
load_option(Replay *replay, int option, const char *value)
{
	static const char *const models[] = {"poisson", "bmodel", NULL};

	if (option == 'r')
		replay->rate = option_number("--rate", value, 1e-3, 1e8);
	else if (option == 'T')
		replay->duration_us = option_duration_us("--duration", value);
	else if (option == OPTION_MODEL)
		replay->model = (Model) option_choice("--model", value, models);
	else if (option == OPTION_BIAS)
		replay->bias = option_number("--bias", value, 0.5, 1);
	else if (option == OPTION_SPAN)
		replay->span_us = option_duration_us("--span", value);
	else if (option == 'f')
		replay->trace_path = value;
	else if (option == OPTION_SPEED)
		replay->speed =
			strcmp(value, "max") == 0 ? INFINITY : option_number("--speed", value, 1e-6, 1e12);
	else if (option == OPTION_MULTIPLY)
		replay->copies = option_number("--multiply", value, 1e-6, 1e6);
	else if (option == OPTION_FIT)
		replay->fit = true;
}

/* An option that would have no effect is refused, as its user expects one. */
static void
check_combination(const Replay *replay)
{
	bool shapes_bursts = replay->bias > 0 || replay->span_us > 0;

	if (replay->trace_path == NULL &&
		(replay->speed > 0 || replay->copies > 0 || replay->fit || replay->has_trace_option))
		cli_usage_error("options for a trace need --trace");
	if (replay->trace_path != NULL && (replay->model != MODEL_UNSET || shapes_bursts))
		cli_usage_error("--model, --bias and --span cannot be used with --trace");
	if (shapes_bursts && replay->model != MODEL_BMODEL)
		cli_usage_error("--bias and --span need --model bmodel");
	if (replay->speed > 0 && (replay->rate > 0 || replay->fit))
		cli_usage_error("--speed cannot be used with --rate or --fit, which set the speed");
	if (isinf(replay->speed) && (replay->duration_us > 0 || replay->sender.max_lag_us > 0))
		cli_usage_error("--speed max has no schedule, so it takes no --duration or --max-lag");
	if (replay->fit && replay->duration_us == 0)
		cli_usage_error("--fit needs --duration");
	if (replay->fit && replay->rate > 0 && replay->copies > 0)
		cli_usage_error("with --fit, give --rate or --multiply but not both");
	if (replay->sender.tick_us >=
		(replay->sender.max_lag_us > 0 ? replay->sender.max_lag_us : DEFAULT_MAX_LAG_US))
		cli_usage_error("--tick must be shorter than --max-lag");
}

static void
parse_options(Replay *replay, int argc, char **argv)
{
	int option;

	while ((option = option_next(argc, argv, "f:qr:T:" CONNECTION_LETTERS, options, help)) != -1)
	{
		if (trace_option(&replay->trace, option, optarg))
			replay->has_trace_option = true;
		else if (!connection_option(&replay->connection, option, optarg) &&
				 !column_option(&replay->columns, option, optarg) &&
				 !sender_option(&replay->sender, option, optarg))
			load_option(replay, option, optarg);
	}
	if (optind == argc)
		cli_usage_error("no stream given");
	if (optind + 1 < argc)
		cli_usage_error("too many arguments, starting with \"%s\"", argv[optind + 1]);
	check_combination(replay);
	replay->stream = argv[optind];
	replay->columns.date_order = replay->trace.style.date_order;
	if (replay->sender.max_lag_us == 0)
		replay->sender.max_lag_us = isinf(replay->speed) ? INT64_MAX : DEFAULT_MAX_LAG_US;
}

static void
plan_generated(Replay *replay, Schedule *schedule)
{
	double rate = replay->rate > 0 ? replay->rate : DEFAULT_RATE;

	schedule->end_us = replay->duration_us > 0 ? replay->duration_us : DEFAULT_DURATION_US;
	replay->sender.length_us = schedule->end_us;
	if (replay->model == MODEL_BMODEL)
		arrivals_bmodel(&schedule->arrivals, rate, replay->bias > 0 ? replay->bias : DEFAULT_BIAS,
						replay->span_us > 0 ? replay->span_us : schedule->end_us,
						replay->columns.seed);
	else
		arrivals_poisson(&schedule->arrivals, rate, replay->columns.seed);
}

static void
plan_trace(Replay *replay, Schedule *schedule, TraceSummary summary)
{
	double rows = (double) summary.rows;
	double span_us = (double) summary.span_us;

	if (summary.rows == 0)
		cli_fatal("%s: there are no rows below the header", trace_name(schedule->trace));
	if (summary.span_us == 0 && (replay->fit || replay->rate > 0))
		cli_fatal("%s: every row has the same time, so it has no rate to scale",
				  trace_name(schedule->trace));
	schedule->copies = replay->copies > 0 ? replay->copies : 1;
	schedule->speed = replay->speed > 0 ? replay->speed : 1;
	schedule->end_us = replay->duration_us > 0 && !replay->fit ? replay->duration_us : INT64_MAX;
	if (replay->fit)
		schedule->speed = span_us / (double) replay->duration_us;
	if (replay->fit && replay->rate > 0)
		schedule->copies = replay->rate * (double) replay->duration_us / 1e6 / rows;
	else if (replay->rate > 0)
		schedule->speed = replay->rate * span_us / 1e6 / (rows * schedule->copies);
	if (span_us / schedule->speed > MAX_LENGTH_US)
		cli_fatal("%s: at this speed the trace would last for thousands of years",
				  trace_name(schedule->trace));
	replay->sender.length_us = llround(fmin(span_us / schedule->speed, (double) schedule->end_us));
	replay->sender.expected_rows = llround(rows * schedule->copies);
}

int
replay_main(int argc, char **argv)
{
	Replay replay = {
		.model = MODEL_UNSET,
		.connection.encoding = "UTF8",
		.columns = {.keys = 1000, .seed = 1},
		.sender = {.tick_us = 5000, .batch_rows = 20000, .progress = isatty(STDERR_FILENO)}};
	Schedule schedule = {0};

	parse_options(&replay, argc, argv);
	if (replay.trace_path != NULL)
		schedule.trace = trace_open(replay.trace_path, &replay.trace);

	PGconn *connection = connection_open(&replay.connection);

	if (schedule.trace != NULL && trace_is_unicode(schedule.trace) &&
		PQsetClientEncoding(connection, "UTF8") != 0)
		exit(connection_report(connection, NULL));

	Columns *columns = columns_open(connection, replay.stream, schedule.trace, &replay.columns);

	if (schedule.trace != NULL)
	{
		columns_read_dates(columns, connection);
		plan_trace(&replay, &schedule, trace_survey(schedule.trace, columns_check, columns));
	}
	else
		plan_generated(&replay, &schedule);

	int status = sender_run(connection, &schedule, columns, &replay.sender);

	PQfinish(connection);
	columns_close(columns);
	if (schedule.trace != NULL)
		trace_close(schedule.trace);
	free(replay.columns.fills);
	return status;
}
