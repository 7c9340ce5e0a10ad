/*
 * options.c
 *		Sets, checks and renames the options in the row of a stream or a query.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/arguments.h"
#include "base/values.h"
#include "catalog/access.h"
#include "catalog/options.h"

void
options_set_defaults(CatalogRow *row)
{
	for (int i = 0; i < row->table->ncolumns; i++)
		if (row->table->columns[i].option)
			row_set_default(row, i);
}

static NullableDatum
argument_for(FunctionCallInfo fcinfo, const CatalogColumn *option)
{
	return argument_named(fcinfo, option->name, column_sql_type(option));
}

static int
option_to_reset(const CatalogTable *table, const char *name)
{
	for (int i = 0; name && i < table->ncolumns; i++)
		if (table->columns[i].option && strcmp(table->columns[i].name, name) == 0)
			return i;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("a %s has no option \"%s\" to reset", table->name, name ? name : "NULL"),
			errhint("The options are the arguments of dsqos.alter_%s().", table->name));
}

static void
reset_option(CatalogRow *row, FunctionCallInfo fcinfo, const char *name)
{
	const CatalogColumn *columns = row->table->columns;
	int index = option_to_reset(row->table, name);

	if (!argument_for(fcinfo, &columns[index]).isnull)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s is both given and reset", name),
				errhint("Give a value, or name the option in reset, but not both."));
	row_set_default(row, index);
	for (int i = 0; i < row->table->ncolumns; i++)
		if (columns[i].needs && strcmp(columns[i].needs, name) == 0)
			row_set_default(row, i);
}

static void
reset_replaced(CatalogRow *row, FunctionCallInfo fcinfo, const CatalogColumn *option)
{
	int index = column_index(row->table, option->replaces);

	if (!argument_for(fcinfo, &row->table->columns[index]).isnull)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a %s cannot have both %s and %s", row->table->name, option->name,
					   option->replaces),
				errhint("Give one of them."));
	row_set_default(row, index);
}

void
options_apply(CatalogRow *row, FunctionCallInfo fcinfo)
{
	NullableDatum reset = argument_named(fcinfo, "reset", TEXTARRAYOID);
	ListCell *cell;

	foreach (cell, reset.isnull ? NIL : text_array_to_list(DatumGetArrayTypeP(reset.value)))
		reset_option(row, fcinfo, lfirst(cell));
	for (int i = 0; i < row->table->ncolumns; i++)
	{
		const CatalogColumn *column = &row->table->columns[i];
		NullableDatum given;

		if (!column->option || (given = argument_for(fcinfo, column)).isnull)
			continue;
		catalog_require_column(row->table, column->name);
		if (column->replaces)
			reset_replaced(row, fcinfo, column);
		row->values[i] = given.value;
		row->nulls[i] = false;
	}
}

static void
check_range(const CatalogColumn *option, Datum value)
{
	double number;
	Oid output;
	bool varlena;

	Assert(column_sql_type(option) == INTERVALOID || option->type == FIELD_INT8 ||
		   option->type == FIELD_FLOAT8);
	if (column_sql_type(option) == INTERVALOID)
		number = (double) interval_to_us(DatumGetIntervalP(value));
	else
		number = option->type == FIELD_INT8 ? (double) DatumGetInt64(value) : DatumGetFloat8(value);
	if (number >= option->least && number <= option->most)
		return;
	getTypeOutputInfo(column_sql_type(option), &output, &varlena);
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s cannot be %s", option->name, OidOutputFunctionCall(output, value)),
			errhint("It must be %s.", option->range));
}

static void
check_choice(const CatalogColumn *option, const char *text)
{
	StringInfoData allowed;

	if (column_choice(option, text) >= 0)
		return;
	initStringInfo(&allowed);
	for (int i = 0; option->choices[i]; i++)
	{
		if (i > 0)
			appendStringInfoString(&allowed, option->choices[i + 1] ? ", " : " or ");
		appendStringInfo(&allowed, "\"%s\"", option->choices[i]);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s cannot be \"%s\"", option->name, text),
			errhint("It must be %s.", allowed.data));
}

void
options_check(const CatalogRow *row)
{
	for (int i = 0; i < row->table->ncolumns; i++)
	{
		const CatalogColumn *column = &row->table->columns[i];

		if (row->nulls[i])
			continue;
		if (column->range)
			check_range(column, row->values[i]);
		if (column->choices)
			check_choice(column, TextDatumGetCString(row->values[i]));
		if (column->check)
			column->check(TextDatumGetCString(row->values[i]));
		if (column->needs && !row_has(row, column->needs))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("%s needs %s", column->name, column->needs),
					errhint("Give %s too, or leave %s out.", column->needs, column->name));
	}
}

List *
option_columns(const CatalogRow *row, int index)
{
	const CatalogColumn *option = &row->table->columns[index];

	if (option->names == NAMES_NO_COLUMN || row->nulls[index])
		return NIL;
	if (option->type == FIELD_TEXT_LIST)
		return text_array_to_list(DatumGetArrayTypeP(row->values[index]));
	Assert(option->type == FIELD_TEXT);
	return list_make1(TextDatumGetCString(row->values[index]));
}

void
options_rename_column(CatalogRow *row, const char *old_name, const char *new_name)
{
	for (int i = 0; i < row->table->ncolumns; i++)
	{
		List *names = option_columns(row, i);
		ListCell *cell;

		if (names == NIL)
			continue;
		foreach (cell, names)
			if (strcmp(lfirst(cell), old_name) == 0)
				lfirst(cell) = pstrdup(new_name);
		row->values[i] = row->table->columns[i].type == FIELD_TEXT_LIST
							 ? PointerGetDatum(text_list_to_array(names))
							 : CStringGetTextDatum(linitial(names));
	}
}
