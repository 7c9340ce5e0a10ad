/*
 * current_sql.c
 *		Gives a query's statement as text that runs today.
 *
 * The stored statement follows renames, and the user's text does not.  The text is kept for as
 * long as it is analysed to the same statement, under the query's own settings.
 *
 * Analysis can run code, such as a domain's CHECK on a literal, and a reader can make a name in
 * the text mean an object of the reader's own.  So only those who have the owner's rights get it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/ruleutils.h"

#include "base/subtransaction.h"
#include "catalog/query_function.h"
#include "query/current_sql.h"
#include "query/definition.h"
#include "query/view_readers.h"

typedef struct Comparison
{
	const QueryDef *def;
	const char *stored;
	bool same;
} Comparison;

/* With every name outside pg_catalog qualified, so that it runs under any search path. */
static char *
deparse(Query *query)
{
	Identity caller = identity_enter(GetUserId(), NULL);
	char *sql = pg_get_querydef(query, false);

	identity_leave(caller);
	return sql + strspn(sql, " ");
}

/* The trees themselves differ as soon as a table gains a column. */
static void
compare_text(void *argument)
{
	Comparison *comparison = argument;
	Identity caller = query_become_owner(comparison->def);
	Query *parsed = definition_parse(comparison->def->sql);

	identity_leave(caller);
	comparison->same = strcmp(deparse(parsed), comparison->stored) == 0;
}

char *
query_current_sql(const QueryDef *def)
{
	if (!OidIsValid(def->function))
		return def->sql;

	char *stored = deparse(statement_name_views(query_function_read(def)));
	Comparison comparison = {def, stored, false};

	if (!has_privs_of_role(GetUserId(), def->owner))
		return stored;
	return subtransaction_try(compare_text, &comparison) == NULL && comparison.same ? def->sql
																					: stored;
}
