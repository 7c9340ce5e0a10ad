/*
 * frequency.c
 *		Each value's share of the recent rows, in a fixed space.
 */
#include "core/frequency.h"

#define HALF_LIFE_US 1000000
#define LEAST_ROWS_TO_HALVE 4096
#define MOST_ROWS (UINT32_C(1) << 30)

uint32_t
frequency_add(Frequencies *frequencies, uint64_t hash)
{
	uint32_t *cells[FREQUENCY_DEPTH];
	uint32_t count = UINT32_MAX;

	for (int i = 0; i < FREQUENCY_DEPTH; i++)
	{
		cells[i] = &frequencies->counts[i][(hash >> (16 * i)) % FREQUENCY_WIDTH];
		if (*cells[i] < count)
			count = *cells[i];
	}

	/* Raising only the lowest cells keeps a frequent value from inflating the rare ones. */
	for (int i = 0; i < FREQUENCY_DEPTH; i++)
		*cells[i] += *cells[i] == count;
	frequencies->total++;
	return count + 1;
}

void
frequency_fade(Frequencies *frequencies, int64_t now_us)
{
	if (frequencies->total < LEAST_ROWS_TO_HALVE ||
		(now_us - frequencies->halved_at_us < HALF_LIFE_US && frequencies->total < MOST_ROWS))
		return;
	for (int i = 0; i < FREQUENCY_DEPTH; i++)
		for (int j = 0; j < FREQUENCY_WIDTH; j++)
			frequencies->counts[i][j] /= 2;
	frequencies->total /= 2;
	frequencies->halved_at_us = now_us;
}
