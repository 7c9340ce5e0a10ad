/*
 * engine_types.h
 *		What an Engine and its driver hand each other.  Times are in microseconds.
 */
#ifndef DSQOS_CORE_ENGINE_TYPES_H
#define DSQOS_CORE_ENGINE_TYPES_H

#include <stdbool.h>
#include <stdint.h>

#define TIME_NEVER INT64_MAX

typedef struct Engine Engine;
typedef struct Flow Flow;

typedef enum ControllerKind
{
	CONTROLLER_PREDICTIVE,
	CONTROLLER_PI,
	CONTROLLER_STATIC,
	CONTROLLER_OFF
} ControllerKind;

typedef enum AdaptorKind
{
	ADAPTOR_UTILITY,
	ADAPTOR_UNIFORM
} AdaptorKind;

typedef enum SchedulerKind
{
	SCHEDULER_EDF,
	SCHEDULER_RDM,
	SCHEDULER_FIFO,
	SCHEDULER_PLAIN_EDF /* no flow is set aside; for the simulator only */
} SchedulerKind;

typedef struct EngineConfig
{
	ControllerKind controller;
	AdaptorKind adaptor;
	SchedulerKind scheduler;
	double target_utilization;
	int64_t control_period_us;
	double pi_alpha;
	double pi_beta;
	int pi_window;
} EngineConfig;

/* What a stream's owner asked for and allowed. */
typedef struct FlowSpec
{
	int64_t deadline_us;
	int64_t batch_timeout_us;
	double max_loss;
	double priority;
	bool drop_late;       /* on_miss = drop */
	double min_frequency; /* 1 for a stream with no update threshold */
	double loss_step;
	double frequency_step;
	bool geometric;
	bool even; /* a cut is spread over all of its backlog, so that it can choose among more rows */
	bool prompt; /* what its rows close should follow them at once, so they hardly gather */
	bool steady; /* its chance of keeping a row should change slowly, as a shed_key needs */
} FlowSpec;

/* A guarantee to enforce.  All zeroes is none. */
typedef struct FlowGuarantee
{
	double rows_per_s;
	int64_t burst_rows; /* how far input may run ahead of the rate */
	int64_t period_us;
	double cpu_share; /* for this flow alone, not the chain below it */
	bool paced;
	int64_t delay_us; /* promised to its rows, if that is less than the deadline; else 0 */
} FlowGuarantee;

typedef struct Decision
{
	Flow *flow;               /* NULL: nothing to run before wake_us */
	int64_t wake_us;          /* may be TIME_NEVER */
	int64_t rows;             /* take at most this many, oldest first, expired ones included */
	int64_t expire_before_us; /* rows that arrived earlier expire; INT64_MIN for none */
	double frequency;         /* divides the update thresholds */
	double keep;              /* the mean chance of the rows that may be shed; above 0 */
	int64_t most_processed;   /* stop taking once so many are kept; 0 for no bound */
	int64_t expected_us;      /* how long the batch should take */
	int64_t longest_us; /* that a batch of this flow should last, for the sake of the others */
} Decision;

/* taken = expired + filtered + shed + processed + rows that turned out to be gone. */
typedef struct BatchReport
{
	int64_t started_us;
	int64_t ended_us;
	int64_t taken;
	int64_t expired;
	int64_t filtered;
	int64_t shed;
	int64_t processed;
	int64_t late;   /* of those processed */
	int64_t spared; /* of those processed: keep_if forbade shedding them.  Known only if keep < 1 */
} BatchReport;

/* The loop's state at the end of a control period. */
typedef struct ControlSample
{
	int64_t at_us;
	ControllerKind controller;
	double utilization;
	double requested_utilization;
	double estimated_utilization; /* the smoothed load that admission goes by */
	double miss_ratio;
	double error;
	double signal;
	double shed_factor;
	bool admitting;
} ControlSample;

typedef struct FlowStatus
{
	double shed_factor;
	double frequency;
	double utility;
	double rows_per_s;     /* arriving */
	double fixed_us;       /* cost of a batch, whatever its size */
	double per_row_us;     /* cost of a processed row; 0 until measured */
	double load;           /* share of a worker that it asks for, backlog included */
	bool beyond_allowance; /* late although it has given up all that it may */
} FlowStatus;

#endif
