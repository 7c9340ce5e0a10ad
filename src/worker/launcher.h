/*
 * launcher.h
 *		With preloading, starts the workers after a start or a promotion.
 */
#ifndef DSQOS_WORKER_LAUNCHER_H
#define DSQOS_WORKER_LAUNCHER_H

extern void launcher_register(void);

#endif
