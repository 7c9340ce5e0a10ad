/*
 * carry_rows.h
 *		Copies a view's rows to a table with fewer columns, and merges groups that lose a key.
 */
#ifndef DSQOS_VIEW_CARRY_ROWS_H
#define DSQOS_VIEW_CARRY_ROWS_H

#include "view/results.h"
#include "view/succession.h"

typedef struct Carry Carry;

/* Takes note of the old table, which must have no tombstones.  It may then be closed and renamed.
 */
extern Carry *carry_prepare(const Succession *succession, const Results *old);

/* Fills the new table, or raises an error that says why not.  The caller has the owner's rights. */
extern void carry_rows(Carry *carry, Results *results);

#endif
