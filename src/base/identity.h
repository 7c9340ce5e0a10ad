/*
 * identity.h
 *		Runs code as another role.
 *
 * An error needs no identity_leave(): aborting the (sub)transaction undoes it all.
 */
#ifndef DSQOS_BASE_IDENTITY_H
#define DSQOS_BASE_IDENTITY_H

#include "utils/array.h"

typedef struct Identity
{
	Oid user;
	int security_context;
	int guc_level;
} Identity;

/*
 * Becomes role, as a security-restricted operation, under settings (name=value).
 * Without a search_path among them it is "pg_catalog, pg_temp".
 */
extern Identity identity_enter(Oid role, ArrayType *settings);

/* Becomes the extension's owner, for statements that run no user's code. */
extern Identity identity_enter_catalog(void);

/* With settings under which values are written as text that any server reads back the same. */
extern Identity identity_enter_portable(Oid role);

extern void identity_leave(Identity previous);

/* The session's settings that a query keeps, with pg_temp last in the search path. */
extern ArrayType *identity_capture_settings(void);

#endif
