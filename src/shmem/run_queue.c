/*
 * run_queue.c
 *		A queue of runs in shared memory, as a chain of chunks.
 *
 * Once anything has been appended, the tail's chunk always exists, so a cursor
 * that reaches the tail stays valid when more is appended.
 */
#include "postgres.h"

#include "shmem/run_queue.h"
#include "shmem/shared.h"

#define CHUNK_RUNS 63

/* Past this, commits leave their rows for a recount, which needs about a run a page. */
#define MAX_QUEUE_BYTES ((uint64) 256 * 1024 * 1024)

typedef struct RunChunk
{
	dsa_pointer next;
	Run runs[CHUNK_RUNS];
} RunChunk;

void
run_list_start_run(RunList *list, MemoryContext context, BlockNumber block, OffsetNumber offset)
{
	if (list->length == list->capacity)
	{
		int64 capacity = Max(2, list->capacity * 2);

		list->runs = list->runs ? repalloc_huge(list->runs, sizeof(Run) * capacity)
								: MemoryContextAlloc(context, sizeof(Run) * capacity);
		list->capacity = capacity;
	}
	list->runs[list->length++] = (Run){.block = block, .first = offset, .span = 1, .rows = 1};
}

bool
run_queue_has_room(int64 runs)
{
	uint64 chunks = pg_atomic_read_u64(&shared_database()->run_chunks) + runs / CHUNK_RUNS;

	return chunks * sizeof(RunChunk) < MAX_QUEUE_BYTES;
}

static dsa_pointer
new_chunk(void)
{
	dsa_pointer pointer = dsa_allocate(shared_area(), sizeof(RunChunk));

	((RunChunk *) shared_address(pointer))->next = InvalidDsaPointer;
	pg_atomic_fetch_add_u64(&shared_database()->run_chunks, 1);
	return pointer;
}

/* Returns the next chunk. */
static dsa_pointer
free_chunk(dsa_pointer pointer)
{
	dsa_pointer next = ((RunChunk *) shared_address(pointer))->next;

	dsa_free(shared_area(), pointer);
	return next;
}

void
run_queue_append(RunQueue *queue, Run run)
{
	RunChunk *chunk;

	Assert(run.rows <= run.span);
	if (!DsaPointerIsValid(queue->tail.chunk))
		queue->head.chunk = queue->tail.chunk = new_chunk();
	chunk = shared_address(queue->tail.chunk);
	if (queue->tail.position % CHUNK_RUNS == CHUNK_RUNS - 1)
		queue->tail.chunk = chunk->next = new_chunk();
	chunk->runs[queue->tail.position++ % CHUNK_RUNS] = run;
}

void
run_queue_pop_to(RunQueue *queue, uint64 position)
{
	Assert(queue->head.position <= position && position <= queue->tail.position);
	for (uint64 n = queue->head.position / CHUNK_RUNS; n < position / CHUNK_RUNS; n++)
	{
		queue->head.chunk = free_chunk(queue->head.chunk);
		pg_atomic_fetch_sub_u64(&shared_database()->run_chunks, 1);
	}
	queue->head.position = position;
}

/* The queue may be a dropped database's, so the caller corrects run_chunks by popping first. */
void
run_queue_free(RunQueue *queue)
{
	while (DsaPointerIsValid(queue->head.chunk))
		queue->head.chunk = free_chunk(queue->head.chunk);
	*queue = (RunQueue){0};
}

Run *
run_at(RunCursor cursor)
{
	Assert(DsaPointerIsValid(cursor.chunk));
	return &((RunChunk *) shared_address(cursor.chunk))->runs[cursor.position % CHUNK_RUNS];
}

void
run_advance(RunCursor *cursor)
{
	if (++cursor->position % CHUNK_RUNS == 0)
		cursor->chunk = ((RunChunk *) shared_address(cursor->chunk))->next;
}
