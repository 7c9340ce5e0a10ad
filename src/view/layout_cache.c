/*
 * layout_cache.c
 *		Remembers the layouts of the views that this process writes or reads.
 *
 * An entry is checked against the definition on every use, so nothing needs to
 * invalidate it.  Callers get a copy, because they go on to run users' code, which
 * may come back here.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "catalog/query_cache.h"
#include "catalog/query_function.h"
#include "view/layout_cache.h"
#include "view/shape.h"

/* What a layout is derived from. */
typedef struct LayoutVersion
{
	Oid function;
	TransactionId function_xmin;
	ItemPointerData function_tid;
	int32 layout;
	bool holds_rows;
	int64 window_us;
	int64 window_rows;
	int64 retain_us;
	NameData retain_column;
	NameData close_column;
	bool sessions;
} LayoutVersion;

typedef struct CachedLayout
{
	LayoutVersion version;
	MemoryContext context;
	ViewLayout *layout;
} CachedLayout;

static void
release_layout(void *entry)
{
	CachedLayout *cached = entry;

	if (cached->context)
		MemoryContextDelete(cached->context);
}

static const QueryCache layouts = {sizeof(CachedLayout), release_layout};

static void
read_version(const QueryDef *def, LayoutVersion *version)
{
	HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(def->function));

	if (!HeapTupleIsValid(function))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("the definition of view \"%s\" has been dropped", def->name),
				errhint("Drop the view and create it again."));
	memset(version, 0, sizeof(*version));
	version->function = def->function;
	version->function_xmin = HeapTupleHeaderGetRawXmin(function->t_data);
	version->function_tid = function->t_self;
	version->layout = def->layout;
	version->holds_rows = def->holds_rows;
	version->window_us = def->window_us;
	version->window_rows = def->window_rows;
	version->retain_us = def->retain_us;
	if (def->retain_column)
		namestrcpy(&version->retain_column, def->retain_column);
	if (def->close_column)
		namestrcpy(&version->close_column, def->close_column);
	version->sessions = def->session_gap_us > 0;
	ReleaseSysCache(function);
}

static bool
same_version(LayoutVersion *a, LayoutVersion *b)
{
	return a->function == b->function && a->function_xmin == b->function_xmin &&
		   ItemPointerEquals(&a->function_tid, &b->function_tid) && a->layout == b->layout &&
		   a->holds_rows == b->holds_rows && a->retain_us == b->retain_us &&
		   a->window_us == b->window_us && a->window_rows == b->window_rows &&
		   a->sessions == b->sessions &&
		   strcmp(NameStr(a->close_column), NameStr(b->close_column)) == 0 &&
		   strcmp(NameStr(a->retain_column), NameStr(b->retain_column)) == 0;
}

static ViewLayout *
copy_layout(const ViewLayout *layout)
{
	ViewLayout *copy = palloc(sizeof(ViewLayout));

	*copy = *layout;
	copy->streams = list_copy(layout->streams);
	copy->columns = palloc(sizeof(ViewColumn) * layout->ncolumns);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		copy->columns[i] = layout->columns[i];
		copy->columns[i].aggregate = copyObject(layout->columns[i].aggregate);
	}
	return copy;
}

static void
remember_layout(const QueryDef *def, const LayoutVersion *version, const ViewLayout *layout)
{
	/* It hangs under the caller's context until it is complete, so an error frees it. */
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "dsqos view layout", ALLOCSET_SMALL_SIZES);
	MemoryContext previous = MemoryContextSwitchTo(context);
	CachedLayout entry = {*version, context, copy_layout(layout)};

	MemoryContextSwitchTo(previous);

	CachedLayout *cached = query_cache_enter_part(&layouts, def->id, def->part);

	release_layout(cached);
	*cached = entry;
	MemoryContextSetParent(context, TopMemoryContext);
}

ViewLayout *
view_layout_get(const QueryDef *def)
{
	LayoutVersion version;
	CachedLayout *cached = query_cache_find_part(&layouts, def->id, def->part);

	read_version(def, &version);
	if (cached && same_version(&cached->version, &version))
		return copy_layout(cached->layout);

	/* A reader of the view must not wait for, or hold up, DDL on its stream. */
	ViewLayout *layout = &view_shape(def, query_function_read(def))->layout;

	remember_layout(def, &version, layout);
	return layout;
}
