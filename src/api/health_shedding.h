/*
 * health_shedding.h
 *		Finds a keep_if that can no longer be run, or whose stream is late.
 */
#ifndef DSQOS_API_HEALTH_SHEDDING_H
#define DSQOS_API_HEALTH_SHEDDING_H

#include "api/health_check.h"

extern void find_keep_if_trouble(Health *health, const StreamReport *stream);

#endif
