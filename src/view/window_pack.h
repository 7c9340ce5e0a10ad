/*
 * window_pack.h
 *		Several rows of one group in a window of rows, stored as one.
 */
#ifndef DSQOS_VIEW_WINDOW_PACK_H
#define DSQOS_VIEW_WINDOW_PACK_H

#include "lib/stringinfo.h"

#include "view/convert_value.h"
#include "view/results.h"

/* What it takes to write and read the packs of one view. */
typedef struct PackFormat PackFormat;

/* A pack in the making.  Start from all zeroes. */
typedef struct Pack
{
	StringInfoData bytes;
	int nrows;
	int64 first; /* positions */
	int64 last;
	bool full;
} Pack;

/* Whether a pack can hold the aggregate's input. */
extern bool pack_takes_aggregate(const Aggref *aggregate);

/* PACK_COLUMN's position in a row, or -1 if the table has none. */
extern int pack_column(const Results *results);

/* Allocates in the current context, and checks that the current user may run the aggregates. */
extern PackFormat *pack_format_create(const Results *results);

/*
 * Adds a row, given as a value for each of the layout's columns, of which a state's is its input.
 * Returns false if the row must start a pack of its own; an empty pack takes any row.  The pack
 * lives in context, and scratch work in the current one.
 */
extern bool pack_add(const PackFormat *format, Pack *pack, int64 position,
					 const TupleTableSlot *input, MemoryContext context);

/* Sets row's slice, states and pack, allocating in the current context, and empties the pack. */
extern void pack_finish(const PackFormat *format, Pack *pack, TupleTableSlot *row);

/* Takes the positions up to through out of a stored row with a pack.  False if none is left. */
extern bool pack_trim(const PackFormat *format, TupleTableSlot *row, int64 through);

/* A copy of a pack without the inputs of the layout's columns whose entry in heirs is negative. */
extern Datum pack_narrow(const PackFormat *format, Datum pack, const int *heirs);

/* For PACK_COLUMN, when the same aggregates take other types.  NULL if packs stay as they are. */
extern const Converter *pack_converter(const QueryDef *def, const ViewLayout *old,
									   const ViewLayout *new);

#endif
