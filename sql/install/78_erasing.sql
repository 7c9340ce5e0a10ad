
-- DELETE on a view, and erasing a value

CREATE FUNCTION dsqos.erase(stream regclass, column_name text, value text)
RETURNS TABLE (place text, erased bigint, complete boolean)
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_erase';
COMMENT ON FUNCTION dsqos.erase IS
    'Removes what dsqos holds of one value of a stream''s column, and says where it may remain.';

CREATE FUNCTION dsqos.delete_from_view() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_delete_from_view';
COMMENT ON FUNCTION dsqos.delete_from_view IS 'Internal: carries out DELETE on a continuous view.';

-- The views that an upgrade finds. The library gives these triggers to later ones.
DO $$
DECLARE
    existing regclass;
BEGIN
    FOR existing IN SELECT c.oid FROM dsqos.query q JOIN pg_catalog.pg_class c ON c.oid = q.view LOOP
        EXECUTE pg_catalog.format('CREATE TRIGGER dsqos_choose_row INSTEAD OF DELETE ON %s '
            'FOR EACH ROW EXECUTE FUNCTION dsqos.delete_from_view()', existing);
        EXECUTE pg_catalog.format('CREATE TRIGGER dsqos_delete_rows AFTER DELETE ON %s '
            'FOR EACH STATEMENT EXECUTE FUNCTION dsqos.delete_from_view()', existing);
    END LOOP;
END
$$;
