/*
 * join.h
 *		Turns a join of streams into a join of one batch with windows.
 *
 * Each read has its own window.  A batch first enters the windows of its stream's reads.
 * Then, for each of those reads, a term runs: the statement with the batch in that read's
 * place and windows in the others'.  A combination of rows belongs to the term of the first
 * read that holds its last processed row, so it is produced once, whatever the batches.
 */
#ifndef DSQOS_JOIN_JOIN_H
#define DSQOS_JOIN_JOIN_H

#include "catalog/query_catalog.h"
#include "rewrite/reads.h"

#define MAX_JOIN_READS 8

/* Equalities by which a read's window can be searched, given a row of something else. */
typedef struct JoinKey
{
	Level *level;       /* where they are written */
	Bitmapset *origins; /* what the other sides depend on */
	List *columns;      /* indexes into the read's columns */
	List *others;       /* what each must equal */
} JoinKey;

/*
 * Refuses a join that cannot be kept right.  Fills in, for each read:
 *		columns		what its window stores
 *		filters		conditions on its row alone, which keep a row out of the window
 *		keys		its JoinKeys
 * The expressions refer to the stream as entry 1.
 */
extern void join_analyse(const Reads *reads);

/* Adds the conditions of the term in which batch_read stands for the batch. */
extern void join_add_conditions(const QueryDef *def, const Reads *reads, const Read *batch_read);

#endif
