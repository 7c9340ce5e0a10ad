/*
 * top.h
 *		The command "dsqos top".
 */
#ifndef DSQOS_CLI_TOP_TOP_H
#define DSQOS_CLI_TOP_TOP_H

extern int top_main(int argc, char **argv);

#endif
