/*
 * columns.c
 *		The columns that a stream's options name.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/timestamp.h"

#include "catalog/options.h"
#include "core/random.h"
#include "stream/batch.h"
#include "stream/columns.h"

static Form_pg_attribute
stored_column(Relation stream, const char *name, const char *option)
{
	AttrNumber attno = name ? get_attnum(RelationGetRelid(stream), name) : InvalidAttrNumber;
	Form_pg_attribute column;

	if (attno <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("%s names column \"%s\", which stream \"%s\" does not have", option,
					   name ? name : "NULL", RelationGetRelationName(stream)),
				errhint("Give a column's exact name, without quotes. To drop such a column, first "
						"reset the option with dsqos.alter_stream()."));
	column = TupleDescAttr(RelationGetDescr(stream), attno - 1);
	if (column->attgenerated && column->attgenerated != ATTRIBUTE_GENERATED_STORED)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s names the virtual column \"%s\"", option, name),
				errhint("Declare the column as STORED."));
	return column;
}

bool
is_number_type(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID || type == FLOAT4OID ||
		   type == FLOAT8OID || type == NUMERICOID;
}

NumberColumn
number_column(Relation stream, const char *name, const char *option)
{
	Form_pg_attribute column;
	Oid type;

	if (name == NULL)
		return (NumberColumn){0};
	column = stored_column(stream, name, option);
	type = getBaseType(column->atttypid);
	if (!is_number_type(type))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("%s needs a number, but column \"%s\" is of type %s", option, name,
					   format_type_be(column->atttypid)),
				errhint("Name a column of an integer, floating-point or numeric type."));
	return (NumberColumn){column->attnum, type};
}

static Form_pg_attribute
column_of_times(Relation stream, const char *name)
{
	Form_pg_attribute column = stored_column(stream, name, "event_time");
	Oid type = getBaseType(column->atttypid);

	if (type != TIMESTAMPTZOID && type != TIMESTAMPOID)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("event_time needs a timestamp, but column \"%s\" is of type %s", name,
				   format_type_be(column->atttypid)),
			errhint(
				"For seconds since 1970, add a column GENERATED ALWAYS AS (to_timestamp(...)) STORED."));
	return column;
}

TimeColumn
time_column(Relation stream, const TimeRule *rule)
{
	if (rule->column == NULL)
		return (TimeColumn){0};

	Form_pg_attribute column = column_of_times(stream, rule->column);
	pg_tz *zone = NULL;

	if (getBaseType(column->atttypid) == TIMESTAMPOID && (zone = pg_tzset(rule->zone)) == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time zone \"%s\" of stream \"%s\" is not recognized", rule->zone,
					   RelationGetRelationName(stream)),
				errhint("Give event_time again with dsqos.alter_stream()."));
	return (TimeColumn){column->attnum, zone};
}

TimestampTz
time_of_value(TimeColumn column, Datum value, bool null)
{
	TimestampTz time = null ? DT_NOBEGIN : DatumGetTimestampTz(value);

	if (column.zone != NULL)
	{
		pg_tz *own_zone = session_timezone;
		int overflow;

		/* The server converts only by this variable.  With overflow, it raises no error. */
		session_timezone = column.zone;
		time = timestamp2timestamptz_opt_overflow(time, &overflow);
		session_timezone = own_zone;
	}
	return time == DT_NOEND ? DT_NOBEGIN : time;
}

TimestampTz
time_of_row(TimeColumn column, TupleTableSlot *row)
{
	bool null;

	if (column.attno == 0)
		return batch_row_arrival(row);

	Datum value = slot_getattr(row, column.attno, &null);

	return time_of_value(column, value, null);
}

/* Its hash is NULL if the type has none.  The server leaves an anonymous row's fields until later.
 */
static KeyColumn
describe_key(AttrNumber attno, Oid type, Oid collation)
{
	KeyColumn key = {
		.attno = attno,
		.collation = collation,
		.type = lookup_type_cache(type, TYPECACHE_HASH_PROC_FINFO | TYPECACHE_EQ_OPR_FINFO)};
	Oid element = get_base_element_type(type);

	key.by_label = type_is_enum(getBaseType(OidIsValid(element) ? element : type));
	if (type == RECORDOID)
	{
		key.hash = palloc(sizeof(FmgrInfo));
		fmgr_info(F_HASH_RECORD, key.hash);
	}
	else if (OidIsValid(key.type->hash_proc) && OidIsValid(key.type->eq_opr))
		key.hash = &key.type->hash_proc_finfo;
	return key;
}

