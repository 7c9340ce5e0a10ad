/*
 * main.c
 *		The dsqos program: picks a command and runs it.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/connection.h"
#include "cli/options.h"
#include "cli/pipe/pipe.h"
#include "cli/replay/replay.h"
#include "cli/simulate/robustness.h"
#include "cli/simulate/simulate.h"
#include "cli/top/top.h"

typedef struct Command
{
	const char *name;
	int (*run)(int argc, char **argv);
} Command;

static const Command commands[] = {
	{"pipe", pipe_main},         {"replay", replay_main},         {"top", top_main},
	{"simulate", simulate_main}, {"robustness", robustness_main},
};

static const char help[] =
	"dsqos is the client for the dsqos stream processing extension of PostgreSQL.\n\n"
	"Usage:\n  dsqos [CONNECTION-OPTION]... COMMAND [OPTION]...\n\n"
	"Commands:\n"
	"  pipe                     store JSON lines from standard input in a stream\n"
	"  replay                   send generated load or a CSV trace to a stream\n"
	"  top                      watch the streams and workers of a database\n"
	"  simulate                 try the controllers on a simulated worker\n"
	"  robustness               try a reservation's jitters on a simulated worker\n\n"
	"Options:\n"
	"  -V, --version            show the version, then exit\n"
	"  -?, --help               show this help, or a command's, then exit\n\n"
	/* clang-format off */
	CONNECTION_OPTIONS_HELP "\n"
	/* clang-format on */
	"Exit status is 0 on success, 1 for a bad option or file, 2 if the connection\n"
	"failed, and 3 if the server lacks the extension or the stream, refused a\n"
	"statement or did not take every row.\n";

/* Returns the command's place in argv.  Only connection options may come before it. */
static int
find_command(int argc, char **argv)
{
	static const struct option options[] = {CONNECTION_OPTIONS, {NULL, 0, NULL, 0}};
	int option = 0;

	while (option != -1)
		option = option_next(argc, argv, "+" CONNECTION_LETTERS, options, help);
	if (optind >= argc)
		cli_usage_error("no command given");

	int place = optind;

	optind = 0; /* unlike 1, this also makes getopt forget the "+" */
	return place;
}

static int
run(int argc, char **argv)
{
	int place = find_command(argc, argv);
	char *name = argv[place];

	/* With its name moved to the front, the command reads all the options as its own. */
	memmove(argv + 2, argv + 1, (size_t) (place - 1) * sizeof(char *));
	argv[1] = name;
	for (int i = 0; i < CLI_LENGTH(commands); i++)
	{
		if (strcmp(name, commands[i].name) == 0)
		{
			cli_command = name;
			return commands[i].run(argc - 1, argv + 1);
		}
	}
	cli_usage_error("unknown command \"%s\"", name);
}

int
main(int argc, char **argv)
{
	int status = run(argc, argv);

	if (fflush(stdout) != 0 || ferror(stdout))
		cli_fatal("could not write the output: %s", strerror(errno));
	return status;
}
