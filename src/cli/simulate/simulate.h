/*
 * simulate.h
 *		The command "dsqos simulate".
 */
#ifndef DSQOS_CLI_SIMULATE_SIMULATE_H
#define DSQOS_CLI_SIMULATE_SIMULATE_H

extern int simulate_main(int argc, char **argv);

#endif
