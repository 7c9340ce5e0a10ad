/*
 * publications.h
 *		Finds the publications that would send dsqos's own tables to a subscriber.
 */
#ifndef DSQOS_API_PUBLICATIONS_H
#define DSQOS_API_PUBLICATIONS_H

#include "nodes/pg_list.h"

#define PUBLICATION_HINT                                                                            \
	"In one transaction, drop the publication and create it again under the same name, FOR TABLE "  \
	"or FOR TABLES IN SCHEMA with only your own. A subscriber that has already stopped also needs " \
	"ALTER SUBSCRIPTION ... SKIP."

extern List *publications_of_ours(void); /* their quoted names */
extern void publications_warn(void);

#endif
