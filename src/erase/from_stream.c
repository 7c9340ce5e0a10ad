/*
 * from_stream.c
 *		Erases a value from what is kept for a stream itself.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "base/extension.h"
#include "base/identity.h"
#include "base/subtransaction.h"
#include "base/values.h"
#include "catalog/letter_catalog.h"
#include "catalog/stream_catalog.h"
#include "erase/from_stream.h"
#include "shmem/blob.h"
#include "shmem/commit_note.h"
#include "shmem/events.h"
#include "shmem/slot.h"
#include "stream/dead_letter.h"

typedef struct Search
{
	Erasure *erasure;
	Traces traces;
	const StreamDef *def;
	Relation stream;
	Matcher **matchers;
	char *name;
} Search;

/* What became of the rows in one of the extension's tables. */
typedef struct Tally
{
	int64 seen;
	int64 erased;
	bool doubt;
} Tally;

typedef struct Payload
{
	const Search *search;
	Datum json;
	bool matches;
	bool doubt;
} Payload;

/* For the report: 'stream s', or what a query's input stands for. */
static char *
erase_describe_stream(Oid stream)
{
	return psprintf(stream_is_input(stream) ? "readers of view %s" : "stream %s",
					DatumGetCString(DirectFunctionCall1(
						regclassout, ObjectIdGetDatum(stream_as_named(stream)))));
}

static int
position_of(Relation table, const char *column)
{
	return attnameAttNum(table, column, false) - 1;
}

static TableWalk
walk_catalog(const char *name)
{
	return walk_begin(table_open(extension_relation(name), RowExclusiveLock), NULL);
}

/* Goes to the stream's next row. */
static bool
next_of_stream(const Search *search, TableWalk *walk, Tally *tally)
{
	int stream = position_of(walk->table, "stream");

	while (walk_next(walk))
		if (DatumGetObjectId(walk->row->tts_values[stream]) == search->def->stream)
		{
			tally->seen++;
			return true;
		}
	return false;
}

static void
end_catalog(const Search *search, TableWalk *walk, const Tally *tally, const char *what)
{
	static const char *const texts[] = {"payload", "message", "key"};

	walk_end(walk);
	for (size_t i = 0; i < lengthof(texts); i++)
		if (position_of(walk->table, texts[i]) >= 0)
			erase_statistics(search->erasure, RelationGetRelid(walk->table),
							 position_of(walk->table, texts[i]));
	table_close(walk->table, NoLock);
	if (tally->seen > 0)
		erasure_report(search->erasure, psprintf("%s of %s", what, search->name), tally->erased,
					   !tally->doubt);
}

static void
read_payload(void *argument)
{
	Payload *payload = argument;
	const Search *search = payload->search;

	/* The operator below would take an array or a scalar as having no fields. */
	Datum kind = DirectFunctionCall1(json_typeof, payload->json);

	payload->doubt = strcmp(TextDatumGetCString(kind), "object") != 0;
	for (int i = 0; i < search->traces.count && !payload->matches; i++)
	{
		LOCAL_FCINFO(call, 2);

		if (trace_is_empty(search->traces.columns[i]))
			continue;
		InitFunctionCallInfoData(*call, NULL, 2, InvalidOid, NULL, NULL);
		call->args[0] = (NullableDatum){.value = payload->json};
		call->args[1] = (NullableDatum){
			.value = CStringGetTextDatum(NameStr(*attnumAttName(search->stream, i + 1)))};

		Datum field = json_object_field_text(call);

		if (call->isnull)
			continue;
		payload->doubt |= trace_escapes(search->traces, i);
		payload->matches = matcher_accepts_text(search->matchers[i], TextDatumGetCString(field));
	}
}

/* A payload that was refused may have the value under any key, or be no JSON. */
static bool
erase_payload(const Search *search, TableWalk *walk, Tally *tally, bool refused)
{
	int position = position_of(walk->table, "payload");

	if (walk->row->tts_isnull[position])
		return false;

	Payload payload = {.search = search, .json = walk->row->tts_values[position]};

	payload.matches =
		refused && erasure_is_mentioned(search->erasure, TextDatumGetCString(payload.json));
	if (!payload.matches && subtransaction_try(read_payload, &payload) != NULL)
		payload.doubt = true;
	if (payload.matches)
		tally->erased += erase_row(walk);
	else
		tally->doubt |= payload.doubt;
	return payload.matches;
}

