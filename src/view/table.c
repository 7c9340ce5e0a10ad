/*
 * table.c
 *		Creates and reshapes the table that holds a view's results.
 *
 * The statements built here run as the extension's owner.  They hold only names that dsqos
 * chose, and none of them evaluates a user's expression.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "commands/comment.h"
#include "commands/event_trigger.h"
#include "commands/tablecmds.h"
#include "mb/pg_wchar.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "catalog/query_function.h"
#include "catalog/store.h"
#include "exec/initial_state.h"
#include "view/aggregate.h"
#include "view/ddl.h"
#include "view/refuse.h"
#include "view/methods.h"
#include "view/set_table.h"
#include "view/table.h"

#define RETIRED_TABLE "retired"

/* A batch may update every group on a page, and each new version should fit beside the old. */
#define GROUPS_FILLFACTOR 40

/* What keys may take of a btree entry, whose limit is a third of a page. */
#define INDEX_ENTRY_BYTES (BLCKSZ / 5)
#define NUMERIC_KEY_BYTES 64

/* Leaves room for the part, the slice or session, and the distinct values. */
#define MAX_INDEXED_KEYS (INDEX_MAX_KEYS - 3)

static char *
qualified(const QueryDef *def, const char *suffix)
{
	return psprintf(STORE_SCHEMA ".%s", store_name(def->id, part_suffix(def, suffix)));
}

void
view_table_check(const ViewLayout *layout)
{
	for (int i = 0; i < layout->ncolumns; i++)
	{
		const ViewColumn *column = &layout->columns[i];

		if (column->role == COLUMN_STATE)
			aggregate_check(column->aggregate,
							layout->rules == QUERY_LAYOUT_FIRST ? NEWER_LAYOUT_HINT : NULL);
		if (get_typtype(column->type) == TYPTYPE_PSEUDO)
			view_refuse("No table can have a column of that type.",
						"Cast it to a named type, or keep its parts as separate columns.",
						"keep a value of type %s", format_type_be(column->type));
		if (type_is_collatable(column->type) && !OidIsValid(column->collation))
			ereport(ERROR, errcode(ERRCODE_INDETERMINATE_COLLATION),
					errmsg("could not determine the collation of a value that the view keeps"),
					errhint("Use the COLLATE clause to set the collation explicitly."));
	}
}

/* The most bytes that a key takes in a btree, or -1 if it cannot be relied on to fit. */
static int
key_bytes(const ViewColumn *column)
{
	int32 typmod = column->typmod;
	Oid type = getBaseTypeAndTypmod(column->type, &typmod);

	if (!OidIsValid(lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf))
		return -1;
	if (get_typlen(type) > 0)
		return get_typlen(type) + MAXIMUM_ALIGNOF;

	/* Only thousands of digits overflow, and searches by range matter more than those. */
	if (type == NUMERICOID || type == INETOID || type == CIDROID)
		return NUMERIC_KEY_BYTES;
	return type_maximum_size(type, typmod);
}

static bool
is_hashable(const ViewColumn *column)
{
	return OidIsValid(lookup_type_cache(column->type, TYPECACHE_HASH_PROC)->hash_proc);
}

/* Both take values of any length.  SP-GiST also takes nulls, ranges and many duplicates well. */
static const char *
lookup_method(const ViewColumn *column)
{
	Oid type = getBaseType(column->type);

	return (type == TEXTOID || type == VARCHAROID) &&
				   get_collation_isdeterministic(column->collation)
			   ? "spgist"
			   : "hash";
}

static char *
index_statement(const QueryDef *def, const char *suffix, const char *method, const char *columns)
{
	return psprintf("CREATE INDEX %s ON %s USING %s (%s)",
					store_name(def->id, part_suffix(def, suffix)), qualified(def, RESULTS_TABLE),
					method, columns);
}

static void
append_distinct_values(StringInfo columns, const ViewLayout *layout)
{
	const char *separator = ", (";

	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == COLUMN_ARGUMENT)
		{
			appendStringInfo(columns, "%sdsqos.value_hash(%s)", separator,
							 NameStr(layout->columns[i].name));
			separator = " + ";
		}
	appendStringInfoChar(columns, ')');
}

/*
 * The key index has the short keys as they are, which serves readers too, and then hashes of the
 * long ones.  Readers reach each long key by an index of its own.
 */
