/*
 * delete_triggers.c
 *		Gives a view the triggers through which DELETE reaches what it stores.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "nodes/makefuncs.h"
#include "parser/parse_func.h"

#include "base/extension.h"
#include "base/identity.h"
#include "view/delete_triggers.h"

static void
add_trigger(Oid view, char *name, int16 timing)
{
	CreateTrigStmt *create = makeNode(CreateTrigStmt);

	create->trigname = name;
	create->funcname = list_make2(makeString(EXTENSION_SCHEMA), makeString("delete_from_view"));
	create->timing = timing;
	create->row = timing == TRIGGER_TYPE_INSTEAD;
	create->events = TRIGGER_TYPE_DELETE;

	Oid function = LookupFuncName(create->funcname, 0, NULL, true);

	if (!OidIsValid(function) || OidIsValid(get_trigger_oid(view, name, true)))
		return;
	CreateTrigger(create, NULL, view, InvalidOid, InvalidOid, InvalidOid, function, InvalidOid,
				  NULL, false, false);
	CommandCounterIncrement();
}

void
view_add_delete_triggers(Oid view)
{
	Identity caller = identity_enter_catalog();

	add_trigger(view, "dsqos_choose_row", TRIGGER_TYPE_INSTEAD);
	add_trigger(view, "dsqos_delete_rows", TRIGGER_TYPE_AFTER);
	identity_leave(caller);
}
