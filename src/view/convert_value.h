/*
 * convert_value.h
 *		Gives a stored value another type, or raises an error if that would change it.
 */
#ifndef DSQOS_VIEW_CONVERT_VALUE_H
#define DSQOS_VIEW_CONVERT_VALUE_H

#include "access/tupdesc.h"

/* The first member of each kind of converter.  convert allocates in the current context. */
typedef struct Converter
{
	NullableDatum (*convert)(const struct Converter *self, NullableDatum value);
} Converter;

/* Whether a column that queries use may change between these two types. */
extern bool types_are_akin(Oid from, Oid to);

/* Whether equal values of the two types have equal hashes. */
extern bool types_hash_alike(Oid from, Oid to);

/* NULL if every value stays as it is, bit for bit. */
extern const Converter *value_converter(Oid from, int32 from_typmod, Oid to, int32 to_typmod);

/* For values of a row type whose columns were those of from, and may now be fewer.  NULL as above.
 */
extern const Converter *row_converter(TupleDesc from, TupleDesc to);

/* Raises an error with this message for any value.  So a table that has none can change. */
extern const Converter *refusing_converter(const char *message);

static inline NullableDatum
convert_value(const Converter *converter, NullableDatum value)
{
	return converter ? converter->convert(converter, value) : value;
}

#endif