static List *
key_index_statements(const QueryDef *def, const ViewLayout *layout)
{
	StringInfo columns = makeStringInfo();
	StringInfo hashes = makeStringInfo();
	List *statements = NIL;
	int room = INDEX_ENTRY_BYTES;
	int nkeys = 0;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		const ViewColumn *column = &layout->columns[i];
		const char *name = NameStr(column->name);

		if (column->role != COLUMN_KEY || i == layout->session_key || ++nkeys > MAX_INDEXED_KEYS)
			continue;

		int bytes = key_bytes(column);

		if ((bytes > 0 && bytes <= room) || !is_hashable(column))
		{
			appendStringInfo(columns, "%s, ", name);
			room -= Max(bytes, 0);
			continue;
		}
		appendStringInfo(hashes, "dsqos.value_hash(%s), ", name);
		statements = lappend(statements, index_statement(def, psprintf(RESULTS_TABLE "_%s", name),
														 lookup_method(column), name));
	}

	appendStringInfo(columns, "%s" PART_COLUMN, hashes->data);
	if (view_slides(layout))
		appendStringInfoString(columns, ", " SLICE_COLUMN);
	if (view_has_sessions(layout))
		appendStringInfo(columns, ", %s", NameStr(layout->columns[layout->session_key].name));
	if (view_has_top(layout))
		appendStringInfo(columns, ", %s", NameStr(layout->columns[layout->top.seat].name));
	if (layout->has_marks)
		append_distinct_values(columns, layout);
	return lcons(index_statement(def, RESULTS_KEY_INDEX, "btree", columns->data), statements);
}

/* String nodes, so that two lists can be compared. */
static List *
index_statements(const QueryDef *def, const ViewLayout *layout)
{
	List *statements = layout->kind->keyed ? key_index_statements(def, layout) : NIL;
	const char *due = NULL;
	ListCell *cell;

	if (view_slides(layout))
		due = SLICE_COLUMN;
	else if (layout->retain_column >= 0)
		due = NameStr(layout->columns[layout->retain_column].name);
	else if (def->retain_us > 0)
		due = TOUCHED_COLUMN;
	if (due)
		statements = lappend(statements, index_statement(def, RESULTS_DUE_INDEX, "btree", due));
	if (view_closes(layout))
		statements =
			lappend(statements,
					psprintf("%s WHERE " CLOSES_COLUMN " IS NOT NULL",
							 index_statement(def, RESULTS_CLOSES_INDEX, "btree", CLOSES_COLUMN)));
	if (view_has_tombstones(layout))
		statements =
			lappend(statements,
					psprintf("%s WHERE " PART_COLUMN " = %d",
							 index_statement(def, RESULTS_TOMBSTONE_INDEX, "btree", PART_COLUMN),
							 PART_TOMBSTONE));
	foreach (cell, statements)
		lfirst(cell) = makeString(lfirst(cell));
	return statements;
}

static void
create_indexes(const QueryDef *def, const ViewLayout *layout)
{
	ListCell *cell;

	foreach (cell, index_statements(def, layout))
		store_execute(strVal(lfirst(cell)));
}

/* The names of the indexes that dsqos made, leaving out any that an administrator added. */
static List *
own_indexes(const QueryDef *def, Oid table)
{
	Relation relation = table_open(table, AccessExclusiveLock);
	const char *prefix = store_name(def->id, part_suffix(def, RESULTS_TABLE "_"));
	List *names = NIL;
	ListCell *cell;

	foreach (cell, RelationGetIndexList(relation))
	{
		char *name = get_rel_name(lfirst_oid(cell));
		const char *suffix =
			strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : "";

		if (strcmp(suffix, "due") == 0 || strcmp(suffix, "closes") == 0 ||
			strcmp(suffix, "tombstones") == 0 ||
			(strncmp(suffix, "key", 3) == 0 &&
			 suffix[3 + strspn(suffix + 3, "_0123456789")] == '\0'))
			names = lappend(names, name);
	}
	table_close(relation, NoLock);
	return names;
}

static void
drop_indexes(const QueryDef *def, Oid table)
{
	ListCell *cell;

	foreach (cell, own_indexes(def, table))
		store_execute(psprintf("DROP INDEX " STORE_SCHEMA ".%s", quote_identifier(lfirst(cell))));
}

static ColumnDef *
define_column(const ViewColumn *column)
{
	return makeColumnDef(NameStr(column->name), column->type, column->typmod, column->collation);
}

