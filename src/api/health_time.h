/*
 * health_time.h
 *		Finds stalled watermarks, rows from the far future, and stragglers.
 */
#ifndef DSQOS_API_HEALTH_TIME_H
#define DSQOS_API_HEALTH_TIME_H

#include "api/health_check.h"

extern void find_stalled_watermark(Health *health, const StreamReport *stream);
extern void find_future_rows(Health *health, const StreamReport *stream);
extern void find_stragglers(Health *health, const QueryDef *query);

#endif
