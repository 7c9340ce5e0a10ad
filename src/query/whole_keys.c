/*
 * whole_keys.c
 *		Refuses a query that would be wrong on a sample, unless its streams keep or shed keys whole.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "catalog/query_function.h"
#include "catalog/stream_catalog.h"
#include "join/gap_sift.h"
#include "join/window.h"
#include "query/join_losses.h"
#include "query/origin.h"
#include "query/whole_keys.h"
#include "rewrite/running_windows.h"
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

/*
 * Raises an error unless the stream loses nothing, or only by a shed_key among these columns.
 * what names the part of the query that needs it, such as "sessions".
 */
static void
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

/* Partners must share a draw, so each stream that sheds must do so by the same paired columns. */
static void
check_join(const QueryDef *def)
{
	JoinSides sides = join_losses_sides(def);
	List *drawn_by[2] = {NIL, NIL};

	for (int side = 0; side < 2 && sides.kind != PATTERN_INNER; side++)
	{
		const StreamDef *stream = stream_catalog_get(sides.of[side].stream);
		Bitmapset *keys = NULL;
		ListCell *cell;

		for (int i = 0; i < sides.npaired; i++)
			keys = bms_add_member(keys, sides.of[side].paired[i]);
		whole_keys_require(def, stream->stream, keys, "an outer, semi, anti or as-of join");
		foreach (cell, stream->qos.max_loss > 0
						   ? gaps_shed_columns(&sides, 0, side, stream->shed.shed_key)
						   : NIL)
			drawn_by[side] = lappend(drawn_by[side], makeString(lfirst(cell)));
	}
	if (drawn_by[0] != NIL && drawn_by[1] != NIL && !equal(drawn_by[0], drawn_by[1]))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("query \"%s\" joins streams \"%s\" and \"%s\", which shed by different keys",
				   def->name, stream_name(sides.of[0].stream), stream_name(sides.of[1].stream)),
			errdetail("A row could be kept while its match was shed."),
			errhint("Give both a shed_key of columns that the join equates, in the same order."));
}

static void
check_running(const QueryDef *def)
{
	const Running *running = running_find(def, query_function_load(def));
	Bitmapset *keys = NULL;
	ListCell *cell;

	if (running == NULL)
		return;
	foreach (cell, running_key_columns(running))
		keys = bms_add_member(keys, lfirst_int(cell));
	whole_keys_require(def, running->stream, keys, "window functions over event_time");
}

void
whole_keys_check(const QueryDef *def)
{
	if (window_serves_pattern(def))
		check_join(def);
	if (def->session_gap_us > 0)
		check_sessions(def);
	if (def->holds_rows)
		check_running(def);
}
