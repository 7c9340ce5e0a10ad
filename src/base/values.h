/*
 * values.h
 *		Converts intervals and arrays to and from the forms that C code uses.
 */
#ifndef DSQOS_BASE_VALUES_H
#define DSQOS_BASE_VALUES_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"
#include "utils/array.h"

/* A month is 30 days.  Saturates rather than overflows. */
extern int64 interval_to_us(const Interval *interval);
extern Interval *interval_from_us(int64 us);

extern List *regclass_array_to_list(ArrayType *array);
extern ArrayType *regclass_list_to_array(List *oids);
extern List *text_array_to_list(ArrayType *array); /* of char *; NULL for a null element */
extern ArrayType *text_list_to_array(List *strings);

#endif
