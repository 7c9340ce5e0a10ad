/*
 * held_table.c
 *		The tables of a query's held rows: made, dropped, and kept in step with their streams.
 *
 * A table has all of its stream's columns, under their own names.  So a held row is still whole
 * for a new policy, a new statement or a dead letter.  It is logged whatever the stream is, because
 * its rows have been counted as processed.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/identity.h"
#include "catalog/store.h"
#include "catalog/stream_catalog.h"
#include "join/held_table.h"

static char *
table_suffix(const QueryDef *def, Oid stream)
{
	ListCell *cell;

	foreach (cell, def->sources)
		if (lfirst_oid(cell) == stream)
			return psprintf("held_%d", foreach_current_index(cell));
	elog(ERROR, "stream %u is not among the query's sources", stream);
}

char *
held_index_suffix(const QueryDef *def, Oid stream)
{
	return psprintf("%s_due", table_suffix(def, stream));
}

Oid
held_table(const QueryDef *def, Oid stream)
{
	return store_find(def->id, table_suffix(def, stream));
}

/* A domain is stored as its base type, so that a new constraint does not check past rows. */
static ColumnDef *
stored_column(Form_pg_attribute column)
{
	int32 typmod = column->atttypmod;
	Oid type = getBaseTypeAndTypmod(column->atttypid, &typmod);

	return makeColumnDef(NameStr(column->attname), type, typmod, column->attcollation);
}

static void
create_table(const QueryDef *def, Oid stream)
{
	Relation source = table_open(stream, AccessShareLock);
	char *suffix = table_suffix(def, stream);
	List *columns = list_make5(makeColumnDef("dsqos.due", TIMESTAMPTZOID, -1, InvalidOid),
							   makeColumnDef("dsqos.tie", INT8OID, -1, InvalidOid),
							   makeColumnDef("dsqos.position", INT8OID, -1, InvalidOid),
							   makeColumnDef("dsqos.weight", FLOAT8OID, -1, InvalidOid),
							   makeColumnDef("dsqos.arrival", TIMESTAMPTZOID, -1, InvalidOid));
	List *options = list_make1(makeDefElem("vacuum_truncate", (Node *) makeString("off"), -1));

	for (int i = 0; i < RelationGetNumberOfAttributes(source); i++)
		if (!TupleDescAttr(RelationGetDescr(source), i)->attisdropped)
			columns = lappend(columns, stored_column(TupleDescAttr(RelationGetDescr(source), i)));
	table_close(source, NoLock);

	Oid table = store_create_table(def, suffix, columns, true, options);

	store_forbid_statistics(table, 1, list_length(columns));
}

void
held_create_index(const QueryDef *def, Oid stream)
{
	store_create_index(def, held_table(def, stream), held_index_suffix(def, stream),
					   list_make3("dsqos.due", "dsqos.tie", "dsqos.position"));
}

void
held_rebuild(const QueryDef *def, List *streams, bool keep)
{
	List *unwanted = store_list(def->id, "held");
	const QueryDef *old = keep && unwanted != NIL ? query_catalog_get(def->id) : NULL;
	ListCell *cell;

	foreach (cell, old ? old->sources : NIL)
		if (list_member_oid(streams, lfirst_oid(cell)) &&
			held_table(old, lfirst_oid(cell)) == held_table(def, lfirst_oid(cell)))
			unwanted = list_delete_oid(unwanted, held_table(def, lfirst_oid(cell)));
	store_drop_relations(unwanted);
	foreach (cell, streams)
	{
		if (!OidIsValid(held_table(def, lfirst_oid(cell))))
			create_table(def, lfirst_oid(cell));
		if (!OidIsValid(store_find(def->id, held_index_suffix(def, lfirst_oid(cell)))))
			held_create_index(def, lfirst_oid(cell));
	}
}

int *
held_find_places(Relation table, Relation stream)
{
	int *places = palloc(sizeof(int) * RelationGetNumberOfAttributes(stream));

	for (int i = 0; i < RelationGetNumberOfAttributes(stream); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(stream), i);
		int attno = attnameAttNum(table, NameStr(column->attname), false);
		bool fits = !column->attisdropped && attno > HELD_OWN_COLUMNS &&
					attnumTypeId(table, attno) == getBaseType(column->atttypid);

		places[i] = fits ? attno - 1 : -1;
	}
	return places;
}

static void
alter_table(Oid table, const char *command)
{
	store_execute(psprintf("ALTER TABLE %s %s",
						   quote_qualified_identifier(STORE_SCHEMA, get_rel_name(table)), command));
}

/* A column that is added, or whose type is changed, is null in the rows that are held. */
static List *
commands_to_fit(Relation table, Relation stream)
{
	int *places = held_find_places(table, stream);
	Bitmapset *used = NULL;
	List *commands = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(stream); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(stream), i);
		const char *name = quote_identifier(NameStr(column->attname));

		if (places[i] >= 0)
			used = bms_add_member(used, places[i]);
		else if (!column->attisdropped)
			commands = lappend(commands,
							   psprintf("ADD %s %s, ALTER %s SET STATISTICS 0", name,
										format_type_with_typemod(getBaseType(column->atttypid), -1),
										name));
	}
	for (int i = HELD_OWN_COLUMNS; i < RelationGetNumberOfAttributes(table); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(table), i);

		if (!column->attisdropped && !bms_is_member(i, used))
			commands =
				lcons(psprintf("DROP %s", quote_identifier(NameStr(column->attname))), commands);
	}
	return commands;
}

/* A row that lost its time would find no partner, and have no place in the order. */
static void
check_time_fits(const QueryDef *def, Relation table, Relation stream)
{
	const char *name =
		def->by_event_time ? stream_catalog_get(RelationGetRelid(stream))->time.column : NULL;
	int attno = name ? attnameAttNum(stream, name, false) : InvalidAttrNumber;

	if (attno > 0 && held_find_places(table, stream)[attno - 1] < 0)
		ereport(
			ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
			errmsg(
				"cannot change the type of the event_time of stream \"%s\" because query %s holds rows by it",
				RelationGetRelationName(stream), query_display_name(def)),
			errhint("Drop the query first."));
}

void
held_follow_columns(const QueryDef *def, Oid stream)
{
	Oid held = held_table(def, stream);
	ListCell *cell;

	if (!OidIsValid(held))
		return;

	Identity caller = identity_enter_catalog();
	Relation table = table_open(held, AccessShareLock);
	Relation source = table_open(stream, AccessShareLock);
	List *commands = commands_to_fit(table, source);

	check_time_fits(def, table, source);
	table_close(source, NoLock);
	table_close(table, NoLock);
	foreach (cell, commands)
		alter_table(held, lfirst(cell));
	identity_leave(caller);
}

void
held_rename_column(const QueryDef *def, Oid stream, const char *old_name, const char *new_name)
{
	Oid held = held_table(def, stream);

	if (!OidIsValid(held) || get_attnum(held, old_name) <= HELD_OWN_COLUMNS)
		return;

	alter_table(
		held, psprintf("RENAME %s TO %s", quote_identifier(old_name), quote_identifier(new_name)));
}
