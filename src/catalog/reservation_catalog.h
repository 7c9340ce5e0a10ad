/*
 * reservation_catalog.h
 *		Reservations as they were granted, and as the worker has adapted them.
 *
 * Writers lock dsqos.reservation against each other until they commit, so that two cannot
 * be granted the same room.
 */
#ifndef DSQOS_CATALOG_RESERVATION_CATALOG_H
#define DSQOS_CATALOG_RESERVATION_CATALOG_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

#include "core/reservation.h"

typedef struct StreamReservation
{
	Oid stream;
	TimestampTz granted_at; /* differs from that of the stream's earlier reservations */
	Reservation current;
} StreamReservation;

/* Readers allocate in the current context, and give the worker's latest state if there is one. */
extern StreamReservation *reservation_catalog_get(Oid stream); /* or NULL */
extern List *reservation_catalog_all(void);

extern void reservation_catalog_lock(void);

/* Writers check no rights.  They tell the workers when the transaction commits. */
extern void reservation_catalog_store(const Pipeline *pipeline, const Request *request);
extern bool reservation_catalog_delete(Oid stream);

/* The stream has been dropped: removes its reservation, and it from the chains of others. */
extern void reservation_catalog_forget(Oid stream);

/* For the worker.  If reservation_reset_published() ran meanwhile, resets its counts too. */
extern void reservation_publish(StreamReservation *reservation);
extern void reservation_reset_published(Oid stream);

#endif
