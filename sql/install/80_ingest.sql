
-- JSON payloads in the caller's transaction

CREATE FUNCTION dsqos.ingest(stream regclass, payloads text[]) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_ingest';
COMMENT ON FUNCTION dsqos.ingest IS
    'Stores JSON payloads as rows, and keeps bad ones as dead letters. Returns the rows stored.';