/* order has the indexes of the layout's columns. */
static Oid
create_table(const QueryDef *def, const ViewLayout *layout, List *order)
{
	List *columns = list_make1(makeColumnDef(TOUCHED_COLUMN, TIMESTAMPTZOID, -1, InvalidOid));
	List *options = NIL;

	if (view_slides(layout))
		columns = lappend(columns,
						  makeColumnDef(SLICE_COLUMN, layout->window->slice_type, -1, InvalidOid));
	if (view_has_packs(layout))
		columns = lappend(columns, makeColumnDef(PACK_COLUMN, BYTEAOID, -1, InvalidOid));
	if (view_closes(layout))
		columns = lappend(columns, makeColumnDef(CLOSES_COLUMN, TIMESTAMPTZOID, -1, InvalidOid));
	columns = lappend(columns, makeColumnDef(PART_COLUMN, INT2OID, -1, InvalidOid));
	for (int i = 0; i < layout->ncolumns; i++)
		columns = lappend(columns, define_column(&layout->columns[list_nth_int(order, i)]));
	if (layout->kind->keyed && !layout->window->slice_per_row)
		options =
			list_make1(makeDefElem("fillfactor", (Node *) makeInteger(GROUPS_FILLFACTOR), -1));

	Oid table = store_create_table(def, part_suffix(def, RESULTS_TABLE), columns, true, options);

	/* Without an identity, a publication FOR ALL TABLES would make every update fail. */
	store_execute(psprintf("ALTER TABLE %s REPLICA IDENTITY FULL", qualified(def, RESULTS_TABLE)));
	create_indexes(def, layout);
	return table;
}

Oid
view_table_create(const QueryDef *def, const ViewLayout *layout)
{
	List *order = NIL;

	for (int i = 0; i < layout->ncolumns; i++)
		order = lappend_int(order, i);
	set_tables_create(def, layout);
	return create_table(def, layout, order);
}

void
view_table_retire(const QueryDef *def)
{
	Oid table = store_find(def->id, part_suffix(def, RESULTS_TABLE));

	set_tables_retire(def, RETIRED_TABLE);
	if (!OidIsValid(table))
		return;
	drop_indexes(def, table);
	store_execute(psprintf("ALTER TABLE %s RENAME TO %s", qualified(def, RESULTS_TABLE),
						   store_name(def->id, part_suffix(def, RETIRED_TABLE))));
}

void
view_table_drop_retired(const QueryDef *def)
{
	store_drop(def->id, part_suffix(def, RETIRED_TABLE));
}

void
view_alter_relation(Oid relation, List *commands)
{
	if (commands == NIL)
		return;

	/* We may be inside a utility statement whose subcommands are being collected. */
	AlterTableStmt *statement = makeNode(AlterTableStmt);

	statement->cmds = commands;
	EventTriggerAlterTableStart((Node *) statement);
	AlterTableInternal(relation, commands, false);
	EventTriggerAlterTableEnd();
	CommandCounterIncrement();
}

/* What stored rows get in an added column: an aggregate's initial state, or the greatest age. */
static char *
added_text(const ViewColumn *column)
{
	if (column->role == COLUMN_STATE)
		return initial_state_text(column->aggregate);
	if (column->is_ours && column->type == TIMESTAMPTZOID)
		return "-infinity";
	if (column->is_ours)
		return column->type == INT8ARRAYOID ? "{}" : "0";
	return NULL;
}

NullableDatum
view_added_value(const ViewColumn *column)
{
	char *text = added_text(column);
	Oid input;
	Oid parameter;

	if (text == NULL)
		return (NullableDatum){.isnull = true};
	getTypeInputInfo(column->type, &input, &parameter);
	return (NullableDatum){.value = OidInputFunctionCall(input, text, parameter, -1)};
}

static AlterTableCmd *
add_column_command(const ViewColumn *column)
{
	AlterTableCmd *command = makeNode(AlterTableCmd);
	ColumnDef *definition = define_column(column);
	char *initial = added_text(column);

	/* A domain's own default would pass for what the stored rows had. */
	if (initial || get_typtype(column->type) == TYPTYPE_DOMAIN)
	{
		A_Const *literal = makeNode(A_Const);

		literal->isnull = initial == NULL;
		if (initial)
			literal->val.sval = *makeString(initial);
		literal->location = -1;
		definition->raw_default = (Node *) literal;
	}
	command->subtype = AT_AddColumn;
	command->def = (Node *) definition;
	return command;
}

/* Columns are named by their places, and may trade them, so they pass through a second name. */
static bool
rename_columns(const QueryDef *def, const ViewLayout *layout, const ViewLayout *old_layout,
			   const int *origins)
{
	const char *table = qualified(def, RESULTS_TABLE);
	StringInfo away = makeStringInfo();
	StringInfo back = makeStringInfo();

	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (origins[i] < 0 || strcmp(NameStr(old_layout->columns[origins[i]].name),
									 NameStr(layout->columns[i].name)) == 0)
			continue;
		appendStringInfo(away, "ALTER TABLE %s RENAME %s TO moving_%d;", table,
						 NameStr(old_layout->columns[origins[i]].name), i);
		appendStringInfo(back, "ALTER TABLE %s RENAME moving_%d TO %s;", table, i,
						 NameStr(layout->columns[i].name));
	}
	if (away->len > 0)
		store_execute(psprintf("%s%s", away->data, back->data));
	return away->len > 0;
}

