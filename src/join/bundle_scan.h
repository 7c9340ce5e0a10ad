/*
 * bundle_scan.h
 *		A plan node that yields the members of a window's bundles.
 */
#ifndef DSQOS_JOIN_BUNDLE_SCAN_H
#define DSQOS_JOIN_BUNDLE_SCAN_H

#include "nodes/plannodes.h"

#include "join/bundle.h"

#define BUNDLE_SCAN_NAME "Bundle Scan"

typedef struct BundleSearch
{
	BundleRules rules;
	Oid index;        /* InvalidOid to read the whole table */
	List *strategies; /* of a btree: equality with the key's hash, or a bound on the order */
	List *operands;   /* an expression for each */
} BundleSearch;

/* For PlanCustomPath. */
extern Plan *bundle_scan_plan(Index table, const BundleSearch *search, List *outputs,
							  List *conditions);

#endif
