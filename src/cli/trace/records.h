/*
 * records.h
 *		Splits the lines of a text file into CSV records, and skips the empty ones.
 */
#ifndef DSQOS_CLI_TRACE_RECORDS_H
#define DSQOS_CLI_TRACE_RECORDS_H

#include "cli/trace/text_file.h"

/* As many as a PostgreSQL table may have. */
#define MAX_FIELDS 1600

typedef struct RecordReader RecordReader;

/* Valid until the next record is read. */
typedef struct Record
{
	int64_t line;                   /* where it starts */
	const char *problem;            /* NULL unless it is malformed, and nothing more can be read */
	int count;                      /* of fields */
	int width;                      /* the same, less the empty ones at the end */
	const char *fields[MAX_FIELDS]; /* without the spaces around them; "" when empty */
} Record;

/* Reads the file from its start.  The file stays the caller's. */
extern RecordReader *records_open(TextFile *file, char delimiter);
extern void records_close(RecordReader *reader);

/* NULL at the end of the file. */
extern const Record *records_next(RecordReader *reader);

/* A field of the last record, with the spaces that stood around it if it had no quotes. */
extern const char *records_verbatim(RecordReader *reader, int field);

#endif
