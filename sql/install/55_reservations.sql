-- Reservations and the monitor's histograms.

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
