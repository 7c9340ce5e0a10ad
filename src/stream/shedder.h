/*
 * shedder.h
 *		Applies a stream's fair_key, size_column and shed_key to its rows.
 */
#ifndef DSQOS_STREAM_SHEDDER_H
#define DSQOS_STREAM_SHEDDER_H

#include "catalog/stream_catalog.h"
#include "core/chances.h"
#include "stream/columns.h"

/* What lasts from batch to batch.  All zeroes is a stream that has none of those options. */
typedef struct Shedder
{
	Chances *chances;
	ChanceRules rules;

	/* For one batch */
	bool whole_keys;    /* see RowTraits; set by the caller */
	double last_chance; /* of the row that shedder_keeps() last saw */
	uint64 seed;
	RowKey fair_key;
	RowKey shed_key;
	NumberColumn size_column;
} Shedder;

/* Readies it for a batch.  False if every row has the same chance and a draw of its own. */
extern bool shedder_begin(Shedder *shedder, Relation stream, const StreamDef *def, double keep);

/* Whether the row is kept.  If so, *weight, which it was given upstream, becomes its whole weight.
 */
extern bool shedder_keeps(Shedder *shedder, HeapTuple tuple, TupleDesc desc, double *weight);

extern void shedder_free(Shedder *shedder);

#endif
