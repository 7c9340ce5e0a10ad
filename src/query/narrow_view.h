/*
 * narrow_view.h
 *		Takes the last columns from a view whose changes are read, and from its change streams.
 */
#ifndef DSQOS_QUERY_NARROW_VIEW_H
#define DSQOS_QUERY_NARROW_VIEW_H

#include "catalog/query_catalog.h"

/*
 * Leaves the first ncolumns, or raises an error that names what needs the others.  The caller holds
 * AccessExclusiveLock on the view, and gives it its new query next.
 */
extern void narrow_view(const QueryDef *def, int ncolumns);

#endif
