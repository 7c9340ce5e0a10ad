/*
 * convert_state.h
 *		Turns an aggregate's stored state into that of the same call over other types.
 */
#ifndef DSQOS_VIEW_CONVERT_STATE_H
#define DSQOS_VIEW_CONVERT_STATE_H

#include "nodes/primnodes.h"

#include "view/convert_value.h"

/* NULL if the states stay as they are.  The current user must be able to run both aggregates. */
extern const Converter *state_converter(const Aggref *from, const Aggref *to);

#endif
