/*
 * chances.c
 *		Shares a batch's grant among its rows, and draws for each.
 *
 * A row's chance is a scale times its score, within bounds.  The scale is fitted to a sample of
 * the recent rows, so that their mean chance is the grant.  Counts and the sample cover all rows,
 * kept or not, and the weight is 1 over the chance that was used.  So a stale scale costs
 * precision, and never biases a total.
 */
#include <math.h>
#include <stdlib.h>

#include "core/chances.h"
#include "core/frequency.h"
#include "core/random.h"
#include "core/weights.h"

#define SAMPLE_ROWS 1024
#define SEARCH_STEPS 24
#define LEAST_SCALE 1e-12
#define GREATEST_SCALE 1e12

/* The sample spans about this many rows, and the scales follow it as it turns over. */
#define SAMPLE_STRIDE 8
#define LEAST_ROWS_BETWEEN_FITS 64
#define MOST_ROWS_BETWEEN_FITS 4096

/* A brief dip in the grant spares the values that send under this part of the usual fair share. */
#define SPARED_PART 0.5
#define USUAL_KEEP_MEMORY_US 1000000.0

/*
 * Whether a key this large a part of the rows kept is in or out would move the controller, and so
 * its own chance, which biases its total.  Its rows are drawn one by one, unless whole_key.
 */
#define HEAVY_KEY_PART 0.1
#define HEAVY_KEY_LEAST_ROWS 32

/* A row, as far as its chance goes. */
typedef struct Score
{
	double rarity; /* 1 over its fair_key's share of the rows */
	double size;
} Score;

struct Chances
{
	ChanceRules rules;
	uint64_t salt;
	Random random;
	double keep;
	double usual_keep;
	int64_t begun_us;

	double fair_scale;
	double spared_scale; /* a row whose rarity times this reaches 1 is not shed */
	double size_scale;
	double typical_size;
	int64_t rows_until_fit;

	int64_t rows_seen;
	int64_t sampled;
	Score sample[SAMPLE_ROWS];
	Frequencies fair_values;
	Frequencies keys;
};

Chances *
chances_create(const ChanceRules *rules, uint64_t salt, uint64_t seed)
{
	Chances *chances = calloc(1, sizeof(Chances));

	if (chances == NULL)
		return NULL;
	chances->rules = *rules;
	chances->salt = salt;
	chances->keep = chances->usual_keep = 1;
	random_seed(&chances->random, seed);
	return chances;
}

void
chances_destroy(Chances *chances)
{
	free(chances);
}

static inline double
clamp(double chance, double least)
{
	return chance > 1 ? 1 : chance > least ? chance : least;
}

static inline double
fair_chance(const Chances *chances, const Score *score)
{
	if (!chances->rules.fair)
		return chances->keep;
	if (chances->spared_scale * score->rarity >= 1)
		return 1;
	return clamp(chances->fair_scale * score->rarity, chances->rules.least_chance);
}

static inline double
sized_chance(const Chances *chances, const Score *score)
{
	double fair = fair_chance(chances, score);
	double least = fair / 2 > chances->rules.least_chance ? fair / 2 : chances->rules.least_chance;

	if (fair == 1 || !chances->rules.sized)
		return fair;
	return clamp(chances->size_scale * fair * (score->size / chances->typical_size), least);
}

static int
sample_size(const Chances *chances)
{
	return chances->sampled < SAMPLE_ROWS ? (int) chances->sampled : SAMPLE_ROWS;
}

/* Sets *scale so that the sample's mean chance is keep. */
static void
fit_scale(Chances *chances, double *scale, double (*chance)(const Chances *, const Score *),
		  double keep)
{
	int count = sample_size(chances);
	double low = LEAST_SCALE;
	double high = GREATEST_SCALE;

	for (int step = 0; step < SEARCH_STEPS; step++)
	{
		double sum = 0;

		*scale = sqrt(low * high);
		for (int i = 0; i < count; i++)
			sum += chance(chances, &chances->sample[i]);
		if (sum > keep * count)
			high = *scale;
		else
			low = *scale;
	}
}

