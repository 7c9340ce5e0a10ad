/*
 * chances.h
 *		Shares a batch's grant among its rows, and draws for each.
 */
#ifndef DSQOS_CORE_CHANCES_H
#define DSQOS_CORE_CHANCES_H

#include <stdbool.h>
#include <stdint.h>

/* Which of a stream's options are set. */
typedef struct ChanceRules
{
	bool fair;  /* fair_key */
	bool sized; /* size_column */
	bool keyed; /* shed_key */
	double least_chance;
} ChanceRules;

/* What the rules need to know of a row.  Hashes must be well mixed in all their bits. */
typedef struct RowTraits
{
	uint64_t fair_hash;
	uint64_t key_hash; /* the same in all streams */
	double size;
	double weight;  /* that it was given upstream, or 1 */
	bool whole_key; /* a query needs all of a key's rows or none, however many they are */
	double chance;  /* set by chances_draw() */
} RowTraits;

typedef struct Chances Chances;

/* NULL when memory runs out.  salt must be the stream's own, and seed starts the rows' draws. */
extern Chances *chances_create(const ChanceRules *rules, uint64_t salt, uint64_t seed);
extern void chances_destroy(Chances *chances);

/* The rows that follow are to be kept with this chance on average. */
extern void chances_begin(Chances *chances, double keep, int64_t now_us);

/* Whether the row is kept.  If so, row->weight has become its whole weight. */
extern bool chances_draw(Chances *chances, RowTraits *row);

/* The draw that all rows of a shed_key share.  They are kept if their chance is above it. */
extern double key_draw(uint64_t key_hash);

#endif
