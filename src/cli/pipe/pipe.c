/*
 * pipe.c
 *		The command "dsqos pipe": gathers a batch of lines, commits it, and starts again.
 */
#include "cli/pipe/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/pipe/delivery.h"
#include "cli/pipe/input.h"
#include "cli/pipe/stop.h"
#include "cli/pipe/totals.h"

#define DEFAULT_TICK_US 50000
#define OPTION_TICK 1000

static const struct option options[] = {
	{"tick", required_argument, NULL, OPTION_TICK}, CONNECTION_OPTIONS, {NULL, 0, NULL, 0}};

static const char help[] =
	"dsqos pipe stores the JSON lines of standard input in a stream, for as long as they come.\n\n"
	"Usage:\n  dsqos pipe [OPTION]... STREAM\n\n"
	"Each line is an object or an array of objects.  A bad one becomes a dead letter.\n"
	"It waits while the stream is full or the server is away.  On SIGINT, SIGTERM or\n"
	"SIGHUP it commits the lines that have come, and ends.\n\n"
	"Options:\n"
	"      --tick=TIME          gather lines for this long before a commit (default: 50ms)\n\n"
	/* clang-format off */
	CONNECTION_OPTIONS_HELP;
/* clang-format on */

static Input input;
static LineBatch batch;

static void
give_up(void)
{
	cli_error("stopped before the server had taken every line; those after last_line are left");
	totals_exit(EXIT_SERVER);
}

int
pipe_main(int argc, char **argv)
{
	ConnectionOptions connection = {.encoding = "UTF8", .watchful = true};
	int64_t tick_us = DEFAULT_TICK_US;
	int option;

	while ((option = option_next(argc, argv, CONNECTION_LETTERS, options, help)) != -1)
		if (!connection_option(&connection, option, optarg))
			tick_us = option_duration_us("--tick", optarg);
	if (optind == argc)
		cli_usage_error("no stream given");
	if (optind + 1 < argc)
		cli_usage_error(
			"too many arguments, starting with \"%s\"; the lines come from standard input",
			argv[optind + 1]);

	/* The connection must not get the descriptor of one of these three. */
	if (fcntl(STDIN_FILENO, F_GETFD) < 0)
		cli_fatal("standard input is closed");
	for (int output = STDOUT_FILENO; output <= STDERR_FILENO; output++)
		if (fcntl(output, F_GETFD) < 0 && open("/dev/null", O_WRONLY) != output)
			cli_fatal("could not open /dev/null: %s", strerror(errno));

	Delivery delivery = {.connection = connection_open(&connection), .stream = argv[optind]};

	delivery_check(&delivery);
	input_open(&input, PQclientEncoding(delivery.connection) == pg_char_to_encoding("UTF8"));
	stop_watch(give_up);
	while (!input.ended)
	{
		input_gather(&input, &batch, tick_us);
		delivery_send(&delivery, &batch);
		batch_clear(&batch);
	}
	PQfinish(delivery.connection);
	if (input.cut_short)
	{
		cli_warning("the last line had not ended, and is left out");
		totals_add((Totals){.unsent = 1});
	}
	totals_exit(input.failed ? EXIT_FAILURE : EXIT_SUCCESS);
}
