/*
 * time_catalog.h
 *		The tables that hold watermarks and stragglers.
 *
 * A writer holds the batch lock of the stream, or of the query's streams.  advances_add() needs
 * none.
 */
#ifndef DSQOS_CATALOG_TIME_CATALOG_H
#define DSQOS_CATALOG_TIME_CATALOG_H

#include "datatype/timestamp.h"

/* In both, a time that there has not been yet is DT_NOBEGIN. */
typedef struct StreamTime
{
	Oid stream;
	TimestampTz watermark;
	TimestampTz
		latest; /* the watermark is this less the grace, once its transaction is all taken */
} StreamTime;

typedef struct QueryTime
{
	int32 query_id;
	TimestampTz watermark; /* the last that it acted on */
	int64 first_straggler; /* the numbers of those that are kept */
	int64 next_straggler;
} QueryTime;

typedef struct Straggler
{
	int32 query_id;
	int64 number;
	Oid stream;
	TimestampTz at; /* the row's time; DT_NOBEGIN for none */
	TimestampTz watermark;
	char *payload;
} Straggler;

/* False if nothing is stored. */
extern bool stream_time_get(Oid stream, StreamTime *time);
extern void stream_time_put(const StreamTime *time);
extern void stream_time_forget(Oid stream);

extern QueryTime query_time_get(int32 id);
extern void query_time_put(const QueryTime *time);
extern void query_time_forget(int32 id); /* its stragglers too */

extern void advances_add(Oid stream, TimestampTz to_time);

/* Deletes those up to the stored watermark, and returns the furthest left, or DT_NOBEGIN. */
extern TimestampTz advances_review(Oid stream, TimestampTz watermark);

extern void stragglers_insert(const Straggler *straggler);
extern void stragglers_delete(int32 id, int64 from_number, int64 before_number);

#endif
