/*
 * ddl_retype.h
 *		Carries queries through ALTER TABLE ... ALTER COLUMN ... TYPE.
 */
#ifndef DSQOS_API_DDL_RETYPE_H
#define DSQOS_API_DDL_RETYPE_H

#include "nodes/parsenodes.h"

/* At ddl_command_start.  Raises an error if a query could not follow the command. */
extern void retype_before(const AlterTableStmt *alter);

/* At ddl_command_end: the first for each stream that it has altered, and then the second. */
extern void retype_held_rows(const AlterTableStmt *alter, Oid stream);
extern void retype_after(const AlterTableStmt *alter);

#endif
