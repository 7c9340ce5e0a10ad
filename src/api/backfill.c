/*
 * backfill.c
 *		dsqos.backfill(): feeds the rows of a SELECT to one query.
 *
 * The SELECT runs as the caller, and the query as its owner.  The batch locks of the
 * query's streams are held until the transaction ends, so their new rows wait meanwhile.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "api/args.h"
#include "api/capture_backfill.h"
#include "base/clock.h"
#include "base/encoding.h"
#include "catalog/captures.h"
#include "catalog/stream_catalog.h"
#include "query/definition.h"
#include "query/query.h"
#include "shmem/commit_note.h"

#define ROWS_PER_FETCH 64
#define ROWS_PER_BATCH 100000

typedef struct Feed
{
	const QueryDef *def;
	Oid stream;
	TupleDesc batch_desc;
	TupleTableSlot *input;
	ProjectionInfo *to_batch_row;
	Batch *batch;
	int64 rows;
} Feed;

static Node *
assign(Node *value, Oid type, int32 typmod)
{
	return coerce_to_target_type(NULL, value, exprType(value), type, typmod, COERCION_ASSIGNMENT,
								 COERCE_IMPLICIT_CAST, -1);
}

/* A SELECT gives its NULLs and quoted literals the type text, so text is read as COPY would. */
static Node *
parse_text(Node *value, Oid type, int32 typmod)
{
	if (exprType(value) != TEXTOID)
		return NULL;
	return assign(coerce_to_target_type(NULL, value, TEXTOID, getBaseType(type), -1,
										COERCION_EXPLICIT, COERCE_IMPLICIT_CAST, -1),
				  type, typmod);
}

/*
 * Which of the SELECT's columns is a signed stream's sign: the one so named, else one more than the
 * captured table has.  -1 if there is none, which makes the sign 1.
 */
static int
sign_in(TupleDesc input, TupleDesc stream)
{
	int columns = 0;

	for (int i = 0; i < input->natts; i++)
		if (namestrcmp(&TupleDescAttr(input, i)->attname, SIGN_COLUMN) == 0)
			return i;
	for (int i = 0; i < stream->natts; i++)
		columns += !TupleDescAttr(stream, i)->attisdropped;
	return input->natts == columns ? columns - 1 : -1;
}

static Node *
convert_column(Form_pg_attribute from, Form_pg_attribute column, bool may_parse)
{
	Node *given =
		(Node *) makeVar(1, from->attnum, from->atttypid, from->atttypmod, from->attcollation, 0);
	Node *value = assign(given, column->atttypid, column->atttypmod);

	return value == NULL && may_parse ? parse_text(given, column->atttypid, column->atttypmod)
									  : value;
}

/* The stream's attributes as expressions over the SELECT's columns, or NIL if they do not fit. */
static List *
convert_columns(TupleDesc input, Relation table, bool may_parse)
{
	TupleDesc stream = RelationGetDescr(table);
	const Capture *capture = capture_into(RelationGetRelid(table));
	bool is_signed = capture && capture->is_signed;
	int sign_at = is_signed ? sign_in(input, stream) : -1;
	List *values = NIL;
	int next = 0;

	for (int i = 0; i < stream->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(stream, i);
		Node *value = NULL;

		next += next == sign_at;
		if (column->attisdropped)
			value = (Node *) makeNullConst(INT4OID, -1, InvalidOid);
		else if (is_signed && namestrcmp(&column->attname, SIGN_COLUMN) == 0)
			value = sign_at >= 0 ? convert_column(TupleDescAttr(input, sign_at), column, may_parse)
								 : (Node *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
													  Int32GetDatum(1), false, true);
		else if (next < input->natts)
			value = convert_column(TupleDescAttr(input, next++), column, may_parse);
		if (value == NULL)
			return NIL;
		values = lappend(values, value);
	}
	next += next == sign_at;
	return next == input->natts ? values : NIL;
}

/* How well the SELECT fits a stream, or -1.  Types count first, and then the names that agree. */
static int
fit(TupleDesc input, Oid stream)
{
	Relation table = table_open(stream, AccessShareLock);
	int agreeing = -1;

	if (convert_columns(input, table, false) != NIL)
		agreeing = input->natts + 1;
	else if (convert_columns(input, table, true) != NIL)
		agreeing = 0;
	for (int i = 0; agreeing >= 0 && i < input->natts; i++)
		agreeing += attnameAttNum(table, NameStr(TupleDescAttr(input, i)->attname), false) > 0;
	table_close(table, NoLock);
	return agreeing;
}

static Oid
choose_stream(const QueryDef *def, TupleDesc input, Oid named)
{
	Oid best = InvalidOid;
	int best_fit = -1;
	bool tied = false;
	ListCell *cell;

	foreach (cell, def->sources)
		if (stream_as_named(lfirst_oid(cell)) == named)
			named = lfirst_oid(cell);
	if (OidIsValid(named) && !list_member_oid(def->sources, named))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("query %s does not read \"%s\"", query_display_name(def), stream_name(named)),
			errhint("dsqos_queries shows the streams that it reads."));
	foreach (cell, OidIsValid(named) ? list_make1_oid(named) : def->sources)
	{
		int this_fit = fit(input, lfirst_oid(cell));

		tied = this_fit == best_fit || (tied && this_fit < best_fit);
		if (this_fit > best_fit)
		{
			best = lfirst_oid(cell);
			best_fit = this_fit;
		}
	}
	if (best_fit < 0)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the SELECT does not have the columns of a stream that query %s reads",
					   query_display_name(def)),
				errhint("Give one column for each of the stream's, in order and of its type."));
	if (tied)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_PARAMETER),
				errmsg("the SELECT fits more than one stream of query %s", query_display_name(def)),
				errhint("Say which with stream => ..."));
	return best;
}

