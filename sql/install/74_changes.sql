
-- Change streams

CREATE FUNCTION dsqos.create_change_stream(name text, view regclass, changes text[] DEFAULT NULL)
RETURNS regclass
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_create_change_stream';
COMMENT ON FUNCTION dsqos.create_change_stream IS
    'Creates a logged stream of the inserts, updates, deletes and closes of a continuous view.';
