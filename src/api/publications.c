/*
 * publications.c
 *		Finds the publications that would send dsqos's own tables to a subscriber.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_publication.h"
#include "catalog/pg_publication_rel.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "api/publications.h"
#include "base/extension.h"
#include "catalog/store.h"

/* Those that name the schema or one of its tables. */
static List *
publications_in(Oid schema)
{
	List *found = GetSchemaPublications(schema);
	Relation members = table_open(PublicationRelRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(members, InvalidOid, false, NULL, 0, NULL);
	HeapTuple tuple;

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_publication_rel member = (Form_pg_publication_rel) GETSTRUCT(tuple);

		if (get_rel_namespace(member->prrelid) == schema)
			found = list_append_unique_oid(found, member->prpubid);
	}
	systable_endscan(scan);
	table_close(members, AccessShareLock);
	return found;
}

List *
publications_of_ours(void)
{
	List *found = GetAllTablesPublications();
	List *names = NIL;
	ListCell *cell;

	found = list_concat_unique_oid(found, publications_in(store_namespace()));
	found =
		list_concat_unique_oid(found, publications_in(get_namespace_oid(EXTENSION_SCHEMA, false)));
	foreach (cell, found)
	{
		char *name = get_publication_name(lfirst_oid(cell), true);

		if (name != NULL)
			names = lappend(names, pstrdup(quote_identifier(name)));
	}
	return names;
}

void
publications_warn(void)
{
	ListCell *cell;

	foreach (cell, publications_of_ours())
		ereport(WARNING,
				errmsg("publication %s includes the tables of dsqos", (char *) lfirst(cell)),
				errdetail("A subscriber stops at the first change to a table that it lacks."),
				errhint(PUBLICATION_HINT));
}
