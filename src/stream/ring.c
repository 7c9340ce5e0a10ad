/*
 * ring.c
 *		Keeps a stream's dead pages from filling shared_buffers.
 *
 * Under an old snapshot a stream grows by gigabytes that nobody will read.  Passed through
 * the same few buffers, as a bulk load's pages are, they evict no other table's.  Producers
 * also find those buffers already mapped, where each new one would cost them page faults.
 */
#include "postgres.h"

#include "storage/buf_internals.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"

#include "stream/ring.h"

/* The server's ring has 2,048 buffers at most, fewer than a stream may be provided ahead. */
#define RINGS 2

Buffer
ring_read(Relation stream, BlockNumber block)
{
	static BufferAccessStrategy rings[RINGS];
	static int turn;

	turn = (turn + 1) % RINGS;
	if (rings[turn] == NULL)
	{
		MemoryContext previous = MemoryContextSwitchTo(TopMemoryContext);

		rings[turn] = GetAccessStrategy(BAS_BULKWRITE);
		MemoryContextSwitchTo(previous);
	}
	return ReadBufferExtended(stream, MAIN_FORKNUM, block, RBM_NORMAL, rings[turn]);
}

/* A ring abandons a buffer that was used twice, and each row inserted counts as a use. */
void
ring_offer(Buffer buffer)
{
	BufferDesc *header = GetBufferDescriptor(buffer - 1);
	uint32 state = LockBufHdr(header);

	UnlockBufHdr(header, (state & ~BUF_USAGECOUNT_MASK) | BUF_USAGECOUNT_ONE);
}
