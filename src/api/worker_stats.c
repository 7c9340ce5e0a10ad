/*
 * worker_stats.c
 *		The functions behind the views of workers and events.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "api/args.h"
#include "api/result_rows.h"
#include "base/clock.h"
#include "base/limits.h"
#include "base/settings.h"
#include "shmem/events.h"
#include "shmem/worker_slot.h"

static void
put_sample(ResultRows *rows, int number, int pid, const ControlSample *sample)
{
	result_datum(rows, TimestampTzGetDatum(clock_wall(sample->at_us)), sample->at_us != 0);
	result_datum(rows, Int32GetDatum(number), true);
	result_datum(rows, Int32GetDatum(pid), pid != 0);
	result_text(rows, controller_setting_name(sample->controller));
	result_float(rows, sample->utilization);
	result_float(rows, sample->requested_utilization);
	result_float(rows, sample->miss_ratio);
	result_float(rows, sample->error);
	result_float(rows, sample->signal);
	result_float(rows, sample->shed_factor);
	result_bool(rows, sample->admitting);
	result_end_row(rows);
}

/* Without history, the latest sample of each worker that is running. */
PG_FUNCTION_INFO_V1(dsqos_control_samples);
Datum
dsqos_control_samples(PG_FUNCTION_ARGS)
{
	bool history = PG_GETARG_BOOL(0);
	ResultRows *rows = result_begin(fcinfo);
	ControlSample *samples = palloc(sizeof(ControlSample) * WORKER_HISTORY);

	for (int number = 0; number < MAX_WORKERS; number++)
	{
		WorkerSlot *worker = worker_slot_if_any(number);
		int pid = worker ? worker_status(worker).pid : 0;
		int count;

		if (worker == NULL || (pid == 0 && !history))
			continue;
		count = worker_samples(worker, samples, history ? WORKER_HISTORY : 1);
		if (count == 0 && !history)
			samples[count++] = (ControlSample){.controller = (ControllerKind) settings.controller,
											   .admitting = true};
		for (int i = 0; i < count; i++)
			put_sample(rows, number, pid, &samples[i]);
	}
	PG_RETURN_VOID();
}

/* The dsqos.health() of a 0.1.0 catalog calls this. */
PG_FUNCTION_INFO_V1(dsqos_worker_states);
Datum
dsqos_worker_states(PG_FUNCTION_ARGS)
{
	ResultRows *rows = result_begin(fcinfo);

	for (int number = 0; number < settings.workers; number++)
	{
		WorkerSlot *worker = worker_slot_if_any(number);
		WorkerStatus status = worker ? worker_status(worker) : (WorkerStatus){0};

		result_datum(rows, Int32GetDatum(number), true);
		result_bool(rows, status.pid != 0);
		result_bool(rows, status.no_slot);
		result_bool(rows, settings.preloaded);
		result_end_row(rows);
	}
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(dsqos_events);
Datum
dsqos_events(PG_FUNCTION_ARGS)
{
	ResultRows *rows = result_begin(fcinfo);
	Event *events = palloc(sizeof(Event) * EVENTS_KEPT);
	int count = events_copy(events);

	for (const Event *event = events; event < events + count; event++)
	{
		if (OidIsValid(event->stream) && !may_see_stream(event->stream))
			continue;
		result_int(rows, event->id);
		result_datum(rows, TimestampTzGetDatum(clock_wall(event->at)), true);
		result_text(rows, event->kind);
		result_datum(rows, ObjectIdGetDatum(event->stream), OidIsValid(event->stream));
		result_text(rows, event->detail);
		result_end_row(rows);
	}
	PG_RETURN_VOID();
}
