/*
 * unseen.h
 *		Finds the ways in which a statement would miss rows of a stream without an error.
 */
#ifndef DSQOS_REWRITE_UNSEEN_H
#define DSQOS_REWRITE_UNSEEN_H

#include "rewrite/reads.h"

/* The streams among a table and all that inherit from it.  Takes no lock. */
extern List *streams_in_tree(Oid table);

/* The query of an SQL view, or NULL if it is gone.  Takes no lock. */
extern Node *view_rule_read(Oid view);

/* The tables that query reads together with their partitions or children, through views too. */
extern List *parents_read(const Query *query);

/* A stream that query reads by way of *parent, where it finds no batch; or InvalidOid. */
extern Oid stream_read_through_parent(const Query *query, Oid *parent);

/* For a new statement: refuses such a read, and warns of policies that would hide every row. */
extern void unseen_check(const Query *query, const Reads *reads);

#endif
