/*
 * main.c
 *		The dsqos program: picks a command and runs it.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "cli/replay.h"
#include "cli/robustness.h"
#include "cli/simulate.h"
#include "cli/top.h"

typedef struct Command
{
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} Command;

static const Command commands[] = {
	{"replay", replay_main, "send generated load or a CSV trace to a stream"},
	{"top", top_main, "watch the streams and workers of a database"},
	{"simulate", simulate_main, "try the controllers on a simulated worker"},
	{"robustness", robustness_main, "try a reservation's jitters on a simulated worker"},
	{NULL, NULL, NULL},
};

static void
print_help(void)
{
	puts("dsqos is the client for the dsqos stream processing extension of PostgreSQL.\n\n"
		 "Usage:\n  dsqos COMMAND [OPTION]...\n\nCommands:");
	for (const Command *command = commands; command->name != NULL; command++)
		printf("  %-14s %s\n", command->name, command->summary);
	puts("\nOptions:\n"
		 "  -V, --version  show the version, then exit\n"
		 "  -?, --help     show this help, or a command's, then exit\n\n"
		 "Exit status is 0 on success, 1 for a bad option or file, 2 if the connection\n"
		 "failed, and 3 if the server refused a statement or did not take every row.");
}

static int
run(int argc, char **argv)
{
	if (argc < 2)
		cli_usage_error("no command given");
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-?") == 0)
	{
		print_help();
		return EXIT_SUCCESS;
	}
	if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
	{
		cli_print_version();
		return EXIT_SUCCESS;
	}
	for (const Command *command = commands; command->name != NULL; command++)
	{
		if (strcmp(argv[1], command->name) == 0)
		{
			cli_command = command->name;
			return command->run(argc - 1, argv + 1);
		}
	}
	if (argv[1][0] == '-')
		cli_usage_error("a command must come before the option %s", argv[1]);
	cli_usage_error("unknown command \"%s\"", argv[1]);
}

int
main(int argc, char **argv)
{
	int status = run(argc, argv);

	if (fflush(stdout) != 0 || ferror(stdout))
		cli_fatal("could not write the output: %s", strerror(errno));
	return status;
}
