/*
 * letter_catalog.h
 *		Describes dsqos.dead_letter, which stream/dead_letter.c fills and reads.
 */
#ifndef DSQOS_CATALOG_LETTER_CATALOG_H
#define DSQOS_CATALOG_LETTER_CATALOG_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

#include "catalog/descriptor.h"

#define NO_QUERY 0 /* a bad payload's */
#define ANY_QUERY (-1)

typedef struct DeadLetter
{
	Oid stream;
	int32 query_id;
	int64 id;
	TimestampTz at;
	const char *sqlstate;
	const char *message;
	const char *payload;
	double weight; /* 0 for a payload, as is arrived_at */
	TimestampTz arrived_at;
	bool released; /* see Batch */
} DeadLetter;

extern const CatalogTable letter_table;

/* The streams on which the query has letters.  It may have been moved from some of them. */
extern List *letter_catalog_streams(int32 query_id);

extern bool letter_catalog_has_released(Oid stream, int32 query_id);

/* With ANY_QUERY, payloads too.  Returns how many it deleted. */
extern int64 letter_catalog_delete(Oid stream, int32 query_id);

#endif
