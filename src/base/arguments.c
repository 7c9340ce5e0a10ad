/*
 * arguments.c
 *		Finds a call's arguments by name, so that one library serves each version's signatures.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "base/arguments.h"

NullableDatum
argument_named(FunctionCallInfo fcinfo, const char *name, Oid type)
{
	Oid function = fcinfo->flinfo->fn_oid;
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Oid *types;
	char **names;
	char *modes;
	int count;
	int position = 0;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	count = get_func_arg_info(tuple, &types, &names, &modes);
	ReleaseSysCache(tuple);

	for (int i = 0; names && i < count; i++)
	{
		if (modes && (modes[i] == PROARGMODE_OUT || modes[i] == PROARGMODE_TABLE))
			continue;
		if (strcmp(names[i], name) != 0)
			position++;
		else if (position >= PG_NARGS()) /* the call began before an update added it */
			break;
		else if (types[i] == type)
			return fcinfo->args[position];
		else
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("argument \"%s\" of %s() has type %s, but dsqos expects %s", name,
						   get_func_name(function), format_type_be(types[i]), format_type_be(type)),
					errhint("Install the library that goes with this version of the extension."));
	}
	return (NullableDatum){.isnull = true};
}

char *
argument_text(FunctionCallInfo fcinfo, const char *name)
{
	NullableDatum argument = argument_named(fcinfo, name, TEXTOID);

	return argument.isnull ? NULL : TextDatumGetCString(argument.value);
}

bool
argument_flag(FunctionCallInfo fcinfo, const char *name)
{
	NullableDatum argument = argument_named(fcinfo, name, BOOLOID);

	return !argument.isnull && DatumGetBool(argument.value);
}
