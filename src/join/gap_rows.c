/*
 * gap_rows.c
 *		Reads a row's time and key in the same way for noting a gap and for testing against one.
 */
#include "postgres.h"

#include "access/table.h"
#include "common/hashfn.h"
#include "executor/executor.h"
#include "utils/lsyscache.h"

#include "join/gap_rows.h"
#include "stream/columns.h"

const TimeRule *
gap_time_rule(const QueryDef *def, Oid stream)
{
	const StreamDef *source = def->by_event_time ? stream_catalog_get(stream) : NULL;

	return source && source->time.column ? &source->time : NULL;
}

uint32
gap_columns_hash(List *names)
{
	uint32 hash = 0;
	ListCell *cell;

	foreach (cell, names)
		hash = hash_combine(hash, hash_bytes(lfirst(cell), (int) strlen(lfirst(cell)))) | 1;
	return hash;
}

List *
gap_paired_names(const JoinSides *sides, int side)
{
	List *names = NIL;

	for (int i = 0; sides && i < sides->npaired; i++)
		names =
			lappend(names, get_attname(sides->of[side].stream, sides->of[side].paired[i], false));
	return names;
}

RowReader
gap_row_reader(const QueryDef *def, Oid stream, List *key_names, uint64 seed)
{
	Relation table = table_open(stream, AccessShareLock);
	const TimeRule *rule = gap_time_rule(def, stream);
	RowReader reader = {.key = row_key(table, key_names, "a join"), .seed = seed};

	if (rule)
		reader.time = time_column(table, rule);
	table_close(table, NoLock);
	return reader;
}

uint64
gap_row_key(const RowReader *reader, TupleTableSlot *row)
{
	return row_key_hash(&reader->key, ExecCopySlotHeapTuple(row), row->tts_tupleDescriptor,
						reader->seed);
}
