/*
 * identity.c
 *		Runs code as another role.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "base/extension.h"
#include "base/identity.h"
#include "base/values.h"

Identity
identity_enter(Oid role, ArrayType *settings)
{
	Identity previous;

	GetUserIdAndSecContext(&previous.user, &previous.security_context);
	SetUserIdAndSecContext(role, previous.security_context | SECURITY_LOCAL_USERID_CHANGE |
									 SECURITY_RESTRICTED_OPERATION);
	previous.guc_level = NewGUCNestLevel();
	set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);
	if (settings)
		ProcessGUCArray(settings, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE);
	return previous;
}

Identity
identity_enter_catalog(void)
{
	return identity_enter(extension_owner(), NULL);
}

Identity
identity_enter_portable(Oid role)
{
	return identity_enter(role, text_list_to_array(list_make4(
									"DateStyle=ISO, YMD", "IntervalStyle=postgres",
									"extra_float_digits=1", "standard_conforming_strings=on")));
}

void
identity_leave(Identity previous)
{
	AtEOXact_GUC(false, previous.guc_level);
	SetUserIdAndSecContext(previous.user, previous.security_context);
}

/* The schemas that the path means now, so that "$user" cannot come to mean another. */
static char *
resolved_search_path(void)
{
	StringInfoData path;
	ListCell *cell;

	initStringInfo(&path);
	appendStringInfoString(&path, "search_path=");
	foreach (cell, fetch_search_path(false))
	{
		char *name = get_namespace_name(lfirst_oid(cell));

		if (name && !isAnyTempNamespace(lfirst_oid(cell)))
			appendStringInfo(&path, "%s, ", quote_identifier(name));
	}
	appendStringInfoString(&path, "pg_temp");
	return path.data;
}

ArrayType *
identity_capture_settings(void)
{
	static const char *const kept[] = {"TimeZone", "DateStyle", "IntervalStyle"};
	List *settings = list_make1(resolved_search_path());

	for (size_t i = 0; i < lengthof(kept); i++)
		settings =
			lappend(settings, psprintf("%s=%s", kept[i], GetConfigOption(kept[i], false, false)));
	return text_list_to_array(settings);
}
