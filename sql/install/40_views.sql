
-- Continuous views

CREATE FUNCTION dsqos.create_view(
    name text, sql text, window_time interval DEFAULT NULL, window_rows bigint DEFAULT NULL,
    retain interval DEFAULT NULL, retain_column text DEFAULT NULL,
    if_not_exists boolean DEFAULT false,
    close_column text DEFAULT NULL, close_after interval DEFAULT NULL,
    session_gap interval DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_create_view';
COMMENT ON FUNCTION dsqos.create_view IS
    'Creates a view that is kept equal to a SELECT over all the rows processed since.';

CREATE FUNCTION dsqos.alter_query(
    name text, sql text DEFAULT NULL, results text DEFAULT 'keep', owner regrole DEFAULT NULL,
    window_time interval DEFAULT NULL, window_rows bigint DEFAULT NULL,
    retain interval DEFAULT NULL, retain_column text DEFAULT NULL, reset text[] DEFAULT NULL,
    close_column text DEFAULT NULL, close_after interval DEFAULT NULL,
    session_gap interval DEFAULT NULL)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_alter_query';
COMMENT ON FUNCTION dsqos.alter_query IS
    'Changes the SQL, owner, window or retention of a query while it runs.';

CREATE FUNCTION dsqos.backfill(name text, sql text, stream regclass DEFAULT NULL)
RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_backfill';
COMMENT ON FUNCTION dsqos.backfill IS
    'Feeds the rows of a SELECT to one query, in this transaction, and returns their number.';

CREATE FUNCTION dsqos.add_sampling_variance(variance float8, x float8, weight float8)
RETURNS float8 LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
AS 'MODULE_PATHNAME', 'dsqos_add_sampling_variance';
COMMENT ON FUNCTION dsqos.add_sampling_variance IS 'The transition function of standard_error.';

CREATE AGGREGATE dsqos.standard_error(x float8, weight float8) (
    stype = float8, initcond = '0', sfunc = dsqos.add_sampling_variance,
    combinefunc = pg_catalog.float8pl, finalfunc = pg_catalog.dsqrt, parallel = safe);
COMMENT ON AGGREGATE dsqos.standard_error(float8, float8) IS
    'The standard error of sum(x * weight) as an estimate of the sum before shedding.';

CREATE FUNCTION dsqos.follow_view_owner()
RETURNS event_trigger LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_follow_view_owner';
COMMENT ON FUNCTION dsqos.follow_view_owner IS
    'Gives a query to whoever has just been given its view.';

CREATE EVENT TRIGGER dsqos_follow_view_owner ON ddl_command_end
WHEN TAG IN ('ALTER VIEW', 'ALTER TABLE') EXECUTE FUNCTION dsqos.follow_view_owner();
ALTER EVENT TRIGGER dsqos_follow_view_owner ENABLE ALWAYS;

-- What views' tables, indexes and definitions are made of.  Dumps name these.

CREATE TYPE dsqos.state;

CREATE FUNCTION dsqos.state_in(cstring)
RETURNS dsqos.state LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_state_in';
COMMENT ON FUNCTION dsqos.state_in IS 'Reads a dsqos.state as text, for a restore.';

CREATE FUNCTION dsqos.state_out(dsqos.state)
RETURNS cstring LANGUAGE internal STABLE STRICT PARALLEL SAFE AS 'byteaout';
COMMENT ON FUNCTION dsqos.state_out IS 'Writes a dsqos.state as text.';

CREATE FUNCTION dsqos.state_recv(internal)
RETURNS dsqos.state LANGUAGE c STABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_state_recv';
COMMENT ON FUNCTION dsqos.state_recv IS 'Reads a dsqos.state as bytes, for a restore.';

CREATE FUNCTION dsqos.state_send(dsqos.state)
RETURNS bytea LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteasend';
COMMENT ON FUNCTION dsqos.state_send IS 'Writes a dsqos.state as bytes.';

CREATE TYPE dsqos.state (
    input = dsqos.state_in, output = dsqos.state_out,
    receive = dsqos.state_recv, send = dsqos.state_send, storage = extended);
COMMENT ON TYPE dsqos.state IS 'The serialized state of an aggregate, stamped with its format.';

CREATE FUNCTION dsqos.finish_state(
    query integer, column_number integer, state "any", result_type anyelement)
RETURNS anyelement LANGUAGE c STABLE COST 10 AS 'MODULE_PATHNAME', 'dsqos_finish_state';
COMMENT ON FUNCTION dsqos.finish_state IS 'The result of an aggregate, from its stored state.';

CREATE FUNCTION dsqos.finish_states_step(internal, integer, integer, "any", anyelement)
RETURNS internal LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'dsqos_finish_states_step';
COMMENT ON FUNCTION dsqos.finish_states_step IS 'The transition function of finish_states.';

CREATE FUNCTION dsqos.finish_states_final(internal, integer, integer, "any", anyelement)
RETURNS anyelement LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'dsqos_finish_states_final';
COMMENT ON FUNCTION dsqos.finish_states_final IS 'The final function of finish_states.';

CREATE AGGREGATE dsqos.finish_states(integer, integer, "any", anyelement) (
    stype = internal, sspace = 256, sfunc = dsqos.finish_states_step,
    finalfunc = dsqos.finish_states_final, finalfunc_extra, finalfunc_modify = read_write);
COMMENT ON AGGREGATE dsqos.finish_states(integer, integer, "any", anyelement) IS
    'The result of an aggregate, from any number of stored states.';

CREATE FUNCTION dsqos.latest_step(anyelement, anyelement)
RETURNS anyelement LANGUAGE sql IMMUTABLE PARALLEL SAFE AS 'SELECT $2';
COMMENT ON FUNCTION dsqos.latest_step IS 'The transition function of latest.';

CREATE AGGREGATE dsqos.latest(anyelement) (stype = anyelement, sfunc = dsqos.latest_step);
COMMENT ON AGGREGATE dsqos.latest(anyelement) IS 'Internal: the last value that it is given.';

CREATE AGGREGATE dsqos.sum_intervals(interval) (
    stype = interval, sfunc = pg_catalog.interval_pl, combinefunc = pg_catalog.interval_pl,
    parallel = safe);
COMMENT ON AGGREGATE dsqos.sum_intervals(interval) IS
    'sum(interval), with a state that is the same on every server version.';

CREATE FUNCTION dsqos.value_hash(anyelement)
RETURNS bigint LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_value_hash';
COMMENT ON FUNCTION dsqos.value_hash IS 'Stands in a view''s index for a value that may be long.';

CREATE FUNCTION dsqos.numbered_arrival(timestamptz)
RETURNS timestamptz LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'dsqos_numbered_arrival';
COMMENT ON FUNCTION dsqos.numbered_arrival IS 'Unused. Dumps made by 0.1.0 may hold grants on it.';
