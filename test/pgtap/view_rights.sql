-- Who may read and change a view, and what the functions behind it refuse.
SELECT * FROM no_plan();

CREATE ROLE view_rights_ann;
CREATE ROLE view_rights_bob;
CREATE ROLE view_rights_reader;
GRANT USAGE ON SCHEMA dsqos TO view_rights_ann, view_rights_bob;
GRANT CREATE ON SCHEMA public TO view_rights_ann, view_rights_bob;

SET ROLE view_rights_ann;
DO $$ BEGIN
    PERFORM dsqos.create_stream('pay', 'k int, amount numeric, big bigint');
    PERFORM dsqos.create_view('means',
        'SELECT k, avg(amount), sum(big), avg(k) AS mean_k FROM pay GROUP BY k');
    PERFORM dsqos.create_view('overall', 'SELECT avg(amount) FROM pay');
END $$;
GRANT SELECT ON means, overall TO view_rights_reader;
INSERT INTO pay VALUES (1, 2, 5), (1, 4, 5);
DO 'BEGIN PERFORM dsqos.flush(); END';
SELECT lives_ok($$SELECT dsqos.alter_query('overall', 'SELECT avg(amount), count(*) FROM pay')$$,
    'an ordinary role alters its view');

SET ROLE view_rights_reader;
SELECT results_eq('SELECT means.avg, overall.avg FROM means, overall', 'VALUES (3.0, 3.0)',
    'SELECT on the view is all that a reader needs');

SET ROLE view_rights_bob;
SELECT throws_ok(statement, '42501', NULL, 'a stranger cannot: ' || statement)
FROM unnest(ARRAY['TABLE means',
                  $$SELECT dsqos.create_view('stolen', 'TABLE pay')$$,
                  $$SELECT dsqos.alter_query('means', results => 'reset')$$,
                  $$SELECT dsqos.backfill('means', 'VALUES (1, 1, 1)')$$,
                  $$SELECT '\x00'::dsqos.state$$]) AS statement;
RESET ROLE;

SELECT id FROM dsqos.query WHERE view = 'means'::regclass \gset
SELECT throws_ok(format('SELECT %s FROM dsqos_store.query_%s_results', format(call, :id), :id),
    state, NULL, what)
FROM (VALUES
    ('dsqos.finish_state(%s, 2, state_3, NULL::numeric)', '55000', 'another aggregate''s state'),
    ('dsqos.finish_state(%s, 2, ''x''::bytea, NULL::numeric)', '22023', 'plain bytes'),
    ('dsqos.finish_state(%s, 2, state_2, NULL::text)', '22023', 'another result type'),
    ('dsqos.finish_state(%s, 1, key_1, NULL::int)', '22023', 'a column that is no state'),
    ('dsqos.finish_state(%s, 9, state_2, NULL::numeric)', '22023', 'a column that is not there'),
    ('dsqos.finish_state(%s, key_1 + 1, state_2, NULL::numeric)', '22023', 'a varying column'),
    ('dsqos.finish_state(-%s, 2, state_2, NULL::numeric)', '22023', 'a query that is not there'),
    ('dsqos.finish_states(%s, 2, state_2, NULL::numeric) OVER ()', '0A000', 'use as a window'),
    ('dsqos.numbered_arrival(now()), %s', '0A000', 'a row number outside a batch')
) AS t (call, state, what);

BEGIN;
REVOKE EXECUTE ON FUNCTION avg(numeric) FROM PUBLIC;
SET LOCAL ROLE view_rights_reader;
SELECT throws_ok('SELECT avg FROM means', '42501', NULL, 'a reader needs EXECUTE, as for any view');
RESET ROLE;
GRANT EXECUTE ON FUNCTION avg(numeric) TO PUBLIC;
COMMIT;

-- A change of owner
SELECT throws_ok('ALTER VIEW means OWNER TO view_rights_bob', '42501', NULL,
    'a view cannot go to a role that may not read its stream');
GRANT SELECT ON pay TO view_rights_bob;
ALTER VIEW means OWNER TO view_rights_bob;
DO $$ BEGIN PERFORM dsqos.alter_query('overall', owner => 'view_rights_bob'); END $$;
SELECT bag_eq('SELECT owner::text FROM dsqos_queries',
    $$VALUES ('view_rights_bob'), ('view_rights_bob')$$, 'the query follows its view');
INSERT INTO pay VALUES (1, 6, 5);
DO 'BEGIN PERFORM dsqos.flush(); END';
SET ROLE view_rights_reader;
SELECT results_eq('SELECT means.avg, overall.avg FROM means, overall', 'VALUES (4.0, 4.0)',
    'and goes on working');
RESET ROLE;

REASSIGN OWNED BY view_rights_bob TO view_rights_ann;
DROP OWNED BY view_rights_bob;
DROP ROLE view_rights_bob;
INSERT INTO pay VALUES (1, 8, 5);
DO 'BEGIN PERFORM dsqos.flush(); END';
SET ROLE view_rights_reader;
SELECT is(avg, 5.0, 'after REASSIGN OWNED too') FROM means;
RESET ROLE;

DROP OWNED BY view_rights_ann, view_rights_reader;
DROP ROLE view_rights_ann, view_rights_reader;
SELECT is_empty($$SELECT FROM pg_class WHERE relnamespace = 'dsqos_store'::regnamespace$$,
    'DROP OWNED leaves nothing behind');
SELECT * FROM finish();
