/*
 * events.h
 *		The recent events of a database, in a ring in shared memory.
 */
#ifndef DSQOS_SHMEM_EVENTS_H
#define DSQOS_SHMEM_EVENTS_H

#include "datatype/timestamp.h"

#define EVENTS_KEPT 1024
#define EVENTS_CHANNEL "dsqos_events"

typedef struct Event
{
	int64 id;
	TimestampTz at;
	Oid stream; /* or InvalidOid */
	char kind[28];
	char detail[336];
} Event;

/*
 * Records an event for worker 0 to announce.  Returns false, and records nothing,
 * if the stream had one of that kind in the last second or the database had many.
 */
extern bool event_record(const char *kind, Oid stream, const char *format, ...)
	pg_attribute_printf(3, 4);

/* Copies the events, oldest first, into room for EVENTS_KEPT, and returns how many. */
extern int events_copy(Event *events);

/* Puts text in the place of each detail of the stream's that is chosen, and returns how many. */
extern int events_redact(Oid stream, bool (*chosen)(const char *detail, void *argument),
						 void *argument, const char *text);

/* The ids from *first to *last have not been announced.  False if there are none. */
extern bool events_unannounced(int64 *first, int64 *last);
extern void events_announced(int64 last);

/* Copies as much as fits without cutting a character in two. */
extern void copy_clipped(char *into, Size size, const char *text);

#endif
