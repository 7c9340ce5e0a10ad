
-- Aggregates for rows that have weights.

CREATE TYPE dsqos.sketch;

CREATE FUNCTION dsqos.sketch_in(cstring) RETURNS dsqos.sketch
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_sketch_in';
COMMENT ON FUNCTION dsqos.sketch_in IS 'Reads a dsqos.sketch as text.';

CREATE FUNCTION dsqos.sketch_out(dsqos.sketch) RETURNS cstring
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_sketch_out';
COMMENT ON FUNCTION dsqos.sketch_out IS 'Writes a dsqos.sketch as text.';

CREATE FUNCTION dsqos.sketch_recv(internal) RETURNS dsqos.sketch
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_sketch_recv';
COMMENT ON FUNCTION dsqos.sketch_recv IS 'Reads a dsqos.sketch in binary.';

CREATE FUNCTION dsqos.sketch_send(dsqos.sketch) RETURNS bytea
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_sketch_send';
COMMENT ON FUNCTION dsqos.sketch_send IS 'Writes a dsqos.sketch in binary.';

CREATE TYPE dsqos.sketch (
    input = dsqos.sketch_in, output = dsqos.sketch_out, receive = dsqos.sketch_recv,
    send = dsqos.sketch_send, internallength = variable, alignment = double, storage = extended);
COMMENT ON TYPE dsqos.sketch IS 'A weighted distribution of bounded size.';

CREATE FUNCTION dsqos.sketch_step(dsqos.sketch, float8) RETURNS dsqos.sketch
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_sketch_step';
COMMENT ON FUNCTION dsqos.sketch_step IS 'The transition function of sketch(x).';

CREATE FUNCTION dsqos.sketch_weighted_step(dsqos.sketch, float8, float8) RETURNS dsqos.sketch
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_sketch_step';
COMMENT ON FUNCTION dsqos.sketch_weighted_step IS 'The transition function of sketch(x, weight).';

CREATE FUNCTION dsqos.sketch_combine(dsqos.sketch, dsqos.sketch) RETURNS dsqos.sketch
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_sketch_combine';
COMMENT ON FUNCTION dsqos.sketch_combine IS 'The sum of two sketches.';

CREATE AGGREGATE dsqos.sketch(x float8) (
    stype = dsqos.sketch, sspace = 4096, sfunc = dsqos.sketch_step,
    combinefunc = dsqos.sketch_combine, parallel = safe);
COMMENT ON AGGREGATE dsqos.sketch(float8) IS 'The distribution of x, for percentile().';

CREATE AGGREGATE dsqos.sketch(x float8, weight float8) (
    stype = dsqos.sketch, sspace = 4096, sfunc = dsqos.sketch_weighted_step,
    combinefunc = dsqos.sketch_combine, parallel = safe);
COMMENT ON AGGREGATE dsqos.sketch(float8, float8) IS
    'The weighted distribution of x, for percentile().';

CREATE AGGREGATE dsqos.merge(dsqos.sketch) (
    stype = dsqos.sketch, sspace = 4096, sfunc = dsqos.sketch_combine,
    combinefunc = dsqos.sketch_combine, parallel = safe);
COMMENT ON AGGREGATE dsqos.merge(dsqos.sketch) IS 'The sum of sketches.';

CREATE FUNCTION dsqos.percentile(sketch dsqos.sketch, fraction float8) RETURNS float8
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_percentile';
COMMENT ON FUNCTION dsqos.percentile IS 'A weighted percentile, within 1% of its value.';

CREATE FUNCTION dsqos.first_step(internal, anyelement, timestamptz) RETURNS internal
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_first_step';
COMMENT ON FUNCTION dsqos.first_step IS 'The transition function of first.';

CREATE FUNCTION dsqos.last_step(internal, anyelement, timestamptz) RETURNS internal
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_last_step';
COMMENT ON FUNCTION dsqos.last_step IS 'The transition function of last.';

