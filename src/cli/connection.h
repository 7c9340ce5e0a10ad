/*
 * connection.h
 *		Connecting as psql does: the same options, variables and password prompt.
 */
#ifndef DSQOS_CLI_CONNECTION_H
#define DSQOS_CLI_CONNECTION_H

#include <libpq-fe.h>

#include "cli/options.h"

/* All zeroes leaves everything to libpq. */
typedef struct ConnectionOptions
{
	const char *host;
	const char *port;
	const char *user;
	const char *dbname; /* or a connection string */
	const char *password;
	const char *encoding; /* unless the user has chosen one */
	bool watchful; /* notice a server that has gone silent, unless dbname sets other limits */
	bool never_prompt;
	bool always_prompt;
} ConnectionOptions;

/* clang-format off */
#define CONNECTION_LETTERS "d:h:p:U:wW"

#define CONNECTION_OPTIONS \
	{"dbname", required_argument, NULL, 'd'}, \
	{"host", required_argument, NULL, 'h'}, \
	{"port", required_argument, NULL, 'p'}, \
	{"username", required_argument, NULL, 'U'}, \
	{"no-password", no_argument, NULL, 'w'}, \
	{"password", no_argument, NULL, 'W'}

#define CONNECTION_OPTIONS_HELP \
	"Connection options (the PG* variables apply too):\n" \
	"  -d, --dbname=DBNAME      database name, connection string or URI\n" \
	"  -h, --host=HOSTNAME      server host or socket directory\n" \
	"  -p, --port=PORT          server port\n" \
	"  -U, --username=USERNAME  user name\n" \
	"  -w, --no-password        never prompt for a password\n" \
	"  -W, --password           always prompt for a password\n"
/* clang-format on */

/* Returns false if the option is not one of those above. */
extern bool connection_option(ConnectionOptions *options, int option, const char *value);

/* Ends the program on failure.  A password that was typed is kept in the options. */
extern PGconn *connection_open(ConnectionOptions *options);

/* Never prompts or waits: drive the connection with PQconnectPoll(). */
extern PGconn *connection_start(const ConnectionOptions *options);

/* Prints why a statement failed, and returns the exit status for it.  The result may be NULL. */
extern int connection_report(PGconn *connection, const PGresult *result);

/* Runs a query with one parameter or none, and ends the program if it fails. */
extern PGresult *connection_query(PGconn *connection, const char *sql, const char *parameter);

#endif
