/*
 * health_shedding.c
 *		Finds a keep_if that can no longer be run, or whose stream is late.
 */
#include "postgres.h"

#include "access/table.h"
#include "storage/lmgr.h"

#include "api/health_shedding.h"
#include "stream/keep_if.h"

void
find_keep_if_trouble(Health *health, const StreamReport *stream)
{
	if (stream->def->shed.keep_if == NULL ||
		!ConditionalLockRelationOid(stream->def->stream, AccessShareLock))
		return;

	Relation table = try_table_open(stream->def->stream, NoLock);
	char *fault = table ? keep_if_fault(table, stream->def->shed.keep_if) : NULL;

	if (fault)
		add_finding(health, "stream %s can shed nothing, because its keep_if fails: %s",
					name_of(stream), fault);
	else if (stream->slot.status.beyond_allowance)
		add_finding(health,
					"stream %s is late, although it sheds all that keep_if and max_loss allow",
					name_of(stream));
	if (table)
		table_close(table, NoLock);
	UnlockRelationOid(stream->def->stream, AccessShareLock);
}
