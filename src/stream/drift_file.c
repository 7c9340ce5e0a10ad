/*
 * drift_file.c
 *		Remembers a watermark that has moved without being stored, through a crash and with no WAL.
 *
 * Nothing final depends on these files: a watermark is stored when a query acts on it.  So they
 * are not synced, and one that cannot be written or read is passed over.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "miscadmin.h"
#include "pgstat.h"
#include "storage/fd.h"

#include "stream/drift_file.h"

static char *
folder_of(Oid database)
{
	return psprintf("%s/dsqos_%u.watermarks", PGSTAT_STAT_PERMANENT_DIRECTORY, database);
}

static char *
path_of(Oid stream)
{
	return psprintf("%s/%u", folder_of(MyDatabaseId), stream);
}

void
drift_file_write(const StreamTime *time)
{
	TimestampTz record[] = {time->latest, time->watermark};
	int flags = O_WRONLY | O_CREAT | PG_BINARY;
	int file = OpenTransientFile(path_of(time->stream), flags);

	if (file < 0 && MakePGDirectory(folder_of(MyDatabaseId)) == 0)
		file = OpenTransientFile(path_of(time->stream), flags);
	if (file < 0 || write(file, record, sizeof(record)) != sizeof(record))
		ereport(DEBUG1, errcode_for_file_access(),
				errmsg("could not write file \"%s\": %m", path_of(time->stream)));
	if (file >= 0)
		CloseTransientFile(file);
}

/* A file whose StreamTime.latest differs from the catalog's is stale, and is ignored. */
bool
drift_file_read(Oid stream, StreamTime *time)
{
	bool stored = stream_time_get(stream, time);
	int file = stored ? OpenTransientFile(path_of(stream), O_RDONLY | PG_BINARY) : -1;
	TimestampTz record[2];

	if (file < 0)
		return stored;
	if (read(file, record, sizeof(record)) == sizeof(record) && record[0] == time->latest)
		time->watermark = Max(time->watermark, record[1]);
	CloseTransientFile(file);
	return true;
}

void
drift_file_remove(Oid stream)
{
	unlink(path_of(stream));
}

void
drift_files_remove(Oid database)
{
	struct stat folder;

	if (stat(folder_of(database), &folder) == 0)
		rmtree(folder_of(database), true);
}
