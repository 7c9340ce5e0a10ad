/*
 * update_filter.h
 *		Update frequency: passes a row only if it differs enough from its key's last.
 */
#ifndef DSQOS_STREAM_UPDATE_FILTER_H
#define DSQOS_STREAM_UPDATE_FILTER_H

#include "access/htup.h"
#include "datatype/timestamp.h"
#include "utils/relcache.h"

#include "catalog/stream_catalog.h"

typedef struct UpdateFilter UpdateFilter;

/*
 * Readies *filter for a batch.  It is made if NULL, made afresh if the rule's
 * columns are no longer the same, and freed if the rule filters nothing.
 */
extern void update_filter_begin(UpdateFilter **filter, Relation stream, const UpdateRule *rule,
								double frequency);

extern bool update_filter_passes(UpdateFilter *filter, HeapTuple tuple, TupleDesc desc,
								 TimestampTz arrival);

/* Keeps or takes back what the batch taught it.  Both accept NULL. */
extern void update_filter_end(UpdateFilter *filter, bool committed);
extern void update_filter_free(UpdateFilter *filter);

#endif
