
-- Following ordinary DDL. These come last, so that they do not fire for this script.

CREATE FUNCTION dsqos.on_drop() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_on_drop';
COMMENT ON FUNCTION dsqos.on_drop IS 'Internal: forgets the streams and queries that DROP removes.';

CREATE FUNCTION dsqos.on_alter() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_on_alter';
COMMENT ON FUNCTION dsqos.on_alter IS 'Internal: follows renames, and checks an altered stream''s options.';

CREATE FUNCTION dsqos.on_restore() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_on_restore';
COMMENT ON FUNCTION dsqos.on_restore IS 'Internal: keeps the workers off a stream until its restore has ended.';

-- dsqos itself writes the table directly, which fires no trigger.
CREATE TRIGGER restored AFTER INSERT ON dsqos.stream FOR EACH ROW EXECUTE FUNCTION dsqos.on_restore();
ALTER TABLE dsqos.stream ENABLE ALWAYS TRIGGER restored;

CREATE EVENT TRIGGER dsqos_on_drop ON sql_drop EXECUTE FUNCTION dsqos.on_drop();
CREATE EVENT TRIGGER dsqos_on_alter ON ddl_command_end
    WHEN tag IN ('ALTER TABLE', 'ALTER SCHEMA') EXECUTE FUNCTION dsqos.on_alter();
ALTER EVENT TRIGGER dsqos_on_drop ENABLE ALWAYS;
ALTER EVENT TRIGGER dsqos_on_alter ENABLE ALWAYS;

CREATE FUNCTION dsqos.before_drop_extension() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_before_drop_extension';
COMMENT ON FUNCTION dsqos.before_drop_extension IS 'Internal: locks the streams before dsqos is dropped.';
CREATE EVENT TRIGGER dsqos_before_drop_extension ON ddl_command_start
    WHEN tag IN ('DROP EXTENSION') EXECUTE FUNCTION dsqos.before_drop_extension();
ALTER EVENT TRIGGER dsqos_before_drop_extension ENABLE ALWAYS;

CREATE FUNCTION dsqos.guard_ddl() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_guard_ddl';
COMMENT ON FUNCTION dsqos.guard_ddl IS 'Internal: refuses DDL that would break a stream or a query.';

CREATE EVENT TRIGGER dsqos_guard ON ddl_command_start EXECUTE FUNCTION dsqos.guard_ddl();
CREATE EVENT TRIGGER dsqos_on_publish ON ddl_command_end
    WHEN tag IN ('CREATE PUBLICATION', 'ALTER PUBLICATION') EXECUTE FUNCTION dsqos.guard_ddl();
ALTER EVENT TRIGGER dsqos_guard ENABLE ALWAYS;
ALTER EVENT TRIGGER dsqos_on_publish ENABLE ALWAYS;

-- Nothing has been written to our tables yet, so no subscriber has stopped.
DO $$
BEGIN
    IF EXISTS (SELECT FROM pg_catalog.pg_publication WHERE puballtables) THEN
        RAISE WARNING 'a publication FOR ALL TABLES includes the tables of dsqos'
            USING DETAIL = 'Its subscribers will stop when the first stream is created.',
                  HINT = 'First follow the hint of the check "publications" in dsqos.health().';
    END IF;
END
$$;