static Oid
require_table(const QueryDef *def, const char *suffix)
{
	Oid table = store_find(def->id, part_suffix(def, suffix));

	if (!OidIsValid(table))
		view_table_report_dropped(def);
	return table;
}

static void
rebuild_indexes(const QueryDef *def, const ViewLayout *layout, Oid table)
{
	drop_indexes(def, table);
	create_indexes(def, layout);
}

void
view_table_repair(const QueryDef *def, const ViewLayout *layout)
{
	Oid table = require_table(def, RESULTS_TABLE);

	if (list_length(index_statements(def, layout)) != list_length(own_indexes(def, table)))
		rebuild_indexes(def, layout, table);
}

/* A domain may forbid the null that the stored rows get, and a restore would then fail. */
static void
check_additions(const Succession *succession)
{
	const ViewLayout *layout = &succession->shape->layout;
	Identity caller = query_become_owner(succession->def);

	for (int i = 0; i < layout->ncolumns; i++)
		if (succession->origins[i] < 0 && get_typtype(layout->columns[i].type) == TYPTYPE_DOMAIN &&
			added_text(&layout->columns[i]) == NULL)
			domain_check((Datum) 0, true, layout->columns[i].type, NULL, NULL);
	identity_leave(caller);
}

Oid
view_table_reshape(const Succession *succession)
{
	const QueryDef *def = succession->def;
	const QueryDef *old_def = succession->old_def;
	const ViewLayout *layout = &succession->shape->layout;
	const ViewLayout *old_layout = &succession->old->layout;
	List *additions = NIL;

	Assert(!succession->drops_columns);
	if (def->part != old_def->part)
	{
		require_table(old_def, RETIRED_TABLE);
		set_tables_take_retired(def, old_def, RETIRED_TABLE);
		store_execute(psprintf("ALTER TABLE %s RENAME TO %s", qualified(old_def, RETIRED_TABLE),
							   store_name(def->id, part_suffix(def, RESULTS_TABLE))));
	}

	Oid table = require_table(def, RESULTS_TABLE);

	set_tables_reshape(succession);

	bool renamed = rename_columns(def, layout, old_layout, succession->origins);

	for (int i = 0; i < layout->ncolumns; i++)
		if (succession->origins[i] < 0)
			additions = lappend(additions, add_column_command(&layout->columns[i]));
	view_alter_relation(table, additions);

	if (renamed || !equal(index_statements(def, layout), index_statements(old_def, old_layout)))
		rebuild_indexes(def, layout, table);
	else
		view_table_repair(def, layout);
	return table;
}

/* Packs rely on the kept columns staying in their order, before the added ones. */
Oid
view_table_replace(const Succession *succession)
{
	const ViewLayout *layout = &succession->shape->layout;
	const ViewLayout *old_layout = &succession->old->layout;
	Oid old_table = require_table(succession->old_def, RETIRED_TABLE);
	int *by_attribute = palloc0(sizeof(int) * (MaxHeapAttributeNumber + 1));
	AttrNumber *attributes = palloc(sizeof(AttrNumber) * layout->ncolumns);
	List *added = NIL;
	List *order = NIL;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		int from = succession->origins[i];

		attributes[i] = from < 0 ? InvalidAttrNumber
								 : get_attnum(old_table, NameStr(old_layout->columns[from].name));
		if (from < 0)
			added = lappend_int(added, i);
		else
			by_attribute[attributes[i]] = i + 1;
	}
	for (int attribute = 1; attribute <= MaxHeapAttributeNumber; attribute++)
		if (by_attribute[attribute] > 0)
			order = lappend_int(order, by_attribute[attribute] - 1);
	check_additions(succession);
	set_tables_take_retired(succession->def, succession->old_def, RETIRED_TABLE);
	set_tables_reshape(succession);

	Oid table = create_table(succession->def, layout, list_concat(order, added));

	/* See spans.c. */
	for (int i = 0; i < layout->ncolumns; i++)
		if (attributes[i] != InvalidAttrNumber)
			CreateComments(table, RelationRelationId,
						   get_attnum(table, NameStr(layout->columns[i].name)),
						   GetComment(old_table, RelationRelationId, attributes[i]));
	CommandCounterIncrement();
	return table;
}
