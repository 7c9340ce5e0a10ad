/*
 * captures.c
 *		The triggers that define a capture.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/extension.h"
#include "catalog/captures.h"

/* InvalidOid until an older extension is updated. */
static Oid
row_function(void)
{
	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("capture_row"),
						   PointerGetDatum(buildoidvector(NULL, 0)),
						   ObjectIdGetDatum(get_namespace_oid(EXTENSION_SCHEMA, true)));
}

static List *
read_captures(Oid index, AttrNumber column, Oid value)
{
	Relation triggers = table_open(TriggerRelationId, AccessShareLock);
	Oid function = row_function();
	List *captures = NIL;
	ScanKeyData key;
	HeapTuple tuple;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));

	SysScanDesc scan = systable_beginscan(triggers, index, true, NULL, 1, &key);

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_trigger row = (Form_pg_trigger) GETSTRUCT(tuple);

		if (row->tgfoid != function || !OidIsValid(row->tgconstrrelid))
			continue;

		Capture *capture = palloc(sizeof(Capture));

		*capture = (Capture){.trigger = row->oid,
							 .trigger_name = pstrdup(NameStr(row->tgname)),
							 .table = row->tgrelid,
							 .stream = row->tgconstrrelid,
							 .is_signed = TRIGGER_FOR_DELETE(row->tgtype) != 0,
							 .is_clone = OidIsValid(row->tgparentid),
							 .enabled = row->tgenabled};
		captures = lappend(captures, capture);
	}
	systable_endscan(scan);
	table_close(triggers, AccessShareLock);
	return captures;
}

/* Copies of the rows of pg_depend by which triggers depend on an object. */
static List *
trigger_dependencies(Oid catalog, Oid object)
{
	Relation dependencies = table_open(DependRelationId, AccessShareLock);
	List *rows = NIL;
	ScanKeyData keys[2];
	HeapTuple tuple;

	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(catalog));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(object));

	SysScanDesc scan =
		systable_beginscan(dependencies, DependReferenceIndexId, true, NULL, 2, keys);

	while ((tuple = systable_getnext(scan)) != NULL)
		if (((Form_pg_depend) GETSTRUCT(tuple))->classid == TriggerRelationId)
			rows = lappend(rows, heap_copytuple(tuple));
	systable_endscan(scan);
	table_close(dependencies, AccessShareLock);
	return rows;
}

static Oid
dependent_in(HeapTuple dependency)
{
	return ((Form_pg_depend) GETSTRUCT(dependency))->objid;
}

static List *
captures_depending_on(Oid catalog, Oid object)
{
	List *captures = NIL;
	ListCell *cell;

	foreach (cell, trigger_dependencies(catalog, object))
		captures = list_concat(captures, read_captures(TriggerOidIndexId, Anum_pg_trigger_oid,
													   dependent_in(lfirst(cell))));
	return captures;
}

List *
captures_on(Oid table)
{
	return read_captures(TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid, table);
}

List *
captures_all(void)
{
	return captures_depending_on(ProcedureRelationId, row_function());
}

List *
captures_feeding(Oid stream)
{
	List *captures = captures_depending_on(RelationRelationId, stream);
	ListCell *cell;

	foreach (cell, captures)
		if (((Capture *) lfirst(cell))->stream != stream)
			captures = foreach_delete_current(captures, cell);
	return captures;
}

Capture *
capture_into(Oid stream)
{
	ListCell *cell;

	foreach (cell, captures_feeding(stream))
		if (!((Capture *) lfirst(cell))->is_clone)
			return lfirst(cell);
	return NULL;
}

/* Unlike its row in pg_trigger, a trigger's rows in pg_depend are never updated. */
CommandId
capture_command(const Capture *capture)
{
	ListCell *cell;

	foreach (cell, trigger_dependencies(RelationRelationId, capture->stream))
	{
		HeapTuple row = lfirst(cell);

		if (dependent_in(row) == capture->trigger &&
			TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(row->t_data)))
			return HeapTupleHeaderGetCmin(row->t_data);
	}
	return InvalidCommandId;
}

/* It fires always, so that it sees what logical replication applies. */
static void
create_trigger(CreateTrigStmt *trigger, Oid table, Oid stream, const char *function)
{
	CreateTriggerFiringOn(trigger, NULL, table, stream, InvalidOid, InvalidOid,
						  extension_function(function), InvalidOid, NULL, false, false,
						  TRIGGER_FIRES_ALWAYS);
	CommandCounterIncrement();
}

static void
drop_trigger(Oid trigger)
{
	ObjectAddress address = {TriggerRelationId, trigger, 0};

	performDeletion(&address, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	CommandCounterIncrement();
}

void
capture_drop_clones(Oid detached)
{
	ListCell *cell;

	foreach (cell, captures_on(detached))
	{
		const Capture *capture = lfirst(cell);

		if (!capture->is_clone)
			continue;
		deleteDependencyRecordsForClass(TriggerRelationId, capture->trigger, TriggerRelationId,
										DEPENDENCY_PARTITION_PRI);
		deleteDependencyRecordsForClass(TriggerRelationId, capture->trigger, RelationRelationId,
										DEPENDENCY_PARTITION_SEC);
		CommandCounterIncrement();
		drop_trigger(capture->trigger);
	}
}

bool
capture_settle_truncate(Oid table)
{
	Oid existing = get_trigger_oid(table, TRUNCATE_TRIGGER, true);
	bool needed = false;
	ListCell *cell;

	foreach (cell, get_rel_relkind(table) == RELKIND_RELATION ? captures_on(table) : NIL)
		needed |= ((Capture *) lfirst(cell))->is_signed;
	if (OidIsValid(existing) && !needed)
		drop_trigger(existing);
	if (OidIsValid(existing) || !needed)
		return false;

	CreateTrigStmt *trigger = makeNode(CreateTrigStmt);

	trigger->trigname = TRUNCATE_TRIGGER;
	trigger->timing = TRIGGER_TYPE_BEFORE;
	trigger->events = TRIGGER_TYPE_TRUNCATE;
	create_trigger(trigger, table, InvalidOid, "capture_truncate");
	return true;
}

static void
settle_tree(Oid source)
{
	ListCell *cell;

	foreach (cell, find_all_inheritors(source, NoLock, NULL))
		capture_settle_truncate(lfirst_oid(cell));
}

void
capture_create(Oid source, Oid stream, bool is_signed)
{
	CreateTrigStmt *trigger = makeNode(CreateTrigStmt);

	trigger->trigname = ChooseConstraintName("dsqos", get_rel_name(stream), "capture",
											 get_rel_namespace(source), NIL);
	trigger->isconstraint = true;
	trigger->row = true;
	trigger->timing = TRIGGER_TYPE_AFTER;
	trigger->events =
		TRIGGER_TYPE_INSERT | (is_signed ? TRIGGER_TYPE_UPDATE | TRIGGER_TYPE_DELETE : 0);
	create_trigger(trigger, source, stream, "capture_row");
	settle_tree(source);
}

void
capture_lock_source(Oid stream)
{
	const Capture *capture = capture_into(stream);

	if (capture == NULL)
		return;
	LockRelationOid(capture->table, AccessExclusiveLock);
	find_all_inheritors(capture->table, AccessExclusiveLock, NULL);
}

void
capture_stop(Oid stream)
{
	capture_lock_source(stream);

	const Capture *capture = capture_into(stream);

	if (capture == NULL)
		return;
	drop_trigger(capture->trigger);
	settle_tree(capture->table);
}
