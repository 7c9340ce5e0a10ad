/*
 * values.c
 *		Converts intervals and arrays to and from the forms that C code uses.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "base/values.h"

int64
interval_to_us(const Interval *interval)
{
	const double bound_us = 1e18;
	int64 days = (int64) interval->month * DAYS_PER_MONTH + interval->day;
	double rough_us = (double) days * USECS_PER_DAY + (double) interval->time;

	if (fabs(rough_us) > bound_us || fabs((double) interval->time) > bound_us)
		return (int64) copysign(bound_us, rough_us);
	return days * USECS_PER_DAY + interval->time;
}

Interval *
interval_from_us(int64 us)
{
	Interval *interval = palloc0(sizeof(Interval));

	interval->time = us;
	return interval;
}

List *
regclass_array_to_list(ArrayType *array)
{
	List *oids = NIL;
	Datum *elements;
	int count;

	deconstruct_array(array, ARR_ELEMTYPE(array), sizeof(Oid), true, TYPALIGN_INT, &elements, NULL,
					  &count);
	for (int i = 0; i < count; i++)
		oids = lappend_oid(oids, DatumGetObjectId(elements[i]));
	return oids;
}

List *
text_array_to_list(ArrayType *array)
{
	List *strings = NIL;
	Datum *elements;
	bool *nulls;
	int count;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &elements, &nulls, &count);
	for (int i = 0; i < count; i++)
		strings = lappend(strings, nulls[i] ? NULL : TextDatumGetCString(elements[i]));
	return strings;
}

ArrayType *
text_list_to_array(List *strings)
{
	Datum *elements = palloc(sizeof(Datum) * list_length(strings));
	ListCell *cell;

	foreach (cell, strings)
		elements[foreach_current_index(cell)] = CStringGetTextDatum(lfirst(cell));
	return construct_array(elements, list_length(strings), TEXTOID, -1, false, TYPALIGN_INT);
}

ArrayType *
regclass_list_to_array(List *oids)
{
	Datum *elements = palloc(sizeof(Datum) * list_length(oids));
	ListCell *cell;

	foreach (cell, oids)
		elements[foreach_current_index(cell)] = ObjectIdGetDatum(lfirst_oid(cell));
	return construct_array(elements, list_length(oids), REGCLASSOID, sizeof(Oid), true,
						   TYPALIGN_INT);
}
