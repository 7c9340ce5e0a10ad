/*
 * module.c
 *		What happens when the library is loaded, at start-up or on first use.
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/guc.h"

#include "base/settings.h"
#include "shmem/commit_note.h"
#include "stream/row_limit.h"
#include "worker/launcher.h"
#include "worker/lifecycle.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	settings_define();
	MarkGUCPrefixReserved("dsqos");
	commit_notes_install();
	worker_install_drop_hook();
	row_limit_install();
	if (settings.preloaded)
		launcher_register();
}
