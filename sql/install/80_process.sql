
-- Tests that roll back

CREATE FUNCTION dsqos.process() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_process';
COMMENT ON FUNCTION dsqos.process IS
    'Runs the rows that this transaction has inserted through their queries, in this transaction.';
