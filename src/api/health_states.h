/*
 * health_states.h
 *		Finds views whose stored states would not survive a restore.
 */
#ifndef DSQOS_API_HEALTH_STATES_H
#define DSQOS_API_HEALTH_STATES_H

#include "api/health_check.h"

extern void find_stored_oids(Health *health, const QueryDef *query);

#endif
