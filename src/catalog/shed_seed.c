/*
 * shed_seed.c
 *		The secret from which all of a database's shed_keys get their draws.
 */
#include "postgres.h"

#include "common/pg_prng.h"

#include "catalog/access.h"
#include "catalog/shed_seed.h"

static const CatalogColumn columns[] = {{"seed", FIELD_INT8, .size = sizeof(int64)}};
static const CatalogTable seed_table = {"shed_seed", columns, lengthof(columns)};

/* Transactions that ran at once may each have made one, and all workers must take the same. */
uint64
shed_seed_get(void)
{
	CatalogScan scan = catalog_scan(&seed_table, NULL, AccessShareLock, 0, NULL);
	uint64 greatest = 0;
	CatalogRow row;

	while (catalog_next(&scan, &row))
		greatest = Max(greatest, (uint64) DatumGetInt64(row.values[0]));
	catalog_end(&scan);
	return greatest;
}

void
shed_seed_ensure(void)
{
	uint64 seed = pg_prng_uint64(&pg_global_prng_state) | 1;

	if (shed_seed_get() == 0)
		catalog_insert_fields(&seed_table, &seed);
}
