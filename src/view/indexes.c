/*
 * indexes.c
 *		The indexes that users put on a view.
 *
 * Each is a btree on a table of the view's results, named query_<id>_index_<name>.  Nothing else
 * records it: its columns are found again by tracing the view's.  So the server itself takes it
 * through renames, a change of owner and a dump.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_index.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/store.h"
#include "view/index_column.h"
#include "view/indexes.h"

#define INDEX_PREFIX "index_"

/* An index as the server takes it, or why there can be none. */
typedef struct IndexPlan
{
	Oid table;
	IndexStmt *statement; /* NULL if the column below is in the way */
	const char *column;
	int sqlstate;
	const char *cause;
	const char *hint;
} IndexPlan;

Oid
view_index_find(const QueryDef *def, const char *name)
{
	return strlen(name) > MAX_INDEX_NAME_BYTES
			   ? InvalidOid
			   : store_find(def->id, psprintf(INDEX_PREFIX "%s", name));
}

static IndexPlan
plan_index(const QueryDef *def, const ViewIndex *index)
{
	IndexStmt *statement = makeNode(IndexStmt);
	Oid table = InvalidOid;
	ListCell *cell;

	foreach (cell, index->columns)
	{
		IndexElem *element = copyObject(lfirst_node(IndexElem, cell));
		AttrNumber position = get_attnum(def->view, element->name);
		IndexPlan refusal = {.column = element->name, .sqlstate = ERRCODE_FEATURE_NOT_SUPPORTED};
		IndexColumn column = {.cause = "The view has no such column.",
							  .hint = "Name the columns as the view shows them."};

		if (position > 0)
			column = index_column_trace(def, position, foreach_current_index(cell) == 0);
		else
			refusal.sqlstate = ERRCODE_UNDEFINED_COLUMN;
		if (column.value && OidIsValid(table) && column.table != table)
			column = (IndexColumn){.cause = "It is stored apart from the columns before it.",
								   .hint = "Give it an index of its own."};
		if (column.value == NULL)
		{
			refusal.cause = column.cause;
			refusal.hint = column.hint;
			return refusal;
		}
		table = column.table;
		element->name = NULL;
		element->expr = column.value;
		element->indexcolname = psprintf("column_%d", foreach_current_index(cell) + 1);
		statement->indexParams = lappend(statement->indexParams, element);
	}
	return (IndexPlan){.table = table, .statement = statement};
}

/* The server's own error for a long value names our objects, and suggests what cannot be done. */
static void
build_index(const QueryDef *def, const ViewIndex *index, const IndexPlan *plan)
{
	MemoryContext context = CurrentMemoryContext;

	PG_TRY();
	{
		store_define_index(def, plan->table, psprintf(INDEX_PREFIX "%s", index->name),
						   plan->statement);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		if (geterrcode() != ERRCODE_PROGRAM_LIMIT_EXCEEDED)
			PG_RE_THROW();
		FlushErrorState();
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("view \"%s\" holds a value that is too long for index \"%s\"", def->name,
					   index->name),
				errdetail("An entry can take a third of a page, after compression."),
				errhint("Select a prefix or a hash of the value in the view, and index that."));
	}
	PG_END_TRY();
}

void
view_index_create(const QueryDef *def, const ViewIndex *index)
{
	IndexPlan plan = plan_index(def, index);

	if (plan.statement == NULL)
		ereport(ERROR, errcode(plan.sqlstate),
				errmsg("cannot index column \"%s\" of view \"%s\"", plan.column, def->name),
				errdetail("%s", plan.cause), errhint("%s", plan.hint));
	build_index(def, index, &plan);
}

/* The name of the view's first column that is this column of table, or else this expression. */
static char *
column_showing(const QueryDef *def, Oid table, AttrNumber stored, const Node *expression)
{
	char *name;

	for (AttrNumber at = 1; (name = get_attname(def->view, at, true)) != NULL; at++)
	{
		IndexColumn column = index_column_trace(def, at, false);

		if (column.value == NULL || column.table != table)
			continue;
		if (IsA(column.value, Var) ? ((Var *) column.value)->varattno == stored
								   : equal(column.value, expression))
			return name;
	}
	return NULL;
}

