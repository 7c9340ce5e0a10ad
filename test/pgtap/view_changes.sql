-- alter_query and backfill.
SELECT * FROM no_plan();

CREATE PROCEDURE feed(rows text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'INSERT INTO readings VALUES ' || rows;
    COMMIT;
    PERFORM dsqos.flush();
END $$;

CREATE FUNCTION change(name text, sql text, results text DEFAULT 'keep') RETURNS text
RETURN format('SELECT dsqos.alter_query(%L, %L, %L)', name, sql, results);

CREATE ROLE view_changes_reader;
DO $$ BEGIN
    PERFORM dsqos.create_stream('readings', 'sensor text, value int');
    PERFORM dsqos.create_view('totals', 'SELECT sensor, sum(value), count(DISTINCT value) AS kinds
        FROM readings WHERE value > 0 GROUP BY sensor');
    PERFORM dsqos.create_view('latest', 'SELECT value FROM readings', window_rows => 3);
    CREATE TABLE copies (value int);
    PERFORM dsqos.create_action('copy', 'INSERT INTO copies SELECT value FROM readings');
END $$;
GRANT SELECT ON totals TO view_changes_reader;
GRANT REFERENCES (sensor) ON totals TO view_changes_reader;
COMMENT ON VIEW totals IS 'kept';
CALL feed($$('a', 1), ('a', 2), ('b', 3), ('a', -5)$$);

-- keep
SELECT lives_ok(change('totals', 'SELECT r.sensor, count(*), avg(value),
        count(DISTINCT value % 2) AS parities, sum(value), count(DISTINCT value) AS kinds
    FROM (SELECT * FROM readings WHERE value < 100) r GROUP BY 1'),
    'a filter changes, and aggregates are added in front');
SELECT lives_ok(change('copy', 'INSERT INTO copies SELECT value * 10 FROM readings'),
    'an action changes');
CALL feed($$('a', -4), ('a', 2), ('a', 500)$$);
SELECT bag_eq('TABLE totals', $$VALUES ('a', 2, -1, 1, 1, 3), ('b', 0, NULL, 0, 3, 1)$$,
    'old aggregates go on, and new ones cover later rows');
SELECT bag_eq('TABLE copies', 'VALUES (1), (2), (3), (-5), (-40), (20), (5000)',
    'the action ran each version on its own rows');
SELECT ok(has_table_privilege('view_changes_reader', 'totals', 'SELECT')
    AND has_column_privilege('view_changes_reader', 'totals', 'sensor', 'REFERENCES')
    AND obj_description('totals'::regclass) = 'kept', 'grants and comments survive');
SELECT throws_ok('DROP ROLE view_changes_reader', '2BP01', NULL, 'and still hold their role');

DO $$ BEGIN
    PERFORM dsqos.create_view('sums', 'SELECT sensor, sum(value) FROM readings GROUP BY 1');
    PERFORM dsqos.create_view('newest',
        'SELECT DISTINCT ON (sensor) sensor, value FROM readings ORDER BY sensor, value');
END $$;
SELECT throws_like(change(name, sql), 'cannot keep the results%', what || ' needs a reset')
FROM (VALUES
    ('sums', 'SELECT upper(sensor), sum(value) FROM readings GROUP BY 1', 'a changed key'),
    ('sums', 'SELECT sensor, sum(value + 1) FROM readings GROUP BY 1', 'a changed aggregate'),
    ('sums', 'SELECT sensor, sum(value) FROM (SELECT sensor, -value AS value FROM readings) r
              GROUP BY 1', 'an argument changed in a subquery'),
    ('sums', 'SELECT sensor, value FROM readings', 'another kind of view'),
    ('newest', 'SELECT DISTINCT ON (sensor) sensor, value FROM readings
                ORDER BY sensor, value DESC', 'another order')) AS t (name, sql, what);
SELECT throws_like($$SELECT dsqos.alter_query('sums', window_rows => 5)$$,
    'cannot keep the results%', 'a new window needs a reset');

CREATE VIEW on_top AS SELECT sum FROM sums;
SELECT lives_ok(change('sums', 'SELECT sensor, sum(value), max(value) FROM readings GROUP BY 1'),
    'columns can be added under a dependent view');
SELECT throws_ok(change('sums', 'SELECT count(*) FROM readings', 'reset'), '2BP01', NULL,
    'but not taken from it');

-- Windows and retention
SELECT lives_ok($$SELECT dsqos.alter_query('latest', window_rows => 2)$$, 'a window narrows');
SELECT bag_eq('TABLE latest', 'VALUES (2), (500)', 'at once');
SELECT lives_ok($$SELECT dsqos.alter_query('sums', retain => '1 h')$$, 'retain is added');
SELECT lives_ok($$SELECT dsqos.alter_query('sums', reset => '{retain}')$$, 'and taken away');
SELECT is(retain, NULL, 'as the catalog shows') FROM dsqos_queries WHERE name::text = 'sums';
SELECT throws_ok(format('SELECT dsqos.alter_query(%s)', arguments), state, NULL, arguments)
FROM (VALUES ($$'sums', results => 'drop'$$, '22023'), ($$'sums', reset => '{sql}'$$, '22023'),
             ($$'sums', retain => '1 h', reset => '{retain}'$$, '22023'),
             ($$'sums', retain_column => 'sensor'$$, '22023'),
             ($$'copy', retain => '1 h'$$, '42809'),
             ($$'absent'$$, '42704')) AS t (arguments, state);

-- reset
BEGIN;
DO $$ BEGIN PERFORM dsqos.alter_query('totals', results => 'reset'); END $$;
ROLLBACK;
SELECT is(count(*), 2::bigint, 'a reset rolls back') FROM totals;
SELECT lives_ok(change('totals', 'SELECT value % 2 AS odd, count(*) FROM readings GROUP BY 1',
    'reset'), 'a reset takes any SELECT');
ALTER VIEW totals RENAME odd TO parity;
SELECT lives_ok($$SELECT dsqos.alter_query('totals', results => 'reset')$$, 'or none');
CALL feed($$('c', 7)$$);
SELECT results_eq('SELECT parity, count FROM totals', 'VALUES (1, 1::bigint)',
    'and starts afresh, under the same names');
SELECT ok(has_table_privilege('view_changes_reader', 'totals', 'SELECT'), 'with its grants');

-- backfill
SELECT is(dsqos.backfill('totals', $$SELECT 'old', i::bigint FROM generate_series(1, 250000) i$$),
    250000::bigint, 'backfill counts its rows');
SELECT bag_eq('TABLE totals', 'VALUES (0, 125000), (1, 125001)', 'and adds them to the view');
SELECT is(count(*), 8::bigint, 'but to no other query') FROM copies;
BEGIN;
DO $$ BEGIN PERFORM dsqos.backfill('totals', 'VALUES (NULL, 2)'); END $$;
ROLLBACK;
CALL feed($$('c', 8)$$);
SELECT bag_eq('TABLE totals', 'VALUES (0, 125001), (1, 125001)', 'a backfill rolls back');
SELECT is(dsqos.backfill('copy', $$VALUES ('x', 9)$$), 1::bigint, 'an action is backfilled');
SELECT is(count(*), 1::bigint, 'and runs') FROM copies WHERE value = 90;
SELECT is(dsqos.backfill('copy', $$VALUES (NULL, '11'), ('x', NULL)$$), 2::bigint,
    'literals need no cast');
SELECT is(count(*), 2::bigint, 'to be read') FROM copies WHERE value = 110 OR value IS NULL;
SELECT throws_ok($$SELECT dsqos.backfill('copy', $q$VALUES ('x', 'y')$q$)$$, '22P02', NULL,
    'but must be valid');
SELECT throws_ok(format('SELECT dsqos.backfill(%L, %L)', 'totals', sql), '42804', NULL, what)
FROM (VALUES ($$SELECT 'a'$$, 'too few columns'), ($$SELECT 'a', 1, 2$$, 'too many columns'),
             ($$SELECT 'a', now()$$, 'a column of another type')) AS t (sql, what);

DO $$ BEGIN
    PERFORM dsqos.create_stream('lefts', 'k int');
    PERFORM dsqos.create_stream('rights', 'k int');
    PERFORM dsqos.create_view('met', 'SELECT n FROM (
        SELECT count(*) AS n FROM lefts JOIN rights USING (k)) g', window_rows => 10);
    PERFORM dsqos.backfill('met', 'VALUES (1), (1), (2)', stream => 'lefts');
    PERFORM dsqos.alter_query('met', 'SELECT n * 10 AS n FROM (
        SELECT count(*) AS n FROM lefts JOIN rights USING (k)) g');
    PERFORM dsqos.backfill('met', 'VALUES (1)', stream => 'rights');
END $$;
SELECT is(n, 20::bigint, 'a join is backfilled by stream, and keeps its windows') FROM met;
SELECT throws_ok($$SELECT dsqos.backfill('met', 'VALUES (1)')$$, '42P08', NULL,
    'the stream must be clear');

DROP OWNED BY view_changes_reader;
DROP ROLE view_changes_reader;
SELECT * FROM finish();
