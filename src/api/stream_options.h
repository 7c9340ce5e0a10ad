/*
 * stream_options.h
 *		Checks a stream's options against each other and against its table.
 */
#ifndef DSQOS_API_STREAM_OPTIONS_H
#define DSQOS_API_STREAM_OPTIONS_H

#include "catalog/stream_catalog.h"

/* Raises an error unless the table can be a stream with these options. */
extern void stream_options_check(const CatalogRow *row);

#endif
