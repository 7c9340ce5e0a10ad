/*
 * convert_pack.c
 *		Converts the inputs in the packs of a window of rows to other types.
 */
#include "postgres.h"

#include "view/convert_pack.h"

const Converter *
pack_converter(Oid table, const ViewLayout *old, const ViewLayout *new)
{
	for (int i = 0; i < new->ncolumns; i++)
		if (new->columns[i].role == COLUMN_STATE &&
			old->columns[i].aggregate->aggfnoid != new->columns[i].aggregate->aggfnoid)
			return refusing_converter("the rows of its window cannot be converted");
	return NULL;
}
