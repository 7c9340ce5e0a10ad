/*
 * convert_pack.h
 *		Converts the inputs in the packs of a window of rows to other types.
 */
#ifndef DSQOS_VIEW_CONVERT_PACK_H
#define DSQOS_VIEW_CONVERT_PACK_H

#include "view/convert_value.h"
#include "view/layout.h"

/* For PACK_COLUMN of the table, which still has the old layout.  NULL if packs stay as they are. */
extern const Converter *pack_converter(Oid table, const ViewLayout *old, const ViewLayout *new);

#endif
