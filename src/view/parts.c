/*
 * parts.c
 *		Names the stored parts of a view.
 */
#include "postgres.h"

#include "view/layout_cache.h"
#include "view/parts.h"

int
view_count_parts(const QueryDef *def)
{
	return view_layout_get(def)->nparts;
}
