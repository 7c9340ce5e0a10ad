/*
 * options.h
 *		Sets, checks and renames the options in the row of a stream or a query.
 *
 * The options themselves are in the descriptors in stream_catalog.c and query_catalog.c.
 */
#ifndef DSQOS_CATALOG_OPTIONS_H
#define DSQOS_CATALOG_OPTIONS_H

#include "fmgr.h"
#include "nodes/pg_list.h"

#include "catalog/descriptor.h"

extern void options_set_defaults(CatalogRow *row);

/*
 * Resets the options that the call's argument "reset" names, then takes those that it gives.
 * The row then points into the arguments.  Follow it with options_check().
 */
extern void options_apply(CatalogRow *row, FunctionCallInfo fcinfo);

/* Raises an error for a value that its descriptor does not allow. */
extern void options_check(const CatalogRow *row);

/* The names of the columns that one option names.  An element may be NULL until it is checked. */
extern List *option_columns(const CatalogRow *row, int index);

extern void options_rename_column(CatalogRow *row, const char *old_name, const char *new_name);

#endif
