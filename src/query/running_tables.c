/*
 * running_tables.c
 *		Lays out, creates and drops the tables of a running window.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "catalog/store.h"
#include "query/running_tables.h"
#include "view/aggregate.h"

/* Whether a function needs the inputs of earlier rows. */
static bool
running_looks_back(const RunningWindow *window, const RunningFunction *function)
{
	return function->kind == RUNNING_AGGREGATE ? window->start != FRAME_UNBOUNDED
											   : function->lag > 0;
}

bool
running_has_key_state(const RunningWindow *window, const RunningFunction *function)
{
	return function->kind == RUNNING_AGGREGATE && window->start == FRAME_UNBOUNDED;
}

bool
running_has_row_state(const RunningWindow *window, const RunningFunction *function)
{
	return function->combines && window->start != FRAME_UNBOUNDED;
}

int
running_stored_inputs(const RunningWindow *window, const RunningFunction *function)
{
	if (!running_looks_back(window, function))
		return 0;
	return function->kind == RUNNING_LAG ? 1 : function->ninputs;
}

Aggref *
running_aggregate(const RunningFunction *function)
{
	const WindowFunc *call = function->call;
	Aggref *aggregate = aggregate_call(call->winfnoid, call->wintype, call->args);

	aggregate->aggcollid = call->wincollid;
	aggregate->inputcollid = call->inputcollid;
	return aggregate;
}

char *
running_suffix(int index, const char *part)
{
	return psprintf("running_%d_%s", index, part);
}

/* A domain is stored as its base type, so that a new constraint does not check past rows. */
static List *
add_column(List *columns, const char *name, Oid type, Oid collation)
{
	return lappend(columns, makeColumnDef(psprintf("%s_%d", name, list_length(columns) + 1),
										  getBaseType(type), -1, collation));
}

static List *
add_input(List *columns, const char *name, const RunningWindow *window, int input)
{
	Node *value = (Node *) running_input(window, input);

	return add_column(columns, name, exprType(value), exprCollation(value));
}

static List *
add_state(List *columns, const RunningFunction *function)
{
	return add_column(columns, "state", aggregate_stored_type(running_aggregate(function)),
					  InvalidOid);
}

static List *
key_columns(const RunningWindow *window)
{
	List *columns = NIL;

	for (int i = 0; i < window->nkeys; i++)
		columns = add_input(columns, "key", window, INPUT_FIRST_KEY + i);
	return columns ? columns : add_column(NIL, "key", BOOLOID, InvalidOid);
}

static void
create_table(const QueryDef *def, const char *suffix, List *columns, int nindexed)
{
	Oid table = store_find(def->id, suffix);
	List *names = NIL;

	if (!OidIsValid(table))
	{
		table = store_create_table(
			def, suffix, columns, true,
			list_make2(makeDefElem("fillfactor", (Node *) makeInteger(70), -1),
					   makeDefElem("vacuum_truncate", (Node *) makeString("off"), -1)));
		store_forbid_statistics(table, 1, list_length(columns));
	}
	for (int i = 0; i < nindexed; i++)
		names = lappend(names, list_nth_node(ColumnDef, columns, i)->colname);
	if (!OidIsValid(store_find(def->id, psprintf("%s_key", suffix))))
		store_create_index(def, table, psprintf("%s_key", suffix), names);
}

void
running_state_create(const QueryDef *def, const RunningWindow *window, int index)
{
	static const char *const times[] = {"check_from", "time", "at"};
	static const char *const numbers[] = {"last", "forgotten", "frame_start", "first_stored"};
	List *keys = key_columns(window);
	List *rows = key_columns(window);
	int nkeys = list_length(keys);
	Oid due_index = store_find(def->id, running_suffix(index, "keys_due"));
	bool looks_back = false;
	ListCell *cell;

	for (size_t i = 0; i < lengthof(times); i++)
		keys = lappend(keys, makeColumnDef(times[i], TIMESTAMPTZOID, -1, InvalidOid));
	for (size_t i = 0; i < lengthof(numbers); i++)
		keys = lappend(keys, makeColumnDef(numbers[i], INT8OID, -1, InvalidOid));
	rows = lappend(rows, makeColumnDef("number", INT8OID, -1, InvalidOid));
	rows = lappend(rows, makeColumnDef("at", TIMESTAMPTZOID, -1, InvalidOid));
	foreach (cell, window->functions)
	{
		const RunningFunction *function = lfirst(cell);

		looks_back |= running_looks_back(window, function);
		for (int i = 0; i < running_stored_inputs(window, function); i++)
			rows = add_input(rows, "value", window, function->first_input + i);
		if (running_has_key_state(window, function))
			keys = add_state(keys, function);
		if (running_has_row_state(window, function))
			rows = add_state(rows, function);
	}
	create_table(def, running_suffix(index, "keys"), keys, nkeys);
	if (looks_back)
		create_table(def, running_suffix(index, "rows"), rows, nkeys + 1);
	if (def->window_us > 0 && !OidIsValid(due_index))
		store_create_index(def, store_find(def->id, running_suffix(index, "keys")),
						   running_suffix(index, "keys_due"), list_make1("check_from"));
	else if (def->window_us == 0 && OidIsValid(due_index))
		store_drop_relations(list_make1_oid(due_index));
}

Oid
running_state_table(const QueryDef *def, int index, bool rows)
{
	return store_find(def->id, running_suffix(index, rows ? "rows" : "keys"));
}

List *
running_state_contents(const RunningWindow *window, bool rows)
{
	List *contents = NIL;
	ListCell *cell;

	for (int i = 0; i < Max(1, window->nkeys); i++)
		contents = lappend(contents,
						   i < window->nkeys ? running_input(window, INPUT_FIRST_KEY + i) : NULL);
	for (int i = 0; i < (rows ? ROW_OWN_COLUMNS : KEY_OWN_COLUMNS); i++)
		contents = lappend(contents, NULL);
	foreach (cell, window->functions)
	{
		const RunningFunction *function = lfirst(cell);
		List *inputs = NIL;

		for (int i = 0; i < function->ninputs; i++)
			inputs = lappend(inputs, running_input(window, function->first_input + i));
		for (int i = 0; rows && i < running_stored_inputs(window, function); i++)
			contents = lappend(contents, running_input(window, function->first_input + i));
		if (rows ? running_has_row_state(window, function)
				 : running_has_key_state(window, function))
			contents = lappend(contents, aggregate_call(function->call->winfnoid,
														function->call->wintype, inputs));
	}
	return contents;
}

void
running_state_drop(const QueryDef *def, int index)
{
	store_drop(def->id, running_suffix(index, ""));
}
