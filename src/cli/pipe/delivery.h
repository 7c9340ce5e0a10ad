/*
 * delivery.h
 *		Commits a batch of lines to a stream once, through full streams and lost connections.
 */
#ifndef DSQOS_CLI_PIPE_DELIVERY_H
#define DSQOS_CLI_PIPE_DELIVERY_H

#include "cli/connection.h"
#include "cli/pipe/batch.h"

typedef struct Delivery
{
	PGconn *connection;
	const char *stream;
	Buffer array;          /* the statement's parameter */
	int64_t pause_us;      /* before the last attempt; 0 if that was the first */
	char *last_trouble;    /* what was last reported of these attempts, or NULL */
	int64_t warn_after_us; /* when rejected lines may next be reported */
} Delivery;

/* Ends the program unless the stream exists and the user may insert into it. */
extern void delivery_check(const Delivery *delivery);

/* Returns once every line is committed.  Ends the program on an error that no waiting can cure. */
extern void delivery_send(Delivery *delivery, LineBatch *batch);

#endif
