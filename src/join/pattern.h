/*
 * pattern.h
 *		Recognises the joins of two streams that are not inner joins.
 */
#ifndef DSQOS_JOIN_PATTERN_H
#define DSQOS_JOIN_PATTERN_H

#include "rewrite/reads.h"

#define MAX_JOIN_READS 8
#define MAX_PAIRED_COLUMNS 16

typedef enum PatternKind
{
	PATTERN_INNER,
	PATTERN_OUTER, /* LEFT, RIGHT or FULL */
	PATTERN_ANTI,  /* NOT EXISTS */
	PATTERN_SEMI,  /* EXISTS or IN */
	PATTERN_AS_OF
} PatternKind;

typedef struct JoinSide
{
	Oid stream;
	bool held; /* its rows are looked at again once no partner can still come */
	AttrNumber paired[MAX_PAIRED_COLUMNS]; /* in a match, each equals the other side's */
} JoinSide;

/* What running a pattern needs to know of it.  It points to nothing, so a plan can keep it. */
typedef struct JoinSides
{
	PatternKind kind;
	int npaired;
	JoinSide of[2]; /* by the read's index */
} JoinSides;

typedef struct JoinPattern
{
	JoinSides sides;
	Level *level;     /* where the two reads meet */
	JoinExpr *join;   /* the outer join between them, or NULL */
	FromItem *lookup; /* the subquery of all but PATTERN_OUTER; it has the second read */
} JoinPattern;

/* Refuses a join that cannot be kept right.  join_analyse() pairs the columns. */
extern JoinPattern *pattern_find(const Reads *reads);

/* The OIDs of those whose rows are held, each once. */
extern List *sides_held_streams(const JoinSides *sides);

extern void pattern_refuse(const char *what, const char *hint);

/* The level where the rows of two reads first stand side by side.  In an accepted join, they do. */
extern Level *meeting_level(const Read *left, const Read *right);

static inline bool
sides_hold_rows(const JoinSides *sides)
{
	return sides->of[0].held || sides->of[1].held;
}

/* How long after its time a held row can still get a partner. */
static inline int64
sides_delay_us(const JoinSides *sides, int64 window_us)
{
	return sides->kind == PATTERN_AS_OF ? 0 : window_us;
}

/* Whether rows are produced as they arrive.  If not, a held side needs no window. */
static inline bool
sides_match_at_once(const JoinSides *sides)
{
	return sides->kind != PATTERN_ANTI && sides->kind != PATTERN_AS_OF;
}

static inline bool
sides_fill_window(const JoinSides *sides, int read_index)
{
	return sides_match_at_once(sides) || read_index == 1;
}

#endif
