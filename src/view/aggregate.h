/*
 * aggregate.h
 *		Says what a view can store of an aggregate: whether it has a state, and of what type.
 */
#ifndef DSQOS_VIEW_AGGREGATE_H
#define DSQOS_VIEW_AGGREGATE_H

#include "catalog/pg_aggregate.h"
#include "nodes/primnodes.h"

/* An Aggref for a plain call of function; count(*) if there are no arguments. */
extern Aggref *aggregate_call(Oid function, Oid result_type, List *arguments);

/* No column can hold the (a, b) of count(DISTINCT (a, b)), so each field gets one.  Else NIL. */
extern List *aggregate_argument_fields(const Expr *argument);

/* Whether a view of layout 2 stores the aggregate's inputs, for want of a state that it can keep.
 */
extern bool aggregate_needs_inputs(const Aggref *aggregate);

/* Raises an error unless the state can be kept.  way_round, if given, is the hint if it has none.
 */
extern void aggregate_check(const Aggref *aggregate, const char *way_round);

/* An argument's type, such as regclass, whose OIDs the state would hold.  Else InvalidOid. */
extern Oid aggregate_identifier_type(const Aggref *aggregate);

/* Only the fields before aggmtransspace are filled in. */
extern FormData_pg_aggregate aggregate_catalog_row(const Aggref *aggregate);

/* The actual types of the arguments that are declared as a pseudo-type, such as anyelement. */
extern List *aggregate_open_argument_types(const Aggref *aggregate);

/* The part of aggregate_check() that asks whether two states can be added and stored. */
extern void aggregate_check_combinable(const Aggref *aggregate, const char *way_round);

extern Oid aggregate_state_type(const Aggref *aggregate);

/* The state's own type, or dsqos.state in place of internal. */
extern Oid aggregate_stored_type(const Aggref *aggregate);

extern bool aggregate_state_is_result(const Aggref *aggregate);

/* Whether it is dsqos.name(). */
extern bool aggregate_is_ours(Oid aggregate, const char *name);

/* Whether its result depends only on the set of its distinct arguments. */
extern bool aggregate_ignores_repeats(const Aggref *aggregate);

/* The argument of count_distinct() or standard_error() that stands for the shed_key; or NULL. */
extern Expr *aggregate_key(const Aggref *aggregate);

/* Raises an error if that argument cannot be hashed. */
extern void aggregate_check_key(const Aggref *aggregate);

#endif
