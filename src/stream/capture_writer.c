/*
 * capture_writer.c
 *		Writes the rows of a captured table into its stream.
 *
 * A row trigger is not told when its statement ends, so the stream is opened and closed for each
 * row.  What is dear to set up is kept for as long as no other command has run.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/namespace.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "catalog/stream_catalog.h"
#include "compat.h"
#include "stream/arrivals.h"
#include "stream/capture_writer.h"

struct CaptureWriter
{
	MemoryContext context;
	Oid stream;
	bool is_signed;

	CommandId prepared_in; /* InvalidCommandId if the rest cannot be used again */
	EState *executor;
	ResultRelInfo *target;
	Oid index;
	ProjectionInfo *to_stream_row;
	int sign_at; /* or -1 */
};

CaptureWriter *
capture_writer_create(MemoryContext context, Oid stream, bool is_signed)
{
	CaptureWriter *writer = MemoryContextAlloc(context, sizeof(CaptureWriter));

	*writer = (CaptureWriter){.context = context,
							  .stream = stream,
							  .is_signed = is_signed,
							  .prepared_in = InvalidCommandId};
	return writer;
}

/* Values go into the stream unconverted. */
static Expr *
value_for(Form_pg_attribute column, Relation table, Relation stream)
{
	int number = column->attisdropped ? 0 : attnameAttNum(table, NameStr(column->attname), false);

	if (number <= 0)
		return (Expr *) makeNullConst(INT4OID, -1, InvalidOid);

	Form_pg_attribute from = TupleDescAttr(RelationGetDescr(table), number - 1);
	Node *computed = virtual_column_expression(table, from);

	if (getBaseType(from->atttypid) != column->atttypid)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" has one type in table \"%s\" and another in stream \"%s\"",
					   NameStr(column->attname), RelationGetRelationName(table),
					   RelationGetRelationName(stream)),
				errhint("Drop the stream, and capture the table again."));
	if (computed)
		return expression_planner((Expr *) computed);
	return (Expr *) makeVar(1, from->attnum, from->atttypid, from->atttypmod, from->attcollation,
							0);
}

static void
prepare_projection(CaptureWriter *writer, Relation table, Relation stream)
{
	TupleDesc desc = CreateTupleDescCopy(RelationGetDescr(stream));
	List *targets = NIL;

	writer->sign_at = -1;
	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(desc, i);

		if (writer->is_signed && column->atttypid == INT4OID &&
			namestrcmp(&column->attname, SIGN_COLUMN) == 0)
			writer->sign_at = i;
		targets = lappend(targets, makeTargetEntry(value_for(column, table, stream),
												   (AttrNumber) (i + 1), NULL, false));
	}
	writer->to_stream_row =
		ExecBuildProjectionInfo(targets, GetPerTupleExprContext(writer->executor),
								MakeSingleTupleTableSlot(desc, &TTSOpsVirtual), NULL, NULL);
}

/*
 * A dump brings the stream's rows and results itself.  Its data can meet the triggers: in a restore
 * of data alone, or in a parallel one, which does not hold a parent's triggers back for partitions.
 */
static bool
skips_dump(Relation table, Relation stream)
{
	static Oid warned_of = InvalidOid;

	/* Every dump starts with these three settings. */
	if (check_function_bodies || row_security || namespace_search_path[0] != '\0')
		return false;
	if (warned_of != RelationGetRelid(table))
		ereport(WARNING,
				errmsg("stream \"%s\" does not capture what a dump loads into table \"%s\"",
					   RelationGetRelationName(stream), RelationGetRelationName(table)),
				errhint("Unless the dump has the results of its queries too, feed them the rows "
						"with dsqos.backfill()."));
	warned_of = RelationGetRelid(table);
	return true;
}

