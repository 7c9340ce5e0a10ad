/*
 * explain_sql.h
 *		Prints the pieces of a split view in the user's own names, each on one line.
 */
#ifndef DSQOS_QUERY_EXPLAIN_SQL_H
#define DSQOS_QUERY_EXPLAIN_SQL_H

#include "rewrite/running_windows.h"
#include "view/layout.h"

/* The core's FROM and WHERE.  running may be NULL, here and below. */
extern char *explain_source(const ViewShape *shape, const Running *running);

/* What a stored column holds, or NULL if it is only dsqos's bookkeeping. */
extern char *explain_column(const ViewShape *shape, const Running *running, int index);

/* The read side of a view with these ViewShapes, over relations named explain_part_name(). */
extern char *explain_read(const QueryDef *def, List *shapes, const Running *running);
extern char *explain_part_name(int part, int nparts);

extern char *explain_one_line(const char *sql);

#endif
