\echo Use "CREATE EXTENSION dsqos" to load this file. \quit

CREATE SCHEMA dsqos;
COMMENT ON SCHEMA dsqos IS 'The functions of dsqos. GRANT USAGE opens them to a role.';

CREATE SCHEMA dsqos_store;
COMMENT ON SCHEMA dsqos_store IS 'Definitions, windows and stored results of dsqos queries.';

-- The C code reads these tables by column position.

CREATE TABLE dsqos.stream (
    stream regclass PRIMARY KEY,
    paused boolean NOT NULL,
    deadline interval NOT NULL,
    max_loss float8 NOT NULL,
    priority float8 NOT NULL,
    on_miss text NOT NULL,
    channel text,
    weight_column text,
    batch_timeout interval NOT NULL,
    max_backlog bigint NOT NULL,
    on_full text NOT NULL,
    update_key text[],
    update_column text,
    update_change float8,
    update_delta float8,
    update_interval interval,
    min_frequency float8 NOT NULL,
    loss_step float8 NOT NULL,
    frequency_step float8 NOT NULL,
    step_mode text NOT NULL
);

CREATE SEQUENCE dsqos.query_id AS integer;

CREATE TABLE dsqos.query (
    id integer PRIMARY KEY,
    view regclass UNIQUE,
    schema_name name, -- an action's; a view carries its own name
    query_name name,
    sql text NOT NULL,
    settings text[] NOT NULL,
    sources regclass[] NOT NULL,
    targets regclass[] NOT NULL,
    window_time interval,
    window_rows bigint,
    retain interval,
    retain_column text,
    failure_state text,
    failure text,
    CONSTRAINT query_name_key UNIQUE (schema_name, query_name)
);

-- query.sources again, to find a stream's queries by index.
CREATE TABLE dsqos.query_source (
    stream regclass,
    query_id integer,
    PRIMARY KEY (stream, query_id)
);

CREATE SEQUENCE dsqos.dead_letter_id;

CREATE TABLE dsqos.dead_letter (
    stream regclass NOT NULL,
    query_id integer NOT NULL, -- 0 for a payload that could not be stored
    id bigint NOT NULL,
    at timestamptz NOT NULL,
    sqlstate text NOT NULL,
    message text NOT NULL,
    payload text NOT NULL,
    weight float8,
    arrived_at timestamptz,
    PRIMARY KEY (stream, query_id, id)
);

-- Holds a row from the first start of a worker until a crash.
CREATE UNLOGGED TABLE dsqos.crash_marker (intact boolean NOT NULL);

