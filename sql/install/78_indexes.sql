
-- Indexes on views

CREATE FUNCTION dsqos.create_index(name text, view regclass, columns text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_create_index';
COMMENT ON FUNCTION dsqos.create_index IS
    'Indexes keys, stored columns, counts, sums, extremes or means of a continuous view.';

CREATE FUNCTION dsqos.drop_index(name text)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_drop_index';
COMMENT ON FUNCTION dsqos.drop_index IS 'Drops an index that create_index made.';

CREATE FUNCTION dsqos.finish_numeric(aggregate regprocedure, state dsqos.state)
RETURNS numeric LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 10
AS 'MODULE_PATHNAME', 'dsqos_finish_numeric';
COMMENT ON FUNCTION dsqos.finish_numeric IS
    'Internal: a sum or mean of bigint or numeric from its stored state, as an index holds it.';

CREATE FUNCTION dsqos.finish_state_support(internal)
RETURNS internal LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'dsqos_finish_state_support';
COMMENT ON FUNCTION dsqos.finish_state_support IS
    'Internal: has the planner read sums and means in the form that an index holds.';

ALTER FUNCTION dsqos.finish_state SUPPORT dsqos.finish_state_support;
