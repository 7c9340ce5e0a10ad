/*
 * steady.h
 *		A price that moves slowly, for flows whose keys should be kept whole.
 */
#ifndef DSQOS_CORE_STEADY_H
#define DSQOS_CORE_STEADY_H

#include "core/flow.h"

/* The price at which the next batch of a flow with spec.steady should run. */
extern double steady_price(Engine *engine, const Flow *flow);

#endif
