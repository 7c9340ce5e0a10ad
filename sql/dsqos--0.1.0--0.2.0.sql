\echo Use "ALTER EXTENSION dsqos UPDATE" to load this file. \quit

ALTER TABLE dsqos.query ADD COLUMN layout integer NOT NULL DEFAULT 1;

COMMENT ON FUNCTION dsqos.worker_states IS 'Internal: whether each worker runs.';

CREATE OR REPLACE FUNCTION dsqos.health() RETURNS TABLE (name text, ok boolean, detail text, hint text)
LANGUAGE c SET search_path = pg_catalog, pg_temp AS 'MODULE_PATHNAME', 'dsqos_health';

COMMENT ON FUNCTION dsqos.numbered_arrival IS 'Unused. Dumps made by 0.1.0 may hold grants on it.';
