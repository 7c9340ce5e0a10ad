/*
 * match_parts.h
 *		Finds which stored parts of a changed view continue those that it had.
 */
#ifndef DSQOS_VIEW_MATCH_PARTS_H
#define DSQOS_VIEW_MATCH_PARTS_H

#include "view/succession.h"

/*
 * Takes ViewShapes.  Returns a Succession for each new part, or NULL for one that is added.  Raises
 * an error if an old part would go while a new one comes.
 */
extern List *match_parts(const QueryDef *def, List *shapes, const QueryDef *old_def,
						 List *old_shapes);

#endif
