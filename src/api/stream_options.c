/*
 * stream_options.c
 *		A stream's options: their defaults, and what values they may have.
 */
#include "postgres.h"

#include <float.h>

#include "access/table.h"
#include "access/tableam.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "api/stream_options.h"
#include "base/values.h"
#include "catalog/access.h"
#include "shmem/events.h"
#include "stream/columns.h"

#define DAY_US ((double) USECS_PER_DAY)
#define TINY DBL_MIN

typedef enum OptionKind
{
	OPTION_NAME, /* of a column or channel, checked apart */
	OPTION_CHOICE,
	OPTION_INTERVAL,
	OPTION_FLOAT,
	OPTION_COUNT
} OptionKind;

typedef struct Option
{
	const char *name;
	OptionKind kind;
	const char *initial; /* NULL for none */
	const char *allowed; /* for the hint; a choice's other value */
	double least;
	double most;
} Option;

static const Option options[STREAM_COLUMNS] = {
	[STREAM_DEADLINE] = {"deadline", OPTION_INTERVAL, "1 s", "above zero and at most 10 years", 1,
						 3660 * DAY_US},
	[STREAM_MAX_LOSS] = {"max_loss", OPTION_FLOAT, "0", "from 0 to 1", 0, 1},
	[STREAM_PRIORITY] = {"priority", OPTION_FLOAT, "1", "above 0 and at most 1e12", TINY, 1e12},
	[STREAM_ON_MISS] = {"on_miss", OPTION_CHOICE, "process", "drop"},
	[STREAM_CHANNEL] = {"channel", OPTION_NAME},
	[STREAM_WEIGHT_COLUMN] = {"weight_column", OPTION_NAME},
	[STREAM_BATCH_TIMEOUT] = {"batch_timeout", OPTION_INTERVAL, "5 s", "from 1 ms to 1 day", 1000,
							  DAY_US},
	[STREAM_MAX_BACKLOG] = {"max_backlog", OPTION_COUNT, "10000000", "at least 1", 1, DBL_MAX},
	[STREAM_ON_FULL] = {"on_full", OPTION_CHOICE, "wait", "error"},
	[STREAM_UPDATE_KEY] = {"update_key", OPTION_NAME},
	[STREAM_UPDATE_COLUMN] = {"update_column", OPTION_NAME},
	[STREAM_UPDATE_CHANGE] = {"update_change", OPTION_FLOAT, NULL, "finite and not negative", 0,
							  DBL_MAX},
	[STREAM_UPDATE_DELTA] = {"update_delta", OPTION_FLOAT, NULL, "finite and not negative", 0,
							 DBL_MAX},
	[STREAM_UPDATE_INTERVAL] = {"update_interval", OPTION_INTERVAL, NULL,
								"above zero and at most 10 years", 1, 3660 * DAY_US},
	[STREAM_MIN_FREQUENCY] = {"min_frequency", OPTION_FLOAT, "1", "above 0 and at most 1", TINY, 1},
	[STREAM_LOSS_STEP] = {"loss_step", OPTION_FLOAT, "0.1", "above 0 and at most 1", TINY, 1},
	[STREAM_FREQUENCY_STEP] = {"frequency_step", OPTION_FLOAT, "0.1", "above 0 and at most 1", TINY,
							   1},
	[STREAM_STEP_MODE] = {"step_mode", OPTION_CHOICE, "linear", "geometric"},
};

static void
set_default(StreamRow *row, int column)
{
	const Option *option = &options[column];
	Datum text = CStringGetDatum(option->initial);

	row->nulls[column] = option->initial == NULL;
	if (option->initial == NULL)
		return;
	if (option->kind == OPTION_INTERVAL)
		row->values[column] =
			DirectFunctionCall3(interval_in, text, ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
	else if (option->kind == OPTION_FLOAT)
		row->values[column] = DirectFunctionCall1(float8in, text);
	else if (option->kind == OPTION_COUNT)
		row->values[column] = DirectFunctionCall1(int8in, text);
	else
		row->values[column] = CStringGetTextDatum(option->initial);
}

StreamRow *
stream_options_default(Oid stream)
{
	StreamRow *row = palloc0(sizeof(StreamRow));

	row->values[STREAM_RELATION] = ObjectIdGetDatum(stream);
	row->values[STREAM_PAUSED] = BoolGetDatum(false);
	for (int column = STREAM_FIRST_OPTION; column < STREAM_COLUMNS; column++)
		set_default(row, column);
	return row;
}

static int
option_named(const char *name)
{
	for (int column = STREAM_FIRST_OPTION; name && column < STREAM_COLUMNS; column++)
		if (strcmp(options[column].name, name) == 0)
			return column;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("a stream has no option \"%s\" to reset", name ? name : "NULL"),
			errhint("The options are the arguments of dsqos.alter_stream()."));
}

