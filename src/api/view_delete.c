/*
 * view_delete.c
 *		The triggers that carry out DELETE on a continuous view.
 *
 * One collects the rows that the statement chooses, and the other removes them at its end.  So the
 * worker goes on while the view is searched.  The server has checked the right to delete.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/trigger.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "base/locks.h"
#include "catalog/query_function.h"
#include "query/definition.h"
#include "view/delete_rows.h"

/* It goes with its context, so also when its subtransaction fails. */
typedef struct Chosen
{
	dlist_node node;
	Oid view;
	SubTransactionId subtransaction;
	Tuplestorestate *rows;
	MemoryContextCallback on_free;
} Chosen;

static dlist_head statements = DLIST_STATIC_INIT(statements);

static QueryDef *
query_of(Relation view)
{
	QueryDef *def = query_catalog_by_view(RelationGetRelid(view));

	if (def == NULL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a continuous view", RelationGetRelationName(view)),
				errhint("dsqos.delete_from_view() is for dsqos's own triggers."));
	return def;
}

static Chosen *
find_chosen(Relation view)
{
	dlist_iter each;

	dlist_foreach (each, &statements)
	{
		Chosen *chosen = dlist_container(Chosen, node, each.cur);

		if (chosen->view == RelationGetRelid(view) &&
			chosen->subtransaction == GetCurrentSubTransactionId())
			return chosen;
	}
	return NULL;
}

static void
forget_chosen(void *chosen)
{
	dlist_delete(&((Chosen *) chosen)->node);
}

static Chosen *
begin_choosing(Relation view)
{
	view_check_deletable(query_of(view));

	MemoryContext context =
		AllocSetContextCreate(CurTransactionContext, "dsqos delete", ALLOCSET_DEFAULT_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(context);
	Chosen *chosen = palloc(sizeof(Chosen));

	*chosen = (Chosen){.view = RelationGetRelid(view),
					   .subtransaction = GetCurrentSubTransactionId(),
					   .rows = tuplestore_begin_heap(false, false, work_mem),
					   .on_free = {.func = forget_chosen, .arg = chosen}};
	dlist_push_head(&statements, &chosen->node);
	MemoryContextRegisterResetCallback(context, &chosen->on_free);
	MemoryContextSwitchTo(previous);
	return chosen;
}

static void
delete_chosen(Relation view, Chosen *chosen)
{
	Snapshot snapshot = RegisterSnapshot(GetActiveSnapshot());
	MemoryContext previous = MemoryContextSwitchTo(GetMemoryChunkContext(chosen));
	QueryDef *def = query_of(view);

	/* It may have gained a change stream during the wait. */
	do
	{
		definition_lock(def);
		def = query_of(view);
	} while (!batches_are_locked(def->sources));

	Identity caller = query_become_owner(def);

	chosen->view = InvalidOid;
	PushCopiedSnapshot(snapshot);
	view_delete_rows(def, RelationGetDescr(view), chosen->rows, snapshot);
	PopActiveSnapshot();
	identity_leave(caller);
	UnregisterSnapshot(snapshot);
	tuplestore_end(chosen->rows);
	MemoryContextDelete(MemoryContextSwitchTo(previous));
}

PG_FUNCTION_INFO_V1(dsqos_delete_from_view);
Datum
dsqos_delete_from_view(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = (TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_BY_DELETE(trigger->tg_event))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("dsqos.delete_from_view() can only be called as a trigger on DELETE"));

	Relation view = trigger->tg_relation;
	Chosen *chosen = find_chosen(view);

	if (TRIGGER_FIRED_FOR_ROW(trigger->tg_event))
	{
		tuplestore_puttuple((chosen ? chosen : begin_choosing(view))->rows, trigger->tg_trigtuple);
		return PointerGetDatum(trigger->tg_trigtuple);
	}
	if (chosen)
		delete_chosen(view, chosen);
	else
		view_check_deletable(query_of(view));
	return PointerGetDatum(NULL);
}
