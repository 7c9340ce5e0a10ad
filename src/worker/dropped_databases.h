/*
 * dropped_databases.h
 *		Frees what dropped databases left in shared memory and on disk.
 */
#ifndef DSQOS_WORKER_DROPPED_DATABASES_H
#define DSQOS_WORKER_DROPPED_DATABASES_H

/* Needs a transaction. */
extern void dropped_databases_free(void);

#endif
