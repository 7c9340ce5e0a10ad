/*
 * from_query.h
 *		Erases a value from what a query stores.
 *
 * The caller holds the batch lock of the query's streams.
 */
#ifndef DSQOS_ERASE_FROM_QUERY_H
#define DSQOS_ERASE_FROM_QUERY_H

#include "catalog/query_catalog.h"
#include "erase/erasure.h"

/* For the report: 'view v' or 'action a'. */
extern char *erase_describe_query(const QueryDef *def);

/*
 * Its results, windows, held rows and running state, as far as they came from that stream.  Returns
 * whether a stored row may have had the value before an update that replaced it.
 */
extern bool erase_from_query(Erasure *erasure, const QueryDef *def, Traces stream);

/* lost_letters says that a row with the value has failed in it. */
extern void erase_error_texts(Erasure *erasure, const QueryDef *def, bool lost_letters);

#endif
