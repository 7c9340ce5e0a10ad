/*
 * ddl_dependents.h
 *		Names the query that stands in the way of a DROP or an ALTER TABLE.
 */
#ifndef DSQOS_API_DDL_DEPENDENTS_H
#define DSQOS_API_DDL_DEPENDENTS_H

#include "nodes/parsenodes.h"

/* Each raises an error only where the server would, with the same SQLSTATE. */
extern void dependents_check_drop(const DropStmt *drop);
extern void dependents_check_column(Oid table, const AlterTableCmd *command);

/* InvalidOid unless the relation exists and the current user owns it.  Takes no lock. */
extern Oid owned_relation(const RangeVar *name);

#endif
