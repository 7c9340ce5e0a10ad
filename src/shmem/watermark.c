/*
 * watermark.c
 *		How far a stream's own time has come.
 *
 * A transaction's rows share an arrival time, and may fall into several batches.  Their times
 * count only once the last has been taken, so that none makes a straggler of another.  Rows found
 * waiting after a restart share one too.
 */
#include "postgres.h"

#include "shmem/watermark.h"

void
watermark_init(Watermark *watermark)
{
	*watermark = (Watermark){.at = DT_NOBEGIN, .latest = DT_NOBEGIN, .last_arrival = DT_NOEND};
}

/* When advances[] is full, this one replaces the last, which thereby takes effect later. */
void
watermark_add_advance(Watermark *watermark, Advance advance)
{
	int count = watermark->nadvances;

	if (advance.to_time <= (count > 0 ? watermark->advances[count - 1].to_time : watermark->at))
		return;
	watermark->nadvances = Min(count + 1, MAX_ADVANCES);
	watermark->advances[watermark->nadvances - 1] = advance;
}

void
watermark_pass(Watermark *watermark, int64 grace_us, TimestampTz next_arrival)
{
	if (watermark->latest >= MIN_TIMESTAMP + grace_us &&
		(next_arrival == DT_NOEND || next_arrival > watermark->last_arrival))
		watermark->at = Max(watermark->at, watermark->latest - grace_us);
	for (int i = 0; i < watermark->nadvances && watermark->advances[i].behind < next_arrival; i++)
	{
		watermark->at = Max(watermark->at, watermark->advances[i].to_time);
		watermark->started = true;
	}
}

void
watermark_publish(Watermark *shared, const Watermark *copy, TimestampTz now)
{
	int left = 0;

	Assert(copy->at >= shared->at);
	if (copy->at > shared->at || !shared->started)
		shared->moved_at = now;
	shared->started = copy->started;
	shared->left_out = copy->left_out && !copy->started;
	shared->at = copy->at;
	shared->latest = copy->latest;
	shared->last_arrival = copy->last_arrival;
	for (int i = 0; i < shared->nadvances; i++)
		if (shared->advances[i].to_time > shared->at)
			shared->advances[left++] = shared->advances[i];
	shared->nadvances = left;
}