static Node *
weight_expression(Relation stream, List *values)
{
	const StreamDef *options = stream_catalog_get(RelationGetRelid(stream));
	int attribute = options && options->weight_column
						? attnameAttNum(stream, options->weight_column, false)
						: InvalidAttrNumber;
	Node *weight = attribute > 0 ? assign(list_nth(values, attribute - 1), FLOAT8OID, -1) : NULL;

	return weight ? weight : (Node *) makeNullConst(FLOAT8OID, -1, InvalidOid);
}

static void
prepare_feed(Feed *feed, TupleDesc input)
{
	Relation stream = table_open(feed->stream, AccessShareLock);
	List *values = convert_columns(input, stream, true);
	List *targets = NIL;
	ListCell *cell;

	values = lappend(values, weight_expression(stream, values));

	/* batch_add_values() fills in the arrival time and the position. */
	values = lappend(values, makeNullConst(TIMESTAMPTZOID, -1, InvalidOid));
	values = lappend(values, makeNullConst(INT4OID, -1, InvalidOid));
	foreach (cell, values)
		targets = lappend(targets, makeTargetEntry(expression_planner(lfirst(cell)),
												   (AttrNumber) (foreach_current_index(cell) + 1),
												   NULL, false));
	feed->batch_desc = batch_describe(stream);
	feed->input = MakeSingleTupleTableSlot(input, &TTSOpsHeapTuple);
	feed->to_batch_row = ExecBuildProjectionInfo(
		targets, CreateStandaloneExprContext(),
		MakeSingleTupleTableSlot(feed->batch_desc, &TTSOpsVirtual), NULL, NULL);
	feed->to_batch_row->pi_exprContext->ecxt_scantuple = feed->input;
	table_close(stream, NoLock);
}

static void
run_query(void *argument)
{
	Feed *feed = argument;

	query_run(feed->def, feed->batch);
}

static void
run_batch(Feed *feed)
{
	if (feed->batch == NULL)
		return;
	if (OidIsValid(feed->def->view))
		encoding_run_unconverted(run_query, feed);
	else
		run_query(feed);
	batch_free(feed->batch);
	feed->batch = NULL;
}

static void
feed_row(Feed *feed, HeapTuple tuple, TimestampTz arrival)
{
	int weight_at = BATCH_WEIGHT_ATTNO(feed->batch_desc) - 1;

	ResetExprContext(feed->to_batch_row->pi_exprContext);
	ExecStoreHeapTuple(tuple, feed->input, false);

	TupleTableSlot *row = ExecProject(feed->to_batch_row);

	if (feed->batch == NULL)
	{
		feed->batch = batch_create(feed->stream, feed->batch_desc);
		feed->batch->replayed = true;
	}
	batch_add_values(feed->batch, row->tts_values, row->tts_isnull,
					 row->tts_isnull[weight_at] ? 1 : DatumGetFloat8(row->tts_values[weight_at]),
					 arrival);
	feed->rows++;
	if (feed->batch->nrows >= ROWS_PER_BATCH || feed->batch->bytes >= BATCH_MAX_BYTES)
		run_batch(feed);
}

static void
feed_all(Feed *feed, Portal cursor)
{
	TimestampTz arrival = clock_wall(clock_now());
	uint64 fetched;

	do
	{
		SPI_cursor_fetch(cursor, true, ROWS_PER_FETCH);

		SPITupleTable *rows = SPI_tuptable;

		fetched = SPI_processed;
		for (uint64 i = 0; i < fetched; i++)
			feed_row(feed, rows->vals[i], arrival);
		SPI_freetuptable(rows);
	} while (fetched > 0);
	run_batch(feed);
}

/* A read-only cursor takes the active snapshot. */
static Portal
reopen_for_capture(Portal cursor, const char *sql, Oid stream)
{
	Snapshot snapshot = capture_backfill_snapshot(stream, cursor);

	if (snapshot == NULL)
		return cursor;
	SPI_cursor_close(cursor);
	PushActiveSnapshot(snapshot);
	cursor = SPI_cursor_open_with_args(NULL, sql, 0, NULL, NULL, NULL, true, CURSOR_OPT_NO_SCROLL);
	PopActiveSnapshot();
	UnregisterSnapshot(snapshot);
	return cursor;
}

PG_FUNCTION_INFO_V1(dsqos_backfill);
Datum
dsqos_backfill(PG_FUNCTION_ARGS)
{
	PreventCommandIfReadOnly("dsqos.backfill()");

	const char *sql = arg_text(fcinfo, 1, "sql");
	Feed feed = {.def = definition_lock_own(arg_text(fcinfo, 0, "name"), QUERY_TO_RUN)};

	SPI_connect();

	Portal cursor =
		SPI_cursor_open_with_args(NULL, sql, 0, NULL, NULL, NULL, false, CURSOR_OPT_NO_SCROLL);

	feed.stream =
		choose_stream(feed.def, cursor->tupDesc, PG_ARGISNULL(2) ? InvalidOid : PG_GETARG_OID(2));
	cursor = reopen_for_capture(cursor, sql, feed.stream);

	/* The query runs users' code, which must not close the cursor. */
	PinPortal(cursor);
	prepare_feed(&feed, cursor->tupDesc);
	feed_all(&feed, cursor);
	UnpinPortal(cursor);
	SPI_cursor_close(cursor);
	SPI_finish();

	/* The worker has to plan the upkeep of what was stored. */
	commit_note_add(feed.stream, NOTE_CHANGED | NOTE_START);
	PG_RETURN_INT64(feed.rows);
}
