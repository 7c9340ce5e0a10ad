/*
 * reservation.h
 *		A granted reservation: its buffer, its steady and unsteady states, and adaptation.
 *
 * It holds no pointer, so it may be copied to shared memory.
 */
#ifndef DSQOS_CORE_RESERVATION_H
#define DSQOS_CORE_RESERVATION_H

#include "core/reservation_terms.h"

#define RESERVATION_REVIEW_US 200000

typedef enum ReservationState
{
	RESERVATION_STEADY,
	RESERVATION_UNSTEADY, /* the new rate and cost are being measured */
	RESERVATION_REFUSED   /* they do not fit; it keeps what it had, and goes on measuring */
} ReservationState;

typedef enum ReservationChange
{
	CHANGE_NONE,
	CHANGE_UNSTEADY,
	CHANGE_ADAPTED,
	CHANGE_LOST,
	CHANGE_STILL_LOST
} ReservationChange;

typedef struct Reservation
{
	Request declared;
	double declared_share;

	ReservationState state;
	Pipeline pipeline; /* as last planned */
	double rows_per_s; /* that it is scheduled for */
	double cpu_share;  /* that this rate needs */
	Request held;      /* what is enforced: never less than the declared rate */
	Terms terms;       /* of held */
	double wanted_rows_per_s;

	bool flowing;     /* false until the first row, and during a pause */
	double lead_rows; /* how far input is ahead of rows_per_s */
	int64_t lead_at_us;
	int64_t backlog_rows; /* at the last review */
	int faults;           /* in a row: overflows above 0, underflows below */
	int64_t fault_at_us;
	int64_t drift_from_us; /* since when the cost has not been as planned, or TIME_NEVER */

	int64_t measured_from_us;
	double measured_rows;

	int64_t counted_from_us;
	int64_t overflows;
	int64_t underflows;
	int64_t adaptations;
} Reservation;

extern void reservation_start(Reservation *reservation, const Pipeline *pipeline,
							  const Request *request, int64_t now_us);
extern void reservation_arrive(Reservation *reservation, int64_t at_us, int64_t rows);

/* Its stream is held.  Until the next row silence is no fault, and its rate is as declared. */
extern void reservation_suspend(Reservation *reservation);

/*
 * Call it every RESERVATION_REVIEW_US, with the pipeline as measured now, the share that the
 * other reservations leave, and reservation_paid().  After any change but CHANGE_UNSTEADY, the
 * guarantees may be new.
 */
extern ReservationChange reservation_review(Reservation *reservation, const Pipeline *measured,
											int64_t backlog_rows, double room, double paid,
											int64_t now_us);

/* Gives up what adaptation took beyond the declared share.  False if there was none. */
extern bool reservation_retreat(Reservation *reservation, int64_t now_us);

/* The share that no other reservation may be granted. */
extern double reservation_claim(const Reservation *reservation);

/* Its claim and its part of the unclaimed time, when count reservations together claim so much. */
extern double reservation_paid(const Reservation *reservation, double claimed, int count);

/* What the engine is to enforce on a stage. */
extern FlowGuarantee reservation_enforced(const Reservation *reservation, int stage, double paid);

/* The inverse of adaptations per second; infinite while there has been none. */
extern double reservation_robustness_s(const Reservation *reservation, int64_t now_us);
extern void reservation_reset_counts(Reservation *reservation, int64_t now_us);

#endif
