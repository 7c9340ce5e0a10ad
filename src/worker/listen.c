/*
 * listen.c
 *		Lets a background worker, which has no client, receive notifications.
 *
 * The server can only send a notification to a client, so for the length of the call
 * this file stands in for the client's socket.
 */
#include "postgres.h"

/* libpq.h would need these libraries' headers, for a structure that is not used here. */
#undef ENABLE_GSS
#undef USE_OPENSSL

#include "commands/async.h"
#include "libpq/libpq.h"
#include "tcop/dest.h"
#include "tcop/tcopprot.h"

#include "worker/listen.h"

#define NOTIFICATION_MESSAGE 'A'

static NotificationHandler current_handler;

/* The body is the sender's process ID, then the channel and the payload, each ended by a zero. */
static int
put_message(char type, const char *body, size_t length)
{
	if (type == NOTIFICATION_MESSAGE)
	{
		const char *channel = body + sizeof(int32);

		current_handler(channel, channel + strlen(channel) + 1);
	}
	return 0;
}

static void
put_message_at_once(char type, const char *body, size_t length)
{
	put_message(type, body, length);
}

static void
reset(void)
{
}

static int
flush(void)
{
	return 0;
}

static bool
is_send_pending(void)
{
	return false;
}

void
listen_receive(NotificationHandler handler)
{
	static const PQcommMethods stand_in = {.comm_reset = reset,
										   .flush = flush,
										   .flush_if_writable = flush,
										   .is_send_pending = is_send_pending,
										   .putmessage = put_message,
										   .putmessage_noblock = put_message_at_once};
	const PQcommMethods *methods = PqCommMethods;
	CommandDest destination = whereToSendOutput;
	MemoryContext context = CurrentMemoryContext;

	current_handler = handler;
	PqCommMethods = &stand_in;
	whereToSendOutput = DestRemote;

	/* The sender's signal may still be on its way. */
	notifyInterruptPending = true;
	ProcessNotifyInterrupt(false);

	whereToSendOutput = destination;
	PqCommMethods = methods;
	MemoryContextSwitchTo(context);
}
