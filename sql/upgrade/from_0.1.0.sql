\echo Use "ALTER EXTENSION dsqos UPDATE" to load this file. \quit

-- Other sessions lock these relations in any order, so waiting for one while holding another could
-- deadlock. Take all that this script alters at once, and let go well before deadlock_timeout.
-- The last attempt waits for as long as the caller's lock_timeout allows.
DO $$
DECLARE
    callers_timeout text := pg_catalog.current_setting('lock_timeout');
BEGIN
    FOR attempts_left IN REVERSE 50..0 LOOP
        BEGIN
            PERFORM pg_catalog.set_config('lock_timeout',
                CASE WHEN attempts_left > 0 THEN '100ms' ELSE callers_timeout END, true);
            -- These only lock. LOCK would also take all that a view reads, pg_class included.
            ALTER VIEW dsqos_stats RESET (check_option);
            ALTER VIEW dsqos_streams RESET (check_option);
            ALTER VIEW dsqos_queries RESET (check_option);
            ALTER VIEW dsqos_stats_queries RESET (check_option);
            LOCK dsqos.stream, dsqos.query, dsqos.dead_letter;
            EXIT;
        EXCEPTION WHEN lock_not_available THEN
            IF attempts_left = 0 THEN
                RAISE;
            END IF;
            PERFORM pg_catalog.pg_sleep(0.05);
        END;
    END LOOP;
    PERFORM pg_catalog.set_config('lock_timeout', callers_timeout, true);
END $$;

ALTER TABLE dsqos.query
    ADD COLUMN layout integer NOT NULL DEFAULT 1,
    ADD COLUMN close_column text,
    ADD COLUMN close_after interval,
    ADD COLUMN session_gap interval,
    ADD COLUMN by_event_time boolean NOT NULL DEFAULT false,
    ADD COLUMN holds_rows boolean NOT NULL DEFAULT false,
    ADD COLUMN change_streams regclass[];

COMMENT ON FUNCTION dsqos.worker_states IS 'Internal: whether each worker runs.';

CREATE OR REPLACE FUNCTION dsqos.health() RETURNS TABLE (name text, ok boolean, detail text, hint text)
LANGUAGE c SET search_path = pg_catalog, pg_temp AS 'MODULE_PATHNAME', 'dsqos_health';

COMMENT ON FUNCTION dsqos.numbered_arrival IS 'Unused. Dumps made by 0.1.0 may hold grants on it.';

CREATE FUNCTION dsqos.query_sql(id integer) RETURNS text
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_query_sql';
COMMENT ON FUNCTION dsqos.query_sql IS 'Internal: a query''s statement, with the names of today.';

CREATE OR REPLACE VIEW dsqos_queries WITH (security_barrier) AS
SELECT n.name, CASE WHEN q.view IS NULL THEN 'action' ELSE 'view' END AS kind, n.owner,
       ARRAY(SELECT coalesce((SELECT v.view FROM dsqos.query v, pg_catalog.pg_class c
                              WHERE source = ANY (v.change_streams) AND c.oid = source::oid
                                AND c.relnamespace::regnamespace::text = 'dsqos_store'), source)
             FROM pg_catalog.unnest(q.sources) source) AS streams, -- a view, for the input from it
       q.targets, dsqos.query_sql(id) AS sql, q.window_time,
       q.window_rows, q.retain, q.retain_column, q.settings, q.close_column, q.close_after,
       q.session_gap
FROM dsqos.query q JOIN dsqos.query_names() n USING (id)
WHERE n.visible;

CREATE FUNCTION dsqos.before_drop_extension() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_before_drop_extension';
COMMENT ON FUNCTION dsqos.before_drop_extension IS 'Internal: locks the streams before dsqos is dropped.';
CREATE EVENT TRIGGER dsqos_before_drop_extension ON ddl_command_start
    WHEN tag IN ('DROP EXTENSION') EXECUTE FUNCTION dsqos.before_drop_extension();
