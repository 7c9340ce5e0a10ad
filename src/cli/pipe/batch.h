/*
 * batch.h
 *		The lines that "dsqos pipe" has read and not yet committed.
 */
#ifndef DSQOS_CLI_PIPE_BATCH_H
#define DSQOS_CLI_PIPE_BATCH_H

#include "cli/buffer.h"

#define BATCH_MAX_LINES 10000
#define BATCH_FULL_BYTES ((size_t) 1024 * 1024)

typedef struct BatchLine
{
	int64_t number; /* in the input, from 1 */
	size_t offset;  /* in the batch's text */
	size_t length;
	int rows;     /* that it gives if it is good; 0 only for an empty array */
	bool refused; /* the text is batch_refuse()'s note */
} BatchLine;

/* All zeroes is empty. */
typedef struct LineBatch
{
	Buffer text;
	int count;
	BatchLine lines[BATCH_MAX_LINES];
} LineBatch;

extern bool batch_is_full(const LineBatch *batch);
extern void batch_clear(LineBatch *batch);
extern BatchLine *batch_add(LineBatch *batch, int64_t number, const char *text, size_t length);

/*
 * For a line that cannot be sent.  Puts in its place a note in ASCII, with the cause and the
 * line's start.  The note is not JSON, so the server rejects it, counts it and keeps it.
 */
extern void batch_refuse(LineBatch *batch, BatchLine *line, const char *cause);

/* Replaces array's contents with the binary form of a text[] of those lines. */
extern void batch_encode(const LineBatch *batch, int first, int count, Buffer *array);

#endif
