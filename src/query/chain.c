/*
 * chain.c
 *		Keeps the graph of streams and queries free of cycles, and its paths short.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "base/limits.h"
#include "catalog/stream_catalog.h"
#include "query/chain.h"

static List *
only_streams(List *relations)
{
	List *streams = NIL;
	ListCell *cell;

	foreach (cell, relations)
		if (is_stream(lfirst_oid(cell)))
			streams = lappend_oid(streams, lfirst_oid(cell));
	return streams;
}

/* A stream that is in both lists, or InvalidOid. */
static Oid
common_stream(List *left, List *right)
{
	ListCell *cell;

	foreach (cell, left)
		if (list_member_oid(right, lfirst_oid(cell)))
			return lfirst_oid(cell);
	return InvalidOid;
}

/* The streams that the other queries feed from these. */
static List *
step_down(const QueryDef *def, List *streams)
{
	List *next = NIL;
	ListCell *stream;
	ListCell *cell;

	foreach (stream, streams)
		foreach (cell, query_catalog_reading(lfirst_oid(stream)))
			if (((QueryDef *) lfirst(cell))->id != def->id)
				next = list_concat_unique_oid(next, query_outputs(lfirst(cell)));
	return only_streams(next);
}

/* The streams from which the other queries feed these. */
static List *
step_up(const QueryDef *def, List *queries, List *streams)
{
	List *previous = NIL;
	ListCell *cell;

	foreach (cell, queries)
	{
		QueryDef *other = lfirst(cell);

		if (other->id != def->id && OidIsValid(common_stream(query_outputs(other), streams)))
			previous = list_concat_unique_oid(previous, other->sources);
	}
	return previous;
}

static void
count_step(int *depth)
{
	CHECK_FOR_INTERRUPTS();
	if (++*depth > MAX_CHAIN_DEPTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a chain can have at most %d streams", MAX_CHAIN_DEPTH),
				errhint("Combine some of its steps into one query."));
}

void
chain_check(const QueryDef *def)
{
	int depth = 0;

	for (List *below = only_streams(query_outputs(def)); below != NIL;
		 below = step_down(def, below))
	{
		Oid again = common_stream(below, def->sources);

		if (OidIsValid(again))
			ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
					errmsg("the query would make a cycle through %s \"%s\"",
						   stream_is_input(again) ? "view" : "stream", stream_name(again)),
					errdetail("What it writes would come back to it."),
					errhint("Write into a table, or into a stream that does not lead back."));
		count_step(&depth);
	}
	if (depth == 0)
		return;

	List *queries = query_catalog_all();

	for (List *above = def->sources; above != NIL; above = step_up(def, queries, above))
		count_step(&depth);
}
