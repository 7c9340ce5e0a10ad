
CREATE FUNCTION dsqos.create_action(
    name text,
    sql text,
    window_time interval DEFAULT NULL,
    window_rows bigint DEFAULT NULL,
    if_not_exists boolean DEFAULT false)
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_create_action';
COMMENT ON FUNCTION dsqos.create_action IS
    'Runs one statement on every batch of a stream, whose name stands for the batch.';

CREATE FUNCTION dsqos.drop_query(name text, if_exists boolean DEFAULT false)
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_drop_query';
COMMENT ON FUNCTION dsqos.drop_query IS
    'Drops an action or a continuous view, with its windows and dead letters.';

CREATE FUNCTION dsqos.weight()
RETURNS float8
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_weight';
COMMENT ON FUNCTION dsqos.weight IS
    'Inside a query: how many rows this one stands for, given the rows shed.';

CREATE FUNCTION dsqos.arrival_time()
RETURNS timestamptz
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_arrival_time';
COMMENT ON FUNCTION dsqos.arrival_time IS
    'Inside a query: when this row arrived; in a join, the latest of its rows.';

CREATE FUNCTION dsqos.joint_weight(VARIADIC "any")
RETURNS float8
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_joint_weight';
COMMENT ON FUNCTION dsqos.joint_weight IS
    'Internal: the weight of joined rows, some of which may share the draw of a shed_key.';

CREATE FUNCTION dsqos.key_hash(VARIADIC "any")
RETURNS integer
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_key_hash';
COMMENT ON FUNCTION dsqos.key_hash IS
    'Internal: the hash by which the window of a join is indexed.';

CREATE FUNCTION dsqos.window_edge(own integer, own_position bigint, other integer, last boolean)
RETURNS bigint
LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'dsqos_window_edge';
COMMENT ON FUNCTION dsqos.window_edge IS
    'Internal: the first or last row of another stream that a row meets in a window of rows.';

CREATE FUNCTION dsqos.profile(name text)
RETURNS TABLE (
    stream regclass,
    step integer,
    operator text,
    cost_per_row_us float8,
    selectivity float8,
    reach float8,
    pipeline_cost_us float8)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_profile';
COMMENT ON FUNCTION dsqos.profile IS
    'A row per operator of a query: its cost per row and selectivity, from sampled batches.';
