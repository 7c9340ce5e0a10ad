/*
 * steady.h
 *		A chance of keeping a row that moves slowly, for flows whose keys should be kept whole.
 */
#ifndef DSQOS_CORE_STEADY_H
#define DSQOS_CORE_STEADY_H

#include "core/flow.h"

/* The quality of the flow's next batch, which is at most the planned one.  It needs a backlog. */
extern Quality steady_quality(Engine *engine, Flow *flow, Quality planned);

#endif