/* Opens the indexes too.  False if nothing is to be written. */
static bool
prepare(CaptureWriter *writer, Relation table, Relation stream)
{
	int ours;
	int others;

	arrival_count_indexes(stream, &ours, &others);
	if ((ours == 0 && !is_stream(writer->stream)) || skips_dump(table, stream))
		return false;
	if (writer->executor)
		FreeExecutorState(writer->executor);

	MemoryContext caller = MemoryContextSwitchTo(writer->context);

	writer->executor = CreateExecutorState();
	MemoryContextSwitchTo(writer->executor->es_query_cxt);
	prepare_projection(writer, table, stream);
	writer->target = makeNode(ResultRelInfo);
	InitResultRelInfo(writer->target, stream, 0, NULL, 0);
	writer->target->ri_TrigDesc = NULL;
	ExecOpenIndices(writer->target, false);
	MemoryContextSwitchTo(caller);

	/* Another kind of index may keep pointers into its relation, which is about to be closed. */
	writer->prepared_in = InvalidCommandId;
	if (ours == 1 && others == 0)
	{
		writer->prepared_in = GetCurrentCommandId(false);
		writer->index = RelationGetRelid(writer->target->ri_IndexRelationDescs[0]);
	}
	return true;
}

static bool
open_stream(CaptureWriter *writer, Relation table)
{
	Relation stream = table_open(writer->stream, RowExclusiveLock);

	if (writer->target != NULL && writer->prepared_in == GetCurrentCommandId(false))
	{
		writer->target->ri_RelationDesc = stream;
		writer->target->ri_IndexRelationDescs[0] = index_open(writer->index, RowExclusiveLock);
		return true;
	}
	if (prepare(writer, table, stream))
		return true;
	table_close(stream, NoLock);
	return false;
}

static void
close_stream(CaptureWriter *writer)
{
	for (int i = 0; i < writer->target->ri_NumIndices; i++)
		index_close(writer->target->ri_IndexRelationDescs[i], NoLock);
	table_close(writer->target->ri_RelationDesc, NoLock);
}

static void
write_row(CaptureWriter *writer, TupleTableSlot *row, int sign)
{
	ResetPerTupleExprContext(writer->executor);
	writer->to_stream_row->pi_exprContext->ecxt_scantuple = row;

	MemoryContext caller = MemoryContextSwitchTo(GetPerTupleMemoryContext(writer->executor));
	TupleTableSlot *change = ExecProject(writer->to_stream_row);

	if (writer->sign_at >= 0)
	{
		change->tts_values[writer->sign_at] = Int32GetDatum(sign);
		change->tts_isnull[writer->sign_at] = false;
	}
	ExecSimpleRelationInsert(writer->target, writer->executor, change);
	MemoryContextSwitchTo(caller);
}

void
capture_write(CaptureWriter *writer, Relation table, TupleTableSlot *old_row,
			  TupleTableSlot *new_row)
{
	if (!open_stream(writer, table))
		return;
	if (old_row)
		write_row(writer, old_row, -1);
	if (new_row)
		write_row(writer, new_row, 1);
	close_stream(writer);
}

/* The rows that come or go include those that an older snapshot of the transaction cannot see. */
static void
write_scan(CaptureWriter *writer, Relation table, int sign)
{
	PushActiveSnapshot(GetLatestSnapshot());

	TableScanDesc scan = table_beginscan(table, GetActiveSnapshot(), 0, NULL);
	TupleTableSlot *row = table_slot_create(table, NULL);

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		CHECK_FOR_INTERRUPTS();
		write_row(writer, row, sign);
	}
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	PopActiveSnapshot();
}

void
capture_write_all(const Capture *capture, Oid relid, int sign)
{
	if (get_rel_relkind(relid) != RELKIND_RELATION)
		return;

	CaptureWriter *writer =
		capture_writer_create(CurrentMemoryContext, capture->stream, capture->is_signed);
	Relation table = table_open(relid, AccessShareLock);

	if (open_stream(writer, table))
	{
		write_scan(writer, table, sign);
		close_stream(writer);
		FreeExecutorState(writer->executor);
	}
	table_close(table, NoLock);
}
