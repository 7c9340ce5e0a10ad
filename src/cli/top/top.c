/*
 * top.c
 *		The command "dsqos top": a live view of a database's streams and workers.
 */
#include "cli/top/top.h"

#include <curses.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/top/page.h"

/* Bounds the wait after a resize whose signal came just before poll(). */
#define MAX_WAIT_MS 500

enum
{
	OPTION_ONCE = 1000,
	OPTION_SORT
};

static const struct option options[] = {{"once", no_argument, NULL, OPTION_ONCE},
										{"interval", required_argument, NULL, 'i'},
										{"sort", required_argument, NULL, OPTION_SORT},
										CONNECTION_OPTIONS,
										{NULL, 0, NULL, 0}};

static const char help[] =
	"dsqos top shows a database's streams and workers, live.\n\n"
	"Usage:\n  dsqos top [OPTION]... [DBNAME [USERNAME]]\n\n"
	"Options:\n"
	"      --once               print plain text once, as when not on a terminal\n"
	"  -i, --interval=TIME      between samples (default: 1s)\n"
	"      --sort=KEY           latency (default), backlog, rate, shed or name\n\n"
	"Keys: q quits, s changes the order, and the arrows, Page Up, Page Down, Home\n"
	"and End scroll.\n\n" CONNECTION_OPTIONS_HELP;

static void
print_line(int line, LineStyle style, const char *text)
{
	(void) line;
	(void) style;
	puts(text);
}

static void
paint_line(int line, LineStyle style, const char *text)
{
	attr_t emphasis = style == LINE_HEADING ? A_REVERSE : style == LINE_LATE ? A_BOLD : A_NORMAL;

	move(line, 0);
	clrtoeol();
	addstr(text);
	mvchgat(line, 0, -1, emphasis, (short) (style >= LINE_SHEDDING ? style : 0), NULL);
}

static void
start_screen(void)
{
	const char *terminal = getenv("TERM");

	if (newterm(NULL, stdout, stdin) == NULL)
		cli_fatal("cannot drive a terminal of type \"%s\"; set TERM, or use --once",
				  terminal != NULL ? terminal : "");
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	if (has_colors() && getenv("NO_COLOR") == NULL)
	{
		start_color();
		use_default_colors();
		init_pair(LINE_SHEDDING, COLOR_YELLOW, -1);
		init_pair(LINE_LATE, COLOR_RED, -1);
	}
}

/* Returns false to quit. */
static bool
take_keys(Page *page)
{
	for (int key = getch(); key != ERR; key = getch())
	{
		if (key == 'q' || key == 'Q')
			return false;
		if (key == 's')
			page->sort = (page->sort + 1) % SORT_KEYS;
		if (key == 's' || key == KEY_HOME || key == 'g')
			page->first_stream = 0;
		else if (key == KEY_END || key == 'G')
			page->first_stream = INT_MAX / 2;
		else if (key == KEY_DOWN || key == 'j')
			page->first_stream++;
		else if (key == KEY_UP || key == 'k')
			page->first_stream--;
		else if (key == KEY_NPAGE || key == ' ')
			page->first_stream += page->shown_streams;
		else if (key == KEY_PPAGE)
			page->first_stream -= page->shown_streams;
	}
	return true;
}

static void
watch(Sampler *sampler, Page *page, int64_t interval_us)
{
	int64_t next_us = cli_now_us() + interval_us;

	page->emit = paint_line;
	start_screen();
	while (take_keys(page))
	{
		if (cli_now_us() >= next_us)
		{
			sampler_ask(sampler);
			next_us = cli_now_us() + interval_us;
		}
		erase();
		getmaxyx(stdscr, page->height, page->width);
		page_draw(page, sampler);
		refresh();

		struct pollfd events[2] = {{.fd = STDIN_FILENO, .events = POLLIN}};

		/* A large sample comes in many reads, and only the last changes the screen. */
		do
		{
			int64_t wait_ms = (next_us - cli_now_us()) / 1000 + 1;

			events[1] = sampler_awaited(sampler);
			poll(events, 2, wait_ms < 0 ? 0 : wait_ms > MAX_WAIT_MS ? MAX_WAIT_MS : (int) wait_ms);
		} while (events[1].revents != 0 && !sampler_advance(sampler) && events[0].revents == 0);
		if (events[0].revents & (POLLHUP | POLLERR | POLLNVAL))
			break;
	}
	endwin();
}

/* A mistake in the options should end the program, not be retried for ever. */
static int
take_first_sample(Sampler *sampler)
{
	sampler_ask(sampler);
	while (sampler->phase != SAMPLER_IDLE)
	{
		struct pollfd event = sampler_awaited(sampler);

		if (poll(&event, 1, -1) > 0)
			sampler_advance(sampler);
	}
	if (sampler->problem == NULL)
		return EXIT_SUCCESS;
	cli_error("%s", sampler->problem);
	return PQstatus(sampler->connection) == CONNECTION_OK ? EXIT_SERVER : EXIT_CONNECTION;
}

int
top_main(int argc, char **argv)
{
	ConnectionOptions connection = {.encoding = "auto"};
	Page page = {.emit = print_line};
	bool once = !isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO);
	int64_t interval_us = 1000000;
	int option;

	/* Only the character set: the server writes numbers with a point in every locale. */
	setlocale(LC_CTYPE, "");
	while ((option = option_next(argc, argv, "i:" CONNECTION_LETTERS, options, help)) != -1)
	{
		if (option == OPTION_ONCE)
			once = true;
		else if (option == 'i')
			interval_us = option_duration_us("--interval", optarg);
		else if (option == OPTION_SORT)
			page.sort = (SortKey) option_choice("--sort", optarg, sort_key_names);
		else
			connection_option(&connection, option, optarg);
	}
	if (optind < argc && connection.dbname == NULL)
		connection.dbname = argv[optind++];
	if (optind < argc && connection.user == NULL)
		connection.user = argv[optind++];
	if (optind < argc)
		cli_usage_error("too many arguments, starting with \"%s\"", argv[optind]);

	Sampler sampler = {.options = &connection, .connection = connection_open(&connection)};
	int status = take_first_sample(&sampler);

	if (status == EXIT_SUCCESS && once)
		page_draw(&page, &sampler);
	else if (status == EXIT_SUCCESS)
		watch(&sampler, &page, interval_us);
	sampler_close(&sampler);
	return status;
}