/* The geometric mean of the sizes above zero, so that the scale does not depend on their unit. */
static double
typical_size(const Chances *chances)
{
	double sum = 0;
	int count = 0;

	for (int i = 0; i < sample_size(chances); i++)
		if (chances->sample[i].size > 0 && isfinite(chances->sample[i].size))
		{
			sum += log(chances->sample[i].size);
			count++;
		}
	return count > 0 ? exp(sum / count) : 1;
}

static void
fit(Chances *chances)
{
	if (chances->rules.fair)
	{
		chances->spared_scale = 0;
		fit_scale(chances, &chances->fair_scale, fair_chance,
				  fmax(chances->usual_keep, chances->keep));
		if (chances->keep < chances->usual_keep)
		{
			chances->spared_scale = SPARED_PART * chances->fair_scale;
			fit_scale(chances, &chances->fair_scale, fair_chance, chances->keep);
		}
	}
	if (chances->rules.sized)
	{
		chances->typical_size = typical_size(chances);
		fit_scale(chances, &chances->size_scale, sized_chance, chances->keep);
	}
	chances->rows_until_fit = (int64_t) fmax(
		LEAST_ROWS_BETWEEN_FITS, fmin((double) chances->rows_seen, MOST_ROWS_BETWEEN_FITS));
}

void
chances_begin(Chances *chances, double keep, int64_t now_us)
{
	double fade = exp((double) (chances->begun_us - now_us) / USUAL_KEEP_MEMORY_US);

	/* usual_keep follows only batches that shed, or an overload's first would spare too much. */
	if (keep < 1)
	{
		chances->usual_keep = keep + fade * (chances->usual_keep - keep);
		chances->begun_us = now_us;
	}
	if (keep != chances->keep)
		chances->rows_until_fit = 0;
	chances->keep = keep;
	if (chances->rules.fair)
		frequency_fade(&chances->fair_values, now_us);
	if (chances->rules.keyed)
		frequency_fade(&chances->keys, now_us);
}

static double
chance_of(Chances *chances, const RowTraits *row)
{
	Score score = {1, isnan(row->size) ? INFINITY : fabs(row->size)};

	if (!chances->rules.fair && !chances->rules.sized)
		return chances->keep;
	if (chances->rules.fair)
	{
		uint32_t count = frequency_add(&chances->fair_values, row->fair_hash);

		score.rarity = (double) chances->fair_values.total / count;
	}
	if (chances->rows_seen++ < SAMPLE_ROWS || random_bits(&chances->random) % SAMPLE_STRIDE == 0)
		chances->sample[chances->sampled++ % SAMPLE_ROWS] = score;
	if (chances->keep >= 1)
		return 1;
	if (chances->rows_until_fit-- <= 0)
		fit(chances);
	return sized_chance(chances, &score);
}

double
key_draw(uint64_t key_hash)
{
	Random random = {key_hash};

	return random_uniform(&random);
}

static bool
draw_by_key(Chances *chances, RowTraits *row, double chance)
{
	uint32_t count = frequency_add(&chances->keys, row->key_hash);
	uint32_t draw = draw_of_key(row->key_hash);
	double weights[] = {row->weight, 1 / chance};
	double uniform = key_draw(row->key_hash);

	if (chance >= 1)
		return true;
	if (!row->whole_key && count >= HEAVY_KEY_LEAST_ROWS &&
		count > HEAVY_KEY_PART * chances->keep * chances->keys.total)
	{
		uniform = random_uniform(&chances->random);
		draw = OWN_DRAW;
	}
	else if (!row->whole_key && row->weight != 1 && weight_draw(row->weight) != draw)
	{
		/* This key's draw may lie behind that weight, as behind a sum of weights, or may not. */
		uniform = key_draw(row->key_hash ^ chances->salt);
		draw = NO_DRAW;
	}
	weights[1] = weight_from_draw(weights[1], draw);
	row->weight = weights_combined(weights, 2);
	return uniform < chance;
}

bool
chances_draw(Chances *chances, RowTraits *row)
{
	double chance = row->chance = chance_of(chances, row);

	if (chances->rules.keyed)
		return draw_by_key(chances, row, chance);
	if (chance >= 1)
		return true;
	row->weight = weight_from_draw(row->weight / chance, NO_DRAW);
	return random_uniform(&chances->random) < chance;
}
