/*
 * publications.c
 *		Finds the publications that would send dsqos's own tables to a subscriber.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_publication.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "api/publications.h"
#include "base/extension.h"
#include "catalog/store.h"

List *
publications_of_ours(void)
{
	List *found = GetAllTablesPublications();
	List *names = NIL;
	ListCell *cell;

	found = list_concat_unique_oid(found, GetSchemaPublications(store_namespace()));
	found = list_concat_unique_oid(
		found, GetSchemaPublications(get_namespace_oid(EXTENSION_SCHEMA, false)));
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
