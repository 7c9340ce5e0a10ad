/*
 * window_packer.h
 *		Stores a batch in a window of rows as packs.
 */
#ifndef DSQOS_VIEW_WINDOW_PACKER_H
#define DSQOS_VIEW_WINDOW_PACKER_H

#include "view/results.h"

/* Whether the view slides by rows and has only keys, and aggregates that packs take. */
extern bool packer_fits(const ViewLayout *layout);

/* A ViewWriter for a view that fits. */
extern int64 packer_write(Results *results, Batch *batch, int64 last_position);

#endif
