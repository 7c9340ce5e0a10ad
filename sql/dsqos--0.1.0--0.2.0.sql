\echo Use "ALTER EXTENSION dsqos UPDATE" to load this file. \quit

ALTER TABLE dsqos.query ADD COLUMN layout integer NOT NULL DEFAULT 1;

COMMENT ON FUNCTION dsqos.worker_states IS 'Internal: whether each worker runs.';

CREATE OR REPLACE FUNCTION dsqos.health() RETURNS TABLE (name text, ok boolean, detail text, hint text)
LANGUAGE c SET search_path = pg_catalog, pg_temp AS 'MODULE_PATHNAME', 'dsqos_health';

COMMENT ON FUNCTION dsqos.numbered_arrival IS 'Unused. Dumps made by 0.1.0 may hold grants on it.';

CREATE FUNCTION dsqos.query_sql(id integer) RETURNS text
STABLE STRICT LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_query_sql';
COMMENT ON FUNCTION dsqos.query_sql IS 'Internal: a query''s statement, with the names of today.';

CREATE OR REPLACE VIEW dsqos_queries WITH (security_barrier) AS
SELECT n.name, CASE WHEN q.view IS NULL THEN 'action' ELSE 'view' END AS kind, n.owner,
       q.sources AS streams, q.targets, dsqos.query_sql(id) AS sql, q.window_time,
       q.window_rows, q.retain, q.retain_column, q.settings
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
    cost_per_row_us float8, hidden bigint)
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
