/*
 * stream_report.h
 *		A stream's definition and slot at one moment, and what keeps it from being processed.
 */
#ifndef DSQOS_API_STREAM_REPORT_H
#define DSQOS_API_STREAM_REPORT_H

#include "catalog/stream_catalog.h"
#include "shmem/slot.h"

/* Why a stream's rows are not being processed. */
typedef enum Hindrance
{
	HINDRANCE_NONE,
	HINDRANCE_PAUSED,
	HINDRANCE_NO_QUERY,
	HINDRANCE_DEAD_LETTERS,
	HINDRANCE_BLOCKED
} Hindrance;

typedef struct StreamReport
{
	const StreamDef *def;
	StreamSlot slot;            /* a copy */
	TimestampTz oldest_arrival; /* DT_NOEND if no row waits */
	Hindrance hindrance;
} StreamReport;

extern void stream_report(const StreamDef *def, StreamReport *report);
extern const char *stream_report_state(const StreamReport *report);
extern const char *stream_report_cause(const StreamReport *report); /* or NULL */

#endif
