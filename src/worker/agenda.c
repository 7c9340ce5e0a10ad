/*
 * agenda.c
 *		When each task of each stream is due.
 *
 * A heap holds the streams, ordered by next_task_at, the least of their task_at.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "worker/agenda.h"

static int
compare_times(const pairingheap_node *a, const pairingheap_node *b, void *argument)
{
	return timestamp_cmp_internal(
		pairingheap_const_container(LiveStream, by_task, b)->next_task_at,
		pairingheap_const_container(LiveStream, by_task, a)->next_task_at);
}

static pairingheap agenda = {.ph_compare = compare_times};

UpkeepTask
agenda_first_task(const LiveStream *live)
{
	int first = 0;

	for (int task = 1; task < UPKEEP_TASKS; task++)
		if (live->task_at[task] < live->task_at[first])
			first = task;
	return (UpkeepTask) first;
}

void
agenda_remove(LiveStream *live)
{
	if (live->next_task_at != DT_NOEND)
		pairingheap_remove(&agenda, &live->by_task);
	live->next_task_at = DT_NOEND;
}

void
agenda_set(LiveStream *live, UpkeepTask task, TimestampTz at)
{
	live->task_at[task] = at;
	agenda_remove(live);
	live->next_task_at = live->task_at[agenda_first_task(live)];
	if (live->next_task_at != DT_NOEND)
		pairingheap_add(&agenda, &live->by_task);
}

void
agenda_due_by(LiveStream *live, UpkeepTask task, TimestampTz at)
{
	if (at < live->task_at[task])
		agenda_set(live, task, at);
}

TimestampTz
agenda_next_at(void)
{
	if (pairingheap_is_empty(&agenda))
		return DT_NOEND;
	return pairingheap_container(LiveStream, by_task, pairingheap_first(&agenda))->next_task_at;
}

LiveStream *
agenda_first_stream(void)
{
	Assert(!pairingheap_is_empty(&agenda));
	return pairingheap_container(LiveStream, by_task, pairingheap_first(&agenda));
}
