/*
 * change_writer.c
 *		Writes a view's changes into its change streams.
 *
 * No rights are checked and no trigger fires.  A stream's columns are the view's by position, since
 * either side can rename them, and one that the view gains comes after dsqos_previous.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "base/subtransaction.h"
#include "catalog/direct_access.h"
#include "view/change_writer.h"

const char *const change_kind_names[CHANGE_KINDS] = {"insert", "update", "delete", "close"};

typedef struct Outlet
{
	Oid stream;
	bool takes[CHANGE_KINDS];

	/* From its first row on. */
	ResultRelInfo *target;
	TupleTableSlot *row;
	int *positions; /* of the view's columns in row */
	int change_at;  /* -1 in a query's input, which has only the view's columns */
	int previous_at;
} Outlet;

struct ChangeWriter
{
	const QueryDef *def;
	List *outlets;
	bool conceals;
	bool takes[CHANGE_KINDS];

	/* From the first row on. */
	EState *executor;
	TupleDesc view;
	Datum kind_names[CHANGE_KINDS];
};

bool
change_stream_takes(const StreamDef *stream, ChangeKind kind)
{
	ListCell *cell;

	foreach (cell, stream->changes)
		if (strcmp(lfirst(cell), change_kind_names[kind]) == 0)
			return true;
	return stream->changes == NIL;
}

ChangeWriter *
change_writer_begin(const QueryDef *def, List *streams)
{
	ChangeWriter *writer = palloc0(sizeof(ChangeWriter));
	ListCell *cell;

	writer->def = def;
	foreach (cell, streams)
	{
		const StreamDef *stream = stream_catalog_get(lfirst_oid(cell));
		Outlet *outlet = palloc0(sizeof(Outlet));

		/* This SQLSTATE makes it a transient error: the rows wait, and none is blamed. */
		if (stream == NULL)
			ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
					errmsg("a change stream of view \"%s\" has yet to be restored", def->name),
					errhint("Let the restore finish."));
		outlet->stream = stream->stream;
		for (int kind = 0; kind < CHANGE_KINDS; kind++)
		{
			outlet->takes[kind] = change_stream_takes(stream, kind);
			writer->takes[kind] |= outlet->takes[kind];
		}
		writer->outlets = lappend(writer->outlets, outlet);
	}
	return writer;
}

bool
change_writer_takes(const ChangeWriter *writer, ChangeKind kind)
{
	return writer->takes[kind];
}

static void
check_nulls(void *view)
{
	TupleDesc desc = view;

	for (int i = 0; i < desc->natts; i++)
		if (get_typtype(TupleDescAttr(desc, i)->atttypid) == TYPTYPE_DOMAIN)
			domain_check((Datum) 0, true, TupleDescAttr(desc, i)->atttypid, NULL, NULL);
}

/* A null that a domain forbids would fail a restore, so such a view's deletes are left out. */
void
change_writer_conceal(ChangeWriter *writer)
{
	TupleDesc view = lookup_rowtype_tupdesc_copy(get_rel_type_id(writer->def->view), -1);

	writer->conceals = true;
	writer->takes[CHANGE_DELETE] &= subtransaction_try(check_nulls, view) == NULL;
}

/* Values go into rows unconverted, so the stream's types must be exactly the view's. */
static bool
locate_columns(Outlet *outlet, Relation table, TupleDesc view)
{
	TupleDesc desc = RelationGetDescr(table);
	bool is_input = stream_is_input(outlet->stream);
	int found = 0;

	outlet->positions = palloc(sizeof(int) * view->natts);
	outlet->change_at = is_input ? -1 : attnameAttNum(table, CHANGE_COLUMN, false) - 1;
	outlet->previous_at = is_input ? -1 : attnameAttNum(table, PREVIOUS_COLUMN, false) - 1;
	for (int i = 0; i < desc->natts && found < view->natts; i++)
	{
		if (TupleDescAttr(desc, i)->attisdropped || i == outlet->change_at ||
			i == outlet->previous_at)
			continue;
		if (TupleDescAttr(desc, i)->atttypid != TupleDescAttr(view, found)->atttypid)
			return false;
		outlet->positions[found++] = i;
	}
	return found == view->natts &&
		   (is_input || (outlet->change_at >= 0 && outlet->previous_at >= 0 &&
						 TupleDescAttr(desc, outlet->change_at)->atttypid == TEXTOID &&
						 TupleDescAttr(desc, outlet->previous_at)->atttypid == view->tdtypeid));
}

