
-- Watermarks and stragglers

-- A row for each stream with event_time that has had a row, or has been advanced.
CREATE TABLE dsqos.stream_time (
    stream regclass PRIMARY KEY,
    watermark timestamptz NOT NULL,
    latest timestamptz NOT NULL -- of the rows taken, those of an unfinished transaction too
);

-- A row for each query that has acted on a watermark, or has had a straggler.
CREATE TABLE dsqos.query_time (
    query_id integer PRIMARY KEY,
    watermark timestamptz NOT NULL,
    first_straggler bigint NOT NULL,
    next_straggler bigint NOT NULL
);

-- Calls of advance_watermark() that may not have taken effect yet.
CREATE TABLE dsqos.watermark_advance (stream regclass NOT NULL, to_time timestamptz NOT NULL);
CREATE INDEX watermark_advance_stream ON dsqos.watermark_advance (stream);

CREATE TABLE dsqos.straggler (
    query_id integer NOT NULL,
    number bigint NOT NULL,
    stream regclass NOT NULL,
    at timestamptz NOT NULL,
    watermark timestamptz NOT NULL,
    payload text,
    PRIMARY KEY (query_id, number)
);

SELECT pg_catalog.pg_extension_config_dump('dsqos.stream_time', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.query_time', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.watermark_advance', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.straggler', '');

CREATE FUNCTION dsqos.watermark(stream regclass) RETURNS timestamptz
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_watermark';
COMMENT ON FUNCTION dsqos.watermark IS 'The time up to which a stream''s rows are taken to have come.';

CREATE FUNCTION dsqos.advance_watermark(stream regclass, to_time timestamptz) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_advance_watermark';
COMMENT ON FUNCTION dsqos.advance_watermark IS
    'Moves a watermark forward at commit, behind the rows already committed.';

CREATE FUNCTION dsqos.query_watermark(query integer) RETURNS timestamptz
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'dsqos_query_watermark';
COMMENT ON FUNCTION dsqos.query_watermark IS 'Internal: the watermark that a view slides by.';

-- Its cost puts it after a query's own conditions.
CREATE FUNCTION dsqos.is_on_time(final_at timestamptz, arrival timestamptz, "position" bigint)
RETURNS boolean LANGUAGE c STABLE COST 1000 AS 'MODULE_PATHNAME', 'dsqos_is_on_time';
COMMENT ON FUNCTION dsqos.is_on_time IS 'Internal: sets a row aside if its result is final.';

CREATE VIEW dsqos_stragglers WITH (security_barrier) AS
SELECT n.name AS query, s.stream, nullif(s.at, '-infinity') AS at,
       nullif(s.watermark, '-infinity') AS watermark, s.payload
FROM dsqos.straggler s JOIN dsqos.query_names() n ON n.id = s.query_id
WHERE dsqos.may_read(s.stream);
COMMENT ON VIEW dsqos_stragglers IS 'The latest rows that came after their result was final, or had no time.';
GRANT SELECT ON dsqos_stragglers TO PUBLIC;
