/*
 * initial_state.h
 *		The state that an aggregate has before any row.
 */
#ifndef DSQOS_EXEC_INITIAL_STATE_H
#define DSQOS_EXEC_INITIAL_STATE_H

#include "nodes/primnodes.h"

/* NULL if the state is null. */
extern char *initial_state_text(const Aggref *aggregate);

extern NullableDatum initial_state(const Aggref *aggregate, Oid state_type);

#endif
