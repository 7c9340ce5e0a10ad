/*
 * refuse.h
 *		Says that a view cannot keep something.
 */
#ifndef DSQOS_VIEW_REFUSE_H
#define DSQOS_VIEW_REFUSE_H

/* Raises "a continuous view cannot <what>", with the reason and a way round. */
#define view_refuse(reason, way_round, ...)                                                        \
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),                                         \
			errmsg("a continuous view cannot " __VA_ARGS__), errdetail("%s", reason),              \
			errhint("%s", way_round))

/* The way round whatever only the first layout lacks. */
#define NEWER_LAYOUT_HINT                                                                          \
	"Run ALTER EXTENSION dsqos UPDATE. For an existing view, also give results => 'reset'."

#define view_refuse_in_first_layout()                                                              \
	view_refuse("It stores its results as version 0.1.0 did.", NEWER_LAYOUT_HINT,                  \
				"have that SELECT in its present layout")

#endif