-- One call a statement: each call updates the extension's row.
SELECT pg_catalog.pg_extension_config_dump('dsqos.stream', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.query_id', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.query', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.query_source', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.dead_letter_id', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.dead_letter', '');

-- Streams

CREATE FUNCTION dsqos.index_handler(internal) RETURNS index_am_handler
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_index_handler';
COMMENT ON FUNCTION dsqos.index_handler IS 'Internal: the handler of the index method dsqos.';

CREATE ACCESS METHOD dsqos TYPE INDEX HANDLER dsqos.index_handler;
COMMENT ON ACCESS METHOD dsqos IS 'An index that stores nothing and reports a stream''s new rows.';

CREATE OPERATOR CLASS dsqos.arrivals DEFAULT FOR TYPE boolean USING dsqos AS STORAGE boolean;

CREATE FUNCTION dsqos.rows_changed() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_rows_changed';
COMMENT ON FUNCTION dsqos.rows_changed IS 'Internal: reports that waiting rows were deleted or updated.';

-- The options are in the order of dsqos.stream's columns. NULL is the default, or no change.

CREATE FUNCTION dsqos.create_stream(
    name text, columns text, logged boolean = false,
    deadline interval = NULL, max_loss float8 = NULL, priority float8 = NULL,
    on_miss text = NULL, channel text = NULL, weight_column text = NULL,
    batch_timeout interval = NULL, max_backlog bigint = NULL, on_full text = NULL,
    update_key text[] = NULL, update_column text = NULL, update_change float8 = NULL,
    update_delta float8 = NULL, update_interval interval = NULL, min_frequency float8 = NULL,
    loss_step float8 = NULL, frequency_step float8 = NULL, step_mode text = NULL,
    if_not_exists boolean = false)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_create_stream';
COMMENT ON FUNCTION dsqos.create_stream IS 'Creates a stream. With logged, waiting rows survive a crash.';

CREATE FUNCTION dsqos.attach_stream(
    relation regclass,
    deadline interval = NULL, max_loss float8 = NULL, priority float8 = NULL,
    on_miss text = NULL, channel text = NULL, weight_column text = NULL,
    batch_timeout interval = NULL, max_backlog bigint = NULL, on_full text = NULL,
    update_key text[] = NULL, update_column text = NULL, update_change float8 = NULL,
    update_delta float8 = NULL, update_interval interval = NULL, min_frequency float8 = NULL,
    loss_step float8 = NULL, frequency_step float8 = NULL, step_mode text = NULL,
    if_not_exists boolean = false)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_attach_stream';
COMMENT ON FUNCTION dsqos.attach_stream IS 'Makes an existing empty table a stream.';

CREATE FUNCTION dsqos.alter_stream(
    stream regclass,
    deadline interval = NULL, max_loss float8 = NULL, priority float8 = NULL,
    on_miss text = NULL, channel text = NULL, weight_column text = NULL,
    batch_timeout interval = NULL, max_backlog bigint = NULL, on_full text = NULL,
    update_key text[] = NULL, update_column text = NULL, update_change float8 = NULL,
    update_delta float8 = NULL, update_interval interval = NULL, min_frequency float8 = NULL,
    loss_step float8 = NULL, frequency_step float8 = NULL, step_mode text = NULL,
    reset text[] = NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_alter_stream';
COMMENT ON FUNCTION dsqos.alter_stream IS 'Changes the options given, and restores those named in reset.';

CREATE FUNCTION dsqos.drop_stream(stream regclass, cascade boolean = false, if_exists boolean = false)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_drop_stream';
COMMENT ON FUNCTION dsqos.drop_stream(regclass, boolean, boolean) IS
    'Drops a stream; with cascade, its queries too.';

CREATE FUNCTION dsqos.drop_stream(stream text, cascade boolean = false, if_exists boolean = false)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_drop_stream_by_name';
COMMENT ON FUNCTION dsqos.drop_stream(text, boolean, boolean) IS
    'Drops a stream by a name that, with if_exists, need not exist.';

CREATE FUNCTION dsqos.pause(stream regclass) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_pause';
COMMENT ON FUNCTION dsqos.pause IS 'Stops processing a stream. Its rows wait.';

CREATE FUNCTION dsqos.resume(stream regclass) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_resume';
COMMENT ON FUNCTION dsqos.resume IS 'Starts processing a paused stream again.';

CREATE FUNCTION dsqos.flush(stream regclass = NULL, timeout interval = '1 min') RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_flush';
COMMENT ON FUNCTION dsqos.flush IS
    'Waits until the rows committed so far have been handled, downstream streams included.';

CREATE FUNCTION dsqos.start() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_start';
COMMENT ON FUNCTION dsqos.start IS 'Starts this database''s workers, and waits until they listen.';

CREATE FUNCTION dsqos.retry(name text) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_retry';
COMMENT ON FUNCTION dsqos.retry IS
    'Runs a query''s dead letters through it again, and returns how many succeeded.';

CREATE FUNCTION dsqos.discard(stream regclass, query text = NULL) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_discard';
COMMENT ON FUNCTION dsqos.discard IS 'Deletes a stream''s dead letters, and returns how many.';

CREATE FUNCTION dsqos.create_action(
    name text,
    sql text,
    window_time interval DEFAULT NULL,
    window_rows bigint DEFAULT NULL,
    if_not_exists boolean DEFAULT false)
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_create_action';
COMMENT ON FUNCTION dsqos.create_action IS
    'Runs one statement on every batch of a stream, whose name stands for the batch.';

CREATE FUNCTION dsqos.drop_query(name text, if_exists boolean DEFAULT false)
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_drop_query';
COMMENT ON FUNCTION dsqos.drop_query IS
    'Drops an action or a continuous view, with its windows and dead letters.';

CREATE FUNCTION dsqos.weight()
RETURNS float8
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_weight';
COMMENT ON FUNCTION dsqos.weight IS
    'Inside a query: how many rows this one stands for, given the rows shed.';

CREATE FUNCTION dsqos.arrival_time()
RETURNS timestamptz
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_arrival_time';
COMMENT ON FUNCTION dsqos.arrival_time IS
    'Inside a query: when this row arrived; in a join, the latest of its rows.';

CREATE FUNCTION dsqos.key_hash(VARIADIC "any")
RETURNS integer
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_key_hash';
COMMENT ON FUNCTION dsqos.key_hash IS
    'Internal: the hash by which the window of a join is indexed.';

CREATE FUNCTION dsqos.window_edge(own integer, own_position bigint, other integer, last boolean)
RETURNS bigint
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'dsqos_window_edge';
COMMENT ON FUNCTION dsqos.window_edge IS
    'Internal: the first or last row of another stream that a row meets in a window of rows.';

CREATE FUNCTION dsqos.profile(name text)
RETURNS TABLE (
    stream regclass,
    step integer,
    operator text,
    cost_per_row_us float8,
    selectivity float8,
    reach float8,
    pipeline_cost_us float8)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_profile';
COMMENT ON FUNCTION dsqos.profile IS
    'A row per operator of a query: its cost per row and selectivity, from sampled batches.';

-- Continuous views

CREATE FUNCTION dsqos.create_view(
    name text, sql text, window_time interval DEFAULT NULL, window_rows bigint DEFAULT NULL,
    retain interval DEFAULT NULL, retain_column text DEFAULT NULL,
    if_not_exists boolean DEFAULT false)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_create_view';
COMMENT ON FUNCTION dsqos.create_view IS
    'Creates a view that is kept equal to a SELECT over all the rows processed since.';

CREATE FUNCTION dsqos.alter_query(
    name text, sql text DEFAULT NULL, results text DEFAULT 'keep', owner regrole DEFAULT NULL,
    window_time interval DEFAULT NULL, window_rows bigint DEFAULT NULL,
    retain interval DEFAULT NULL, retain_column text DEFAULT NULL, reset text[] DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_alter_query';
COMMENT ON FUNCTION dsqos.alter_query IS
    'Changes the SQL, owner, window or retention of a query while it runs.';

CREATE FUNCTION dsqos.backfill(name text, sql text, stream regclass DEFAULT NULL)
RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_backfill';
COMMENT ON FUNCTION dsqos.backfill IS
    'Feeds the rows of a SELECT to one query, in this transaction, and returns their number.';

CREATE FUNCTION dsqos.add_sampling_variance(variance float8, x float8, weight float8)
RETURNS float8 LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
AS 'MODULE_PATHNAME', 'dsqos_add_sampling_variance';
COMMENT ON FUNCTION dsqos.add_sampling_variance IS 'The transition function of standard_error.';

CREATE AGGREGATE dsqos.standard_error(x float8, weight float8) (
    stype = float8, initcond = '0', sfunc = dsqos.add_sampling_variance,
    combinefunc = pg_catalog.float8pl, finalfunc = pg_catalog.dsqrt, parallel = safe);
COMMENT ON AGGREGATE dsqos.standard_error(float8, float8) IS
    'The standard error of sum(x * weight) as an estimate of the sum before shedding.';

CREATE FUNCTION dsqos.follow_view_owner()
RETURNS event_trigger LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_follow_view_owner';
COMMENT ON FUNCTION dsqos.follow_view_owner IS
    'Gives a query to whoever has just been given its view.';

CREATE EVENT TRIGGER dsqos_follow_view_owner ON ddl_command_end
WHEN TAG IN ('ALTER VIEW', 'ALTER TABLE') EXECUTE FUNCTION dsqos.follow_view_owner();
ALTER EVENT TRIGGER dsqos_follow_view_owner ENABLE ALWAYS;

-- What views' tables, indexes and definitions are made of.  Dumps name these.

CREATE TYPE dsqos.state;

CREATE FUNCTION dsqos.state_in(cstring)
RETURNS dsqos.state LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_state_in';
COMMENT ON FUNCTION dsqos.state_in IS 'Reads a dsqos.state as text, for a restore.';

CREATE FUNCTION dsqos.state_out(dsqos.state)
RETURNS cstring LANGUAGE internal STABLE STRICT PARALLEL SAFE AS 'byteaout';
COMMENT ON FUNCTION dsqos.state_out IS 'Writes a dsqos.state as text.';

CREATE FUNCTION dsqos.state_recv(internal)
RETURNS dsqos.state LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_state_recv';
COMMENT ON FUNCTION dsqos.state_recv IS 'Reads a dsqos.state as bytes, for a restore.';

CREATE FUNCTION dsqos.state_send(dsqos.state)
RETURNS bytea LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteasend';
COMMENT ON FUNCTION dsqos.state_send IS 'Writes a dsqos.state as bytes.';

CREATE TYPE dsqos.state (
    input = dsqos.state_in, output = dsqos.state_out,
    receive = dsqos.state_recv, send = dsqos.state_send, storage = extended);
COMMENT ON TYPE dsqos.state IS 'The serialized state of an aggregate, stamped with its format.';

CREATE FUNCTION dsqos.finish_state(
    query integer, column_number integer, state "any", result_type anyelement)
RETURNS anyelement LANGUAGE c STABLE COST 10 AS 'MODULE_PATHNAME', 'dsqos_finish_state';
COMMENT ON FUNCTION dsqos.finish_state IS 'The result of an aggregate, from its stored state.';

CREATE FUNCTION dsqos.finish_states_step(internal, integer, integer, "any", anyelement)
RETURNS internal LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'dsqos_finish_states_step';
COMMENT ON FUNCTION dsqos.finish_states_step IS 'The transition function of finish_states.';

CREATE FUNCTION dsqos.finish_states_final(internal, integer, integer, "any", anyelement)
RETURNS anyelement LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'dsqos_finish_states_final';
COMMENT ON FUNCTION dsqos.finish_states_final IS 'The final function of finish_states.';

CREATE AGGREGATE dsqos.finish_states(integer, integer, "any", anyelement) (
    stype = internal, sspace = 256, sfunc = dsqos.finish_states_step,
    finalfunc = dsqos.finish_states_final, finalfunc_extra, finalfunc_modify = read_write);
COMMENT ON AGGREGATE dsqos.finish_states(integer, integer, "any", anyelement) IS
    'The result of an aggregate, from any number of stored states.';

CREATE AGGREGATE dsqos.sum_intervals(interval) (
    stype = interval, sfunc = pg_catalog.interval_pl, combinefunc = pg_catalog.interval_pl,
    parallel = safe);
COMMENT ON AGGREGATE dsqos.sum_intervals(interval) IS
    'sum(interval), with a state that is the same on every server version.';

CREATE FUNCTION dsqos.value_hash(anyelement)
RETURNS bigint LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_value_hash';
COMMENT ON FUNCTION dsqos.value_hash IS 'Stands in a view''s index for a value that may be long.';

CREATE FUNCTION dsqos.numbered_arrival(timestamptz)
RETURNS timestamptz LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'dsqos_numbered_arrival';
COMMENT ON FUNCTION dsqos.numbered_arrival IS 'Serves arrival_time() in a window of rows.';

-- Statistics. The views are open to all, and show each role what it may see.

CREATE FUNCTION dsqos.may_see(stream regclass) RETURNS boolean
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_may_see';
COMMENT ON FUNCTION dsqos.may_see IS 'Internal: whether this role may see a stream''s statistics.';

CREATE FUNCTION dsqos.may_read(stream regclass) RETURNS boolean
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_may_read';
COMMENT ON FUNCTION dsqos.may_read IS 'Internal: whether this role may read all of a stream''s rows.';

CREATE FUNCTION dsqos.query_names()
RETURNS TABLE (id integer, name text, owner regrole, visible boolean)
STABLE LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_query_names';
COMMENT ON FUNCTION dsqos.query_names IS 'Internal: the names and owners of queries.';

CREATE FUNCTION dsqos.stream_stats() RETURNS TABLE (
    stream regclass, state text, arrived bigint, processed bigint, filtered bigint, shed bigint,
    expired bigint, removed bigint, backlog bigint, missed bigint, failed bigint, rejected bigint,
    oldest_waiting interval, shed_factor float8, frequency float8, utility float8,
    rows_per_s float8, latency_p50_ms float8, latency_p99_ms float8, latency_max_ms float8,
    update_change float8, update_delta float8, update_interval interval,
    worker integer, cause text, ignored_cancel boolean, dead_pages bigint, snapshot_held interval)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_stream_stats';
COMMENT ON FUNCTION dsqos.stream_stats IS 'Internal: the source of dsqos_stats.';

CREATE FUNCTION dsqos.query_stats() RETURNS TABLE (
    name text, kind text, state text, batches bigint, rows_in bigint, rows_out bigint,
    errors bigint, last_error text, dead_letters bigint, complete_through timestamptz,
    cost_per_row_us float8)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_query_stats';
COMMENT ON FUNCTION dsqos.query_stats IS 'Internal: the source of dsqos_stats_queries.';

CREATE FUNCTION dsqos.control_samples(history boolean) RETURNS TABLE (
    at timestamptz, worker integer, pid integer, controller text, utilization float8,
    requested_utilization float8, miss_ratio float8, error float8, signal float8,
    shed_factor float8, admitting boolean)
STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_control_samples';
COMMENT ON FUNCTION dsqos.control_samples IS
    'Internal: the source of dsqos_stats_controller and dsqos_stats_history.';

CREATE FUNCTION dsqos.events()
RETURNS TABLE (id bigint, at timestamptz, kind text, stream regclass, detail text)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_events';
COMMENT ON FUNCTION dsqos.events IS 'Internal: the source of dsqos_stats_events.';

CREATE FUNCTION dsqos.reset_stats() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_reset_stats';
COMMENT ON FUNCTION dsqos.reset_stats IS
    'Zeroes the counters and latencies of the streams and queries that this role owns.';

CREATE VIEW dsqos_streams WITH (security_barrier) AS
SELECT s.stream, c.relowner::regrole AS owner, c.relpersistence = 'p' AS logged, s.paused,
       s.deadline, s.max_loss, s.priority, s.on_miss, s.channel, s.weight_column, s.batch_timeout,
       s.max_backlog, s.on_full, s.update_key, s.update_column, s.update_change, s.update_delta,
       s.update_interval, s.min_frequency, s.loss_step, s.frequency_step, s.step_mode
FROM dsqos.stream s JOIN pg_catalog.pg_class c ON c.oid = s.stream::oid
WHERE dsqos.may_see(s.stream);
COMMENT ON VIEW dsqos_streams IS 'The definition of each stream.';

CREATE VIEW dsqos_queries WITH (security_barrier) AS
SELECT n.name, CASE WHEN q.view IS NULL THEN 'action' ELSE 'view' END AS kind, n.owner,
       q.sources AS streams, q.targets, q.sql, q.window_time, q.window_rows, q.retain,
       q.retain_column, q.settings
FROM dsqos.query q JOIN dsqos.query_names() n USING (id)
WHERE n.visible;
COMMENT ON VIEW dsqos_queries IS 'The definition of each view and action.';

CREATE VIEW dsqos_stats AS
SELECT stream, t.state, s.deadline, s.priority, s.max_loss, t.arrived, t.processed, t.filtered,
       t.shed, t.expired, t.removed, t.backlog, t.missed, t.failed, t.rejected, t.oldest_waiting,
       t.shed_factor, t.frequency, t.utility, t.rows_per_s,
       t.latency_p50_ms, t.latency_p99_ms, t.latency_max_ms,
       t.update_change, t.update_delta, t.update_interval,
       t.worker, t.cause
FROM dsqos.stream_stats() t JOIN dsqos.stream s USING (stream);
COMMENT ON VIEW dsqos_stats IS 'What became of each stream''s rows, and the quality in force.';

CREATE VIEW dsqos_stats_queries AS SELECT * FROM dsqos.query_stats();
COMMENT ON VIEW dsqos_stats_queries IS 'What each query has done.';

CREATE VIEW dsqos_stats_controller AS
SELECT worker, pid, controller, utilization, requested_utilization, miss_ratio, error, signal,
       shed_factor, admitting
FROM dsqos.control_samples(false);
COMMENT ON VIEW dsqos_stats_controller IS 'Each running worker''s latest control period.';

CREATE VIEW dsqos_stats_history AS SELECT * FROM dsqos.control_samples(true);
COMMENT ON VIEW dsqos_stats_history IS 'Each worker''s recent control periods.';

CREATE VIEW dsqos_stats_events AS SELECT * FROM dsqos.events();
COMMENT ON VIEW dsqos_stats_events IS 'Recent events. Their ids are sent on the channel dsqos_events.';

-- A query's error can quote any table that its owner reads.
CREATE VIEW dsqos_dead_letters WITH (security_barrier) AS
SELECT n.name AS query, d.stream, d.at, d.sqlstate,
       CASE WHEN d.query_id = 0 OR n.visible THEN d.message END AS message, d.payload, d.id
FROM dsqos.dead_letter d LEFT JOIN dsqos.query_names() n ON n.id = d.query_id
WHERE dsqos.may_read(d.stream);
COMMENT ON VIEW dsqos_dead_letters IS 'Rows that made a query fail, and payloads that could not be stored.';

GRANT SELECT ON dsqos_streams, dsqos_queries, dsqos_stats, dsqos_stats_queries,
    dsqos_stats_controller, dsqos_stats_history, dsqos_stats_events, dsqos_dead_letters TO PUBLIC;
-- Reservations and the monitor's histograms. The C code reads the tables by column position.

CREATE TABLE dsqos.reservation (
    stream regclass PRIMARY KEY,
    rate float8 NOT NULL,
    jitter interval NOT NULL,
    paced boolean NOT NULL,
    granted_at timestamptz NOT NULL
);

-- The measurements that a reservation was granted on, for enforcing it after a restart.
CREATE TABLE dsqos.reservation_stage (
    stream regclass,
    step integer,
    stage regclass NOT NULL,
    level integer NOT NULL,
    deadline interval NOT NULL,
    reach float8 NOT NULL,
    fixed_us float8 NOT NULL,
    row_us float8 NOT NULL,
    PRIMARY KEY (stream, step)
);

SELECT pg_catalog.pg_extension_config_dump('dsqos.reservation', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.reservation_stage', '');

CREATE FUNCTION dsqos.negotiate(
    stream regclass, rate float8, jitter interval, paced boolean DEFAULT false,
    OUT granted boolean, OUT cpu_share float8, OUT period interval, OUT batch_rows bigint,
    OUT buffer_rows bigint, OUT delay_bound interval, OUT offered_rate float8, OUT reason text)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_negotiate';
COMMENT ON FUNCTION dsqos.negotiate IS
    'Says whether a rate can be guaranteed to a stream, and on what terms. Takes nothing.';

CREATE FUNCTION dsqos.reserve(
    stream regclass, rate float8, jitter interval, paced boolean DEFAULT false,
    OUT granted boolean, OUT cpu_share float8, OUT period interval, OUT batch_rows bigint,
    OUT buffer_rows bigint, OUT delay_bound interval, OUT offered_rate float8, OUT reason text)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_reserve';
COMMENT ON FUNCTION dsqos.reserve IS
    'Negotiates, and takes the reservation if it is granted. Needs GRANT EXECUTE.';
REVOKE ALL ON FUNCTION dsqos.reserve FROM PUBLIC;

CREATE FUNCTION dsqos.release(stream regclass) RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_release';
COMMENT ON FUNCTION dsqos.release IS 'Gives back a stream''s reservation. False if it had none.';

CREATE FUNCTION dsqos.histogram(stream regclass, column_name text, buckets integer DEFAULT 20)
RETURNS TABLE (kind text, low text, high text, distinct_values bigint, sampled bigint, share float8)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_histogram';
COMMENT ON FUNCTION dsqos.histogram IS 'The distribution of a column''s recent values, from a sample.';

CREATE FUNCTION dsqos.reservation_stats() RETURNS TABLE (
    stream regclass, rate float8, jitter interval, cpu_share float8, buffer_rows bigint,
    delay_bound interval, steady boolean, overflows bigint, underflows bigint, adaptations bigint,
    robustness float8, state text, paced boolean, period interval, declared_rate float8,
    guaranteed_rate float8, claimed_share float8)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_reservation_stats';
COMMENT ON FUNCTION dsqos.reservation_stats IS 'Internal: the source of dsqos_stats_reservations.';

CREATE VIEW dsqos_stats_reservations AS SELECT * FROM dsqos.reservation_stats();
COMMENT ON VIEW dsqos_stats_reservations IS 'Each reservation''s terms, state and robustness.';
GRANT SELECT ON dsqos_stats_reservations TO PUBLIC;

-- Health

CREATE FUNCTION dsqos.worker_states()
RETURNS TABLE (worker integer, running boolean, no_slot boolean, preloaded boolean)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_worker_states';
COMMENT ON FUNCTION dsqos.worker_states IS 'Internal: whether each worker runs, for dsqos.health().';

-- Each check is a list of findings, and is ok when it has none.
CREATE FUNCTION dsqos.health() RETURNS TABLE (name text, ok boolean, detail text, hint text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp
BEGIN ATOMIC
WITH streams AS MATERIALIZED (
    SELECT t.*, s.max_backlog, s.channel
    FROM dsqos.stream_stats() t JOIN dsqos_streams s USING (stream)
), workers AS MATERIALIZED (
    SELECT * FROM dsqos.worker_states() WHERE (SELECT count(*) FROM streams) >= 0
), checks (place, name, hint) AS (VALUES
    (1, 'worker', 'Call dsqos.start(), and read the server log if the worker does not stay.'),
    (2, 'worker_slots', 'Raise max_worker_processes and restart the server, or lower dsqos.workers.'),
    (3, 'preloaded', 'Add dsqos to shared_preload_libraries, or call dsqos.start() after each restart.'),
    (4, 'failed_queries', 'Mend the query, then call dsqos.retry().'),
    (5, 'dead_letters', 'Read dsqos_dead_letters, then call dsqos.retry() or dsqos.discard().'),
    (6, 'full_streams', 'Resume or unblock the stream, allow a max_loss, or raise its max_backlog.'),
    (7, 'unread_streams', 'Create a view or an action on the stream, or drop it.'),
    (8, 'blocked_streams', 'End the transaction that holds the lock, or mend the query. dsqos_stats_queries has its last error.'),
    (9, 'cancellation', 'Stop the query''s functions from catching query_canceled, or drop the query.'),
    (10, 'old_snapshot', 'End the oldest transaction. A prepared transaction or a replication slot can also hold a snapshot.'),
    (11, 'arrival_index', 'Call dsqos.attach_stream(stream, if_not_exists => true) to put it back.')
), findings (name, detail) AS (
    SELECT 'worker', format('worker %s is not running', worker) FROM workers
    WHERE NOT running AND NOT pg_is_in_recovery() AND EXISTS (SELECT FROM streams)
    UNION ALL
    SELECT 'worker_slots', format('max_worker_processes has no free slot for worker %s', worker)
    FROM workers WHERE no_slot
    UNION ALL
    SELECT 'preloaded', 'dsqos is not preloaded, so after a restart nothing runs or listens until a stream is used'
    FROM workers WHERE worker = 0 AND NOT preloaded
    UNION ALL
    SELECT CASE state WHEN 'failed' THEN 'failed_queries' ELSE 'dead_letters' END,
           format('query %s has %s dead letters: %s', q.name, dead_letters, last_error)
    FROM dsqos.query_stats() q WHERE state = 'failed' OR dead_letters > 0
    UNION ALL
    SELECT 'dead_letters', format('stream %s is held: %s', stream, cause) FROM streams
    WHERE state = 'held' AND cause <> 'no query reads it'
    UNION ALL
    SELECT 'full_streams', format('stream %s is full, with %s rows waiting', stream, backlog)
    FROM streams WHERE backlog >= max_backlog
    UNION ALL
    SELECT 'unread_streams', format('stream %s has no query, and %s rows are waiting', stream, backlog)
    FROM streams WHERE cause = 'no query reads it' AND backlog > 0
    UNION ALL
    SELECT 'blocked_streams', format('stream %s is blocked: %s', stream, cause)
    FROM streams WHERE state = 'blocked'
    UNION ALL
    SELECT 'blocked_streams',
           format('process %s has restored streams, which wait until it disconnects or calls dsqos.start()', pid)
    FROM pg_locks JOIN pg_database d ON d.oid = database
    WHERE locktype = 'advisory' AND objsubid = 23811 AND mode = 'RowExclusiveLock'
      AND datname = current_database() AND pid <> pg_backend_pid()
    UNION ALL
    SELECT 'cancellation', format('a query on stream %s ignores cancellation', stream)
    FROM streams WHERE ignored_cancel
    UNION ALL
    SELECT 'old_snapshot',
           format('an old snapshot keeps %s of stream %s from being reused',
                  pg_size_pretty(dead_pages * current_setting('block_size')::bigint), stream)
           || coalesce((SELECT format(' (the oldest session is process %s)', pid)
                        FROM pg_stat_activity
                        WHERE datname = current_database() AND pid <> pg_backend_pid()
                          AND coalesce(backend_xmin, backend_xid) IS NOT NULL
                        ORDER BY greatest(age(backend_xmin), age(backend_xid)) DESC LIMIT 1), '')
    FROM streams WHERE snapshot_held > '2 s'
    UNION ALL
    SELECT 'arrival_index', format('stream %s has lost its dsqos index, so its rows are found late', stream)
    FROM streams WHERE stream::oid NOT IN (
        SELECT indrelid FROM pg_index JOIN pg_class c ON c.oid = indexrelid
        JOIN pg_am a ON a.oid = c.relam WHERE amname = 'dsqos')
)
SELECT c.name, count(f.detail) = 0,
       array_to_string((array_agg(f.detail ORDER BY f.detail))[:10], '; ')
           || CASE WHEN count(f.detail) > 10 THEN format('; and %s more', count(f.detail) - 10)
                   WHEN count(f.detail) > 0 THEN '' END,
       CASE WHEN count(f.detail) > 0 THEN c.hint END
FROM checks c LEFT JOIN findings f ON f.name = c.name
GROUP BY c.place, c.name, c.hint ORDER BY c.place;
END;
COMMENT ON FUNCTION dsqos.health IS 'A row for each check: what is wrong, and what to do about it.';

-- Following ordinary DDL. These come last, so that they do not fire for this script.

CREATE FUNCTION dsqos.on_drop() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_on_drop';
COMMENT ON FUNCTION dsqos.on_drop IS 'Internal: forgets the streams and queries that DROP removes.';

CREATE FUNCTION dsqos.on_alter() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_on_alter';
COMMENT ON FUNCTION dsqos.on_alter IS 'Internal: follows renames, and checks an altered stream''s options.';

CREATE FUNCTION dsqos.on_restore() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_on_restore';
COMMENT ON FUNCTION dsqos.on_restore IS 'Internal: keeps the workers off a stream until its restore has ended.';

-- dsqos itself writes the table directly, which fires no trigger.
CREATE TRIGGER restored AFTER INSERT ON dsqos.stream FOR EACH ROW EXECUTE FUNCTION dsqos.on_restore();
ALTER TABLE dsqos.stream ENABLE ALWAYS TRIGGER restored;

CREATE EVENT TRIGGER dsqos_on_drop ON sql_drop EXECUTE FUNCTION dsqos.on_drop();
CREATE EVENT TRIGGER dsqos_on_alter ON ddl_command_end
    WHEN tag IN ('ALTER TABLE', 'ALTER SCHEMA') EXECUTE FUNCTION dsqos.on_alter();
ALTER EVENT TRIGGER dsqos_on_drop ENABLE ALWAYS;
ALTER EVENT TRIGGER dsqos_on_alter ENABLE ALWAYS;