CREATE FUNCTION dsqos.pick_combine(internal, internal) RETURNS internal
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_pick_combine';
COMMENT ON FUNCTION dsqos.pick_combine IS 'The combine function of first and last.';

CREATE FUNCTION dsqos.pick_serialize(internal) RETURNS bytea
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_pick_copy';
COMMENT ON FUNCTION dsqos.pick_serialize IS 'Writes the state of first or last.';

CREATE FUNCTION dsqos.pick_deserialize(bytea, internal) RETURNS internal
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_pick_copy';
COMMENT ON FUNCTION dsqos.pick_deserialize IS 'Reads the state of first or last.';

CREATE FUNCTION dsqos.pick_final(internal, anyelement, timestamptz) RETURNS anyelement
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_pick_final';
COMMENT ON FUNCTION dsqos.pick_final IS 'The final function of first and last.';

CREATE AGGREGATE dsqos.first(value anyelement, at timestamptz) (
    stype = internal, sspace = 64, sfunc = dsqos.first_step, combinefunc = dsqos.pick_combine,
    serialfunc = dsqos.pick_serialize, deserialfunc = dsqos.pick_deserialize,
    finalfunc = dsqos.pick_final, finalfunc_extra, parallel = safe);
COMMENT ON AGGREGATE dsqos.first(anyelement, timestamptz) IS 'The value at the least time.';

CREATE AGGREGATE dsqos.last(value anyelement, at timestamptz) (
    stype = internal, sspace = 64, sfunc = dsqos.last_step, combinefunc = dsqos.pick_combine,
    serialfunc = dsqos.pick_serialize, deserialfunc = dsqos.pick_deserialize,
    finalfunc = dsqos.pick_final, finalfunc_extra, parallel = safe);
COMMENT ON AGGREGATE dsqos.last(anyelement, timestamptz) IS 'The value at the greatest time.';

CREATE FUNCTION dsqos.count_distinct_step(internal, anyelement, float8) RETURNS internal
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_count_distinct_step';
COMMENT ON FUNCTION dsqos.count_distinct_step IS 'The transition function of count_distinct.';

CREATE FUNCTION dsqos.count_distinct_final(internal) RETURNS float8
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_count_distinct_final';
COMMENT ON FUNCTION dsqos.count_distinct_final IS 'The final function of count_distinct.';

CREATE AGGREGATE dsqos.count_distinct(key anyelement, weight float8) (
    stype = internal, sspace = 16384, sfunc = dsqos.count_distinct_step,
    finalfunc = dsqos.count_distinct_final, parallel = safe);
COMMENT ON AGGREGATE dsqos.count_distinct(anyelement, float8) IS
    'An unbiased count of the values of the shed_key.';

CREATE FUNCTION dsqos.key_variance_step(float8[], float8, float8, anyelement) RETURNS float8[]
LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_key_variance_step';
COMMENT ON FUNCTION dsqos.key_variance_step IS 'The transition function of standard_error by key.';

CREATE FUNCTION dsqos.key_variance_combine(float8[], float8[]) RETURNS float8[]
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_key_variance_combine';
COMMENT ON FUNCTION dsqos.key_variance_combine IS 'The combine function of standard_error by key.';

CREATE FUNCTION dsqos.key_variance_final(float8[]) RETURNS float8
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'dsqos_key_variance_final';
COMMENT ON FUNCTION dsqos.key_variance_final IS 'The final function of standard_error by key.';

CREATE AGGREGATE dsqos.standard_error(x float8, weight float8, key anyelement) (
    stype = float8[], sspace = 4096, initcond = '{}', sfunc = dsqos.key_variance_step,
    combinefunc = dsqos.key_variance_combine, finalfunc = dsqos.key_variance_final,
    parallel = safe);
COMMENT ON AGGREGATE dsqos.standard_error(float8, float8, anyelement) IS
    'The standard error of sum(x * weight) where the rows of a key share one draw.';
