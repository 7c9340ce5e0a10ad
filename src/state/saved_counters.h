/*
 * saved_counters.h
 *		Carries the counters over a clean restart, and notices any other kind.
 */
#ifndef DSQOS_STATE_SAVED_COUNTERS_H
#define DSQOS_STATE_SAVED_COUNTERS_H

/* A worker calls these as it starts, as it exits, and when the extension is gone. */
extern void saved_counters_load(void);
extern void saved_counters_save(void);
extern void saved_counters_remove(void);

#endif
