/*
 * extension.c
 *		Finds the extension's own objects, with no check of rights.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/extension.h"

Oid
extension_owner(void)
{
	HeapTuple tuple = SearchSysCache1(NAMESPACENAME, CStringGetDatum(EXTENSION_SCHEMA));
	Oid owner = InvalidOid;

	if (HeapTupleIsValid(tuple))
	{
		owner = ((Form_pg_namespace) GETSTRUCT(tuple))->nspowner;
		ReleaseSysCache(tuple);
	}
	return owner;
}

/*
 * Where the extension is absent, anybody could make a schema of its name.  Only
 * a superuser can add an access method, so that proves which schema this is.
 */
Oid
extension_relation(const char *name)
{
	if (!SearchSysCacheExists1(AMNAME, CStringGetDatum("dsqos")))
		return InvalidOid;
	return get_relname_relid(name, get_namespace_oid(EXTENSION_SCHEMA, true));
}

Oid
extension_function(const char *name)
{
	Oid schema = get_namespace_oid(EXTENSION_SCHEMA, false);
	CatCList *candidates = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));
	Oid found = InvalidOid;

	for (int i = 0; i < candidates->n_members; i++)
	{
		Form_pg_proc function = (Form_pg_proc) GETSTRUCT(&candidates->members[i]->tuple);

		if (function->pronamespace == schema)
			found = function->oid;
	}
	ReleaseSysCacheList(candidates);
	if (!OidIsValid(found))
		elog(ERROR, "function dsqos.%s is missing", name);
	return found;
}
