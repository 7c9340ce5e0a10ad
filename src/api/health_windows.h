/*
 * health_windows.h
 *		The check of dsqos.health() for windows that do nothing.
 */
#ifndef DSQOS_API_HEALTH_WINDOWS_H
#define DSQOS_API_HEALTH_WINDOWS_H

#include "api/health_check.h"

extern void find_unused_window(Health *health, const QueryDef *query);

#endif
