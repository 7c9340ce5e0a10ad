/*
 * succession.h
 *		Finds which stored columns of a changed view continue those that it had.
 */
#ifndef DSQOS_VIEW_SUCCESSION_H
#define DSQOS_VIEW_SUCCESSION_H

#include "view/layout.h"

/* How one stored part of the new definition would continue one of the old. */
typedef struct Succession
{
	const QueryDef *def; /* both mean their part */
	const QueryDef *old_def;
	const ViewShape *shape;
	const ViewShape *old;
	List *exchanged;      /* OIDs of the streams that only one of the two reads */
	const char *obstacle; /* why it cannot; the fields below are then incomplete */
	int *origins;         /* for each new column, the old one that it continues, or -1 */
	int *heirs;           /* the reverse */
	int nkept;
	bool drops_columns;
	bool drops_keys;
} Succession;

extern Succession *succession_find(const QueryDef *def, const ViewShape *shape,
								   const QueryDef *old_def, const ViewShape *old);

/* Whether the old column at that index is a key, and is gone or no longer one. */
extern bool succession_drops_key(const Succession *succession, int index);

/* hint may be NULL. */
extern void refuse_to_keep(const QueryDef *def, const char *reason, const char *hint);

#endif
