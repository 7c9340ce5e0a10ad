/*
 * gather.h
 *		Collects the values that one batch brings to the distinct counts of a group.
 */
#ifndef DSQOS_VIEW_GATHER_H
#define DSQOS_VIEW_GATHER_H

#include "view/layout.h"

typedef struct GatherType GatherType;

typedef struct GatheredValue
{
	int64 code;   /* the value if gather_is_own_code(), and else its dsqos.value_hash() */
	uint64 marks; /* a bit for each count of the set, in the layout's order */
	Datum value;
} GatheredValue;

/* Whether the values of this base type are integers, and in their order. */
extern bool gather_is_own_code(Oid type);

extern GatherType *gather_type(Oid type, Oid collation);
extern int64 gather_code(GatherType *type, Datum value);

/* The call of dsqos.gather_values() for the set at that index of the layout. */
extern Aggref *gather_call(const ViewShape *shape, int set);

/*
 * Changes the state in datum in place, or returns a larger one.  The first is an empty bytea.
 * Raises an error if that would take too much memory, along with the other states.
 */
extern Datum gather_add(GatherType *type, Datum datum, uint64 marks, Datum value,
						MemoryContext states);

/* In the order of their codes.  No two have the same bytes.  They point into the state. */
extern GatheredValue *gather_read(const GatherType *type, Datum datum, int *count);

#endif
