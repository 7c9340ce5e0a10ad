/*
 * payload_fit.h
 *		Fits a payload's keys to columns, and its values to their types.
 */
#ifndef DSQOS_STREAM_PAYLOAD_FIT_H
#define DSQOS_STREAM_PAYLOAD_FIT_H

#include "access/tupdesc.h"
#include "nodes/bitmapset.h"
#include "utils/jsonb.h"

/* How well a key fits a column, worst first. */
typedef enum Fit
{
	FIT_NONE,
	FIT_BUT_PUNCTUATION,
	FIT_BUT_CASE,
	FIT_EXACT
} Fit;

/* The forms in which a name is compared. */
typedef struct Spelling
{
	char *folded; /* in lower case */
	char *bare;   /* also without spaces and punctuation */
} Spelling;

/*
 * Returns the indexes of the columns that the key fits best, and sets *best.  spellings has an
 * entry for each column, zeroes at first, which is filled on first need.
 */
extern Bitmapset *payload_fit_key(TupleDesc desc, Spelling *spellings, const char *key, Fit *best);

/* Rewrites a value that the base type would not read as it was meant. */
extern void payload_fit_value(JsonbValue *value, Oid type);

#endif
