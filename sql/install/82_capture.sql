
-- Capturing a table's rows

CREATE FUNCTION dsqos.capture(name text, source regclass, signed boolean = false) RETURNS regclass
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_capture';
COMMENT ON FUNCTION dsqos.capture IS
    'Creates a logged stream of the rows inserted into a table; with signed, of all its changes.';

CREATE FUNCTION dsqos.capture_row() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_capture_row';
COMMENT ON FUNCTION dsqos.capture_row IS 'Internal: sends a row of a captured table to its stream.';

CREATE FUNCTION dsqos.capture_truncate() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_capture_truncate';
COMMENT ON FUNCTION dsqos.capture_truncate IS
    'Internal: withdraws the rows of a captured table from its signed streams.';

CREATE FUNCTION dsqos.capture_ddl() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_capture_ddl';
COMMENT ON FUNCTION dsqos.capture_ddl IS
    'Internal: follows changes to the columns and partitions of a captured table.';

CREATE EVENT TRIGGER dsqos_capture_before ON ddl_command_start
    WHEN tag IN ('DROP TABLE', 'DROP SCHEMA', 'DROP OWNED') EXECUTE FUNCTION dsqos.capture_ddl();
CREATE EVENT TRIGGER dsqos_capture_after ON ddl_command_end
    WHEN tag IN ('ALTER TABLE', 'ALTER TYPE', 'CREATE TABLE', 'CREATE SCHEMA')
    EXECUTE FUNCTION dsqos.capture_ddl();
CREATE EVENT TRIGGER dsqos_capture_dropped ON sql_drop EXECUTE FUNCTION dsqos.capture_ddl();
ALTER EVENT TRIGGER dsqos_capture_before ENABLE ALWAYS;
ALTER EVENT TRIGGER dsqos_capture_after ENABLE ALWAYS;
ALTER EVENT TRIGGER dsqos_capture_dropped ENABLE ALWAYS;
