/*
 * dependencies.h
 *		What the server records as depending on an object, and which query each belongs to.
 */
#ifndef DSQOS_QUERY_DEPENDENCIES_H
#define DSQOS_QUERY_DEPENDENCIES_H

#include "catalog/objectaddress.h"
#include "storage/itemptr.h"

#include "catalog/query_catalog.h"

typedef struct Dependency
{
	ObjectAddress dependent;
	QueryDef *query; /* whose statement or read side that is; else NULL */
	ItemPointerData tid;
} Dependency;

/* The Dependencies that would stop a DROP.  Those on a table include those on its columns. */
extern List *dependencies_on(const ObjectAddress *object);

/* A query whose statement uses the object, or NULL. */
extern QueryDef *dependency_first_query(const ObjectAddress *object);

/* Storing the dependent again records it again, which must happen in this transaction. */
extern void dependency_remove(Dependency *dependency);

#endif
