/*
 * kind_latest.h
 *		A view of DISTINCT or DISTINCT ON, which stores one row for each key.
 */
#ifndef DSQOS_VIEW_KIND_LATEST_H
#define DSQOS_VIEW_KIND_LATEST_H

#include "view/methods.h"

extern const ViewKind view_of_latest;

#endif
