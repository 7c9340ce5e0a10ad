/*
 * kind_sessions.h
 *		A view of groups that are split into sessions.
 */
#ifndef DSQOS_VIEW_KIND_SESSIONS_H
#define DSQOS_VIEW_KIND_SESSIONS_H

#include "view/methods.h"

extern const ViewKind view_of_distinct_sessions;

/* The kind for a view with session_gap that would otherwise be of that kind; or an error. */
extern const ViewKind *sessions_in_place_of(const QueryDef *def, const ViewKind *kind);

#endif
