/*
 * value_text.h
 *		Prints values as text that their types read back, in proportion to their size.
 */
#ifndef DSQOS_STREAM_VALUE_TEXT_H
#define DSQOS_STREAM_VALUE_TEXT_H

#include "lib/stringinfo.h"

/*
 * As the type's output function, while *spare_zeros covers the zeros that pad its numbers, and
 * takes those from it.  Other numbers get an exponent, and lose any zeros that end their fraction.
 */
extern char *value_text(Datum value, Oid type, int *spare_zeros);

/* As escape_json(), but it can be cancelled. */
extern void append_json_string(StringInfo json, const char *text, Size length);

#endif
