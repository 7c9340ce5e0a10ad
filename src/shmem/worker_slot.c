/*
 * worker_slot.c
 *		A worker's place in shared memory, and sending it news and requests.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "shmem/shared.h"
#include "shmem/worker_slot.h"

bool in_dsqos_worker;

WorkerSlot *
worker_slot_if_any(int number)
{
	dsa_pointer pointer = shared_database()->workers[number];

	pg_read_barrier();
	return shared_address(pointer);
}

WorkerSlot *
worker_slot(int number)
{
	SharedDatabase *database = shared_database();

	Assert(number >= 0 && number < MAX_WORKERS);
	if (unlikely(!DsaPointerIsValid(database->workers[number])))
	{
		LWLockAcquire(&database->lock, LW_EXCLUSIVE);
		if (!DsaPointerIsValid(database->workers[number]))
		{
			dsa_pointer pointer = dsa_allocate0(shared_area(), sizeof(WorkerSlot));

			SpinLockInit(&((WorkerSlot *) shared_address(pointer))->mutex);
			pg_write_barrier();
			database->workers[number] = pointer;
		}
		LWLockRelease(&database->lock);
	}
	return worker_slot_if_any(number);
}

WorkerStatus
worker_status(WorkerSlot *worker)
{
	WorkerStatus status;

	SpinLockAcquire(&worker->mutex);
	status = worker->status;
	SpinLockRelease(&worker->mutex);
	return status;
}

List *
worker_pids(Oid database)
{
	SharedDatabase *shared = shared_find_database(database);
	List *pids = NIL;

	for (int i = 0; shared && i < MAX_WORKERS; i++)
		if (DsaPointerIsValid(shared->workers[i]))
			pids = lappend_int(pids, worker_status(shared_address(shared->workers[i])).pid);
	return pids;
}

void
worker_add_news(WorkerSlot *worker, Oid stream)
{
	SpinLockAcquire(&worker->mutex);
	if (worker->nnews < WORKER_NEWS)
		worker->news[worker->nnews] = stream;
	if (worker->nnews <= WORKER_NEWS)
		worker->nnews++;
	SpinLockRelease(&worker->mutex);
}

int
worker_take_news(WorkerSlot *worker, Oid *news)
{
	int count;

	SpinLockAcquire(&worker->mutex);
	count = worker->nnews;
	if (news)
		memcpy(news, worker->news, sizeof(Oid) * Min(count, WORKER_NEWS));
	worker->nnews = 0;
	SpinLockRelease(&worker->mutex);
	return count;
}

void
worker_wake(WorkerSlot *worker)
{
	Latch *latch;

	SpinLockAcquire(&worker->mutex);
	latch = worker->latch;
	SpinLockRelease(&worker->mutex);
	if (latch)
		SetLatch(latch);
}

void
worker_hurry(WorkerSlot *worker, TimestampTz until)
{
	SpinLockAcquire(&worker->mutex);
	worker->status.hurry_until = until;
	SpinLockRelease(&worker->mutex);
	worker_wake(worker);
}

uint64
worker_request_sync(void)
{
	WorkerSlot *worker = worker_slot(0);
	uint64 request;

	SpinLockAcquire(&worker->mutex);
	request = ++worker->status.syncs_wanted;
	SpinLockRelease(&worker->mutex);
	worker_wake(worker);
	return request;
}

XLogRecPtr
worker_last_commit(void)
{
	XLogRecPtr last = InvalidXLogRecPtr;

	for (int number = 0; number < MAX_WORKERS; number++)
		if (worker_slot_if_any(number))
			last = Max(last, worker_status(worker_slot(number)).last_commit);
	return last;
}

void
worker_add_sample(WorkerSlot *worker, const ControlSample *sample)
{
	LWLockAcquire(&shared_database()->lock, LW_EXCLUSIVE);
	worker->history[worker->nsamples++ % WORKER_HISTORY] = *sample;
	LWLockRelease(&shared_database()->lock);
}

int
worker_samples(WorkerSlot *worker, ControlSample *samples, int most)
{
	int count;

	LWLockAcquire(&shared_database()->lock, LW_SHARED);
	count = (int) Min(worker->nsamples, (uint64) Min(most, WORKER_HISTORY));
	for (int i = 0; i < count; i++)
		samples[i] = worker->history[(worker->nsamples - count + i) % WORKER_HISTORY];
	LWLockRelease(&shared_database()->lock);
	return count;
}
