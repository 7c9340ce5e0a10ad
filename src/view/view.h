/*
 * view.h
 *		Keeps a continuous view's stored results.
 *
 * These are the view's side of query.h, whose functions call them as the owner.
 */
#ifndef DSQOS_VIEW_VIEW_H
#define DSQOS_VIEW_VIEW_H

#include "base/allowance.h"
#include "catalog/query_catalog.h"
#include "stream/batch.h"

extern int64 view_run(const QueryDef *def, Batch *batch);
extern void view_note_taken(const QueryDef *def, const Batch *batch);
extern bool view_needs_upkeep(const QueryDef *def);
extern TimestampTz view_upkeep(const QueryDef *def, TimestampTz now, Allowance *allowance);
extern TimestampTz view_advance(const QueryDef *def, TimestampTz frontier, Allowance *allowance);

#endif
