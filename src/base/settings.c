/*
 * settings.c
 *		The dsqos.* configuration parameters.
 *
 * None is PGC_POSTMASTER: defining one in a library that was loaded late is fatal.
 */
#include "postgres.h"

#include <limits.h>

#include "miscadmin.h"
#include "utils/guc.h"

#include "base/cpu_list.h"
#include "base/limits.h"
#include "base/settings.h"

Settings settings;

static const struct config_enum_entry controllers[] = {{"predictive", CONTROLLER_PREDICTIVE, false},
													   {"pi", CONTROLLER_PI, false},
													   {"static", CONTROLLER_STATIC, false},
													   {"off", CONTROLLER_OFF, false},
													   {NULL, 0, false}};

static const struct config_enum_entry adaptors[] = {
	{"utility", ADAPTOR_UTILITY, false}, {"uniform", ADAPTOR_UNIFORM, false}, {NULL, 0, false}};

static const struct config_enum_entry schedulers[] = {{"edf", SCHEDULER_EDF, false},
													  {"rdm", SCHEDULER_RDM, false},
													  {"fifo", SCHEDULER_FIFO, false},
													  {NULL, 0, false}};

static const struct config_enum_entry admissions[] = {{"warn", ADMISSION_WARN, false},
													  {"enforce", ADMISSION_ENFORCE, false},
													  {"off", ADMISSION_OFF, false},
													  {NULL, 0, false}};

/* The first choice is the default. */
static void
define_choice(const char *name, const char *purpose, int *value,
			  const struct config_enum_entry *choices)
{
	DefineCustomEnumVariable(name, purpose, NULL, value, choices[0].val, choices, PGC_SIGHUP, 0,
							 NULL, NULL, NULL);
}

static void
define_real(const char *name, const char *purpose, double *value, double initial, double least,
			double most)
{
	DefineCustomRealVariable(name, purpose, NULL, value, initial, least, most, PGC_SIGHUP, 0, NULL,
							 NULL, NULL);
}

static void
define_count(const char *name, const char *purpose, int *value, int initial, int most)
{
	DefineCustomIntVariable(name, purpose, NULL, value, initial, 1, most, PGC_SIGHUP, 0, NULL, NULL,
							NULL);
}

static bool
check_cpus(char **value, void **extra, GucSource source)
{
	bool listed[MAX_CPUS];

	if (cpu_list_parse(*value, listed))
		return true;
	GUC_check_errhint("List CPUs and ranges from 0 to %d, such as \"0,2-3\".", MAX_CPUS - 1);
	return false;
}

static void
define_reservation_settings(void)
{
	DefineCustomBoolVariable("dsqos.monitor", "Samples batches for profiles and histograms.", NULL,
							 &settings.monitor, true, PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("dsqos.worker_nice", "The workers' niceness; 0 keeps the server's.",
							NULL, &settings.worker_nice, 0, -20, 19, PGC_SIGHUP, 0, NULL, NULL,
							NULL);
	DefineCustomStringVariable("dsqos.worker_cpus",
							   "The CPUs that workers run on; empty keeps the server's.", NULL,
							   &settings.worker_cpus, "", PGC_SIGHUP, 0, check_cpus, NULL, NULL);
}

void
settings_define(void)
{
	settings.preloaded = process_shared_preload_libraries_in_progress;

	define_choice("dsqos.controller", "Decides how much quality to give up under overload.",
				  &settings.controller, controllers);
	define_choice("dsqos.adaptor", "Decides which streams give up quality.", &settings.adaptor,
				  adaptors);
	define_choice("dsqos.scheduler", "Decides which stream runs next.", &settings.scheduler,
				  schedulers);
	define_choice("dsqos.admission", "What happens to a new stream or query under overload.",
				  &settings.admission, admissions);

	define_real("dsqos.target_utilization",
				"The set point of pi, and the ceiling for admission and reservations.",
				&settings.target_utilization, 0.9, 0.01, 1);
	define_real("dsqos.pi_alpha", "The proportional gain of pi.", &settings.pi_alpha, 0.5, 0, 10);
	define_real("dsqos.pi_beta", "The integral gain of pi.", &settings.pi_beta, 0.15, 0, 10);

	define_count("dsqos.pi_window", "The control periods that pi's integral covers.",
				 &settings.pi_window, 4, 64);
	define_count("dsqos.workers", "The workers for each database.", &settings.workers, 1,
				 MAX_WORKERS);
	define_count("dsqos.max_dead_letters", "The failed rows at which a stream holds its rows.",
				 &settings.max_dead_letters, 100000, INT_MAX);
	define_count("dsqos.max_rejected_payloads", "The bad payloads kept for each stream.",
				 &settings.max_rejected_payloads, 1000, INT_MAX);
	DefineCustomIntVariable("dsqos.max_stragglers", "The stragglers kept for each query.", NULL,
							&settings.max_stragglers, 10000, 0, INT_MAX, PGC_SIGHUP, 0, NULL, NULL,
							NULL);

	DefineCustomIntVariable("dsqos.control_period", "The time between the monitor's samples.", NULL,
							&settings.control_period_ms, 250, 10, 60000, PGC_SIGHUP, GUC_UNIT_MS,
							NULL, NULL, NULL);
	DefineCustomIntVariable("dsqos.full_timeout", "How long a producer waits on a full stream.",
							NULL, &settings.full_timeout_ms, 30000, 1, INT_MAX, PGC_USERSET,
							GUC_UNIT_MS, NULL, NULL, NULL);
	DefineCustomBoolVariable("dsqos.batch_operators",
							 "Lets plans scan and aggregate a batch with dsqos's own operators.",
							 NULL, &settings.batch_operators, true, PGC_SUSET, GUC_NOT_IN_SAMPLE,
							 NULL, NULL, NULL);
	define_reservation_settings();
}

EngineConfig
settings_engine_config(void)
{
	return (EngineConfig){
		.controller = (ControllerKind) settings.controller,
		.adaptor = (AdaptorKind) settings.adaptor,
		.scheduler = (SchedulerKind) settings.scheduler,
		.target_utilization = settings.target_utilization,
		.control_period_us = (int64) settings.control_period_ms * 1000,
		.pi_alpha = settings.pi_alpha,
		.pi_beta = settings.pi_beta,
		.pi_window = settings.pi_window,
	};
}

const char *
controller_setting_name(ControllerKind controller)
{
	const struct config_enum_entry *entry = controllers;

	while (entry->name && entry->val != (int) controller)
		entry++;
	return entry->name;
}
