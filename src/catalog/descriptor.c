/*
 * descriptor.c
 *		Converts the rows of a catalog table to and from a C struct.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "base/values.h"
#include "catalog/descriptor.h"

static const struct
{
	Oid sql_type;
	size_t size;
} field_types[] = {
	[FIELD_BOOL] = {BOOLOID, sizeof(bool)},
	[FIELD_INT4] = {INT4OID, sizeof(int32)},
	[FIELD_INT8] = {INT8OID, sizeof(int64)},
	[FIELD_FLOAT8] = {FLOAT8OID, sizeof(double)},
	[FIELD_TIMESTAMPTZ] = {TIMESTAMPTZOID, sizeof(TimestampTz)},
	[FIELD_INTERVAL] = {INTERVALOID, sizeof(int64)},
	[FIELD_CALENDAR_INTERVAL] = {INTERVALOID, sizeof(Interval *)},
	[FIELD_REGCLASS] = {REGCLASSOID, sizeof(Oid)},
	[FIELD_NAME] = {NAMEOID, sizeof(char *)},
	[FIELD_TEXT] = {TEXTOID, sizeof(char *)},
	[FIELD_CHOICE] = {TEXTOID, sizeof(int)},
	[FIELD_TEXT_LIST] = {TEXTARRAYOID, sizeof(List *)},
	[FIELD_TEXT_ARRAY] = {TEXTARRAYOID, sizeof(ArrayType *)},
	[FIELD_REGCLASS_LIST] = {REGCLASSARRAYOID, sizeof(List *)},
};

Oid
column_sql_type(const CatalogColumn *column)
{
	Assert(column->size == field_types[column->type].size ||
		   (column->type == FIELD_CHOICE && column->size == sizeof(bool)));
	return field_types[column->type].sql_type;
}

int
column_choice(const CatalogColumn *column, const char *text)
{
	for (int i = 0; column->choices[i]; i++)
		if (strcmp(column->choices[i], text) == 0)
			return i;
	return -1;
}

int
column_index(const CatalogTable *table, const char *name)
{
	for (int i = 0; i < table->ncolumns; i++)
		if (strcmp(table->columns[i].name, name) == 0)
			return i;
	elog(ERROR, "the descriptor of dsqos.%s has no column \"%s\"", table->name, name);
}

void
row_set_default(CatalogRow *row, int index)
{
	const CatalogColumn *column = &row->table->columns[index];
	Oid input;
	Oid parameter;

	row->nulls[index] = column->initial == NULL;
	if (column->initial == NULL)
		return;
	getTypeInputInfo(column_sql_type(column), &input, &parameter);
	row->values[index] = OidInputFunctionCall(input, pstrdup(column->initial), parameter, -1);
}

/* An unknown choice reads as the first: an error here would stop every stream's worker. */
static void
decode_choice(const CatalogColumn *column, Datum value, void *field)
{
	int choice = column_choice(column, TextDatumGetCString(value));

	if (column->size == sizeof(bool))
		*(bool *) field = choice > 0;
	else
		*(int *) field = Max(choice, 0);
}

static void
decode_field(const CatalogColumn *column, Datum value, void *field)
{
	switch (column->type)
	{
		case FIELD_BOOL:
			*(bool *) field = DatumGetBool(value);
			break;
		case FIELD_INT4:
			*(int32 *) field = DatumGetInt32(value);
			break;
		case FIELD_INT8:
		case FIELD_TIMESTAMPTZ:
			*(int64 *) field = DatumGetInt64(value);
			break;
		case FIELD_FLOAT8:
			*(double *) field = DatumGetFloat8(value);
			break;
		case FIELD_INTERVAL:
			*(int64 *) field = interval_to_us(DatumGetIntervalP(value));
			break;
		case FIELD_CALENDAR_INTERVAL:
			*(Interval **) field =
				memcpy(palloc(sizeof(Interval)), DatumGetIntervalP(value), sizeof(Interval));
			break;
		case FIELD_REGCLASS:
			*(Oid *) field = DatumGetObjectId(value);
			break;
		case FIELD_NAME:
			*(char **) field = pstrdup(NameStr(*DatumGetName(value)));
			break;
		case FIELD_TEXT:
			*(char **) field = TextDatumGetCString(value);
			break;
		case FIELD_CHOICE:
			decode_choice(column, value, field);
			break;
		case FIELD_TEXT_LIST:
			*(List **) field = text_array_to_list(DatumGetArrayTypeP(value));
			break;
		case FIELD_TEXT_ARRAY:
			*(ArrayType **) field = DatumGetArrayTypePCopy(value);
			break;
		case FIELD_REGCLASS_LIST:
			*(List **) field = regclass_array_to_list(DatumGetArrayTypeP(value));
			break;
	}
}

/* Two passes, because columns that exclude each other may share a field. */
void
row_decode(const CatalogRow *row, void *fields)
{
	const CatalogColumn *columns = row->table->columns;

	for (int i = 0; i < row->table->ncolumns; i++)
		if (row->nulls[i])
			memset((char *) fields + columns[i].offset, 0, columns[i].size);
	for (int i = 0; i < row->table->ncolumns; i++)
		if (!row->nulls[i])
			decode_field(&columns[i], row->values[i], (char *) fields + columns[i].offset);
}

static Datum
encode_field(const CatalogColumn *column, const void *field)
{
	switch (column->type)
	{
		case FIELD_BOOL:
			return BoolGetDatum(*(const bool *) field);
		case FIELD_INT4:
			return Int32GetDatum(*(const int32 *) field);
		case FIELD_INT8:
		case FIELD_TIMESTAMPTZ:
			return Int64GetDatum(*(const int64 *) field);
		case FIELD_FLOAT8:
			return Float8GetDatum(*(const double *) field);
		case FIELD_INTERVAL:
			return IntervalPGetDatum(interval_from_us(*(const int64 *) field));
		case FIELD_CALENDAR_INTERVAL:
			return IntervalPGetDatum(*(Interval *const *) field);
		case FIELD_REGCLASS:
			return ObjectIdGetDatum(*(const Oid *) field);
		case FIELD_NAME:
			return DirectFunctionCall1(namein, CStringGetDatum(*(char *const *) field));
		case FIELD_TEXT:
			return CStringGetTextDatum(*(char *const *) field);
		case FIELD_CHOICE:
			return CStringGetTextDatum(
				column->choices[column->size == sizeof(bool) ? *(const bool *) field
															 : *(const int *) field]);
		case FIELD_TEXT_LIST:
			return PointerGetDatum(text_list_to_array(*(List *const *) field));
		case FIELD_TEXT_ARRAY:
			return PointerGetDatum(*(ArrayType *const *) field);
		case FIELD_REGCLASS_LIST:
			return PointerGetDatum(regclass_list_to_array(*(List *const *) field));
	}
	pg_unreachable();
}

CatalogRow
row_encode(const CatalogTable *table, const void *fields)
{
	static const int64 zeroes = 0;
	CatalogRow row = {.table = table};

	for (int i = 0; i < table->ncolumns; i++)
	{
		const CatalogColumn *column = &table->columns[i];
		const char *field = (const char *) fields + column->offset;
		bool zero_is_null = column_is_nullable(column) || column->type == FIELD_TEXT ||
							column->type == FIELD_TEXT_ARRAY;

		Assert(column->size <= sizeof(zeroes));
		row.nulls[i] = zero_is_null && memcmp(field, &zeroes, column->size) == 0;
		if (!row.nulls[i])
			row.values[i] = encode_field(column, field);
	}
	return row;
}
