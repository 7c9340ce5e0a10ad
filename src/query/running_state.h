/*
 * running_state.h
 *		What a running window remembers of each key.
 *
 * Window n has the table running_<n>_keys, with a row for each key.  If it looks back at rows, it
 * also has running_<n>_rows, with those that it may still need.  The caller holds the batch lock.
 */
#ifndef DSQOS_QUERY_RUNNING_STATE_H
#define DSQOS_QUERY_RUNNING_STATE_H

#include "storage/itemptr.h"

#include "base/allowance.h"
#include "rewrite/running_windows.h"

typedef struct RunningState RunningState;

/* A key's rows are numbered from 1, and go on being so when it is forgotten. */
typedef struct KeyState
{
	const NullableDatum *key;
	ItemPointerData tid;    /* invalid if it is not stored */
	TimestampTz check_from; /* running_state_forget() looks at it window_time after this */
	TimestampTz time;       /* of its last row */
	Timestamp at;           /* the same row's INPUT_AT */
	int64 last;
	int64 forgotten;       /* the last row that no longer counts */
	int64 frame_start;     /* of the last row */
	int64 first_stored;    /* every earlier row has been deleted */
	NullableDatum *states; /* for each function: of an aggregate with an unbounded frame */
} KeyState;

typedef struct PastRow
{
	ItemPointerData tid;
	int64 number;
	Timestamp at;
	NullableDatum *inputs; /* numbered as the window's; only those of its functions are stored */
	NullableDatum *states; /* for each function: see running_frames.c */
} PastRow;

extern bool running_state_exists(const QueryDef *def);

extern RunningState *running_state_open(const QueryDef *def, const RunningWindow *window,
										int index);
extern void running_state_close(RunningState *state);

/* These allocate in the current context.  A key that is not stored has had no rows. */
extern KeyState running_key_get(RunningState *state, const NullableDatum *values);
extern void running_key_put(RunningState *state, const KeyState *key);

extern PastRow *running_row_get(RunningState *state, const KeyState *key,
								int64 number); /* or NULL */
extern void running_row_put(RunningState *state, const KeyState *key, const PastRow *row);
extern void running_row_delete(RunningState *state, PastRow *row);

/*
 * Deletes the keys that have been quiet for window_time, given that no row before through can still
 * come.  Returns the value of through at which there is more to do.
 */
extern TimestampTz running_state_forget(RunningState *state, TimestampTz through,
										Allowance *allowance);

#endif
