/*
 * value_set.h
 *		Finds, writes and deletes the values that a view's distinct counts have seen.
 *
 * As with the results, the batch lock makes the caller the only writer.
 */
#ifndef DSQOS_VIEW_VALUE_SET_H
#define DSQOS_VIEW_VALUE_SET_H

#include "view/gather.h"
#include "view/results.h"

/* Positions in a row of a set's table, from 0.  The marks follow. */
#define SET_NUMBER_AT 0
#define SET_VALUE_AT 1

typedef struct ValueSet
{
	int column; /* the set's index in the layout */
	Relation table;
	int ncounts;
	int counts[MAX_COUNTS_PER_SET]; /* by bit: the count's position in a row of the results */
	int marks[MAX_COUNTS_PER_SET];  /* and its mark's in a row of this table */

	struct SetAccess *access; /* private */
} ValueSet;

/* How far the values of one group have been deleted; see SweepPlace. */
typedef struct SetPlaces
{
	SweepPlace of[MAX_VALUE_SETS];
} SetPlaces;

extern ValueSet *value_set_open(const Results *results, int column);
extern void value_set_close(ValueSet *set);

/* One that no group has had. */
extern int64 value_set_new_number(ValueSet *set);

/*
 * Stores the values from gather_read() under number, which is_new if it has none yet.  Adds to
 * gained, by bit, how many of them each count had not seen.
 */
extern void value_set_add(ValueSet *set, int64 number, bool is_new, const GatheredValue *values,
						  int count, int64 *gained);

/* Deletes the values of the number from, and gives them to the number to as value_set_add() does.
 */
extern void value_set_move(ValueSet *set, int64 from, int64 to, int64 *gained);

/* Until this call or value_set_close(), only value_set_add() sees what it has stored. */
extern void value_set_flush(ValueSet *set);

extern void value_set_delete(ValueSet *set, TupleTableSlot *stored);

/*
 * Deletes the values, in every set, of a group or its tombstone.  Returns whether that is finished.
 * places may be NULL.
 */
extern bool value_sets_clear(const Results *results, TupleTableSlot *group, SetPlaces *places,
							 Allowance *allowance);
extern void set_places_forget(SetPlaces *places);

#endif
