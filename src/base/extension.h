/*
 * extension.h
 *		Finds the extension's own objects, with no check of rights.
 */
#ifndef DSQOS_BASE_EXTENSION_H
#define DSQOS_BASE_EXTENSION_H

#define EXTENSION_SCHEMA "dsqos"

/* InvalidOid if the extension is not installed in this database. */
extern Oid extension_relation(const char *name);
extern Oid extension_owner(void);

/* For a name that is not overloaded.  Raises an error if there is none. */
extern Oid extension_function(const char *name);

#endif
