/*
 * isolation.h
 *		Keeps one flow's overload from making the others late.
 */
#ifndef DSQOS_CORE_ISOLATION_H
#define DSQOS_CORE_ISOLATION_H

#include "core/flow.h"

/*
 * Marks flows as behind until the demands of the rest fit at the quality that
 * demand_set_price() last set, and gives each of them its share of turns.
 */
extern void isolation_plan(Engine *engine);

#endif
