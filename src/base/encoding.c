/*
 * encoding.c
 *		Keeps the client's encoding out of what is stored.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "base/encoding.h"

/* Not by the setting, which an error would leave in place until its message had been sent. */
void
encoding_run_unconverted(void (*work)(void *), void *argument)
{
	int client = pg_get_client_encoding();

	SetClientEncoding(GetDatabaseEncoding());
	PG_TRY();
	{
		work(argument);
	}
	PG_FINALLY();
	{
		SetClientEncoding(client);
	}
	PG_END_TRY();
}
