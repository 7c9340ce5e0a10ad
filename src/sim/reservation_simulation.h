/*
 * reservation_simulation.h
 *		Drives one reservation on a simulated worker, as a real worker drives it.
 */
#ifndef DSQOS_SIM_RESERVATION_SIMULATION_H
#define DSQOS_SIM_RESERVATION_SIMULATION_H

#include "core/reservation.h"
#include "sim/simulation.h"

typedef struct SimulatedReservation SimulatedReservation;

/* The caller zeroes it, sets the first group of fields, and may change them at any time. */
struct SimulatedReservation
{
	Simulation *simulation;
	SimulatedStream *stream; /* with the chain below it */
	double room;
	void (*on_review)(SimulatedReservation *reserved, ReservationChange change);
	void *observer;

	Reservation current;
	int64_t review_at_us;
	double reach[MAX_STAGES];
	int64_t seen[MAX_STAGES]; /* rows that each stage had been fed at the last review */
};

/* Negotiates on what the engine has measured, and starts the reservation if it is granted. */
extern Offer simulated_reserve(SimulatedReservation *reserved, const Request *request);

/* As simulation_run() and simulation_send(), with the reviews that fall due. */
extern void simulated_reservation_run(SimulatedReservation *reserved, int64_t until_us);
extern void simulated_reservation_send(SimulatedReservation *reserved, int64_t at_us, int64_t rows);

#endif
