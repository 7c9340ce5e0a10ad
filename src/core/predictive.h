/*
 * predictive.h
 *		The controller that sheds just the work that cannot be done in time.
 */
#ifndef DSQOS_CORE_PREDICTIVE_H
#define DSQOS_CORE_PREDICTIVE_H

#include "core/flow.h"

/* Needs the plan's demands with least_us set.  Sets the plan's excess. */
extern double predictive_price(Engine *engine);

#endif
