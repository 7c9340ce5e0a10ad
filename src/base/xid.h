/*
 * xid.h
 *		Widens transaction IDs.  One that outlives a transaction is kept in 64 bits, since a
 *		32-bit ID seems to lie in the future after 2^31 others.
 */
#ifndef DSQOS_BASE_XID_H
#define DSQOS_BASE_XID_H

#include "access/transam.h"

/* xid must be within 2^31 of near, as any in a row or a snapshot is of the next ID. */
static inline FullTransactionId
xid_widen(TransactionId xid, FullTransactionId near)
{
	return FullTransactionIdFromU64(U64FromFullTransactionId(near) +
									(int32) (xid - XidFromFullTransactionId(near)));
}

#endif
