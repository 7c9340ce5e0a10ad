/*
 * input.h
 *		Cuts standard input into lines, in bounded memory.
 */
#ifndef DSQOS_CLI_PIPE_INPUT_H
#define DSQOS_CLI_PIPE_INPUT_H

#include <iconv.h>

#include "cli/pipe/batch.h"

#define INPUT_CHUNK_BYTES 65536

typedef struct Input
{
	char chunk[INPUT_CHUNK_BYTES];
	size_t chunk_length;
	size_t chunk_used;
	Buffer line;        /* the one that has begun; its start only, if it is too long */
	int64_t line_count; /* of those that have ended */
	int64_t bytes_left; /* that may still be read; negative until the run is stopping */
	bool is_file;
	bool ended;     /* nothing more will be read */
	bool failed;    /* because of an error, which has been reported */
	bool cut_short; /* in the middle of a line that cannot be read again */
	bool is_utf8;
	iconv_t decoder; /* if is_utf8 */
} Input;

/* Lines in another encoding than UTF-8 are left to the server to check. */
extern void input_open(Input *input, bool is_utf8);

/*
 * Adds lines until the batch is full, its first line has waited for tick_us, or the input ends.
 * Adds none only at the end.  After a signal, the input ends with what its pipe then holds.
 */
extern void input_gather(Input *input, LineBatch *batch, int64_t tick_us);

#endif
