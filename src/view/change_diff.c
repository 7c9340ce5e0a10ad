/*
 * change_diff.c
 *		Tells change streams what a new definition has done to a view's rows.
 *
 * Rows are compared by a 64-bit hash of the columns that the view has before and after, so that
 * adding or dropping one changes none.  A query that reads the view is not told: it has had each
 * row once.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "catalog/query_function.h"
#include "compat.h"
#include "view/change_diff.h"
#include "view/change_writer.h"

typedef struct Tally
{
	uint64 hash;
	int64 surplus; /* such rows before, less those after */
} Tally;

typedef struct Diff
{
	HTAB *tallies;
	int ncolumns;
	MemoryContext row_context;
} Diff;

static List *
streams_to_tell(const QueryDef *def)
{
	List *streams = NIL;
	ListCell *cell;

	foreach (cell, def->change_streams)
	{
		const StreamDef *stream = stream_catalog_get(lfirst_oid(cell));

		if (stream && !stream_is_input(stream->stream) &&
			(change_stream_takes(stream, CHANGE_INSERT) ||
			 change_stream_takes(stream, CHANGE_DELETE)))
			streams = lappend_oid(streams, stream->stream);
	}
	return streams;
}

ShownRows
change_diff_begin(const QueryDef *def)
{
	if (streams_to_tell(def) == NIL)
		return (ShownRows){0};

	Identity caller = query_become_owner(def);
	ShownRows rows = shown_rows_of_view(def);

	identity_leave(caller);
	return rows;
}

static uint64
add_to_hash(uint64 hash, Datum value, const FormData_pg_attribute *column)
{
	if (column->attbyval)
		return hash_bytes_extended((const unsigned char *) &value, sizeof(value), hash);
	if (column->attlen > 0)
		return hash_bytes_extended((const unsigned char *) DatumGetPointer(value), column->attlen,
								   hash);

	const struct varlena *bytes = PG_DETOAST_DATUM_PACKED(value);

	return hash_bytes_extended((const unsigned char *) VARDATA_ANY(bytes),
							   (int) VARSIZE_ANY_EXHDR(bytes), hash);
}

static Tally *
tally_of(const Diff *diff, const TupleTableSlot *row)
{
	MemoryContext previous = MemoryContextSwitchTo(diff->row_context);
	uint64 hash = 0;
	bool found;

	for (int i = 0; i < diff->ncolumns; i++)
		hash = row->tts_isnull[i] ? hash + 1
								  : add_to_hash(hash, row->tts_values[i],
												TupleDescAttr(row->tts_tupleDescriptor, i));
	MemoryContextSwitchTo(previous);
	MemoryContextReset(diff->row_context);

	Tally *tally = hash_search(diff->tallies, &hash, HASH_ENTER, &found);

	if (!found)
		tally->surplus = 0;
	return tally;
}

/* sign is 1 for the rows before, and -1 for those after. */
static void
count_rows(const Diff *diff, ShownRows *rows, int sign)
{
	while (shown_rows_next(rows))
		tally_of(diff, rows->row)->surplus += sign;
	tuplestore_rescan(rows->store);
}

/* wide has the view's columns of today, and is all null. */
static void
write_surplus(const Diff *diff, ChangeWriter *writer, ShownRows *rows, int sign,
			  TupleTableSlot *wide)
{
	while (shown_rows_next(rows))
	{
		Tally *tally = tally_of(diff, rows->row);

		if (tally->surplus * sign <= 0)
			continue;
		tally->surplus -= sign;
		for (int i = 0; i < Min(rows->row->tts_nvalid, wide->tts_nvalid); i++)
			row_put(wide, i, row_get(rows->row, i));
		change_writer_put(writer, sign > 0 ? CHANGE_DELETE : CHANGE_INSERT, wide, NULL);
	}
}

void
change_diff_end(const QueryDef *def, ShownRows before)
{
	if (before.store == NULL)
		return;

	Identity caller = query_become_owner(def);
	ShownRows after = shown_rows_of_view(def);
	ChangeWriter *writer = change_writer_begin(def, streams_to_tell(def));
	TupleTableSlot *wide = ExecStoreAllNullTuple(
		MakeSingleTupleTableSlot(after.row->tts_tupleDescriptor, &TTSOpsVirtual));
	HASHCTL control = {
		.keysize = sizeof(uint64), .entrysize = sizeof(Tally), .hcxt = CurrentMemoryContext};
	Diff diff = {
		hash_create("dsqos view rows", 1024, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT),
		Min(before.row->tts_tupleDescriptor->natts, after.row->tts_tupleDescriptor->natts),
		AllocSetContextCreate(CurrentMemoryContext, "dsqos view row", ALLOCSET_DEFAULT_SIZES)};

	count_rows(&diff, &before, 1);
	count_rows(&diff, &after, -1);
	write_surplus(&diff, writer, &before, 1, wide);
	write_surplus(&diff, writer, &after, -1, wide);
	change_writer_end(writer);
	hash_destroy(diff.tallies);
	ExecDropSingleTupleTableSlot(wide);
	shown_rows_free(&before);
	shown_rows_free(&after);
	identity_leave(caller);
}
