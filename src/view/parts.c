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

QueryDef *
view_part(const QueryDef *def, int part)
{
	QueryDef *copy = palloc(sizeof(QueryDef));

	*copy = *def;
	copy->part = part;
	return copy;
}
