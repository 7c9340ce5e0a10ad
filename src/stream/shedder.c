/*
 * shedder.c
 *		Applies a stream's fair_key, size_column and shed_key to its rows.
 */
#include "postgres.h"

#include "common/pg_prng.h"

#include "base/clock.h"
#include "catalog/shed_seed.h"
#include "core/roadmap.h"
#include "stream/shedder.h"

void
shedder_free(Shedder *shedder)
{
	if (shedder->chances)
		chances_destroy(shedder->chances);
	*shedder = (Shedder){0};
}

static bool
same_rules(const ChanceRules *a, const ChanceRules *b)
{
	return a->fair == b->fair && a->sized == b->sized && a->keyed == b->keyed &&
		   a->least_chance == b->least_chance;
}

bool
shedder_begin(Shedder *shedder, Relation stream, const StreamDef *def, double keep)
{
	ChanceRules rules = {.fair = def->shed.fair_key != NIL,
						 .sized = def->shed.size_column != NULL,
						 .keyed = def->shed.shed_key != NIL,
						 .least_chance = quality_least_keep(&def->qos)};

	if (!same_rules(&rules, &shedder->rules))
		shedder_free(shedder);
	if (def->qos.max_loss == 0 || !(rules.fair || rules.sized || rules.keyed))
		return false;
	if (shedder->chances == NULL)
		shedder->chances =
			chances_create(&rules, def->stream, pg_prng_uint64(&pg_global_prng_state));
	if (shedder->chances == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	shedder->rules = rules;
	shedder->seed = rules.keyed ? shed_seed_get() : 0;
	shedder->fair_key = row_key(stream, def->shed.fair_key, "fair_key");
	shedder->shed_key = row_key(stream, def->shed.shed_key, "shed_key");
	shedder->size_column = number_column(stream, def->shed.size_column, "size_column");
	chances_begin(shedder->chances, keep, clock_now());
	return true;
}

bool
shedder_keeps(Shedder *shedder, HeapTuple tuple, TupleDesc desc, double *weight)
{
	RowTraits row = {.weight = *weight, .whole_key = shedder->whole_keys};

	if (shedder->rules.fair)
		row.fair_hash = row_key_hash(&shedder->fair_key, tuple, desc, 0);
	if (shedder->rules.keyed)
		row.key_hash = row_key_hash(&shedder->shed_key, tuple, desc, shedder->seed);
	if (shedder->rules.sized)
		number_in_row(shedder->size_column, tuple, desc, &row.size);

	bool kept = chances_draw(shedder->chances, &row);

	*weight = row.weight;
	shedder->last_chance = row.chance;
	return kept;
}
