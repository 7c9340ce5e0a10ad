/*
 * connection.c
 *		Connecting as psql does: the same options, variables and password prompt.
 */
#include "cli/connection.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef PGconn *(*Connector)(const char *const *keywords, const char *const *values, int expand);

bool
connection_option(ConnectionOptions *options, int option, const char *value)
{
	switch (option)
	{
		case 'd':
			options->dbname = value;
			return true;
		case 'h':
			options->host = value;
			return true;
		case 'p':
			options->port = value;
			return true;
		case 'U':
			options->user = value;
			return true;
		case 'w':
		case 'W':
			options->never_prompt = option == 'w';
			options->always_prompt = option == 'W';
			return true;
		default:
			return false;
	}
}

/* dbname comes last, so that a connection string in it overrides the rest. */
static PGconn *
connect_with(Connector connector, const ConnectionOptions *options)
{
	static const char *const keywords[] = {"host",
										   "port",
										   "user",
										   "password",
										   "client_encoding",
										   "fallback_application_name",
										   "connect_timeout",
										   "keepalives_idle",
										   "keepalives_interval",
										   "tcp_user_timeout",
										   "dbname",
										   NULL};
	const char *values[] = {options->host,
							options->port,
							options->user,
							options->password,
							getenv("PGCLIENTENCODING") != NULL ? NULL : options->encoding,
							"dsqos",
							options->watchful && getenv("PGCONNECT_TIMEOUT") == NULL ? "10" : NULL,
							options->watchful ? "10" : NULL,
							options->watchful ? "5" : NULL,
							options->watchful ? "30000" : NULL,
							options->dbname,
							NULL};
	PGconn *connection = connector(keywords, values, true);

	if (connection == NULL)
		cli_fatal("out of memory");
	return connection;
}

static void
prompt_for_password(ConnectionOptions *options)
{
	const char *typed = getpass("Password: ");

	options->password = typed != NULL ? typed : "";
}

PGconn *
connection_open(ConnectionOptions *options)
{
	if (options->always_prompt)
		prompt_for_password(options);

	PGconn *connection = connect_with(PQconnectdbParams, options);

	if (PQstatus(connection) != CONNECTION_OK && PQconnectionNeedsPassword(connection) &&
		options->password == NULL && !options->never_prompt)
	{
		PQfinish(connection);
		prompt_for_password(options);
		connection = connect_with(PQconnectdbParams, options);
	}
	if (PQstatus(connection) != CONNECTION_OK)
		exit(connection_report(connection, NULL));
	return connection;
}

PGconn *
connection_start(const ConnectionOptions *options)
{
	return connect_with(PQconnectStartParams, options);
}

int
connection_report(PGconn *connection, const PGresult *result)
{
	const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
	const char *message = severity ? PQresultErrorMessage(result) : PQerrorMessage(connection);
	int length = (int) strlen(message);

	cli_error("%.*s", length - (length > 0 && message[length - 1] == '\n'), message);

	/* After a FATAL error libpq may not have seen the socket close yet. */
	return severity != NULL && strcmp(severity, "ERROR") == 0 ? EXIT_SERVER : EXIT_CONNECTION;
}

PGresult *
connection_query(PGconn *connection, const char *sql, const char *parameter)
{
	PGresult *result =
		PQexecParams(connection, sql, parameter != NULL, NULL, &parameter, NULL, NULL, 0);

	if (PQresultStatus(result) != PGRES_TUPLES_OK)
		exit(connection_report(connection, result));
	return result;
}
