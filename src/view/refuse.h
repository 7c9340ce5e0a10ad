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

#endif
