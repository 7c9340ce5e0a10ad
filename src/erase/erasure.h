/*
 * erasure.h
 *		One call of dsqos.erase(): the value, how to recognise it, and the report.
 */
#ifndef DSQOS_ERASE_ERASURE_H
#define DSQOS_ERASE_ERASURE_H

#include "utils/typcache.h"

#include "base/table_walk.h"
#include "rewrite/trace.h"

typedef struct Place
{
	char *name;
	int64 erased;
	bool complete;
} Place;

typedef struct Erasure
{
	Oid type; /* the column's base type */
	Oid collation;
	Datum value;
	char *text;      /* as dead letters print it */
	List *spellings; /* that, and as it was given or JSON would escape it */
	List *places;
} Erasure;

/* The value in the type of one column. */
typedef struct Matcher
{
	TypeCacheEntry *type;
	Oid collation;
	Datum value;
	const char *text;
} Matcher;

extern Erasure *erasure_create(Form_pg_attribute column, char *text);

/* Adds to the place's row of the report. */
extern void erasure_report(Erasure *erasure, char *place, int64 erased, bool complete);

/* Whether text has the value in any case of letters, other than inside a longer word or number. */
extern bool erasure_is_mentioned(const Erasure *erasure, const char *text);

/* A Matcher for each column that traces says may have a copy, and NULL for the others. */
extern Matcher **erasure_matchers(const Erasure *erasure, TupleDesc desc, Traces traces);
extern bool matcher_accepts(const Matcher *matcher, const TupleTableSlot *row, int position);
extern bool matchers_accept(Matcher **matchers, const TupleTableSlot *row);
extern bool matcher_accepts_text(const Matcher *matcher, char *text);

/* Neither fires a trigger.  erase_row() returns false if another transaction got there first. */
extern bool erase_row(TableWalk *walk);
extern void erase_replace(TableWalk *walk, int position, NullableDatum value);

/* Deletes the table's rows that have a copy of the value, reports them, and returns how many. */
extern int64 erase_from_table(Erasure *erasure, char *place, Traces table);

/* Drops the planner's samples of a column. */
extern void erase_statistics(Erasure *erasure, Oid table, int position);

/* Reports on a table whose rows with a copy have gone, and drops the planner's samples of it. */
extern void erasure_review_table(Erasure *erasure, char *place, Traces table, int64 erased);

/* Locks the table, and returns an empty Trace for each of its columns. */
extern Traces traces_for_table(Oid table, LOCKMODE lock);

#endif