ALTER EVENT TRIGGER dsqos_before_drop_extension ENABLE ALWAYS;

COMMENT ON FUNCTION dsqos.query_stats IS 'Unused. Dumps made by 0.1.0 may name it.';

CREATE FUNCTION dsqos.query_counts() RETURNS TABLE (
    name text, kind text, state text, batches bigint, rows_in bigint, rows_out bigint,
    errors bigint, last_error text, dead_letters bigint, complete_through timestamptz,
    cost_per_row_us float8, hidden bigint, stragglers bigint, watermark timestamptz)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_query_stats';
COMMENT ON FUNCTION dsqos.query_counts IS 'Internal: the source of dsqos_stats_queries.';
CREATE OR REPLACE VIEW dsqos_stats_queries AS SELECT * FROM dsqos.query_counts();

CREATE FUNCTION dsqos.guard_ddl() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_guard_ddl';
COMMENT ON FUNCTION dsqos.guard_ddl IS 'Internal: refuses DDL that would break a stream or a query.';

CREATE EVENT TRIGGER dsqos_guard ON ddl_command_start EXECUTE FUNCTION dsqos.guard_ddl();
CREATE EVENT TRIGGER dsqos_on_publish ON ddl_command_end
    WHEN tag IN ('CREATE PUBLICATION', 'ALTER PUBLICATION') EXECUTE FUNCTION dsqos.guard_ddl();
ALTER EVENT TRIGGER dsqos_guard ENABLE ALWAYS;
ALTER EVENT TRIGGER dsqos_on_publish ENABLE ALWAYS;

CREATE FUNCTION dsqos.latest_step(anyelement, anyelement)
RETURNS anyelement LANGUAGE sql IMMUTABLE PARALLEL SAFE AS 'SELECT $2';
COMMENT ON FUNCTION dsqos.latest_step IS 'The transition function of latest.';

CREATE AGGREGATE dsqos.latest(anyelement) (stype = anyelement, sfunc = dsqos.latest_step);
COMMENT ON AGGREGATE dsqos.latest(anyelement) IS 'Internal: the last value that it is given.';

-- Compressing the largest rows would take many seconds, which cannot be cancelled.
ALTER TABLE dsqos.dead_letter ALTER payload SET STORAGE EXTERNAL;
ALTER TABLE dsqos.dead_letter ADD released boolean NOT NULL DEFAULT false;

-- Options of streams

ALTER TABLE dsqos.stream
    ADD COLUMN keep_if text,
    ADD COLUMN fair_key text[],
    ADD COLUMN size_column text,
    ADD COLUMN shed_key text[],
    ADD COLUMN dedup_key text[],
    ADD COLUMN dedup_within interval,
    ADD COLUMN event_time text,
    ADD COLUMN grace interval,
    ADD COLUMN watermark text,
    ADD COLUMN time_zone text,
    ADD COLUMN changes_of regclass,
    ADD COLUMN changes text[];

CREATE OR REPLACE VIEW dsqos_streams WITH (security_barrier) AS
SELECT s.stream, c.relowner::regrole AS owner, c.relpersistence = 'p' AS logged, s.paused,
       s.deadline, s.max_loss, s.priority, s.on_miss, s.channel, s.weight_column, s.batch_timeout,
       s.max_backlog, s.on_full, s.update_key, s.update_column, s.update_change, s.update_delta,
       s.update_interval, s.min_frequency, s.loss_step, s.frequency_step, s.step_mode,
       s.keep_if, s.fair_key, s.size_column, s.shed_key, s.dedup_key, s.dedup_within,
       s.event_time, s.grace,
       CASE WHEN s.event_time IS NOT NULL THEN coalesce(s.watermark, 'live') END AS watermark,
       s.changes_of, s.changes
FROM dsqos.stream s JOIN pg_catalog.pg_class c ON c.oid = s.stream::oid
WHERE dsqos.may_see(s.stream);

