/*
 * stop.c
 *		Ends "dsqos pipe" on a signal: in good order if it can, and soon in any case.
 *
 * A thread takes the signals, so that the rest may block in libpq, even in a name look-up.
 */
#include "cli/pipe/stop.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>

#include "cli/options.h"

#define GRACE_US 5000000

/* "timeout" signals both its child and its process group, which is one request, not two. */
#define ECHO_US 100000

static sigset_t signals;
static int descriptor = -1;
static void (*on_giving_up)(void);

/* Returns whether a signal came before that time. */
static bool
signalled_before(int64_t until_us)
{
	for (int64_t left_us; (left_us = until_us - cli_now_us()) > 0;)
	{
		struct timespec left = {left_us / 1000000, left_us % 1000000 * 1000};

		if (sigtimedwait(&signals, NULL, &left) > 0)
			return true;
	}
	return false;
}

static void *
watch(void *unused)
{
	int signal_number;

	sigwait(&signals, &signal_number);
	eventfd_write(descriptor, 1);

	int64_t first_us = cli_now_us();

	while (signalled_before(first_us + ECHO_US))
		continue;
	signalled_before(first_us + GRACE_US);
	on_giving_up();
	return unused;
}

void
stop_watch(void (*give_up)(void))
{
	struct sigaction hang_up;
	pthread_t thread;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler != SIG_IGN) /* nohup */
		sigaddset(&signals, SIGHUP);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);

	/* Losing the reader of our messages is no reason to lose a batch. */
	signal(SIGPIPE, SIG_IGN);

	on_giving_up = give_up;
	descriptor = eventfd(0, 0);

	int error = descriptor < 0 ? errno : pthread_create(&thread, NULL, watch, NULL);

	if (error != 0)
		cli_fatal("could not watch for signals: %s", strerror(error));
}

int
stop_descriptor(void)
{
	return descriptor;
}
