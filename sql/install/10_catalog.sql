\echo Use "CREATE EXTENSION dsqos" to load this file. \quit

CREATE SCHEMA dsqos;
COMMENT ON SCHEMA dsqos IS 'The functions of dsqos. GRANT USAGE opens them to a role.';

CREATE SCHEMA dsqos_store;
COMMENT ON SCHEMA dsqos_store IS 'Definitions, windows and stored results of dsqos queries.';

-- The library binds columns by name. A new column needs a default or must allow NULL, so that
-- an earlier version's dump restores.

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
    step_mode text NOT NULL,
    keep_if text,
    fair_key text[],
    size_column text,
    shed_key text[],
    dedup_key text[],
    dedup_within interval,
    event_time text,
    grace interval,
    watermark text,
    time_zone text, -- in which an event_time without one is read
    changes_of regclass, -- the view of a change stream
    changes text[]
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
    layout integer NOT NULL DEFAULT 1, -- the rules by which its stored state was laid out
    close_column text,
    close_after interval,
    session_gap interval,
    by_event_time boolean NOT NULL DEFAULT false,
    holds_rows boolean NOT NULL DEFAULT false, -- until the watermark passes them
    change_streams regclass[],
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
    released boolean NOT NULL DEFAULT false, -- it failed after the watermark had passed it
    PRIMARY KEY (stream, query_id, id)
);

-- Compressing the largest rows would take many seconds, which cannot be cancelled.
ALTER TABLE dsqos.dead_letter ALTER payload SET STORAGE EXTERNAL;

-- Holds a row from the first start of a worker until a crash.
CREATE UNLOGGED TABLE dsqos.crash_marker (intact boolean NOT NULL);

-- Holds one row once a stream has had a shed_key. Its draws come from this.
CREATE TABLE dsqos.shed_seed (seed bigint NOT NULL);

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

-- One call a statement: each call updates the extension's row.
SELECT pg_catalog.pg_extension_config_dump('dsqos.stream', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.query_id', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.query', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.query_source', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.dead_letter_id', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.dead_letter', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.shed_seed', '');
SELECT pg_catalog.pg_extension_config_dump('dsqos.passed_key', '');
