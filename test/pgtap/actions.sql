-- An action gives what its statement gives on an ordinary table of the same rows.
SELECT no_plan();
SET client_min_messages = warning;

-- Schema "live" has the streams and "plain" has tables like them.
CREATE SCHEMA live;
CREATE SCHEMA plain;
SELECT dsqos.create_stream('live.s', 'gone int, k int, v text, w float8', weight_column => 'w');
SELECT dsqos.create_stream('live.other', 'k int');
ALTER TABLE live.s DROP COLUMN gone;
CREATE TABLE plain.s (k int, v text, w float8);
CREATE TABLE plain.other (k int);
CREATE VIEW live.large AS SELECT k, v FROM live.s WHERE k > 2;
CREATE TABLE names (k int PRIMARY KEY, name text);
INSERT INTO names VALUES (1, 'one'), (3, 'three'), (9, 'nine');
CREATE TABLE results (shape text, result text);

-- Without a reference, it is the same SQL with w for the weight.
CREATE TABLE shapes (shape text PRIMARY KEY, sql text, reference text);
INSERT INTO shapes VALUES
('star', 'SELECT * FROM s', NULL),
('aliased', 'SELECT a, b FROM s AS t (a, b) WHERE a > 1', NULL),
('qualified', 'SELECT live.s.k FROM live.s', 'SELECT k FROM s'),
('whole_row', 'SELECT to_json(s) FROM s', NULL),
('whole_row_of_join', 'SELECT to_json(j), dsqos.weight() FROM (s JOIN names USING (k)) j', NULL),
('whole_row_outer', 'SELECT name, to_json(s), dsqos.weight() FROM names LEFT JOIN s USING (k)', NULL),
('whole_subquery', 'SELECT to_json(t), dsqos.weight() FROM (SELECT k, v FROM s) t',
    'SELECT to_json(t), w FROM s, LATERAL (SELECT k, v) t'),
