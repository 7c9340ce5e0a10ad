/*
 * listen.h
 *		Lets a background worker, which has no client, receive notifications.
 */
#ifndef DSQOS_WORKER_LISTEN_H
#define DSQOS_WORKER_LISTEN_H

/* It may raise no error, and must copy what it keeps. */
typedef void (*NotificationHandler)(const char *channel, const char *payload);

/* Hands over every notification committed so far.  Call it outside a transaction. */
extern void listen_receive(NotificationHandler handler);

#endif
