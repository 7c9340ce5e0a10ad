/*
 * read_query.h
 *		Builds the ordinary view through which a continuous view is read.
 */
#ifndef DSQOS_VIEW_READ_QUERY_H
#define DSQOS_VIEW_READ_QUERY_H

#include "utils/relcache.h"

#include "view/methods.h"

/* The read side, given the ViewShape and the table of each part. */
extern Query *view_read_query(const QueryDef *def, List *shapes, List *tables);

/* Its subquery "kept", which has an output for each column of the layout. */
extern Query *view_kept_query(const QueryDef *def, const ViewShape *shape, Relation table);

#endif
