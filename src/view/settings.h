/*
 * settings.h
 *		Makes what a view computes on each read follow the settings of its creation.
 */
#ifndef DSQOS_VIEW_SETTINGS_H
#define DSQOS_VIEW_SETTINGS_H

#include "nodes/parsenodes.h"

#include "catalog/query_catalog.h"

/* A copy of read that calls new functions wherever a setting could change its result. */
extern Query *view_settings_pin(const QueryDef *def, Query *read);

/* The OIDs of all the functions that have been made for a query in that way. */
extern List *view_settings_functions(int32 id);

/* Drops some of them, which the view no longer calls. */
extern void view_settings_drop(List *functions);

#endif
