/*
 * crash_watch.c
 *		Finds the query in which one worker after another has ended.
 *
 * A crash runs none of our code and wipes shared memory, so the running query is noted
 * beforehand in a file.  A row that ended one worker is waiting when the next one starts.
 * So only the rows that wait at a stream's first batch are watched, and later batches cost
 * nothing.  The file need not outlive the operating system, and is never synced.  If it
 * cannot be written, a crash goes uncounted.
 */
#include "postgres.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "access/xlog.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/fd.h"

#include "shmem/slot.h"
#include "worker/crash_watch.h"

static volatile sig_atomic_t open_note = -1; /* its descriptor, while inside a watched query */
static volatile sig_atomic_t stopping;
static struct sigaction next_on_term;
static struct sigaction next_on_quit;

/* Backups leave this directory out. */
static char *
note_path(Oid stream)
{
	return psprintf("%s/dsqos_%u_%u.deaths", PG_STAT_TMP_DIR, MyDatabaseId, stream);
}

/* Safe in a signal handler. */
static bool
clear_running(void)
{
	const int32 none = 0;

	return open_note >= 0 &&
		   pwrite(open_note, &none, sizeof(none), offsetof(CrashNote, running)) == sizeof(none);
}

/* The postmaster signals a shutdown or another process's crash: neither is the query's doing. */
static void
on_stop(int number, siginfo_t *info, void *context)
{
	const struct sigaction *next = number == SIGTERM ? &next_on_term : &next_on_quit;
	int saved_errno = errno;

	if (info->si_pid == PostmasterPid)
	{
		stopping = true;
		clear_running();
	}
	errno = saved_errno;
	if (next->sa_flags & SA_SIGINFO)
		next->sa_sigaction(number, info, context);
	else
		next->sa_handler(number);
}

static void
intercept(int number, struct sigaction *next)
{
	struct sigaction action;

	sigaction(number, NULL, next);
	action = *next;
	action.sa_sigaction = on_stop;
	action.sa_flags |= SA_SIGINFO;
	sigaction(number, &action, NULL);
}

void
crash_watch_install(void)
{
	intercept(SIGTERM, &next_on_term);
	intercept(SIGQUIT, &next_on_quit);
}

static CrashNote
read_note(Oid stream)
{
	int file = BasicOpenFile(note_path(stream), O_RDONLY | PG_BINARY);
	CrashNote note;
	bool whole = file >= 0 && read(file, &note, sizeof(note)) == sizeof(note);

	if (file >= 0)
		close(file);
	if (!whole)
		return (CrashNote){0};
	if (note.running == 0)
		return note;
	return (CrashNote){.suspect = note.running,
					   .crashes = note.running == note.suspect ? note.crashes + 1 : 1,
					   .suspect_rows = note.running_rows};
}

int32
crash_watch_culprit_in(CrashWatch *watch, Oid object)
{
	if (!watch->begun)
		*watch = (CrashWatch){.begun = true, .rows = PG_INT64_MAX, .note = read_note(object)};
	return watch->note.crashes >= CRASHES_BEFORE_FAILURE ? watch->note.suspect : 0;
}

int32
crash_watch_culprit(CrashWatch *watch, Oid stream)
{
	if (!watch->begun)
	{
		StreamSlot *slot = slot_acquire(stream);
		int64 rows = Max(1, slot->backlog);

		slot_release(slot);
		*watch = (CrashWatch){.begun = true, .rows = rows, .note = read_note(stream)};
	}
	return crash_watch_culprit_in(watch, stream);
}

void
crash_watch_enter(CrashWatch *watch, Oid stream, int32 query_id, int64 rows)
{
	Assert(watch->begun && open_note < 0);
	if (watch->rows == 0)
		return;

	CrashNote note = watch->note;

	note.running = query_id;
	note.running_rows = (int32) rows;
	open_note = BasicOpenFile(note_path(stream), O_WRONLY | O_CREAT | O_CLOEXEC | PG_BINARY);
	if (open_note >= 0 && (write(open_note, &note, sizeof(note)) != sizeof(note) || stopping))
		crash_watch_leave();
}

void
crash_watch_leave(void)
{
	int file = open_note;

	if (file < 0)
		return;
	clear_running();
	open_note = -1;
	close(file);
}

/* A new worker starts with small batches, so one commit may stop short of the fatal row. */
void
crash_watch_survived(CrashWatch *watch, Oid stream, int64 rows, int64 backlog_rows)
{
	if (watch->rows == 0)
		return;
	watch->rows = backlog_rows > 0 ? Max(0, watch->rows - rows) : 0;
	watch->note.suspect_rows = (int32) Max(0, watch->note.suspect_rows - rows);
	if (watch->rows == 0 || (watch->note.crashes > 0 && watch->note.suspect_rows == 0))
		crash_watch_forget(watch, stream);
}

/* Flushes first: if a crash undid the commit but not the unlink, the query would crash again. */
void
crash_watch_forget(CrashWatch *watch, Oid stream)
{
	if (watch->note.crashes > 0)
		XLogFlush(XactLastCommitEnd);
	watch->note = (CrashNote){0};
	unlink(note_path(stream));
}
