/*
 * bundle_paths.h
 *		Makes the planner read a bundled window with the node of bundle_scan.h.
 */
#ifndef DSQOS_JOIN_BUNDLE_PATHS_H
#define DSQOS_JOIN_BUNDLE_PATHS_H

#include "nodes/pathnodes.h"

#include "join/window.h"

/* An index that a user has added describes a bundle, and not its members. */
extern void bundle_paths_hide_indexes(RelOptInfo *rel, const Window *window);

/* Replaces each path to the window's table by one of the same cost. */
extern void bundle_paths_replace(PlannerInfo *root, RelOptInfo *rel, const Window *window);

/* Whether the statement could read bundles: one that locks or changes rows refetches its inputs. */
extern bool bundle_paths_suit(const Query *statement);

#endif
