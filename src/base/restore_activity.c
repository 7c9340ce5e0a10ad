/*
 * restore_activity.c
 *		Tells a restore that is going on from one whose session has merely stayed connected.
 *
 * No statement marks the end of a dump, and a pooler keeps the session.  So a restore is over once
 * it has been silent for a while.  Its other jobs, or the other sessions that a pooler gives it,
 * are known by its application_name and by their statements.  This takes no lock.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "pgstat.h"

#include "base/clock.h"
#include "base/restore_activity.h"
#include "compat.h"

#define SILENCE_US (10 * USECS_PER_SEC)

/* With track_activities off, a session never counts as idle. */
static bool
worked_lately(const PgBackendStatus *session)
{
	return session->st_state != STATE_IDLE ||
		   clock_wall(clock_now()) - session->st_state_start_timestamp < SILENCE_US;
}

static bool
may_be_from_dump(const char *statement)
{
	static const char *const words[] = {"ALTER ", "COMMENT ", "COPY ",   "CREATE ",
										"GRANT ", "REFRESH ", "REVOKE ", "SELECT pg_catalog."};

	for (size_t i = 0; i < lengthof(words); i++)
		if (strstr(statement, words[i]))
			return true;
	return false;
}

bool
restore_is_active(int pid)
{
	const PgBackendStatus *restorer = NULL;
	int sessions;

	pgstat_clear_backend_activity_snapshot();
	sessions = pgstat_fetch_stat_numbackends();
	for (int i = 1; i <= sessions; i++)
		if (compat_backend_status(i)->st_procpid == pid)
			restorer = compat_backend_status(i);
	if (restorer == NULL || worked_lately(restorer))
		return true;

	for (int i = 1; i <= sessions; i++)
	{
		const PgBackendStatus *other = compat_backend_status(i);

		if (other->st_databaseid == MyDatabaseId && worked_lately(other) &&
			strcmp(other->st_appname, restorer->st_appname) == 0 &&
			(may_be_from_dump(other->st_activity_raw) ||
			 strcmp(other->st_appname, "pg_restore") == 0))
			return true;
	}
	return false;
}
