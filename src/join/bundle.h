/*
 * bundle.h
 *		Stores several rows of a window as one row of its table.
 *
 * README.md in this folder describes a bundle.  Columns are counted from 0 here.
 */
#ifndef DSQOS_JOIN_BUNDLE_H
#define DSQOS_JOIN_BUNDLE_H

#include "executor/tuptable.h"

/* The arrays of a wider window would leave no room for their elements. */
#define BUNDLE_MAX_WIDTH 32

/* What the writer and the readers of a window agree on. */
typedef struct BundleRules
{
	int order;  /* the column that the window goes by: a time or the position */
	int64 span; /* the most by which two members differ in it */
} BundleRules;

typedef struct BundleColumn
{
	Datum *values; /* NULL if all members have the value in shared */
	bool *nulls;
	NullableDatum shared;
} BundleColumn;

/* A stored row taken apart.  A plain row is a bundle of one. */
typedef struct Bundle
{
	int count;
	BundleColumn columns[FLEXIBLE_ARRAY_MEMBER];
} Bundle;

/* For a plan, which must be made of nodes. */
extern List *bundle_rules_to_list(BundleRules rules);
extern BundleRules bundle_rules_from_list(const List *list);

/* The columns of a member.  The table has an array for each besides. */
static inline int
bundle_width(TupleDesc table)
{
	return table->natts / 2;
}

static inline NullableDatum
bundle_value(const Bundle *bundle, int member, int column)
{
	const BundleColumn *values = &bundle->columns[column];

	if (values->values == NULL)
		return values->shared;
	return (NullableDatum){.value = values->values[member], .isnull = values->nulls[member]};
}

/* Copies the position and the wanted columns, a bit for each, and leaves the others NULL. */
extern Bundle *bundle_read(TupleTableSlot *stored, uint32 wanted);

/* Fills a virtual slot of the table with one member as a plain row. */
extern void bundle_store_member(const Bundle *bundle, int member, TupleTableSlot *row);

/*
 * Fills a virtual slot of the table with a bundle of the members.  The caller has put its own value
 * in each of the slot's columns that has a bit in preset.
 */
extern void bundle_form(NullableDatum *const *members, int count, uint32 preset,
						TupleTableSlot *row);

/* The bits of the columns in which a bundle has the greatest of its members' values. */
extern uint32 bundle_greatest_columns(int order);

extern bool bundle_values_equal(NullableDatum one, NullableDatum other, Form_pg_attribute column);

#endif