static void
open_outlet(ChangeWriter *writer, Outlet *outlet)
{
	MemoryContext previous = MemoryContextSwitchTo(writer->executor->es_query_cxt);
	Relation table = table_open(outlet->stream, RowExclusiveLock);

	if (!locate_columns(outlet, table, writer->view))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("change stream \"%s\" no longer has the columns of view \"%s\"",
					   RelationGetRelationName(table), writer->def->name),
				errhint("Drop the stream, and create it again."));
	outlet->target = target_without_triggers(table);
	outlet->row = ExecInitExtraTupleSlot(writer->executor, RelationGetDescr(table), &TTSOpsVirtual);
	MemoryContextSwitchTo(previous);
}

static void
prepare(ChangeWriter *writer)
{
	MemoryContext previous = MemoryContextSwitchTo(GetMemoryChunkContext(writer));

	writer->executor = CreateExecutorState();
	writer->view = lookup_rowtype_tupdesc_copy(get_rel_type_id(writer->def->view), -1);
	for (int kind = 0; kind < CHANGE_KINDS; kind++)
		writer->kind_names[kind] = CStringGetTextDatum(change_kind_names[kind]);
	MemoryContextSwitchTo(previous);
}

static void
set_column(TupleTableSlot *row, int position, Datum value, bool null)
{
	row->tts_values[position] = value;
	row->tts_isnull[position] = null;
}

static void
write_row(ChangeWriter *writer, Outlet *outlet, ChangeKind kind, const TupleTableSlot *row,
		  const TupleTableSlot *previous)
{
	TupleTableSlot *change = ExecStoreAllNullTuple(outlet->row);
	int shown = writer->conceals && kind == CHANGE_DELETE ? 0 : writer->view->natts;

	for (int i = 0; i < shown; i++)
		set_column(change, outlet->positions[i], row->tts_values[i], row->tts_isnull[i]);
	if (outlet->change_at >= 0)
		set_column(change, outlet->change_at, writer->kind_names[kind], false);
	if (outlet->previous_at >= 0 && previous != NULL && !writer->conceals)
		set_column(change, outlet->previous_at,
				   HeapTupleGetDatum(
					   heap_form_tuple(writer->view, previous->tts_values, previous->tts_isnull)),
				   false);
	ExecSimpleRelationInsert(outlet->target, writer->executor, change);
}

void
change_writer_put(ChangeWriter *writer, ChangeKind kind, const TupleTableSlot *row,
				  const TupleTableSlot *previous)
{
	ListCell *cell;

	if (!writer->takes[kind])
		return;
	if (writer->executor == NULL)
		prepare(writer);
	ResetPerTupleExprContext(writer->executor);

	MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(writer->executor));

	foreach (cell, writer->outlets)
	{
		Outlet *outlet = lfirst(cell);

		if (!outlet->takes[kind])
			continue;
		if (outlet->target == NULL)
			open_outlet(writer, outlet);
		write_row(writer, outlet, kind, row, previous);
	}
	MemoryContextSwitchTo(caller);
}

void
change_writer_end(ChangeWriter *writer)
{
	ListCell *cell;

	if (writer->executor == NULL)
		return;
	ExecResetTupleTable(writer->executor->es_tupleTable, false);
	foreach (cell, writer->outlets)
	{
		Outlet *outlet = lfirst(cell);

		if (outlet->target == NULL)
			continue;
		ExecCloseIndices(outlet->target);
		table_close(outlet->target->ri_RelationDesc, NoLock);
	}
	FreeExecutorState(writer->executor);
	CommandCounterIncrement();
}
