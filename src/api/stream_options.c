/*
 * stream_options.c
 *		Checks a stream's options against each other and against its table.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_type.h"
#include "pgtime.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "api/stream_options.h"
#include "base/arguments.h"
#include "catalog/captures.h"
#include "catalog/options.h"
#include "stream/columns.h"
#include "stream/condition.h"

static void
check_thresholds(const CatalogRow *row)
{
	int thresholds = row_has(row, "update_change") + row_has(row, "update_delta");

	if (thresholds != row_has(row, "update_column"))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("update_column goes with exactly one of update_change and update_delta"),
				errhint("Give the column and one threshold, or reset them together."));
}

static void
check_shed_rule(Relation table, const StreamDef *def)
{
	if (def->shed.size_column && def->shed.shed_key != NIL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("size_column cannot be combined with shed_key"),
			errdetail(
				"Rows of different sizes would have different chances, so no key would be kept whole."),
			errhint("Keep the large rows with keep_if, such as 'bytes > 1000000'."));
	if (def->shed.shed_key != NIL && def->weight_column &&
		number_column(table, def->weight_column, "weight_column").base_type != FLOAT8OID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("with shed_key, weight_column \"%s\" must be of type double precision",
					   def->weight_column),
				errdetail("A weight's last digits say which key's draw it came from."),
				errhint("Change the column's type."));
}

/* An empty update_key has a meaning: all rows share one key. */
static void
check_keys_are_named(const CatalogRow *row)
{
	static const char *const keys[] = {"fair_key", "shed_key", "dedup_key"};

	for (size_t i = 0; i < lengthof(keys); i++)
		if (row_has(row, keys[i]) && option_columns(row, column_index(row->table, keys[i])) == NIL)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must name at least one column", keys[i]),
				errhint("To turn it off, pass reset => '{%s}' to dsqos.alter_stream().", keys[i]));
}

/* The text of the option at index, if it is a condition and is set; else NULL. */
static char *
condition_in(const CatalogRow *row, int index)
{
	return row->table->columns[index].condition && !row->nulls[index]
			   ? TextDatumGetCString(row->values[index])
			   : NULL;
}

static void
warn_if_signs_part(const StreamDef *stream)
{
	bool filters =
		stream->qos.drop_late || stream->dedup.key != NIL || update_rule_filters(&stream->update);
	const Capture *capture =
		filters || stream->qos.max_loss > 0 ? capture_into(stream->stream) : NULL;

	if (capture && capture->is_signed)
		ereport(
			WARNING,
			errmsg("signed stream \"%s\" may drop a row and keep the one that cancels it",
				   get_rel_name(stream->stream)),
			filters ? errdetail("Its sums would then differ from table \"%s\" for good.",
								get_rel_name(capture->table))
					: errdetail("sum(x * " SIGN_COLUMN " * dsqos.weight()) stays unbiased, but "
								"its error grows with every change to table \"%s\".",
								get_rel_name(capture->table)),
			errhint(
				"For exact sums, reset max_loss, on_miss, dedup_key and the update thresholds."));
}

void
stream_options_apply(CatalogRow *row, FunctionCallInfo fcinfo)
{
	Relation table = table_open(stream_row_relation(row), AccessShareLock);

	options_apply(row, fcinfo);
	if (argument_text(fcinfo, "event_time"))
	{
		int zone = column_index(row->table, "time_zone");

		row->values[zone] = CStringGetTextDatum(pg_get_timezone_name(session_timezone));
		row->nulls[zone] = false;
	}
	for (int i = 0; i < row->table->ncolumns; i++)
	{
		const char *name = row->table->columns[i].name;

		if (condition_in(row, i) && argument_text(fcinfo, name))
			row->values[i] =
				CStringGetTextDatum(condition_normalise(table, condition_in(row, i), name));
	}
	table_close(table, NoLock);
	warn_if_signs_part(stream_row_decode(row));
}

void
stream_options_rename_column(CatalogRow *row, const char *old_name, const char *new_name)
{
	Relation table = table_open(stream_row_relation(row), AccessShareLock);

	options_rename_column(row, old_name, new_name);
	for (int i = 0; i < row->table->ncolumns; i++)
		if (condition_in(row, i))
			row->values[i] = CStringGetTextDatum(condition_follow_rename(
				table, condition_in(row, i), row->table->columns[i].name, old_name, new_name));
	table_close(table, NoLock);
}

void
stream_options_check_conditions(const CatalogRow *row)
{
	Relation table = table_open(stream_row_relation(row), AccessShareLock);

	for (int i = 0; i < row->table->ncolumns; i++)
		if (condition_in(row, i))
			condition_check_columns(table, condition_in(row, i), row->table->columns[i].name);
	table_close(table, NoLock);
}

void
stream_options_check(const CatalogRow *row)
{
	Relation table = table_open(stream_row_relation(row), AccessShareLock);

	options_check(row);
	check_thresholds(row);
	if (table->rd_tableam != GetHeapamTableAmRoutine())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("stream \"%s\" must be a heap table", RelationGetRelationName(table)),
				errhint("Use the table access method \"heap\"."));
	check_named_columns(table, row);
	check_keys_are_named(row);
	check_shed_rule(table, stream_row_decode(row));
	table_close(table, NoLock);
}
