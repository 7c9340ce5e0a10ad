/*
 * watermark.h
 *		How far a stream's own time has come.  It is part of the stream's slot.
 *
 * Only the stream's worker moves it, under the batch lock.  Anyone may add an advance.
 * Rows' times are by clock_wall(), and arrivals by clock_now().
 */
#ifndef DSQOS_SHMEM_WATERMARK_H
#define DSQOS_SHMEM_WATERMARK_H

#include "datatype/timestamp.h"

#define MAX_ADVANCES 8

/* The watermark may go to a time once the rows that arrived up to a moment have been taken. */
typedef struct Advance
{
	TimestampTz to_time;
	TimestampTz behind;
} Advance;

typedef struct Watermark
{
	bool loaded;   /* at and latest are at least those of the catalog */
	bool started;  /* the stream has had a row or an advance */
	bool left_out; /* not started, and quiet for a deadline: frontier_of() ignores it */
	TimestampTz at;
	TimestampTz latest;       /* see StreamTime */
	TimestampTz last_arrival; /* of the rows last taken; DT_NOEND if that is not known */
	TimestampTz moved_at;     /* when "at" last changed, by clock_now() */

	int nadvances;
	Advance advances[MAX_ADVANCES]; /* oldest first */

	/* Each move, or batch, may give queries something to close.  dsqos.flush() waits for that. */
	uint64 moves;
	uint64 moves_acted_on;
} Watermark;

extern void watermark_init(Watermark *watermark);
extern void watermark_add_advance(Watermark *watermark, Advance advance);

/* Says that every row which arrived before next_arrival has been taken. */
extern void watermark_pass(Watermark *watermark, int64 grace_us, TimestampTz next_arrival);

/* Takes over what has become of a copy, and keeps the advances that were added meanwhile. */
extern void watermark_publish(Watermark *shared, const Watermark *copy, TimestampTz now);

#endif
