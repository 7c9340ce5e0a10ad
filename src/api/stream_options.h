/*
 * stream_options.h
 *		Checks a stream's options against each other and against its table.
 */
#ifndef DSQOS_API_STREAM_OPTIONS_H
#define DSQOS_API_STREAM_OPTIONS_H

#include "fmgr.h"

#include "catalog/stream_catalog.h"

/* Raises an error unless the table can be a stream with these options. */
extern void stream_options_check(const CatalogRow *row);

/*
 * Raises an error unless conditions still fit the table.  It is only for a change of columns: a
 * condition may be failing for other reasons, as in a restore that has yet to grant rights.
 */
extern void stream_options_check_conditions(const CatalogRow *row);

/* As options_apply() and options_rename_column(), but they see to conditions too. */
extern void stream_options_apply(CatalogRow *row, FunctionCallInfo fcinfo);
extern void stream_options_rename_column(CatalogRow *row, const char *old_name,
										 const char *new_name);

#endif
