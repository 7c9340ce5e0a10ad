/*
 * forecast.h
 *		What a stream's rows will cost in batches of a given size, by the monitor's figures.
 */
#ifndef DSQOS_QUERY_FORECAST_H
#define DSQOS_QUERY_FORECAST_H

#include "core/reservation_terms.h"

/* Supplies the stage's row_us if it has none, and raises it if such batches will cost more. */
extern void forecast_stage(Stage *stage, double batch_rows);

#endif
