/*
 * change_writer.h
 *		Writes a view's changes into its change streams.
 */
#ifndef DSQOS_VIEW_CHANGE_WRITER_H
#define DSQOS_VIEW_CHANGE_WRITER_H

#include "executor/tuptable.h"

#include "catalog/query_catalog.h"
#include "catalog/stream_catalog.h"

#define CHANGE_COLUMN "dsqos_change"
#define PREVIOUS_COLUMN "dsqos_previous"

typedef enum ChangeKind
{
	CHANGE_INSERT,
	CHANGE_UPDATE,
	CHANGE_DELETE,
	CHANGE_CLOSE,
	CHANGE_KINDS
} ChangeKind;

extern const char *const change_kind_names[CHANGE_KINDS];

typedef struct ChangeWriter ChangeWriter;

static inline bool
is_change_column(const char *name)
{
	return strcmp(name, CHANGE_COLUMN) == 0 || strcmp(name, PREVIOUS_COLUMN) == 0;
}

extern bool change_stream_takes(const StreamDef *stream, ChangeKind kind);

/* streams are OIDs.  Allocates in the current context, and locks nothing until it writes. */
extern ChangeWriter *change_writer_begin(const QueryDef *def, List *streams);
extern bool change_writer_takes(const ChangeWriter *writer, ChangeKind kind);

/* The rows start with the view's columns, and are deformed.  Only an update has a previous. */
extern void change_writer_put(ChangeWriter *writer, ChangeKind kind, const TupleTableSlot *row,
							  const TupleTableSlot *previous);
extern void change_writer_end(ChangeWriter *writer);

/* From now on a delete has only nulls, and an update has no previous row. */
extern void change_writer_conceal(ChangeWriter *writer);

#endif