CREATE FUNCTION dsqos.new_create_stream(
    name text, columns text, logged boolean = false,
    deadline interval = NULL, max_loss float8 = NULL, priority float8 = NULL,
    on_miss text = NULL, channel text = NULL, weight_column text = NULL,
    batch_timeout interval = NULL, max_backlog bigint = NULL, on_full text = NULL,
    update_key text[] = NULL, update_column text = NULL, update_change float8 = NULL,
    update_delta float8 = NULL, update_interval interval = NULL, min_frequency float8 = NULL,
    loss_step float8 = NULL, frequency_step float8 = NULL, step_mode text = NULL,
    if_not_exists boolean = false,
    keep_if text = NULL, fair_key text[] = NULL, size_column text = NULL, shed_key text[] = NULL,
    dedup_key text[] = NULL, dedup_within interval = NULL,
    event_time text = NULL, grace interval = NULL, watermark text = NULL)
RETURNS regclass LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_create_stream';

CREATE FUNCTION dsqos.new_attach_stream(
    relation regclass,
    deadline interval = NULL, max_loss float8 = NULL, priority float8 = NULL,
    on_miss text = NULL, channel text = NULL, weight_column text = NULL,
    batch_timeout interval = NULL, max_backlog bigint = NULL, on_full text = NULL,
    update_key text[] = NULL, update_column text = NULL, update_change float8 = NULL,
    update_delta float8 = NULL, update_interval interval = NULL, min_frequency float8 = NULL,
    loss_step float8 = NULL, frequency_step float8 = NULL, step_mode text = NULL,
    if_not_exists boolean = false,
    keep_if text = NULL, fair_key text[] = NULL, size_column text = NULL, shed_key text[] = NULL,
    dedup_key text[] = NULL, dedup_within interval = NULL,
    event_time text = NULL, grace interval = NULL, watermark text = NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_attach_stream';

CREATE FUNCTION dsqos.new_alter_stream(
    stream regclass,
    deadline interval = NULL, max_loss float8 = NULL, priority float8 = NULL,
    on_miss text = NULL, channel text = NULL, weight_column text = NULL,
    batch_timeout interval = NULL, max_backlog bigint = NULL, on_full text = NULL,
    update_key text[] = NULL, update_column text = NULL, update_change float8 = NULL,
    update_delta float8 = NULL, update_interval interval = NULL, min_frequency float8 = NULL,
    loss_step float8 = NULL, frequency_step float8 = NULL, step_mode text = NULL,
    reset text[] = NULL,
    keep_if text = NULL, fair_key text[] = NULL, size_column text = NULL, shed_key text[] = NULL,
    dedup_key text[] = NULL, dedup_within interval = NULL,
    event_time text = NULL, grace interval = NULL, watermark text = NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_alter_stream';

CREATE FUNCTION dsqos.new_create_view(
    name text, sql text, window_time interval DEFAULT NULL, window_rows bigint DEFAULT NULL,
    retain interval DEFAULT NULL, retain_column text DEFAULT NULL,
    if_not_exists boolean DEFAULT false,
    close_column text DEFAULT NULL, close_after interval DEFAULT NULL,
    session_gap interval DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_create_view';

CREATE FUNCTION dsqos.new_alter_query(
    name text, sql text DEFAULT NULL, results text DEFAULT 'keep', owner regrole DEFAULT NULL,
    window_time interval DEFAULT NULL, window_rows bigint DEFAULT NULL,
    retain interval DEFAULT NULL, retain_column text DEFAULT NULL, reset text[] DEFAULT NULL,
    close_column text DEFAULT NULL, close_after interval DEFAULT NULL,
    session_gap interval DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_alter_query';

-- No DDL adds arguments to a function. Dropping one would lose its grants, and be refused if a
-- user's object depends on it. So each keeps its OID, and takes the new one's arguments.
UPDATE pg_catalog.pg_proc kept
SET (pronargs, pronargdefaults, proargtypes, proargnames, proargdefaults) =
    (longer.pronargs, longer.pronargdefaults, longer.proargtypes, longer.proargnames, longer.proargdefaults)
FROM pg_catalog.pg_proc longer, pg_catalog.pg_depend member, pg_catalog.pg_extension extension
WHERE longer.oid IN ('dsqos.new_create_stream'::regproc, 'dsqos.new_attach_stream'::regproc,
                     'dsqos.new_alter_stream'::regproc, 'dsqos.new_create_view'::regproc,
                     'dsqos.new_alter_query'::regproc)
  AND kept.pronamespace = longer.pronamespace AND 'new_' || kept.proname = longer.proname
  AND member.classid = 'pg_catalog.pg_proc'::regclass AND member.objid = kept.oid
  AND member.deptype = 'e' AND member.refobjid = extension.oid AND extension.extname = 'dsqos';

DROP FUNCTION dsqos.new_create_stream, dsqos.new_attach_stream, dsqos.new_alter_stream,
    dsqos.new_create_view, dsqos.new_alter_query;

-- Holds one row once a stream has had a shed_key. Its draws come from this.
CREATE TABLE dsqos.shed_seed (seed bigint NOT NULL);
SELECT pg_catalog.pg_extension_config_dump('dsqos.shed_seed', '');

CREATE FUNCTION dsqos.joint_weight(VARIADIC "any")
RETURNS float8
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_joint_weight';
COMMENT ON FUNCTION dsqos.joint_weight IS
    'Internal: the weight of joined rows, some of which may share the draw of a shed_key.';

-- The keys that deduplication has passed. A hash is only a way to find them.
CREATE TABLE dsqos.passed_key (
    stream regclass NOT NULL,
    hash bigint NOT NULL,
    arrived_at timestamptz NOT NULL,
    types text NOT NULL,
    key text[] NOT NULL
);
CREATE INDEX passed_key_hash ON dsqos.passed_key (stream, hash, arrived_at);
CREATE INDEX passed_key_arrival ON dsqos.passed_key (stream, arrived_at, hash);

SELECT pg_catalog.pg_extension_config_dump('dsqos.passed_key', '');

COMMENT ON FUNCTION dsqos.stream_stats IS 'Internal: stream_counts, without its last columns.';

CREATE FUNCTION dsqos.stream_counts() RETURNS TABLE (
    stream regclass, state text, arrived bigint, processed bigint, filtered bigint, shed bigint,
    expired bigint, removed bigint, backlog bigint, missed bigint, failed bigint, rejected bigint,
    oldest_waiting interval, shed_factor float8, frequency float8, utility float8,
    rows_per_s float8, latency_p50_ms float8, latency_p99_ms float8, latency_max_ms float8,
    update_change float8, update_delta float8, update_interval interval,
    worker integer, cause text, ignored_cancel boolean, dead_pages bigint, snapshot_held interval,
    duplicates bigint, watermark timestamptz, watermark_stalled interval, future_rows bigint,
    stall_cause text)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_stream_stats';
COMMENT ON FUNCTION dsqos.stream_counts IS 'Internal: the source of dsqos_stats.';

CREATE OR REPLACE VIEW dsqos_stats AS
SELECT stream, t.state, s.deadline, s.priority, s.max_loss, t.arrived, t.processed, t.filtered,
       t.shed, t.expired, t.removed, t.backlog, t.missed, t.failed, t.rejected, t.oldest_waiting,
       t.shed_factor, t.frequency, t.utility, t.rows_per_s,
       t.latency_p50_ms, t.latency_p99_ms, t.latency_max_ms,
       t.update_change, t.update_delta, t.update_interval,
       t.worker, t.cause, t.duplicates, t.watermark, t.watermark_stalled, t.future_rows,
       t.stall_cause
FROM dsqos.stream_counts() t JOIN dsqos.stream s USING (stream);
