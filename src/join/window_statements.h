/*
 * window_statements.h
 *		Builds the statements that fill and read a join's windows.
 */
#ifndef DSQOS_JOIN_WINDOW_STATEMENTS_H
#define DSQOS_JOIN_WINDOW_STATEMENTS_H

#include "catalog/query_catalog.h"
#include "rewrite/reads.h"

/* An INSERT of what batch_rows, from substitute_batch(), adds to read's window. */
extern Query *window_insertion(const QueryDef *def, const Read *read, Query *batch_rows);

/* A SELECT from read's window, to pass to substitute_read(). */
extern Query *window_selection(const QueryDef *def, const Read *read);

#endif
