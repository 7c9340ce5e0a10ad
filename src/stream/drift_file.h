/*
 * drift_file.h
 *		Remembers a watermark that has moved without being stored, through a crash and with no WAL.
 */
#ifndef DSQOS_STREAM_DRIFT_FILE_H
#define DSQOS_STREAM_DRIFT_FILE_H

#include "catalog/time_catalog.h"

/* Every batch of the stream so far must be on disk. */
extern void drift_file_write(const StreamTime *time);

/* stream_time_get(), with any drift since then. */
extern bool drift_file_read(Oid stream, StreamTime *time);

extern void drift_file_remove(Oid stream);
extern void drift_files_remove(Oid database);

#endif
