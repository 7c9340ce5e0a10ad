/*
 * whole_keys.c
 *		Refuses a query that would be wrong on a sample, unless its streams keep or shed keys whole.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "catalog/query_function.h"
#include "catalog/stream_catalog.h"
#include "query/origin.h"
#include "query/whole_keys.h"
#include "view/methods.h"
#include "view/shape.h"

static bool
sheds_by(const StreamDef *stream, const Bitmapset *key_attnos)
{
	ListCell *cell;

	foreach (cell, stream->shed.shed_key)
		if (!bms_is_member(get_attnum(stream->stream, lfirst(cell)), key_attnos))
			return false;
	return stream->shed.shed_key != NIL;
}

void
whole_keys_require(const QueryDef *def, Oid stream, const Bitmapset *key_attnos, const char *what)
{
	const StreamDef *source = stream_catalog_get(stream);
	bool drops = source->qos.drop_late;

	if (!drops && (source->qos.max_loss == 0 || sheds_by(source, key_attnos)))
		return;
	ereport(
		ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
		errmsg("query \"%s\" cannot have %s on stream \"%s\", which may lose rows", def->name, what,
			   stream_name(stream)),
		errdetail("Its results would be wrong, and no weight could correct them."),
		drops
			? errhint("Set the stream's on_miss to 'process'.")
			: errhint(
				  "Give the stream a shed_key that is among the query's keys, or a max_loss of 0."));
}

static void
check_sessions(const QueryDef *def)
{
	const ViewShape *shape = view_shape(def, query_function_load(def));
	const Reads *reads = reads_survey(shape->core, def->sources);
	ListCell *stream;
	ListCell *cell;

	foreach (stream, def->sources)
	{
		Bitmapset *keys = NULL;

		foreach (cell, shape->expressions)
		{
			if (shape->layout.columns[foreach_current_index(cell)].role != COLUMN_KEY)
				continue;

			Var *key =
				(Var *) strip_implicit_coercions(origin_expand(reads, reads->top, lfirst(cell)));

			if (key && IsA(key, Var) && key->varattno > 0 &&
				origin_relation(key) == lfirst_oid(stream))
				keys = bms_add_member(keys, key->varattno);
		}
		whole_keys_require(def, lfirst_oid(stream), keys, "sessions");
	}
}

void
whole_keys_check(const QueryDef *def)
{
	if (def->session_gap_us > 0)
		check_sessions(def);
}
