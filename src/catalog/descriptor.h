/*
 * descriptor.h
 *		Describes the columns of a catalog table, and converts its rows to and from a C struct.
 *
 * A descriptor is the one place where C code declares a column.  access.c finds the column
 * in the installed table by its name, and options.c finds an option's argument by that name too.
 */
#ifndef DSQOS_CATALOG_DESCRIPTOR_H
#define DSQOS_CATALOG_DESCRIPTOR_H

#define MAX_CATALOG_COLUMNS 48

/* A SQL type, and the C type of its field. */
typedef enum FieldType
{
	FIELD_BOOL,
	FIELD_INT4,
	FIELD_INT8,
	FIELD_FLOAT8,
	FIELD_TIMESTAMPTZ,
	FIELD_INTERVAL,          /* int64, in microseconds */
	FIELD_CALENDAR_INTERVAL, /* Interval *, whose days and months vary in length */
	FIELD_REGCLASS,          /* Oid */
	FIELD_NAME,              /* char * */
	FIELD_TEXT,              /* char * */
	FIELD_CHOICE,            /* text; its index in choices, as an enum or a bool */
	FIELD_TEXT_LIST,         /* text[]; List of char * */
	FIELD_TEXT_ARRAY,        /* text[]; ArrayType * */
	FIELD_REGCLASS_LIST,     /* regclass[]; List of Oid */
} FieldType;

/* What kind of column an option's value, or each element of it, names. */
typedef enum NamedColumn
{
	NAMES_NO_COLUMN,
	NAMES_ANY_COLUMN,
	NAMES_NUMBER_COLUMN,
	NAMES_TIME_COLUMN,
	NAMES_KEY_COLUMN /* one that can be hashed */
} NamedColumn;

typedef struct CatalogColumn
{
	const char *name;
	FieldType type;
	size_t offset; /* of its field: see FIELD() */
	size_t size;
	const char *initial; /* the default, as the type's input; NULL for none */
	bool nullable;       /* null is a field of zeroes.  Implied for an option with no default */
	bool option;         /* users set it, by an argument of the same name */
	bool not_copied;     /* a key, or state that is no part of the schema; see schema_copy.h */

	/* The rest is for options. */
	const char *range; /* least and most, in words; NULL for any value */
	double least;
	double most;
	const char *const *choices;      /* see CHOICES() */
	void (*check)(const char *text); /* raises an error for a FIELD_TEXT that will not do */
	NamedColumn names;
	const char *needs;    /* an option without which this is refused, and with which it is reset */
	const char *replaces; /* an option that is reset when this one is given */
	bool views_only;
	bool condition; /* on the stream's row; see stream/condition.h */
} CatalogColumn;

#define FIELD(type, field) .offset = offsetof(type, field), .size = sizeof(((type *) NULL)->field)
#define RANGE(from, to, words) .least = (from), .most = (to), .range = (words)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

typedef struct CatalogTable
{
	const char *name; /* in the schema dsqos */
	const CatalogColumn *columns;
	int ncolumns;
} CatalogTable;

/* In the order of the descriptor, whatever the order of the installed table. */
typedef struct CatalogRow
{
	const CatalogTable *table;
	Datum values[MAX_CATALOG_COLUMNS];
	bool nulls[MAX_CATALOG_COLUMNS];
} CatalogRow;

extern Oid column_sql_type(const CatalogColumn *column);
extern int column_choice(const CatalogColumn *column, const char *text); /* or -1 */
extern int column_index(const CatalogTable *table, const char *name);    /* which must be there */

extern void row_set_default(CatalogRow *row, int index);

/* Both allocate in the current context.  Fields that are no column's are left alone. */
extern void row_decode(const CatalogRow *row, void *fields);
extern CatalogRow row_encode(const CatalogTable *table, const void *fields);

static inline bool
column_is_nullable(const CatalogColumn *column)
{
	return column->nullable || (column->option && column->initial == NULL);
}

static inline bool
row_has(const CatalogRow *row, const char *name)
{
	return !row->nulls[column_index(row->table, name)];
}

#endif
