/*
 * health_windows.c
 *		The check of dsqos.health() for windows that do nothing.
 */
#include "postgres.h"

#include "api/health_windows.h"
#include "query/definition.h"

void
find_unused_window(Health *health, const QueryDef *query)
{
	if (definition_has_unused_window(query))
		add_finding(health, "action %s has a window but joins no streams, so it sees one batch",
					query_display_name(query));
}
