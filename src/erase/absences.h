/*
 * absences.h
 *		Keeps a join from reporting a row as unmatched because its partner was erased.
 */
#ifndef DSQOS_ERASE_ABSENCES_H
#define DSQOS_ERASE_ABSENCES_H

#include "catalog/query_catalog.h"
#include "erase/erasure.h"
#include "rewrite/reads.h"

/* Call each before the rows go.  def is a query, or a part of a view, that reads the stream. */
extern void absences_note_waiting(const Erasure *erasure, const QueryDef *def, Traces stream);
extern void absences_note_window(const Erasure *erasure, const QueryDef *def, const Read *read,
								 Traces window);

#endif
