
-- Health

CREATE FUNCTION dsqos.worker_states()
RETURNS TABLE (worker integer, running boolean, no_slot boolean, preloaded boolean)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_worker_states';
COMMENT ON FUNCTION dsqos.worker_states IS 'Internal: whether each worker runs.';

-- The search path makes the findings name streams and queries with their schemas.
CREATE FUNCTION dsqos.health() RETURNS TABLE (name text, ok boolean, detail text, hint text)
LANGUAGE c SET search_path = pg_catalog, pg_temp AS 'MODULE_PATHNAME', 'dsqos_health';
COMMENT ON FUNCTION dsqos.health IS 'A row for each check: what is wrong, and what to do about it.';