static List *
erase_letters(const Search *search)
{
	TableWalk walk = walk_catalog("dead_letter");
	int query_at = position_of(walk.table, "query_id");
	int message_at = position_of(walk.table, "message");
	List *queries = NIL;
	Tally tally = {0};

	while (next_of_stream(search, &walk, &tally))
	{
		int32 query = DatumGetInt32(walk.row->tts_values[query_at]);

		if (erase_payload(search, &walk, &tally, query == NO_QUERY))
		{
			MemoryContextSwitchTo(walk.caller);
			queries = list_append_unique_int(queries, query);
		}
		else if (erasure_is_mentioned(search->erasure,
									  TextDatumGetCString(walk.row->tts_values[message_at])))
		{
			erase_replace(&walk, message_at,
						  (NullableDatum){.value = CStringGetTextDatum(ERASED_TEXT)});
			tally.erased++;
		}
	}
	end_catalog(search, &walk, &tally, "dead letters");
	return queries;
}

static void
erase_stragglers(const Search *search)
{
	TableWalk walk = walk_catalog("straggler");
	Tally tally = {0};

	while (next_of_stream(search, &walk, &tally))
		erase_payload(search, &walk, &tally, false);
	end_catalog(search, &walk, &tally, "stragglers");
}

/* The traces of the columns that an option names. */
static Traces
traces_of(const Search *search, List *names)
{
	Traces traces = traces_create(InvalidOid, list_length(names));

	for (int i = 0; i < traces.count; i++)
	{
		const char *name = list_nth(names, i);
		int position = name ? position_of(search->stream, name) : -1;

		if (position >= 0)
			traces.columns[i] = search->traces.columns[position];
	}
	return traces;
}

static void
erase_passed_keys(const Search *search)
{
	List *names = search->def->dedup.key;
	Traces key = traces_of(search, names);
	Tally tally = {0};

	if (traces_are_empty(key))
		return;

	TableWalk walk = walk_catalog("passed_key");
	int key_at = position_of(walk.table, "key");

	while (next_of_stream(search, &walk, &tally))
	{
		List *texts = text_array_to_list(DatumGetArrayTypeP(walk.row->tts_values[key_at]));
		bool found = false;

		for (int i = 0; i < Min(key.count, list_length(texts)) && !found; i++)
			found = key.columns[i].copied &&
					matcher_accepts_text(
						search->matchers[position_of(search->stream, list_nth(names, i))],
						list_nth(texts, i));
		tally.erased += found && erase_row(&walk);
	}
	for (int i = 0; i < key.count; i++)
		tally.doubt |= tally.seen > tally.erased && trace_escapes(key, i);
	end_catalog(search, &walk, &tally, "deduplication keys");
}

static bool
mentions(const char *text, void *erasure)
{
	return erasure_is_mentioned(erasure, text);
}

/* These are in memory, and only for diagnosis or for plans. */
static void
erase_diagnostics(const Search *search)
{
	Oid stream = search->def->stream;
	int events = events_redact(stream, mentions, search->erasure, ERASED_TEXT);
	StreamSlot *slot = slot_find(stream, true);

	if (slot != NULL)
	{
		if (erasure_is_mentioned(search->erasure, slot->cause))
			strncpy(slot->cause, ERASED_TEXT, sizeof(slot->cause));
		slot_release(slot);
	}
	blob_forget(BLOB_STREAM_SAMPLE, stream);
	if (events > 0)
		erasure_report(search->erasure, psprintf("events of %s", search->name), events, true);
}

static void
review_options(const Search *search)
{
	const StreamDef *def = search->def;
	List *remembered = lappend(list_copy(def->update.key), def->update.column);

	if (update_rule_filters(&def->update) && !traces_are_empty(traces_of(search, remembered)))
		commit_note_add(def->stream, NOTE_FORGET_KEYS);
	if (!traces_are_empty(traces_of(search, list_make1(def->time.column))))
		erasure_report(search->erasure, psprintf("watermarks of %s", search->name), 0, false);
	if (erasure_is_mentioned(search->erasure, def->shed.keep_if))
		erasure_report(search->erasure, psprintf("keep_if of %s", search->name), 0, false);
}

List *
erase_from_stream(Erasure *erasure, Traces stream)
{
	Search search = {.erasure = erasure,
					 .traces = stream,
					 .def = stream_catalog_get(stream.relation),
					 .stream = table_open(stream.relation, RowExclusiveLock),
					 .name = erase_describe_stream(stream.relation)};

	search.matchers = erasure_matchers(erasure, RelationGetDescr(search.stream), stream);
	if (erase_from_table(erasure, psprintf("waiting rows of %s", search.name), stream) > 0)
		commit_note_add(stream.relation, NOTE_RECOUNT);
	commit_note_add(stream.relation, NOTE_CHANGED | NOTE_START);

	/* Reading a value back may run code that the table's owner has chosen. */
	Identity caller = identity_enter(search.stream->rd_rel->relowner, dead_letter_settings());
	List *queries = erase_letters(&search);

	erase_stragglers(&search);
	erase_passed_keys(&search);
	identity_leave(caller);
	erase_diagnostics(&search);
	review_options(&search);
	table_close(search.stream, NoLock);
	return queries;
}
