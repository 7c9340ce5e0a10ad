/*
 * retype_window.h
 *		Converts the rows of a join's window to other types.
 */
#ifndef DSQOS_QUERY_RETYPE_WINDOW_H
#define DSQOS_QUERY_RETYPE_WINDOW_H

#include "catalog/query_catalog.h"
#include "rewrite/reads.h"

/* False if the window lacks a value that new needs.  window_rebuild() must follow. */
extern bool retype_window(const QueryDef *def, const char *suffix, const Read *old,
						  const Read *new);

#endif
