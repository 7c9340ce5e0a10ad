/*
 * top_n.h
 *		Recognises a row_number() that a level above it bounds.
 */
#ifndef DSQOS_REWRITE_TOP_N_H
#define DSQOS_REWRITE_TOP_N_H

#include "rewrite/reads.h"

/*
 * Whether a level above numbered bounds its row_number().  A view keeps such a top-N without
 * waiting for the watermark, since it can replace a row.  An action cannot.
 */
extern bool level_is_top_n(const Level *numbered);

#endif
