/*
 * health_schema.h
 *		The findings of dsqos.health() about what DDL and settings have done around dsqos.
 */
#ifndef DSQOS_API_HEALTH_SCHEMA_H
#define DSQOS_API_HEALTH_SCHEMA_H

#include "api/health_check.h"

extern void find_lost_index(Health *health, const StreamReport *stream);
extern void find_disabled_captures(Health *health, const StreamReport *stream);
extern void find_unfit_table(Health *health, const StreamReport *stream);
extern void find_unfit_query(Health *health, const QueryDef *query);
extern void find_hidden_rows(Health *health, const QueryDef *query);
extern void find_publications(Health *health);
extern void find_no_autovacuum(Health *health);
extern void find_unvacuumed_stream(Health *health, const StreamReport *stream);
extern void find_unvacuumed_store(Health *health, const QueryDef *query);

#endif
