/*
 * saved_counters.h
 *		Carries the counters over a clean restart, and detects any other kind.
 */
#ifndef DSQOS_WORKER_SAVED_COUNTERS_H
#define DSQOS_WORKER_SAVED_COUNTERS_H

/* A worker calls these in its first transaction, and as it exits. */
extern void saved_counters_load(void);
extern void saved_counters_save(void);

/* For when the extension or the database is gone. */
extern void saved_counters_remove(Oid database);

#endif
