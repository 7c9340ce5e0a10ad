/*
 * blob.c
 *		Small values that a worker leaves in shared memory for sessions to read.
 *
 * The hash table's partition lock guards a value as well as its entry.
 */
#include "postgres.h"

#include "shmem/blob.h"
#include "shmem/shared.h"

static dshash_table *
open_table(SharedDatabase *of)
{
	return shared_open_table(&of->blobs, sizeof(BlobKey), sizeof(BlobEntry));
}

static inline dshash_table *
blob_table(void)
{
	static dshash_table *table;

	if (unlikely(table == NULL))
		table = open_table(shared_database());
	return table;
}

void
blobs_destroy(SharedDatabase *dropped)
{
	dshash_table *table = open_table(dropped);
	dshash_seq_status scan;
	BlobEntry *entry;

	dshash_seq_init(&scan, table, true);
	while ((entry = dshash_seq_next(&scan)) != NULL)
		shared_free(entry->data);
	dshash_seq_term(&scan);
	dshash_destroy(table);
}

static void
free_value(BlobEntry *entry)
{
	if (DsaPointerIsValid(entry->data))
		dsa_free(shared_area(), entry->data);
	entry->data = InvalidDsaPointer;
	entry->size = 0;
}

BlobEntry *
blob_edit(BlobKind kind, uint32 id, Size size)
{
	BlobKey key = {kind, id};
	bool found;
	BlobEntry *entry = dshash_find_or_insert(blob_table(), &key, &found);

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
	dshash_release_lock(blob_table(), entry);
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
	BlobEntry *entry = dshash_find(blob_table(), &key, false);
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
	BlobEntry *entry = dshash_find(blob_table(), &key, true);

	if (entry == NULL)
		return;
	free_value(entry);
	dshash_delete_entry(blob_table(), entry);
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

	dshash_seq_init(&scan, blob_table(), false);
	while ((entry = dshash_seq_next(&scan)) != NULL)
		if (entry->key.kind == (uint32) kind)
			ids = lappend_oid(ids, entry->key.id);
	dshash_seq_term(&scan);
	return ids;
}
