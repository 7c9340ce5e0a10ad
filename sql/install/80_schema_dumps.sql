
-- Schema-only dumps. See src/catalog/schema_copy.h.

CREATE FUNCTION dsqos.give_way() RETURNS trigger
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format('DELETE FROM %s WHERE %s', TG_RELID::regclass, TG_ARGV[0]) USING NEW;
    RETURN NEW;
END
$$;
COMMENT ON FUNCTION dsqos.give_way IS
    'Internal: lets a dump''s row replace the one that restoring the schema led to.';

CREATE FUNCTION dsqos.copy_definition() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_copy_definition';
COMMENT ON FUNCTION dsqos.copy_definition IS 'Internal: copies a restored definition into the schema.';

-- dsqos itself writes these tables directly, which fires no trigger.
CREATE TRIGGER gives_way BEFORE INSERT ON dsqos.stream FOR EACH ROW
    EXECUTE FUNCTION dsqos.give_way('stream = $1.stream');
-- Another query of the same number stays, and the load fails.
CREATE TRIGGER gives_way BEFORE INSERT ON dsqos.query FOR EACH ROW
    EXECUTE FUNCTION dsqos.give_way(
        'id = $1.id AND (view = $1.view OR (schema_name, query_name) = ($1.schema_name, $1.query_name))');
CREATE TRIGGER gives_way BEFORE INSERT ON dsqos.query_source FOR EACH ROW
    EXECUTE FUNCTION dsqos.give_way('stream = $1.stream AND query_id = $1.query_id');
CREATE TRIGGER gives_way BEFORE INSERT ON dsqos.stream_time FOR EACH ROW
    EXECUTE FUNCTION dsqos.give_way('stream = $1.stream');
CREATE TRIGGER gives_way BEFORE INSERT ON dsqos.query_time FOR EACH ROW
    EXECUTE FUNCTION dsqos.give_way('query_id = $1.query_id');
CREATE TRIGGER gives_way BEFORE INSERT ON dsqos.shed_seed FOR EACH ROW
    EXECUTE FUNCTION dsqos.give_way('xmin <> pg_current_xact_id()::xid');
CREATE TRIGGER copied AFTER INSERT ON dsqos.stream FOR EACH ROW EXECUTE FUNCTION dsqos.copy_definition();
CREATE TRIGGER copied AFTER INSERT ON dsqos.query FOR EACH ROW EXECUTE FUNCTION dsqos.copy_definition();

ALTER TABLE dsqos.stream ENABLE ALWAYS TRIGGER gives_way, ENABLE ALWAYS TRIGGER copied;
ALTER TABLE dsqos.query ENABLE ALWAYS TRIGGER gives_way, ENABLE ALWAYS TRIGGER copied;
ALTER TABLE dsqos.query_source ENABLE ALWAYS TRIGGER gives_way;
ALTER TABLE dsqos.stream_time ENABLE ALWAYS TRIGGER gives_way;
ALTER TABLE dsqos.query_time ENABLE ALWAYS TRIGGER gives_way;
-- A publication of all tables forbids DELETE on one that has no replica identity.
ALTER TABLE dsqos.shed_seed ENABLE ALWAYS TRIGGER gives_way, REPLICA IDENTITY FULL;

-- For the streams and queries that an update finds.
CREATE FUNCTION dsqos.copy_definitions() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_copy_definitions';
SELECT dsqos.copy_definitions();
DROP FUNCTION dsqos.copy_definitions;

CREATE FUNCTION dsqos.follow_schema() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_follow_schema';
COMMENT ON FUNCTION dsqos.follow_schema IS
    'Internal: restores definitions from their copies in the schema, and keeps the names in those.';

CREATE EVENT TRIGGER dsqos_follow_schema ON ddl_command_end
    WHEN tag IN ('CREATE TRIGGER', 'CREATE FUNCTION', 'ALTER TABLE', 'ALTER VIEW', 'ALTER INDEX',
                 'ALTER FOREIGN TABLE', 'ALTER SCHEMA', 'ALTER EXTENSION')
    EXECUTE FUNCTION dsqos.follow_schema();
ALTER EVENT TRIGGER dsqos_follow_schema ENABLE ALWAYS;
