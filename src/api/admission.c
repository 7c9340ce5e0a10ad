/*
 * admission.c
 *		Admission control for new streams and queries.
 *
 * What a newcomer will cost is unknown, so the test is optimistic: it is admitted
 * while some worker's smoothed load is under the target.  A restore writes the
 * catalog directly and never comes here.
 */
#include "postgres.h"

#include "api/admission.h"
#include "base/settings.h"
#include "shmem/events.h"
#include "shmem/worker_slot.h"

void
admission_check(const char *what)
{
	bool enforce = settings.admission == ADMISSION_ENFORCE;
	double least_load = -1;

	if (settings.admission == ADMISSION_OFF)
		return;
	for (int number = 0; number < settings.workers; number++)
	{
		WorkerSlot *worker = worker_slot_if_any(number);
		ControlSample sample;

		if (worker == NULL || worker_status(worker).pid == 0)
			continue;
		if (worker_samples(worker, &sample, 1) == 0 || sample.admitting)
			return;
		if (least_load < 0 || sample.estimated_utilization < least_load)
			least_load = sample.estimated_utilization;
	}
	if (least_load < 0)
		return;

	event_record("admission", InvalidOid, "a new stream or query was %s at load %.2f",
				 enforce ? "refused" : "admitted", least_load);
	ereport(enforce ? ERROR : WARNING, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
			errmsg("dsqos is overloaded and has no room for %s", what),
			errdetail("The load is %.2f of a worker, and dsqos.target_utilization is %.2f.",
					  least_load, settings.target_utilization),
			errhint("Wait for the load to fall, raise dsqos.workers, or set dsqos.admission to %s.",
					enforce ? "warn" : "off"));
}
