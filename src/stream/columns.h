/*
 * columns.h
 *		The columns that a stream's options name.
 */
#ifndef DSQOS_STREAM_COLUMNS_H
#define DSQOS_STREAM_COLUMNS_H

#include "access/htup.h"
#include "datatype/timestamp.h"
#include "executor/tuptable.h"
#include "utils/relcache.h"
#include "utils/typcache.h"

#include "catalog/stream_catalog.h"

typedef struct NumberColumn
{
	AttrNumber attno; /* 0 for none */
	Oid base_type;
} NumberColumn;

typedef struct TimeColumn
{
	AttrNumber attno;   /* 0 for none */
	struct pg_tz *zone; /* NULL if the column has one */
} TimeColumn;

typedef struct KeyColumn
{
	AttrNumber attno;
	Oid collation;
	TypeCacheEntry *type; /* with its hash and equality functions */
	FmgrInfo *hash;
	bool by_label; /* an enum, or an array of one */
} KeyColumn;

/* Whether a base type is an integer, a floating-point type or numeric. */
extern bool is_number_type(Oid type);

/* Both raise an error, which names the option, for a column that is absent or will not do. */
extern NumberColumn number_column(Relation stream, const char *name, const char *option);
extern KeyColumn key_column(Relation stream, const char *name);

/* For a key that is an aggregate's argument.  Raises an error if the type cannot be hashed. */
extern KeyColumn key_of_type(Oid type, Oid collation);

extern uint32 key_column_hash(const KeyColumn *column, Datum value);
extern bool key_column_equal(const KeyColumn *column, Datum a, Datum b);

/* Raises those errors for every option in a row of dsqos.stream that names columns. */
extern void check_named_columns(Relation stream, const CatalogRow *row);

/* The columns of one option that names several. */
typedef struct RowKey
{
	int count;
	KeyColumn *columns;
} RowKey;

extern RowKey row_key(Relation stream, List *names, const char *option);

/* The same for values that are equal, even if they are of different integer or text types. */
extern uint64 row_key_hash(const RowKey *key, HeapTuple tuple, TupleDesc desc, uint64 seed);

extern TimeColumn time_column(Relation stream, const TimeRule *rule);

/* The moment that a value of the column stands for, or DT_NOBEGIN if it is null or infinite. */
extern TimestampTz time_of_value(TimeColumn column, Datum value, bool null);

/* The same for a row of a batch.  With no column, it is the row's arrival. */
extern TimestampTz time_of_row(TimeColumn column, TupleTableSlot *row);

/* False for NULL. */
extern bool number_in_row(NumberColumn column, HeapTuple tuple, TupleDesc desc, double *number);

#endif
