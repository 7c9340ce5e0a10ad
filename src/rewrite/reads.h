/*
 * reads.h
 *		Finds where a rewritten statement reads streams, and how their rows flow upwards.
 */
#ifndef DSQOS_REWRITE_READS_H
#define DSQOS_REWRITE_READS_H

#include "nodes/parsenodes.h"

/* A read is replaced by a subquery with the stream's attributes, and then these. */
typedef enum ExtraColumn
{
	EXTRA_WEIGHT,
	EXTRA_ARRIVAL,
	EXTRA_POSITION, /* rises along the rows of the stream */
	EXTRA_TIME,     /* the stream's event_time, or else the arrival */
	EXTRA_WHOLE_ROW,
	EXTRA_FIRST_KEY /* in a join: the hash of each of the read's keys */
} ExtraColumn;

/* One Query of the tree. */
typedef struct Level
{
	Query *query;
	struct Level *parent;
	List *items;    /* FROM entries, or branches, that depend on a stream */
	List *branches; /* every branch of a set operation, as FromItems */
	List *users;    /* the FromItems through which this level's rows are used */
	List *reads;    /* the Reads beneath the items */
	List *carried;  /* the output columns added; see carry.c */
	int degree;     /* how many stream rows decide one result row */
	int sublink_degree;

	/* While the level is being walked */
	List *visible;
	List *ctes;
	bool in_groups; /* in an expression that is computed once for each group */
} Level;

/* A range table entry that is a stream, or a subquery or CTE over one. */
typedef struct FromItem
{
	Level *level;
	int rtindex;
	RangeTblEntry *rte;
	Level *below;       /* NULL for a stream */
	List *reads;        /* those whose rows come through FROM clauses to here */
	Bitmapset *nulling; /* the outer joins of its level that can put NULLs in its place */
} FromItem;

/* One place where a stream is read. */
typedef struct Read
{
	int index;
	Oid stream;
	int natts;
	FromItem *item;

	/* In a join; see join.h */
	List *columns;
	List *filters;
	List *keys;
	bool timed;
} Read;

/* A call of dsqos.weight() or dsqos.arrival_time(), or a row_position_call() or row_time_call(). */
typedef struct RowCall
{
	FuncExpr *call;
	ExtraColumn column;
	List *scope; /* copies of the FromItems in sight, as they are at that place */
	int levels_up;
} RowCall;

typedef struct Reads
{
	Level *top;
	List *levels;
	List *reads;
	List *calls;
	List *streams;
	List *targets;
	RangeTblEntry *sublink; /* what sublink_to_join() made of an EXISTS or IN between two streams */
	bool sublink_negated;
} Reads;

/* Expands views and row security in place, as the current user. */
extern Query *reads_rewrite(Query *query);

/*
 * streams lists the relations that count as streams; NIL asks the catalog.  In a join, each
 * reference to a CTE over a stream becomes a subquery, so that it can have its own window, and so
 * does an EXISTS or IN between two streams.
 */
extern Reads *reads_find(Query *rewritten, List *streams);

/*
 * Only the levels, reads and degrees of a copy of query, which need not be rewritten.  It locks
 * and checks nothing, so the reader of a view can call it.
 */
extern Reads *reads_survey(const Query *query, List *streams);

/*
 * Stands for the row's position, as dsqos.arrival_time() does for its time.  In a join it gives one
 * for each read, and the caller must change its type to int8[].
 */
extern Expr *row_position_call(void);

/* Stands for the row's time: by event_time if so asked, else its arrival.  In a join, the latest.
 */
extern Expr *row_time_call(bool by_event_time);

/*
 * A condition that sets the row aside as a straggler if the watermark has reached final_at, a
 * timestamptz.  See stream/stragglers.h.  It is not for a window of rows, which moves the
 * positions.
 */
extern Expr *on_time_call(Expr *final_at, bool joined);

/* NULL if there are not so many levels above it. */
static inline Level *
level_above(Level *level, Index levels_up)
{
	while (level != NULL && levels_up-- > 0)
		level = level->parent;
	return level;
}

static inline bool
reads_are_joined(const Reads *reads)
{
	return reads->top->degree > 1;
}

static inline AttrNumber
read_extra_attno(const Read *read, int column)
{
	return (AttrNumber) (read->natts + 1 + column);
}

/* The place of the read's stream among a query's sources. */
extern int read_source_index(const Read *read, List *sources);

#endif
