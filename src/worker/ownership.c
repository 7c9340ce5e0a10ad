/*
 * ownership.c
 *		How a worker takes up a stream, and lets it go.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/memutils.h"

#include "query/query.h"
#include "worker/agenda.h"
#include "worker/ownership.h"
#include "worker/reservations.h"
#include "worker/status.h"
#include "worker/worker.h"

LiveStream *
ownership_adopt(Oid stream)
{
	LiveStream *live = live_stream_add(stream);

	agenda_due_by(live, TASK_RELOAD, DT_NOBEGIN);
	return live;
}

void
ownership_forget(LiveStream *live)
{
	ListCell *cell;

	Assert(!IsTransactionOrTransactionBlock());
	agenda_remove(live);
	status_unwatch(live);
	reservations_forget(live);
	foreach (cell, live->queries)
		query_forget(((LiveQuery *) lfirst(cell))->def->id);
	if (live->flow)
		engine_remove(this_worker.engine, live->flow);
	if (live->definition)
		MemoryContextDelete(live->definition);
	update_filter_free(live->filter);
	shedder_free(&live->shedder);
	space_reset(&live->space);
	recount_reset(&live->recount);
	live_stream_remove(live->stream);
}
