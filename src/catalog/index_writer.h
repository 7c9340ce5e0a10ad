/*
 * index_writer.h
 *		Makes the index entries for rows that have just been stored in a table of the store.
 */
#ifndef DSQOS_CATALOG_INDEX_WRITER_H
#define DSQOS_CATALOG_INDEX_WRITER_H

#include "nodes/execnodes.h"

typedef struct IndexWriter IndexWriter;

/* target has had ExecOpenIndices().  Allocates in executor's context, and needs no ending. */
extern IndexWriter *index_writer_begin(ResultRelInfo *target, EState *executor);

/*
 * Each row is at its tts_tid, and is a new version of an older one if updated.  Rows in an index's
 * order cost least.  Resets executor's per-tuple context.
 */
extern void index_writer_add(IndexWriter *writer, TupleTableSlot **rows, int count, bool updated);

#endif
