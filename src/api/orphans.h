/*
 * orphans.h
 *		Finds what is left of streams and queries that were restored without their definitions.
 *
 * A schema-only dump made by 0.1.0 leaves such orphans.  The call that made one adopts it.  An
 * orphan's QueryDef has only id, function, owner, schema, name and any view.  An action has lost
 * its name, and goes by its function's.
 */
#ifndef DSQOS_API_ORPHANS_H
#define DSQOS_API_ORPHANS_H

#include "api/health_check.h"

extern bool is_orphan_stream(Oid table);

/* These return NULL if there is none. */
extern QueryDef *orphan_view(Oid view);
extern QueryDef *orphan_named(const char *qualified_name);
extern QueryDef *orphan_action(const char *sql); /* of those that the current user owns */

/* Gives a new query the orphan's objects and owner.  The current user must own those. */
extern void orphan_adopt(QueryDef *def, const QueryDef *orphan);

extern void find_orphans(Health *health);

#endif
