
-- Explaining a query

CREATE FUNCTION dsqos.explain(name text)
RETURNS SETOF text LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_explain';
COMMENT ON FUNCTION dsqos.explain IS
    'What a query computes as rows arrive, what it stores and what bounds that, and what it computes on reading.';
