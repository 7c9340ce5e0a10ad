/*
 * pipe.h
 *		The command "dsqos pipe".
 */
#ifndef DSQOS_CLI_PIPE_PIPE_H
#define DSQOS_CLI_PIPE_PIPE_H

extern int pipe_main(int argc, char **argv);

#endif
