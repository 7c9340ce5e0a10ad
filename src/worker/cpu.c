/*
 * cpu.c
 *		Asks the operating system for the worker's niceness and CPUs.
 *
 * At their defaults the settings leave the worker as the postmaster made it.
 */
#include "postgres.h"

#include <sched.h>
#include <sys/resource.h>

#include "miscadmin.h"

#include "base/cpu_list.h"
#include "base/settings.h"
#include "shmem/events.h"
#include "worker/cpu.h"

static void
report_refusal(const char *setting, const char *hint)
{
	char *message = psprintf("the worker could not apply %s: %m", setting);

	ereport(WARNING, errcode(ERRCODE_INSUFFICIENT_RESOURCES), errmsg("%s", message),
			errhint("%s", hint));
	event_record("setting_refused", InvalidOid, "%s", message);
}

static void
apply_niceness(void)
{
	static int applied;
	int wanted = settings.worker_nice;

	if (wanted == applied)
		return;
	applied = wanted;
	if (wanted == 0)
		wanted = getpriority(PRIO_PROCESS, PostmasterPid);
	if (setpriority(PRIO_PROCESS, 0, wanted) != 0)
		report_refusal("dsqos.worker_nice",
					   "Lowering niceness needs CAP_SYS_NICE, or RLIMIT_NICE for the server.");
}

static bool
set_affinity(const bool *listed)
{
#ifdef __linux__
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		if (listed[cpu])
			CPU_SET(cpu, &cpus);
	if (CPU_COUNT(&cpus) == 0 && sched_getaffinity(PostmasterPid, sizeof(cpus), &cpus) != 0)
		return false;
	return sched_setaffinity(0, sizeof(cpus), &cpus) == 0;
#else
	errno = ENOSYS;
	return false;
#endif
}

static void
apply_affinity(void)
{
	static bool applied[MAX_CPUS];
	bool listed[MAX_CPUS];

	if (!cpu_list_parse(settings.worker_cpus, listed) ||
		memcmp(listed, applied, sizeof(listed)) == 0)
		return;
	memcpy(applied, listed, sizeof(listed));
	if (!set_affinity(listed))
		report_refusal("dsqos.worker_cpus", "It needs Linux, and a CPU that the server may use.");
}

void
cpu_apply_settings(void)
{
	apply_niceness();
	apply_affinity();
}
