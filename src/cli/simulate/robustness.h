/*
 * robustness.h
 *		"dsqos robustness": how steady a reservation would be, for a given jitter.
 */
#ifndef DSQOS_CLI_SIMULATE_ROBUSTNESS_H
#define DSQOS_CLI_SIMULATE_ROBUSTNESS_H

extern int robustness_main(int argc, char **argv);

#endif