('whole_subquery_outer',
    'SELECT name, to_json(t), dsqos.weight() FROM names LEFT JOIN (SELECT k FROM s) t USING (k)',
    'SELECT name, CASE WHEN s.k IS NOT NULL THEN to_json(t) END, w
     FROM names LEFT JOIN s USING (k), LATERAL (SELECT s.k) t'),
('through_view', 'SELECT to_json(large), dsqos.weight() FROM large',
    'SELECT to_json(t), w FROM s, LATERAL (SELECT k, v) t WHERE s.k > 2'),
('cte', 'WITH c AS (SELECT k, w FROM s) SELECT to_json(c), dsqos.weight() FROM c', NULL),
('materialized_cte',
    'WITH c AS MATERIALIZED (SELECT k, w FROM s), d AS MATERIALIZED (SELECT * FROM c)
     SELECT to_json(d), dsqos.weight() FROM d UNION ALL SELECT to_json(c), 0 FROM c', NULL),
('sorted_subquery', 'SELECT k, dsqos.weight() FROM (SELECT k, w FROM s ORDER BY v, k LIMIT 3) t', NULL),
('distinct_on', 'SELECT k, dsqos.weight() FROM (SELECT DISTINCT ON (k) k, w FROM s ORDER BY k, v) t', NULL),
('union_all',
    'SELECT k, dsqos.weight() FROM (SELECT k, w FROM s UNION ALL SELECT k, 1 FROM other
                                    UNION ALL SELECT k + 10, w FROM s) t', NULL),
('sublink', 'SELECT name FROM names WHERE k IN (SELECT k FROM s)', NULL),
('two_sublinks',
    'SELECT name, (SELECT sum(dsqos.weight()) FROM s WHERE s.k = names.k) FROM names
     WHERE k IN (SELECT k FROM s)', NULL),
('correlated', 'SELECT k, (SELECT count(*) * dsqos.weight() FROM names n WHERE n.k > s.k) FROM s', NULL),
('lateral', 'SELECT k, x, y FROM s, generate_series(1, dsqos.weight()::int) x,
                 LATERAL (SELECT dsqos.weight() + x AS y) l', NULL),
('join_condition', 'SELECT name, v FROM names LEFT JOIN s ON names.k < dsqos.weight()', NULL),
('full_join', 'SELECT k, dsqos.weight() FROM s FULL JOIN names USING (k)', NULL),
('grouped', 'SELECT k, sum(dsqos.weight()) FROM s GROUP BY k HAVING max(dsqos.weight()) > 1', NULL),
('grouped_by_weight',
    'SELECT dsqos.weight() * 2 + 1, count(*) FROM (TABLE s) t GROUP BY ROLLUP (dsqos.weight() * 2)', NULL),
('window_function', 'SELECT k, sum(dsqos.weight()) OVER (ORDER BY k) FROM s', NULL),
('except', 'SELECT k FROM s EXCEPT SELECT k FROM names', NULL),
('recursive', 'WITH RECURSIVE r AS (SELECT k FROM s UNION ALL SELECT k - 1 FROM r WHERE k > 0) TABLE r', NULL);

SET search_path = live, public;
SELECT count(dsqos.create_action(shape, format(
    'INSERT INTO results SELECT %L, q::text FROM (%s) q', shape, sql))) FROM shapes;
RESET search_path;

CREATE FUNCTION expected(sql text) RETURNS SETOF text LANGUAGE plpgsql SET search_path = plain, public AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT q::text FROM (%s) q', replace(sql, 'dsqos.weight()', 'w'));
END $$;

-- The first batch of a stream whose cost is unknown may be cut short, so each shape that
-- depends on the batch is given all the rows at once, as a backfill.
INSERT INTO plain.s VALUES (1, 'a', 1), (1, 'b', 2), (3, NULL, 4), (4, repeat('long', 5000), 2), (NULL, 'e', 1);
SELECT count(dsqos.backfill('live.' || shape, 'TABLE plain.s')) FROM shapes WHERE shape <> 'union_all';
SELECT bag_eq(format('SELECT result FROM results WHERE shape = %L', shape),
              format('SELECT expected(%L)', coalesce(reference, sql)), shape)
FROM shapes WHERE shape <> 'union_all';

TRUNCATE results;
INSERT INTO plain.other VALUES (7), (8);
INSERT INTO live.s TABLE plain.s;
INSERT INTO live.other TABLE plain.other;
SELECT dsqos.flush();
SELECT bag_eq(format('SELECT result FROM results WHERE shape = %L', shape),
              format('SELECT expected(%L)', coalesce(reference, sql)), shape || ', from the worker')
FROM shapes WHERE shape IN ('star', 'whole_row', 'through_view', 'cte', 'union_all', 'lateral');
SELECT count(dsqos.drop_query('live.' || shape)) FROM shapes;
SELECT is_empty($$SELECT proname FROM pg_proc WHERE pronamespace = 'dsqos_store'::regnamespace$$,
                'dropping a query leaves nothing stored');

-- Each kind of statement
CREATE TABLE upserted (k int PRIMARY KEY, n float8);
CREATE TABLE updated (k int PRIMARY KEY, n float8);
CREATE TABLE merged (k int PRIMARY KEY, n float8);
CREATE TABLE deleted (k int);
CREATE TABLE copied (k int, n float8);
CREATE TABLE called (k int);
INSERT INTO updated VALUES (1, 0), (2, 0);
INSERT INTO merged VALUES (1, 10);
INSERT INTO deleted VALUES (1), (2);
CREATE FUNCTION note(k int) RETURNS void LANGUAGE sql AS 'INSERT INTO called VALUES (k)';

SELECT dsqos.create_action('upserted', $$
    INSERT INTO upserted SELECT k, sum(dsqos.weight()) FROM live.s GROUP BY k
    ON CONFLICT (k) DO UPDATE SET n = upserted.n + EXCLUDED.n$$);
SELECT dsqos.create_action('updated', $$
    WITH u AS (UPDATE updated SET n = n + dsqos.weight() FROM live.s WHERE s.k = updated.k
               RETURNING s.k, dsqos.weight() AS n)
    INSERT INTO copied TABLE u$$);
SELECT dsqos.create_action('merged', $$
    MERGE INTO merged USING live.s ON s.k = merged.k
    WHEN MATCHED THEN UPDATE SET n = n + dsqos.weight()
    WHEN NOT MATCHED THEN INSERT VALUES (s.k, dsqos.weight())$$);
SELECT dsqos.create_action('deleted', 'DELETE FROM deleted USING live.s WHERE s.k = deleted.k');
SELECT dsqos.create_action('called', 'SELECT note(k) FROM live.s');
SELECT dsqos.create_action('counted', 'INSERT INTO results SELECT count(*) FROM live.s');
SELECT is_empty($$SELECT FROM results WHERE shape = '0'$$, 'creating an action does not run it');

INSERT INTO live.s VALUES (1, 'a', 2), (5, 'b', 4);
SELECT dsqos.flush();
INSERT INTO live.s VALUES (1, 'c', 1);
SELECT dsqos.flush();
SELECT bag_eq('TABLE upserted', 'VALUES (1, 3), (5, 4)', 'ON CONFLICT');
SELECT bag_eq('TABLE updated', 'VALUES (1, 3), (2, 0)', 'UPDATE FROM');
SELECT bag_eq('TABLE copied', 'VALUES (1, 2), (1, 1)', 'a data-modifying CTE');
SELECT bag_eq('TABLE merged', 'VALUES (1, 13), (5, 4)', 'MERGE');
SELECT throws_ok('ALTER TABLE merged DROP COLUMN n', '2BP01', NULL, 'whose columns cannot be dropped');
SELECT bag_eq('TABLE deleted', 'VALUES (2)', 'DELETE USING');
SELECT bag_eq('TABLE called', 'VALUES (1), (5), (1)', 'a SELECT for its effects');

-- Arrival, triggers and changes of the tables
SELECT dsqos.create_stream('events', 'unused int, id int');
CREATE TABLE parents (id int PRIMARY KEY);
CREATE TABLE seen (id int REFERENCES parents DEFERRABLE INITIALLY DEFERRED, at timestamptz, body jsonb);
INSERT INTO parents VALUES (1), (2), (3);
CREATE FUNCTION after_seen() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    left_open refcursor := 'left_open';
BEGIN
    OPEN left_open FOR SELECT 1;
    PERFORM pg_advisory_lock(42);
    PERFORM note(-1);
    RETURN NULL;
END $$;
CREATE TRIGGER after_seen AFTER INSERT ON seen EXECUTE FUNCTION after_seen();
SELECT count(dsqos.create_action(name,
    'INSERT INTO seen SELECT id, dsqos.arrival_time(), to_jsonb(events) FROM events'))
FROM unnest('{first, second}'::text[]) name;

SELECT clock_timestamp() AS before \gset
INSERT INTO events VALUES (0, 1);
SELECT dsqos.flush();
SELECT is(count(*), 2::bigint, 'a row arrives between its insert and its results')
FROM seen WHERE at BETWEEN :'before' AND clock_timestamp();
SELECT is(count(*), 2::bigint, 'AFTER triggers fire, and their cursors are closed') FROM called WHERE k = -1;
SELECT ok(pg_try_advisory_xact_lock(42), 'the worker keeps no advisory lock');

ALTER TABLE events DROP COLUMN unused, ADD COLUMN extra text;
ALTER TABLE events RENAME id TO renamed;
ALTER TABLE seen ADD COLUMN added int DEFAULT 7;
INSERT INTO events VALUES (2, 'x');
SELECT dsqos.flush();
SELECT set_eq('SELECT body, added FROM seen WHERE id = 2',
              $$VALUES ('{"renamed": 2, "extra": "x"}'::jsonb, 7)$$, 'plans follow ALTER TABLE');
SELECT throws_ok('ALTER TABLE events DROP COLUMN renamed', '2BP01', NULL, 'a column in use cannot be dropped');

SELECT * FROM finish();
