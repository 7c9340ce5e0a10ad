/*
 * fold.h
 *		A plan node that aggregates rows into partial states, many rows at a time.
 */
#ifndef DSQOS_EXEC_FOLD_H
#define DSQOS_EXEC_FOLD_H

#include "nodes/extensible.h"

/*
 * A fold is a CustomScan over its input, the outer plan.  Its custom_scan_tlist has the keys and
 * then the Aggrefs, and its custom_exprs are the inputs: every key, argument and FILTER, once.
 * custom_private has these lists, in which FOLD_NO_INPUT stands for none.
 */
typedef enum FoldList
{
	FOLD_GUARDS,      /* for each input, the earlier one that must be true for it to be computed */
	FOLD_READS_BATCH, /* one flag: the inputs are Vars, and batch_scan_read() supplies them */
	FOLD_KEYS,        /* for each key, its input */
	FOLD_EQUALITIES,  /* its operator */
	FOLD_COLLATIONS,  /* and its collation */
	FOLD_ARGUMENTS,   /* for each aggregate, the input that is its argument */
	FOLD_FILTERS,     /* and its FILTER */
	FOLD_LISTS
} FoldList;

#define FOLD_NO_INPUT (-1)

extern const CustomScanMethods fold_methods;

#endif
