/*
 * terms.h
 *		Turns a join of streams into a join of one batch with windows.
 *
 * Each read has its own window.  A batch first enters the windows of its stream's reads.
 * Then, for each of those reads, a term runs: the statement with the batch in that read's
 * place and windows in the others'.  A combination of rows belongs to the term of the first
 * read that holds its last processed row, so it is produced once, whatever the batches.
 *
 * A held side's rows come a second time, as a released batch.  Its term yields the rows that have
 * no match in the other window, or in an as-of join each row with its latest match.
 */
#ifndef DSQOS_JOIN_TERMS_H
#define DSQOS_JOIN_TERMS_H

#include "join/join.h"

/*
 * Makes the statement the term in which batch_rows stands for batch_read, using up reads.  An as-of
 * join's second parameter leaves out the rows with no match from that time on; see gap_sift.h.
 */
extern void term_build(const QueryDef *def, const Reads *reads, const JoinPattern *pattern,
					   const Read *batch_read, Query *batch_rows, bool released);

#endif
