
-- Distinct counts in views

-- It trusts its first argument, so only the aggregate may call it.
CREATE FUNCTION dsqos.gather_value(gathered bytea, marks bigint, value anyelement)
RETURNS bytea LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'dsqos_gather_value';
REVOKE ALL ON FUNCTION dsqos.gather_value FROM PUBLIC;
COMMENT ON FUNCTION dsqos.gather_value IS 'Internal: the step of gather_values.';

CREATE AGGREGATE dsqos.gather_values(marks bigint, value anyelement) (
    SFUNC = dsqos.gather_value,
    STYPE = bytea,
    INITCOND = ''
);
COMMENT ON AGGREGATE dsqos.gather_values(bigint, anyelement) IS
    'Internal: the values that one batch brings to the distinct counts of a group.';
