/*
 * health_check.h
 *		What the functions that look for findings for dsqos.health() are given.
 */
#ifndef DSQOS_API_HEALTH_CHECK_H
#define DSQOS_API_HEALTH_CHECK_H

#include "utils/fmgrprotos.h"

#include "api/stalls.h"
#include "api/stream_stats.h"
#include "catalog/query_catalog.h"

typedef struct Health
{
	List *streams;  /* of StreamDef */
	List *queries;  /* of QueryDef */
	List **found;   /* the findings of the check that is running */
	int oldest_pid; /* from oldest_session(), or -1 until it is needed */
	StallSearch stalls;
} Health;

#define add_finding(health, ...)                                                                   \
	(*(health)->found = lappend(*(health)->found, psprintf(__VA_ARGS__)))

/* The stream's name, for a finding. */
static inline char *
name_of(const StreamReport *stream)
{
	return DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(stream->def->stream)));
}

#endif
