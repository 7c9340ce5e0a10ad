/*
 * weights.h
 *		Weights that say which draw they came from.
 *
 * Two rows that were kept by one draw of a shed_key are kept together with the smaller of their
 * chances, and rows of different draws with the product.  A join or a chain must know which, and
 * all that passes through windows, dead letters and a weight_column is the weight.  So the last 28
 * bits of a weight name its draw.  That changes it by less than one part in ten million.
 */
#ifndef DSQOS_CORE_WEIGHTS_H
#define DSQOS_CORE_WEIGHTS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define WEIGHT_TAG_MASK ((UINT64_C(1) << 28) - 1)

#define NO_DRAW 0         /* an ordinary weight, of unknown origin or of a draw for the row */
#define OWN_DRAW 1        /* of a draw for the row, although its stream has a shed_key */
#define KEY_DRAWS 0xffffe /* numbered from 2 */

static inline uint32_t
draw_of_key(uint64_t key_hash)
{
	return 2 + (uint32_t) (key_hash % KEY_DRAWS);
}

/*
 * A tag's lowest byte.  It is odd, as a round number's is not.  It depends on the exponent, so that
 * twice a weight, such as the sum of two rows' weights, does not pass for a weight of their draw.
 */
static inline uint64_t
weight_tag_mark(uint64_t bits)
{
	return 0xb5 ^ ((bits >> 51) & 0x7e);
}

static inline uint32_t
weight_draw(double weight)
{
	uint64_t bits;

	memcpy(&bits, &weight, sizeof(bits));
	return (bits & 0xff) == weight_tag_mark(bits) ? (uint32_t) ((bits & WEIGHT_TAG_MASK) >> 8)
												  : NO_DRAW;
}

/* weight must be finite. */
static inline double
weight_from_draw(double weight, uint32_t draw)
{
	uint64_t bits;

	memcpy(&bits, &weight, sizeof(bits));
	if (draw != NO_DRAW)
		bits = (bits & ~WEIGHT_TAG_MASK) | (uint64_t) draw << 8 | weight_tag_mark(bits);
	else if (weight_draw(weight) != NO_DRAW)
		bits--;
	memcpy(&weight, &bits, sizeof(bits));
	return weight;
}

/* The weight of rows that are all needed: the largest of each key's draw, times the rest. */
static inline double
weights_combined(const double *weights, int count)
{
	double product = 1;
	int factors = 0;

	for (int i = 0; i < count; i++)
	{
		uint32_t draw = weight_draw(weights[i]);
		bool outweighed = weights[i] == 1;

		for (int j = 0; j < count && draw > OWN_DRAW; j++)
			outweighed |= weight_draw(weights[j]) == draw &&
						  (weights[j] > weights[i] || (weights[j] == weights[i] && j < i));
		if (outweighed)
			continue;
		product *= weights[i];
		factors++;
	}
	return factors > 1 ? weight_from_draw(product, NO_DRAW) : product;
}

#endif
