/*
 * change_rules.h
 *		Decides whether a view can have a change stream, and what that stream's time is.
 */
#ifndef DSQOS_VIEW_CHANGE_RULES_H
#define DSQOS_VIEW_CHANGE_RULES_H

#include "view/change_writer.h"

typedef struct ChangeRules
{
	const char *obstacle;   /* a sentence on why it can have none, or NULL */
	bool closes;            /* it has close_column or session_gap */
	bool has_final_rows;    /* so a query can read it in a stream's place */
	ChangeKind final_kind;  /* the change that makes one final */
	AttrNumber time_column; /* one that the stream's watermark holds for, or 0 */
	const char *time_zone;  /* in which that is read */
} ChangeRules;

extern ChangeRules change_rules_of(const QueryDef *def);

/*
 * Moves the change streams' watermarks at commit.  The view must have nothing left to do at that
 * frontier.  Returns the frontier at which to call again.
 */
extern TimestampTz changes_forward_watermark(const QueryDef *def, TimestampTz frontier);

#endif
