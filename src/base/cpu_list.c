/*
 * cpu_list.c
 *		Reads a list of CPUs, such as "0,2-3".
 */
#include "postgres.h"

#include <ctype.h>

#include "base/cpu_list.h"

/* -1 if there is none. */
static long
read_cpu(const char **text)
{
	char *end;
	long cpu;

	*text += strspn(*text, " ");
	if (!isdigit((unsigned char) **text))
		return -1;
	cpu = strtol(*text, &end, 10);
	*text = end + strspn(end, " ");
	return cpu < MAX_CPUS ? cpu : -1;
}

bool
cpu_list_parse(const char *text, bool *listed)
{
	memset(listed, 0, sizeof(bool) * MAX_CPUS);
	if (*text == '\0')
		return true;
	for (;; text++)
	{
		long first = read_cpu(&text);
		long last = first;

		if (*text == '-')
		{
			text++;
			last = read_cpu(&text);
		}
		if (first < 0 || last < first)
			return false;
		while (first <= last)
			listed[first++] = true;
		if (*text != ',')
			return *text == '\0';
	}
}
