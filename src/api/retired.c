/*
 * retired.c
 *		Functions that nothing calls any more, but that a released script or its dumps name.
 */
#include "postgres.h"

#include "fmgr.h"

PG_FUNCTION_INFO_V1(dsqos_numbered_arrival);
Datum
dsqos_numbered_arrival(PG_FUNCTION_ARGS)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("dsqos.numbered_arrival() is for dsqos's own use"),
			errhint("Call dsqos.arrival_time() inside a query."));
}
