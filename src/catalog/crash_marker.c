/*
 * crash_marker.c
 *		Reads and writes dsqos.crash_marker, an unlogged table that a crash empties.
 */
#include "postgres.h"

#include "catalog/access.h"
#include "catalog/crash_marker.h"

static const CatalogColumn columns[] = {{"intact", FIELD_BOOL, .size = sizeof(bool)}};
static const CatalogTable marker_table = {"crash_marker", columns, lengthof(columns)};

bool
crash_marker_is_set(void)
{
	CatalogScan scan = catalog_scan(&marker_table, NULL, AccessShareLock, 0, NULL);
	bool found = catalog_next(&scan, NULL);

	catalog_end(&scan);
	return found;
}

void
crash_marker_set(void)
{
	bool intact = true;

	catalog_insert_fields(&marker_table, &intact);
}
