/*
 * page.h
 *		Lays a sample out as lines of text, for the screen or for printing.
 */
#ifndef DSQOS_CLI_TOP_PAGE_H
#define DSQOS_CLI_TOP_PAGE_H

#include "cli/top/sample.h"

typedef enum SortKey
{
	SORT_LATENCY, /* as a share of the deadline */
	SORT_BACKLOG,
	SORT_RATE,
	SORT_SHED,
	SORT_NAME,
	SORT_KEYS
} SortKey;

extern const char *const sort_key_names[SORT_KEYS + 1];

typedef enum LineStyle
{
	LINE_PLAIN,
	LINE_HEADING,
	LINE_SHEDDING,
	LINE_LATE
} LineStyle;

typedef struct Page
{
	int width;  /* in columns, or 0 for no limit */
	int height; /* in lines, or 0 for no limit */
	SortKey sort;
	int first_stream;  /* how far it is scrolled; drawing brings this into range */
	int shown_streams; /* set by drawing */
	void (*emit)(int line, LineStyle style, const char *text);
} Page;

extern void page_draw(Page *page, const Sampler *sampler);

#endif