static List *
columns_of(const QueryDef *def, Relation index)
{
	List *expressions = RelationGetIndexExpressions(index);
	List *columns = NIL;
	int next = 0;

	for (int i = 0; i < IndexRelationGetNumberOfKeyAttributes(index); i++)
	{
		IndexElem *element = makeNode(IndexElem);
		AttrNumber stored = index->rd_index->indkey.values[i];
		bool descending = (index->rd_indoption[i] & INDOPTION_DESC) != 0;
		bool nulls_first = (index->rd_indoption[i] & INDOPTION_NULLS_FIRST) != 0;

		element->name = column_showing(def, index->rd_index->indrelid, stored,
									   stored == 0 ? list_nth(expressions, next++) : NULL);
		if (element->name == NULL)
			return NIL;
		element->ordering = descending ? SORTBY_DESC : SORTBY_DEFAULT;
		if (nulls_first != descending)
			element->nulls_ordering = nulls_first ? SORTBY_NULLS_FIRST : SORTBY_NULLS_LAST;
		columns = lappend(columns, element);
	}
	return columns;
}

static ViewIndex *
describe_index(const QueryDef *def, Oid oid, const char *name)
{
	ViewIndex *index = palloc(sizeof(ViewIndex));
	Relation relation = index_open(oid, AccessShareLock);

	*index = (ViewIndex){pstrdup(name), columns_of(def, relation)};
	index_close(relation, AccessShareLock);
	return index;
}

List *
view_indexes(const QueryDef *def)
{
	const char *prefix = store_name(def->id, INDEX_PREFIX);
	List *indexes = NIL;
	ListCell *table;
	ListCell *cell;

	foreach (table, OidIsValid(def->view) ? store_list(def->id, "") : NIL)
	{
		Relation relation = try_table_open(lfirst_oid(table), AccessShareLock);

		if (relation == NULL)
			continue;
		foreach (cell, RelationGetIndexList(relation))
		{
			const char *name = get_rel_name(lfirst_oid(cell));

			if (name && strncmp(name, prefix, strlen(prefix)) == 0)
				indexes =
					lappend(indexes, describe_index(def, lfirst_oid(cell), name + strlen(prefix)));
		}
		table_close(relation, AccessShareLock);
	}
	return indexes;
}

void
view_indexes_restore(const QueryDef *def, List *before)
{
	ListCell *cell;

	foreach (cell, before)
	{
		const ViewIndex *index = lfirst(cell);
		Oid kept = view_index_find(def, index->name);

		if (OidIsValid(kept) && describe_index(def, kept, index->name)->columns != NIL)
			continue;
		if (OidIsValid(kept))
			store_drop_relations(list_make1_oid(kept));

		IndexPlan plan = plan_index(def, index);

		if (index->columns != NIL && plan.statement)
			build_index(def, index, &plan);
		else
			ereport(WARNING,
					errmsg("index \"%s\" of view \"%s\" is dropped", index->name, def->name),
					plan.column
						? errdetail("Column \"%s\" cannot be indexed. %s", plan.column, plan.cause)
						: errdetail("The view does not show its columns."),
					errhint("Create another with dsqos.create_index()."));
	}
}

char *
view_index_columns_text(const ViewIndex *index)
{
	StringInfo text = makeStringInfo();
	ListCell *cell;

	foreach (cell, index->columns)
	{
		const IndexElem *element = lfirst(cell);

		appendStringInfo(text, "%s%s", text->len > 0 ? ", " : "", quote_identifier(element->name));
		if (element->ordering == SORTBY_DESC)
			appendStringInfoString(text, " DESC");
		if (element->nulls_ordering != SORTBY_NULLS_DEFAULT)
			appendStringInfo(text, " NULLS %s",
							 element->nulls_ordering == SORTBY_NULLS_FIRST ? "FIRST" : "LAST");
	}
	return text->data;
}
