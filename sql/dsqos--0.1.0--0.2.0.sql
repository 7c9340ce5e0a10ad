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
