/*
 * cpu_list.h
 *		Reads a list of CPUs, such as "0,2-3".
 */
#ifndef DSQOS_BASE_CPU_LIST_H
#define DSQOS_BASE_CPU_LIST_H

#define MAX_CPUS 1024

/* Marks the CPUs named in listed, which has MAX_CPUS entries.  False if the text is no such list.
 */
extern bool cpu_list_parse(const char *text, bool *listed);

#endif
