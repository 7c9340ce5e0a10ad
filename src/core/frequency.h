/*
 * frequency.h
 *		Each value's share of the recent rows, in a fixed space.
 *
 * This is a count-min sketch.
 */
#ifndef DSQOS_CORE_FREQUENCY_H
#define DSQOS_CORE_FREQUENCY_H

#include <stdbool.h>
#include <stdint.h>

#define FREQUENCY_DEPTH 3
#define FREQUENCY_WIDTH 4096

/* All zeroes is empty. */
typedef struct Frequencies
{
	uint32_t total;
	int64_t halved_at_us;
	uint32_t counts[FREQUENCY_DEPTH][FREQUENCY_WIDTH];
} Frequencies;

/* Counts a row, and returns its value's count.  That may be too high, but never too low. */
extern uint32_t frequency_add(Frequencies *frequencies, uint64_t hash);

/* Forgets half of the rows, if enough of them and enough time have passed. */
extern void frequency_fade(Frequencies *frequencies, int64_t now_us);

#endif
