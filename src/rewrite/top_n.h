/*
 * top_n.h
 *		Recognises a row_number() that a level above it bounds.
 */
#ifndef DSQOS_REWRITE_TOP_N_H
#define DSQOS_REWRITE_TOP_N_H

#include "rewrite/reads.h"

/* A view need not wait for these, since it can replace a row.  An action cannot. */
extern bool level_is_top_n(const Level *numbered);

#endif
