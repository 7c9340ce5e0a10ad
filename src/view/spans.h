/*
 * spans.h
 *		Records since when each stored aggregate has seen rows, and tells where spans are mixed.
 */
#ifndef DSQOS_VIEW_SPANS_H
#define DSQOS_VIEW_SPANS_H

#include "view/layout.h"

/*
 * Call it once the tables have their new columns.  Takes ViewShapes, and for each its Succession or
 * NULL, and its table.
 */
extern void spans_note_change(const QueryDef *def, List *shapes, List *successions, List *tables);

#endif
