/*
 * shed_seed.h
 *		The secret from which all of a database's shed_keys get their draws.
 */
#ifndef DSQOS_CATALOG_SHED_SEED_H
#define DSQOS_CATALOG_SHED_SEED_H

/* Makes it, unless it exists. */
extern void shed_seed_ensure(void);

/* 0 if there is none. */
extern uint64 shed_seed_get(void);

#endif
