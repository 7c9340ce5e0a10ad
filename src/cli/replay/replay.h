/*
 * replay.h
 *		The command "dsqos replay".
 */
#ifndef DSQOS_CLI_REPLAY_REPLAY_H
#define DSQOS_CLI_REPLAY_REPLAY_H

extern int replay_main(int argc, char **argv);

#endif