void
stream_options_apply(StreamRow *row, FunctionCallInfo fcinfo, int first, ArrayType *reset)
{
	ListCell *cell;

	foreach (cell, reset ? text_array_to_list(reset) : NIL)
	{
		int column = option_named(lfirst(cell));

		if (!PG_ARGISNULL(first + column - STREAM_FIRST_OPTION))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("%s is both given and reset", options[column].name),
					errhint("Give a value, or name the option in reset, but not both."));
		set_default(row, column);
	}
	for (int column = STREAM_FIRST_OPTION; column < STREAM_COLUMNS; column++)
		if (!PG_ARGISNULL(first + column - STREAM_FIRST_OPTION))
		{
			row->values[column] = PG_GETARG_DATUM(first + column - STREAM_FIRST_OPTION);
			row->nulls[column] = false;
		}
}

static void
check_range(const Option *option, double number, PGFunction print, Datum value)
{
	if (!(number >= option->least && number <= option->most))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s cannot be %s", option->name,
					   DatumGetCString(DirectFunctionCall1(print, value))),
				errhint("It must be %s.", option->allowed));
}

static void
check_value(const Option *option, Datum value)
{
	char *choice;

	switch (option->kind)
	{
		case OPTION_NAME:
			break;
		case OPTION_CHOICE:
			choice = TextDatumGetCString(value);
			if (strcmp(choice, option->initial) != 0 && strcmp(choice, option->allowed) != 0)
				ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("%s cannot be \"%s\"", option->name, choice),
						errhint("It must be \"%s\" or \"%s\".", option->initial, option->allowed));
			break;
		case OPTION_INTERVAL:
			check_range(option, (double) interval_to_us(DatumGetIntervalP(value)), interval_out,
						value);
			break;
		case OPTION_FLOAT:
			check_range(option, DatumGetFloat8(value), float8out, value);
			break;
		case OPTION_COUNT:
			check_range(option, (double) DatumGetInt64(value), int8out, value);
			break;
	}
}

static void
check_channel(const char *channel)
{
	if (channel[0] == '\0' || strlen(channel) >= NAMEDATALEN ||
		strcmp(channel, EVENTS_CHANNEL) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("channel cannot be \"%s\"", channel),
				errhint("It must have 1 to %d bytes, and not be \"%s\". Remove a channel with "
						"reset => '{channel}'.",
						NAMEDATALEN - 1, EVENTS_CHANNEL));
}

static void
check_thresholds(const StreamRow *row)
{
	int thresholds = !row->nulls[STREAM_UPDATE_CHANGE] + !row->nulls[STREAM_UPDATE_DELTA];

	if (thresholds != !row->nulls[STREAM_UPDATE_COLUMN])
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("update_column goes with exactly one of update_change and update_delta"),
				errhint("Give the column and one threshold, or reset them together."));
}

static void
check_columns(const StreamDef *def)
{
	Relation table = table_open(def->stream, AccessShareLock);
	ListCell *cell;

	if (table->rd_tableam != GetHeapamTableAmRoutine())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("stream \"%s\" must be a heap table", RelationGetRelationName(table)),
				errhint("Use the table access method \"heap\"."));
	number_column(table, def->weight_column, "weight_column");
	number_column(table, def->update.column, "update_column");
	foreach (cell, def->update.key)
		key_column(table, lfirst(cell));
	table_close(table, NoLock);
}

void
stream_options_check(const StreamRow *row)
{
	StreamDef *def;

	for (int column = STREAM_FIRST_OPTION; column < STREAM_COLUMNS; column++)
		if (!row->nulls[column])
			check_value(&options[column], row->values[column]);
	check_thresholds(row);
	def = stream_row_decode(row);
	if (def->channel)
		check_channel(def->channel);
	check_columns(def);
}
