/*
 * absences.c
 *		Keeps a join from reporting a row as unmatched because its partner was erased.
 */
#include "postgres.h"

#include "access/table.h"
#include "utils/rel.h"

#include "catalog/query_function.h"
#include "erase/absences.h"
#include "join/gaps.h"
#include "query/join_losses.h"

/* read is NULL for the stream's own table. */
static void
note_matches(const Erasure *erasure, const QueryDef *def, const Read *read, Traces traces)
{
	if (!gaps_are_kept(def) || traces_are_empty(traces))
		return;

	Identity caller = query_become_owner(def);
	JoinSides sides = join_losses_sides(def);

	identity_leave(caller);

	Relation table = table_open(traces.relation, RowExclusiveLock);
	Matcher **matchers = erasure_matchers(erasure, RelationGetDescr(table), traces);
	TableWalk walk = walk_begin(table, NULL);

	while (walk_next(&walk))
	{
		if (!matchers_accept(matchers, walk.row))
			continue;
		if (read)
			gaps_note_erased_from_window(def, &sides, read, table, walk.row);
		else
			gaps_note_erased_from_stream(def, &sides, traces.relation, walk.row);
	}
	walk_end(&walk);
	table_close(table, NoLock);
}

void
absences_note_waiting(const Erasure *erasure, const QueryDef *def, Traces stream)
{
	if (OidIsValid(def->function))
		note_matches(erasure, def, NULL, stream);
}

void
absences_note_window(const Erasure *erasure, const QueryDef *def, const Read *read, Traces window)
{
	note_matches(erasure, def, read, window);
}
