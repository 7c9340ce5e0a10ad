/*
 * fold_groups.h
 *		Finds the groups of many rows at a time.
 *
 * A group is an array of NullableDatums: its keys, then its aggregates' states.
 */
#ifndef DSQOS_EXEC_FOLD_GROUPS_H
#define DSQOS_EXEC_FOLD_GROUPS_H

#include "fmgr.h"

typedef struct FoldKey
{
	const NullableDatum *values; /* of the rows in hand */
	bool bitwise;                /* equal values have equal Datums, so the rest is not needed */
	int16 length;
	bool by_value;
	Oid collation;
	FmgrInfo hash;
	FmgrInfo equal;
} FoldKey;

typedef struct FoldGroups
{
	int nkeys;
	FoldKey *keys;
	int width;
	MemoryContext context; /* holds the rest, and whatever the groups point to */
	int count;
	int capacity;
	NullableDatum *groups; /* in the order of their first rows */
	struct GroupEntry *table;
} FoldGroups;

extern bool fold_key_supports(Oid equality);
extern FoldKey fold_key_create(Oid equality, Oid type, Oid collation, const NullableDatum *values);

/* Whether so many more groups can be added within a bound on the memory context. */
extern bool fold_groups_have_room(const FoldGroups *groups, int more, Size most_bytes);

/*
 * Sets each row's group, which is valid until the next call.  New groups are added at the end,
 * with their states unset.  May reset the current memory context.
 */
extern void fold_groups_find(FoldGroups *groups, int nrows, NullableDatum **found);

extern void fold_groups_clear(FoldGroups *groups);

static inline NullableDatum *
fold_group(const FoldGroups *groups, int number)
{
	return groups->groups + (Size) number * groups->width;
}

#endif
