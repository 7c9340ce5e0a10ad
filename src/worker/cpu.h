/*
 * cpu.h
 *		Asks the operating system for the worker's niceness and CPUs.
 */
#ifndef DSQOS_WORKER_CPU_H
#define DSQOS_WORKER_CPU_H

/* Applies the settings that have changed.  A refusal is a warning and an event. */
extern void cpu_apply_settings(void);

#endif
