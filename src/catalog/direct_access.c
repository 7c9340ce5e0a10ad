/*
 * direct_access.c
 *		Prepares to search and write a table without a plan.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "executor/executor.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/direct_access.h"

ScanKeyData
index_equality_key(Relation index, int column, Datum value, bool isnull)
{
	Oid type = index->rd_opcintype[column];
	Oid equality =
		get_opfamily_member(index->rd_opfamily[column], type, type, BTEqualStrategyNumber);
	ScanKeyData key;

	ScanKeyEntryInitialize(&key, 0, (AttrNumber) (column + 1), BTEqualStrategyNumber, InvalidOid,
						   index->rd_indcollation[column], get_opcode(equality), value);
	if (isnull)
		key.sk_flags = SK_ISNULL | SK_SEARCHNULL;
	return key;
}

ResultRelInfo *
target_without_triggers(Relation table)
{
	ResultRelInfo *target = makeNode(ResultRelInfo);

	InitResultRelInfo(target, table, 0, NULL, 0);
	target->ri_TrigDesc = NULL;
	ExecOpenIndices(target, false);
	return target;
}