KeyColumn
key_of_type(Oid type, Oid collation)
{
	KeyColumn key = describe_key(InvalidAttrNumber, type, collation);

	if (key.hash == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("a key of type %s cannot be hashed", format_type_be(type)),
				errhint("Cast it to text."));
	return key;
}

static KeyColumn
hashed_column(Relation stream, const char *name, const char *option)
{
	Form_pg_attribute column = stored_column(stream, name, option);
	KeyColumn key = describe_key(column->attnum, column->atttypid, column->attcollation);

	if (key.hash == NULL)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("%s cannot use column \"%s\" of type %s", option, name,
					   format_type_be(column->atttypid)),
				errhint("Name columns whose types can be hashed and compared."));
	return key;
}

KeyColumn
key_column(Relation stream, const char *name)
{
	return hashed_column(stream, name, "update_key");
}

void
check_named_columns(Relation stream, const CatalogRow *row)
{
	for (int i = 0; i < row->table->ncolumns; i++)
	{
		const CatalogColumn *option = &row->table->columns[i];
		ListCell *cell;

		foreach (cell, option_columns(row, i))
			if (option->names == NAMES_NUMBER_COLUMN)
				number_column(stream, lfirst(cell), option->name);
			else if (option->names == NAMES_TIME_COLUMN)
				column_of_times(stream, lfirst(cell));
			else if (option->names == NAMES_KEY_COLUMN)
				hashed_column(stream, lfirst(cell), option->name);
			else
				stored_column(stream, lfirst(cell), option->name);
	}
}

bool
number_in_row(NumberColumn column, HeapTuple tuple, TupleDesc desc, double *number)
{
	bool null;
	Datum value = heap_getattr(tuple, column.attno, desc, &null);

	if (null)
		return false;
	switch (column.base_type)
	{
		case INT2OID:
			*number = DatumGetInt16(value);
			break;
		case INT4OID:
			*number = DatumGetInt32(value);
			break;
		case INT8OID:
			*number = (double) DatumGetInt64(value);
			break;
		case FLOAT4OID:
			*number = DatumGetFloat4(value);
			break;
		case FLOAT8OID:
			*number = DatumGetFloat8(value);
			break;
		default:
			*number = DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, value));
			break;
	}
	return true;
}

RowKey
row_key(Relation stream, List *names, const char *option)
{
	RowKey key = {list_length(names), palloc(sizeof(KeyColumn) * list_length(names))};

	for (int i = 0; i < key.count; i++)
		key.columns[i] = hashed_column(stream, list_nth(names, i), option);
	return key;
}

/* A restore changes the OIDs of an enum's values, but not their labels. */
uint32
key_column_hash(const KeyColumn *column, Datum value)
{
	if (column->by_label)
	{
		Oid output;
		bool varlena;

		getTypeOutputInfo(column->type->type_id, &output, &varlena);

		const char *label = OidOutputFunctionCall(output, value);

		return hash_bytes((const unsigned char *) label, (int) strlen(label));
	}
	return DatumGetUInt32(FunctionCall1Coll(column->hash, column->collation, value));
}

bool
key_column_equal(const KeyColumn *column, Datum a, Datum b)
{
	return DatumGetBool(FunctionCall2Coll(&column->type->eq_opr_finfo, column->collation, a, b));
}

uint64
row_key_hash(const RowKey *key, HeapTuple tuple, TupleDesc desc, uint64 seed)
{
	Random mixer = {seed};

	for (int i = 0; i < key->count; i++)
	{
		const KeyColumn *column = &key->columns[i];
		bool null;
		Datum value = heap_getattr(tuple, column->attno, desc, &null);
		uint64 hash = null ? UINT64_MAX : key_column_hash(column, value);

		mixer.state = random_bits(&mixer) ^ hash;
	}
	return random_bits(&mixer);
}
