/*
 * settings.h
 *		The dsqos.* configuration parameters.
 */
#ifndef DSQOS_BASE_SETTINGS_H
#define DSQOS_BASE_SETTINGS_H

#include "core/engine.h"

typedef enum AdmissionMode
{
	ADMISSION_WARN,
	ADMISSION_ENFORCE,
	ADMISSION_OFF
} AdmissionMode;

typedef struct Settings
{
	int controller;
	int adaptor;
	int scheduler;
	int admission;
	double target_utilization;
	int control_period_ms;
	double pi_alpha;
	double pi_beta;
	int pi_window;
	int workers;
	int full_timeout_ms;
	int max_dead_letters;
	int max_rejected_payloads;
	int max_stragglers;
	bool monitor;
	bool batch_operators;
	int worker_nice;
	char *worker_cpus;
	bool preloaded; /* not a parameter: whether the postmaster loaded the library */
} Settings;

extern Settings settings;

extern void settings_define(void);
extern EngineConfig settings_engine_config(void);
extern const char *controller_setting_name(ControllerKind controller);

#endif
