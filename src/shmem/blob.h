/*
 * blob.h
 *		Small values that a worker leaves in shared memory for sessions to read.
 */
#ifndef DSQOS_SHMEM_BLOB_H
#define DSQOS_SHMEM_BLOB_H

#include "nodes/pg_list.h"

#include "shmem/shared.h"

typedef enum BlobKind
{
	BLOB_QUERY_COUNTERS, /* by query id */
	BLOB_QUERY_PROFILE,  /* by query id */
	BLOB_QUERY_UPKEEP,   /* by query id, while its upkeep is behind or failing */
	BLOB_STREAM_SAMPLE,  /* by stream */
	BLOB_STREAM_YIELD,   /* by stream */
	BLOB_RESERVATION     /* by stream */
} BlobKind;

typedef struct BlobKey
{
	uint32 kind;
	uint32 id;
} BlobKey;

typedef struct BlobEntry
{
	BlobKey key;
	Size size;
	dsa_pointer data;
} BlobEntry;

extern void blob_put(BlobKind kind, uint32 id, const void *data, Size size);

/* A copy in the current memory context, or NULL.  size may be NULL. */
extern void *blob_get(BlobKind kind, uint32 id, Size *size);

/* Locks the value, zeroed if it is new, for changing in place.  Its size never varies. */
extern BlobEntry *blob_edit(BlobKind kind, uint32 id, Size size);
extern void blob_release(BlobEntry *entry);

extern void blob_forget(BlobKind kind, uint32 id);
extern void blob_forget_query(int32 id);
extern void blob_forget_stream(Oid stream);

/* An OID list. */
extern List *blob_ids(BlobKind kind);

extern void blobs_destroy(SharedDatabase *dropped);

#endif
