/*
 * downstream.c
 *		Follows a value from its stream through every query, and erases it on the way.
 *
 * Stored rows do not say which stream they came from.  So where others' rows are mixed in, the
 * caller needs a right to that place too, and without it the place is only reported.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteHandler.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/locks.h"
#include "catalog/query_function.h"
#include "catalog/stream_catalog.h"
#include "compat.h"
#include "erase/absences.h"
#include "erase/downstream.h"
#include "erase/from_query.h"
#include "erase/from_stream.h"
#include "query/definition.h"
#include "query/view_readers.h"
#include "rewrite/expression.h"
#include "rewrite/reads.h"
#include "view/change_writer.h"

static void follow_stream(Erasure *erasure, Traces stream);

/* The table and its partitions, at any depth. */
static List *
tables_in(Oid table)
{
	return find_all_inheritors(table, AccessShareLock, NULL);
}

/* The worker only ever tries for these locks, so it cannot be part of a deadlock over them. */
void
erase_lock(Oid stream)
{
	List *below = list_make1_oid(stream);
	List *partners = NIL;
	ListCell *query;
	ListCell *output;

	definition_lock_all();
	for (int i = 0; i < list_length(below); i++)
		foreach (query, query_catalog_reading(list_nth_oid(below, i)))
		{
			partners = list_concat_unique_oid(partners, ((QueryDef *) lfirst(query))->sources);
			foreach (output, query_outputs(lfirst(query)))
				if (get_rel_name(lfirst_oid(output)) != NULL)
					below = list_concat_unique_oid(below, tables_in(lfirst_oid(output)));
		}
	foreach (output, below)
		if (is_stream(lfirst_oid(output)))
			partners = list_append_unique_oid(partners, lfirst_oid(output));
	lock_batches_of(partners);
}

static bool
may_erase_in(const QueryDef *def, Oid stream)
{
	bool owns_sources = true;
	ListCell *cell;

	foreach (cell, def->sources)
		owns_sources &=
			lfirst_oid(cell) == stream || compat_owns_relation(lfirst_oid(cell), GetUserId());
	return owns_sources || has_privs_of_role(GetUserId(), def->owner) ||
		   (OidIsValid(def->view) &&
			pg_class_aclcheck(def->view, GetUserId(), ACL_DELETE) == ACLCHECK_OK);
}

static void
trace_generated_columns(Traces stream)
{
	Relation table = table_open(stream.relation, AccessShareLock);
	Query *from = select_from(relation_entry(stream.relation, AccessShareLock));

	for (int i = 0; i < stream.count; i++)
		if (TupleDescAttr(RelationGetDescr(table), i)->attgenerated &&
			trace_is_empty(stream.columns[i]))
			stream.columns[i] =
				trace_expressions(stream, from, list_make1(build_column_default(table, i + 1)),
								  NULL)
					.columns[0];
	table_close(table, NoLock);
}

/* A partition may have its columns in another order. */
static Traces
in_partition(Traces parent, Oid partition)
{
	Traces traces = traces_for_table(partition, AccessShareLock);

	for (int i = 0; i < parent.count; i++)
		if (!trace_is_empty(parent.columns[i]))
			traces.columns[get_attnum(partition,
									  get_attname(parent.relation, (AttrNumber) (i + 1), false)) -
						   1] = parent.columns[i];
	return traces;
}

static void
follow_written(Erasure *erasure, const QueryDef *def, Traces written)
{
	ListCell *cell;

	if (!OidIsValid(written.relation))
	{
		erasure_report(erasure, psprintf("functions called by %s", erase_describe_query(def)), 0,
					   false);
		return;
	}
	foreach (cell, tables_in(written.relation))
	{
		Oid table = lfirst_oid(cell);
		char *name = DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(table)));

		if (is_stream(table) && compat_owns_relation(table, GetUserId()))
			follow_stream(erasure, in_partition(written, table));
		else if (get_rel_relkind(table) != RELKIND_PARTITIONED_TABLE)
			erasure_report(erasure, psprintf("%s %s", is_stream(table) ? "stream" : "table", name),
						   0, false);
	}
}

