/*
 * encoding.h
 *		Keeps the client's encoding out of what is stored.
 */
#ifndef DSQOS_BASE_ENCODING_H
#define DSQOS_BASE_ENCODING_H

/*
 * Runs work with no conversion to or from the client's encoding.  The send and receive
 * functions of types convert text, and array_agg() serializes its state with them.
 */
extern void encoding_run_unconverted(void (*work)(void *), void *argument);

#endif
