-- Every function and view of the extension says what it is for.

CREATE TEMPORARY VIEW member AS
SELECT object.type, object.identity, obj_description(objid, classid::regclass::name) AS comment
FROM pg_depend, pg_identify_object(classid, objid, 0) AS object
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'dsqos');

SELECT plan(3);

SELECT set_has('SELECT type FROM member', $$VALUES ('function'), ('aggregate'), ('view')$$,
               'the functions and views are found');

SELECT is_empty($$SELECT identity FROM member
                  WHERE type IN ('function', 'aggregate', 'procedure') AND comment IS NULL$$,
                'every function has a comment');

SELECT is_empty($$SELECT identity FROM member WHERE type = 'view' AND comment IS NULL$$,
                'every view has a comment');

SELECT * FROM finish();