/* A change stream has the view's columns by position; see change_writer.c. */
static Traces
in_change_stream(Traces view, Oid stream, bool replaceable)
{
	Traces traces = traces_for_table(stream, AccessShareLock);
	bool is_input = stream_is_input(stream);
	int change_at = is_input ? -1 : get_attnum(stream, CHANGE_COLUMN) - 1;
	int previous_at = is_input ? -1 : get_attnum(stream, PREVIOUS_COLUMN) - 1;
	int next = 0;

	for (int i = 0; i < traces.count; i++)
		if (i == previous_at)
			traces.columns[i] = replaceable
									? (Trace){.derived = bms_make_singleton(ORIGIN_ELSEWHERE)}
									: traces_combine(view);
		else if (i != change_at && next < view.count)
			traces.columns[i] = view.columns[next++];
	return traces;
}

/* A query on another stream may look the view up as it would a table. */
static void
report_lookups(Erasure *erasure, const QueryDef *view)
{
	ListCell *query;
	ListCell *named;

	foreach (query, query_catalog_all())
	{
		const QueryDef *def = lfirst(query);

		foreach (named, OidIsValid(def->function) ? views_named(query_function_read(def)) : NIL)
			if (((QueryDef *) lfirst(named))->id == view->id)
				erasure_report(erasure,
							   psprintf("what %s has read from %s", erase_describe_query(def),
										erase_describe_query(view)),
							   0, false);
	}
}

/* An action may read its stream through an ordinary view. */
static Query *
statement_of(const QueryDef *def)
{
	Identity caller = query_become_owner(def);
	Query *query = query_function_load(def);

	if (!OidIsValid(def->view))
		query = reads_rewrite(query);
	identity_leave(caller);
	return query;
}

static void
follow_query(Erasure *erasure, const QueryDef *def, Traces stream)
{
	bool replaceable = erase_from_query(erasure, def, stream);
	ListCell *output;
	ListCell *cell;

	foreach (output, trace_statement(stream, statement_of(def)))
	{
		Traces traces = *(Traces *) lfirst(output);

		if (traces_are_empty(traces))
			continue;
		if (OidIsValid(def->view))
			report_lookups(erasure, def);
		else
			follow_written(erasure, def, traces);
		foreach (cell, def->change_streams)
			follow_stream(erasure, in_change_stream(traces, lfirst_oid(cell), replaceable));
	}
}

/* The depth is bounded, since chain_check() allows no cycle. */
static void
follow_stream(Erasure *erasure, Traces stream)
{
	ListCell *cell;

	check_stack_depth();
	lock_batches(stream.relation);
	trace_generated_columns(stream);
	foreach (cell, query_catalog_reading(stream.relation))
		absences_note_waiting(erasure, lfirst(cell), stream);

	List *lost_letters = erase_from_stream(erasure, stream);

	foreach (cell, query_catalog_reading(stream.relation))
	{
		/* It may have been reached by another way since the list was read. */
		const QueryDef *def = query_catalog_get(((QueryDef *) lfirst(cell))->id);

		definition_lock(def);
		erase_error_texts(erasure, def, list_member_int(lost_letters, def->id));
		if (OidIsValid(def->function) && may_erase_in(def, stream.relation))
			follow_query(erasure, def, stream);
		else
			erasure_report(erasure, erase_describe_query(def), 0, false);
	}
}

void
erase_downstream(Erasure *erasure, Oid stream, AttrNumber column)
{
	Traces traces = traces_for_table(stream, AccessShareLock);
	Bitmapset *origin = bms_make_singleton(ORIGIN_ELSEWHERE + 1);

	traces.columns[column - 1] = (Trace){.copied = origin, .witnessed = origin};
	follow_stream(erasure, traces);
}
