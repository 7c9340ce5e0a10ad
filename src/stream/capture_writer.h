/*
 * capture_writer.h
 *		Writes the rows of a captured table into its stream.
 *
 * No rights are checked and none of the stream's triggers fires.  Columns are matched by name,
 * since each partition may have an order of its own.
 */
#ifndef DSQOS_STREAM_CAPTURE_WRITER_H
#define DSQOS_STREAM_CAPTURE_WRITER_H

#include "executor/tuptable.h"
#include "utils/relcache.h"

#include "catalog/captures.h"

typedef struct CaptureWriter CaptureWriter;

/* Lasts as long as context, and holds nothing open between calls. */
extern CaptureWriter *capture_writer_create(MemoryContext context, Oid stream, bool is_signed);

/* Writes old_row with the sign -1, and then new_row with 1.  Either may be NULL. */
extern void capture_write(CaptureWriter *writer, Relation table, TupleTableSlot *old_row,
						  TupleTableSlot *new_row);

/* Writes every row that table stores, with that sign.  The caller has locked its writers out. */
extern void capture_write_all(const Capture *capture, Oid relid, int sign);

#endif
