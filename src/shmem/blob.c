/*
 * blob.c
 *		Small values that a worker leaves in shared memory for sessions to read.
 *
 * The hash table's partition lock guards a value as well as its entry.
 */
#include "postgres.h"

#include "shmem/blob.h"
#include "shmem/shared.h"

static SharedTable blobs = {.handle_offset = offsetof(SharedDatabase, blobs),
							.key_size = sizeof(BlobKey),
							.entry_size = sizeof(BlobEntry)};

static void
free_value(void *argument)
{
	BlobEntry *entry = argument;

	shared_free(entry->data);
	entry->data = InvalidDsaPointer;
	entry->size = 0;
}

void
blobs_destroy(SharedDatabase *dropped)
{
	shared_destroy_table(&blobs, dropped, free_value);
}

BlobEntry *
blob_edit(BlobKind kind, uint32 id, Size size)
{
	BlobKey key = {kind, id};
	bool found;
	BlobEntry *entry = dshash_find_or_insert(shared_table(&blobs), &key, &found);

	if (!found)
		*entry = (BlobEntry){.key = key};
	if (entry->size != size && size > 0)
	{
		free_value(entry);
		entry->data = dsa_allocate0(shared_area(), size);
		entry->size = size;
	}
	return entry;
}

void
blob_release(BlobEntry *entry)
{
	dshash_release_lock(shared_table(&blobs), entry);
}

void
blob_put(BlobKind kind, uint32 id, const void *data, Size size)
{
	BlobEntry *entry = blob_edit(kind, id, size);

	if (size > 0)
		memcpy(shared_address(entry->data), data, size);
	else
		free_value(entry);
	blob_release(entry);
}

void *
blob_get(BlobKind kind, uint32 id, Size *size)
{
	BlobKey key = {kind, id};
	BlobEntry *entry = dshash_find(shared_table(&blobs), &key, false);
	void *copy = NULL;

	if (entry == NULL)
		return NULL;
	if (entry->size > 0)
		copy = memcpy(palloc(entry->size), shared_address(entry->data), entry->size);
	if (size)
		*size = entry->size;
	blob_release(entry);
	return copy;
}

void
blob_forget(BlobKind kind, uint32 id)
{
	BlobKey key = {kind, id};
	BlobEntry *entry = dshash_find(shared_table(&blobs), &key, true);

	if (entry == NULL)
		return;
	free_value(entry);
	dshash_delete_entry(shared_table(&blobs), entry);
}

void
blob_forget_query(int32 id)
{
	blob_forget(BLOB_QUERY_COUNTERS, (uint32) id);
	blob_forget(BLOB_QUERY_PROFILE, (uint32) id);
	blob_forget(BLOB_QUERY_UPKEEP, (uint32) id);
}

void
blob_forget_stream(Oid stream)
{
	blob_forget(BLOB_STREAM_SAMPLE, stream);
	blob_forget(BLOB_STREAM_YIELD, stream);
	blob_forget(BLOB_RESERVATION, stream);
}

List *
blob_ids(BlobKind kind)
{
	List *ids = NIL;
	dshash_seq_status scan;
	BlobEntry *entry;

	dshash_seq_init(&scan, shared_table(&blobs), false);
	while ((entry = dshash_seq_next(&scan)) != NULL)
		if (entry->key.kind == (uint32) kind)
			ids = lappend_oid(ids, entry->key.id);
	dshash_seq_term(&scan);
	return ids;
}
