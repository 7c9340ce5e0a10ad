/*
 * header.h
 *		Tells a trace's header from the lines around it, and knows the names of time columns.
 */
#ifndef DSQOS_CLI_TRACE_HEADER_H
#define DSQOS_CLI_TRACE_HEADER_H

#include "cli/trace/text_file.h"

/* A name that marks the time column. */
typedef struct TimeName
{
	const char *name;
	double unit_us; /* that it implies, or 0 */
} TimeName;

extern const TimeName time_names[]; /* best first */
extern const int time_name_count;

/* The name's place in time_names, or time_name_count. */
extern int time_name_rank(const char *name);

/* Whether two names differ only in letter case, spaces and punctuation. */
extern bool trace_names_match(const char *one, const char *other);

/* Sets *line to the likeliest header's, and returns its score, which is 0 if none will do. */
extern int find_header(TextFile *file, char delimiter, const char *time_column, int64_t *line);

#endif
