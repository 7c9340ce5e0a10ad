/*
 * set_table.c
 *		Creates and reshapes the tables that hold the values of a view's distinct counts.
 *
 * A table is named for the place of its set in the layout, and a mark for the column of its count.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/store.h"
#include "view/ddl.h"
#include "view/gather.h"
#include "view/set_table.h"

#define SET_TABLE "values_"
#define MOVING_TABLE "moving_"
#define INDEX_ENDING "_key"

/* With several counts, a value may gain a mark, and its new version should fit beside the old. */
#define SEVERAL_MARKS_FILLFACTOR 80

const char *
set_table_suffix(const QueryDef *def, int set)
{
	return part_suffix(def, psprintf(SET_TABLE "%d", set + 1));
}

const char *
set_index_suffix(const QueryDef *def, int set)
{
	return psprintf("%s" INDEX_ENDING, set_table_suffix(def, set));
}

static char *
table_name(const QueryDef *def, int set)
{
	return store_name(def->id, set_table_suffix(def, set));
}

static void
create_index(const QueryDef *def, const ViewLayout *layout, int set)
{
	store_execute(psprintf("CREATE INDEX %s ON " STORE_SCHEMA ".%s (" SET_NUMBER_COLUMN ", %s)",
						   store_name(def->id, set_index_suffix(def, set)), table_name(def, set),
						   gather_is_own_code(layout->columns[set].value_type)
							   ? SET_VALUE_COLUMN
							   : "dsqos.value_hash(" SET_VALUE_COLUMN ")"));
}

static void
create_table(const QueryDef *def, const ViewLayout *layout, int set)
{
	const ViewColumn *column = &layout->columns[set];
	List *columns = list_make2(
		makeColumnDef(SET_NUMBER_COLUMN, INT8OID, -1, InvalidOid),
		makeColumnDef(SET_VALUE_COLUMN, column->value_type, -1, column->value_collation));
	List *marks = NIL;
	List *options = NIL;

	for (int i = 0; i < layout->ncolumns; i++)
		if (column_counts_set(&layout->columns[i], set))
			marks = lappend(
				marks, makeColumnDef(NameStr(layout->columns[i].name), BOOLOID, -1, InvalidOid));
	if (list_length(marks) > 1)
		options = list_make1(
			makeDefElem("fillfactor", (Node *) makeInteger(SEVERAL_MARKS_FILLFACTOR), -1));
	store_create_table(def, set_table_suffix(def, set), list_concat(columns, marks), true, options);
	store_execute(
		psprintf("ALTER TABLE " STORE_SCHEMA ".%s REPLICA IDENTITY FULL", table_name(def, set)));
	create_index(def, layout, set);
}

void
set_tables_create(const QueryDef *def, const ViewLayout *layout)
{
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].is_set)
			create_table(def, layout, i);
}

/* Its index follows it, unless someone has dropped that. */
static void
rename_table(const char *from, const char *to)
{
	char *index = psprintf("%s" INDEX_ENDING, from);

	store_execute(psprintf("ALTER TABLE " STORE_SCHEMA ".%s RENAME TO %s", quote_identifier(from),
						   quote_identifier(to)));
	if (OidIsValid(get_relname_relid(index, store_namespace())))
		store_execute(psprintf("ALTER INDEX " STORE_SCHEMA ".%s RENAME TO %s",
							   quote_identifier(index),
							   quote_identifier(psprintf("%s" INDEX_ENDING, to))));
}

static void
change_prefix(int32 id, const char *from, const char *to)
{
	ListCell *cell;

	foreach (cell, store_list(id, from))
	{
		char *name = get_rel_name(lfirst_oid(cell));

		rename_table(name,
					 psprintf("%s%s", store_name(id, to), name + strlen(store_name(id, from))));
	}
}

