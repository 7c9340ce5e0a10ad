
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

CREATE FUNCTION dsqos.query_stats() RETURNS TABLE (
    name text, kind text, state text, batches bigint, rows_in bigint, rows_out bigint,
    errors bigint, last_error text, dead_letters bigint, complete_through timestamptz,
    cost_per_row_us float8)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_query_stats';
COMMENT ON FUNCTION dsqos.query_stats IS 'Unused. Dumps made by 0.1.0 may name it.';

CREATE FUNCTION dsqos.query_counts() RETURNS TABLE (
    name text, kind text, state text, batches bigint, rows_in bigint, rows_out bigint,
    errors bigint, last_error text, dead_letters bigint, complete_through timestamptz,
    cost_per_row_us float8, hidden bigint, stragglers bigint, watermark timestamptz)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_query_stats';
COMMENT ON FUNCTION dsqos.query_counts IS 'Internal: the source of dsqos_stats_queries.';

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
       s.update_interval, s.min_frequency, s.loss_step, s.frequency_step, s.step_mode,
       s.keep_if, s.fair_key, s.size_column, s.shed_key, s.dedup_key, s.dedup_within,
       s.event_time, s.grace,
       CASE WHEN s.event_time IS NOT NULL THEN coalesce(s.watermark, 'live') END AS watermark,
       s.changes_of, s.changes
FROM dsqos.stream s JOIN pg_catalog.pg_class c ON c.oid = s.stream::oid
WHERE dsqos.may_see(s.stream);
COMMENT ON VIEW dsqos_streams IS 'The definition of each stream.';

CREATE FUNCTION dsqos.query_sql(id integer) RETURNS text
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_query_sql';
COMMENT ON FUNCTION dsqos.query_sql IS 'Internal: a query''s statement, with the names of today.';

CREATE VIEW dsqos_queries WITH (security_barrier) AS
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
COMMENT ON VIEW dsqos_queries IS 'The definition of each view and action.';

CREATE VIEW dsqos_stats AS
SELECT stream, t.state, s.deadline, s.priority, s.max_loss, t.arrived, t.processed, t.filtered,
       t.shed, t.expired, t.removed, t.backlog, t.missed, t.failed, t.rejected, t.oldest_waiting,
       t.shed_factor, t.frequency, t.utility, t.rows_per_s,
       t.latency_p50_ms, t.latency_p99_ms, t.latency_max_ms,
       t.update_change, t.update_delta, t.update_interval,
       t.worker, t.cause, t.duplicates, t.watermark, t.watermark_stalled, t.future_rows,
       t.stall_cause
FROM dsqos.stream_counts() t JOIN dsqos.stream s USING (stream);
COMMENT ON VIEW dsqos_stats IS 'What became of each stream''s rows, and the quality in force.';

CREATE VIEW dsqos_stats_queries AS SELECT * FROM dsqos.query_counts();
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
