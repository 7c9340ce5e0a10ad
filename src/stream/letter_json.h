/*
 * letter_json.h
 *		A failed row or a straggler as JSON: writes it, reads it back, and renames its fields.
 */
#ifndef DSQOS_STREAM_LETTER_JSON_H
#define DSQOS_STREAM_LETTER_JSON_H

#include "executor/tuptable.h"
#include "utils/array.h"

#include "catalog/letter_catalog.h"
#include "stream/batch.h"

/* A batch's row, whose attributes have all been fetched, as JSON. */
extern char *dead_letter_payload(TupleTableSlot *row);

/* Adds the letter's row to the batch, or returns why it no longer fits the columns. */
extern ErrorData *dead_letter_read_back(const DeadLetter *letter, Batch *batch);

/* Also in stragglers, whose payloads have the same form. */
extern void dead_letter_rename_column(Oid stream, const char *old_name, const char *new_name);

/* The settings under which every value's text reads back as the same value. */
extern ArrayType *dead_letter_settings(void);

#endif
