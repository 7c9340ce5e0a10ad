/*
 * captures.h
 *		The triggers that define a capture.
 *
 * A capture is a constraint trigger on its source, FROM its stream.  The server therefore clones
 * it to partitions, follows renames, drops it with either table, requires TRIGGER on the stream of
 * whoever creates one, and restores it after the rows.  It is signed if it fires on DELETE.
 * TRUNCATE triggers are not cloned, so each table that stores rows of a signed capture has its own.
 */
#ifndef DSQOS_CATALOG_CAPTURES_H
#define DSQOS_CATALOG_CAPTURES_H

#include "nodes/pg_list.h"

#define SIGN_COLUMN "dsqos_sign"
#define TRUNCATE_TRIGGER "dsqos_truncate"

typedef struct Capture
{
	Oid trigger;
	char *trigger_name;
	Oid table; /* the source, or one of its partitions */
	Oid stream;
	bool is_signed;
	bool is_clone; /* table is a partition of the source */
	char enabled;  /* pg_trigger.tgenabled */
} Capture;

/* These lock nothing.  The lists are of Capture, and include clones. */
extern List *captures_on(Oid table);
extern List *captures_all(void);
extern List *captures_feeding(Oid stream);
extern Capture *capture_into(Oid stream); /* the source's own, or NULL */

/* The command that made it, or InvalidCommandId if that was in another transaction. */
extern CommandId capture_command(const Capture *capture);

extern void capture_create(Oid source, Oid stream, bool is_signed);

/* Locks a stream's source, if any, against all use.  Writers lock the source before the stream. */
extern void capture_lock_source(Oid stream);

/* Drops the triggers that feed a stream, if any.  Checks no rights. */
extern void capture_stop(Oid stream);

/* Drops the clones that DETACH PARTITION has left: it takes them for a foreign key's triggers. */
extern void capture_drop_clones(Oid detached);

/* Adds or drops one table's TRUNCATE trigger, as its captures need.  True if it added one. */
extern bool capture_settle_truncate(Oid table);

#endif