void
set_tables_retire(const QueryDef *def, const char *retired)
{
	change_prefix(def->id, part_suffix(def, SET_TABLE),
				  part_suffix(def, psprintf("%s_" SET_TABLE, retired)));
}

void
set_tables_take_retired(const QueryDef *def, const QueryDef *old_def, const char *retired)
{
	change_prefix(def->id, part_suffix(old_def, psprintf("%s_" SET_TABLE, retired)),
				  part_suffix(def, SET_TABLE));
}

/* The values that only dropped counts had seen go with them. */
static void
drop_marks(const Succession *succession, int set)
{
	const ViewLayout *old = &succession->old->layout;
	const char *table = psprintf(STORE_SCHEMA ".%s", table_name(succession->def, set));
	StringInfo drops = makeStringInfo();
	StringInfo unmarked = makeStringInfo();

	for (int i = 0; i < old->ncolumns; i++)
	{
		const char *name = NameStr(old->columns[i].name);

		if (!column_counts_set(&old->columns[i], succession->origins[set]))
			continue;
		if (succession->heirs[i] < 0)
			appendStringInfo(drops, "ALTER TABLE %s DROP %s;", table, name);
		else
			appendStringInfo(unmarked, " AND %s IS NULL", name);
	}
	if (drops->len > 0)
		store_execute(psprintf("%s DELETE FROM %s WHERE pg_catalog.num_nulls(" SET_VALUE_COLUMN
							   ") = 0%s",
							   drops->data, table, unmarked->data));
}

/* An added count has marked no value, so it covers later rows only. */
static void
reshape_marks(const QueryDef *def, const ViewLayout *layout, const ViewLayout *old_layout,
			  const int *origins, int set)
{
	const char *alter = psprintf("ALTER TABLE " STORE_SCHEMA ".%s", table_name(def, set));
	StringInfo away = makeStringInfo();
	StringInfo back = makeStringInfo();

	for (int i = 0; i < layout->ncolumns; i++)
	{
		const char *name = NameStr(layout->columns[i].name);

		if (!column_counts_set(&layout->columns[i], set) || origins[i] == i)
			continue;
		if (origins[i] < 0)
		{
			appendStringInfo(back, "%s ADD %s boolean;", alter, name);
			continue;
		}
		appendStringInfo(away, "%s RENAME %s TO moving_%d;", alter,
						 NameStr(old_layout->columns[origins[i]].name), i);
		appendStringInfo(back, "%s RENAME moving_%d TO %s;", alter, i, name);
	}
	if (back->len > 0)
		store_execute(psprintf("%s%s", away->data, back->data));
}

/* Sets may trade their places, so their tables pass through a second name. */
void
set_tables_reshape(const Succession *succession)
{
	const QueryDef *def = succession->def;
	const ViewLayout *layout = &succession->shape->layout;
	const ViewLayout *old_layout = &succession->old->layout;
	const int *origins = succession->origins;

	for (int i = 0; i < old_layout->ncolumns; i++)
	{
		int heir = succession->heirs[i];

		if (!old_layout->columns[i].is_set)
			continue;

		Oid table = store_find(def->id, set_table_suffix(def, i));

		if (heir < 0 && OidIsValid(table))
			store_drop_relations(list_make1_oid(table));
		if (heir >= 0 && !OidIsValid(table))
			view_table_report_dropped(def);
		if (heir >= 0 && heir != i)
			rename_table(table_name(def, i),
						 store_name(def->id, psprintf(MOVING_TABLE "%d", heir + 1)));
	}
	change_prefix(def->id, MOVING_TABLE, part_suffix(def, SET_TABLE));
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (!layout->columns[i].is_set)
			continue;
		if (origins[i] < 0)
		{
			create_table(def, layout, i);
			continue;
		}
		drop_marks(succession, i);
		reshape_marks(def, layout, old_layout, origins, i);
		if (!OidIsValid(store_find(def->id, set_index_suffix(def, i))))
			create_index(def, layout, i);
	}
}
