-- Window joins against a brute-force join of every row sent.
SELECT no_plan();
SET client_min_messages = warning;
SELECT setseed(0.37);

CREATE SCHEMA live;
CREATE SCHEMA plain;
CREATE DOMAIN code AS varchar(8) NOT NULL;
CREATE TABLE plain.sent (
    id serial, k int, big bigint, label text, tag code, w float8,
    stream text, at timestamptz);
CREATE TABLE pairs (k int, big bigint);
INSERT INTO pairs VALUES (1, 2), (2, 2), (3, 0);

SELECT count(dsqos.create_stream('live.' || name,
    'id int, k int, big bigint, label text, tag code, w float8', weight_column => 'w'))
FROM unnest('{a, b, c}'::text[]) name;
CREATE VIEW plain.a AS SELECT * FROM plain.sent WHERE stream = 'a';
CREATE VIEW plain.b AS SELECT * FROM plain.sent WHERE stream = 'b';
CREATE VIEW plain.c AS SELECT * FROM plain.sent WHERE stream = 'c';

CREATE TABLE arrivals (id int, at timestamptz);
SELECT dsqos.create_action('arrivals', $$
    INSERT INTO arrivals SELECT id, dsqos.arrival_time()
    FROM (TABLE live.a UNION ALL TABLE live.b UNION ALL TABLE live.c) t$$);

-- Each shape gives the ids of the rows that it combined.
CREATE TABLE shapes (shape text, ids text, source text);
INSERT INTO shapes VALUES
('using', 'a.id, b.id', 'a JOIN b USING (k)'),
('cross_type', 'a.id, b.id', 'a, b WHERE a.k = b.big AND a.tag = b.tag'),
('long_key', 'a.id, b.id', 'a JOIN b ON a.label = b.label AND b.k > 0'),
('expression', 'a.id, b.id', 'a JOIN b ON abs(a.k - 2) = b.k + 1 WHERE a.k < b.big + 9'),
('inequality', 'a.id, b.id', 'a JOIN b ON a.k < b.k'),
('through_table', 'a.id, b.id', 'a JOIN pairs p USING (k) JOIN b ON b.big = p.big LEFT JOIN pairs q ON q.k = b.k'),
('subqueries', 'x.id, y.id', '(SELECT id, k + 1 AS n FROM a) x JOIN (SELECT * FROM (TABLE b) t WHERE big > 0) y ON n = y.k'),
('lateral', 'a.id, y.id', 'a, LATERAL (SELECT id FROM b WHERE b.k = a.k) y'),
('whole_row', 'a.id, b.id', $$a JOIN b ON to_jsonb(a) -> 'k' = to_jsonb(b) -> 'big'$$),
('self', 'x.id, y.id', 'a x JOIN a y USING (k)'),
('self_filtered', 'x.id, y.id', 'a x JOIN a y USING (tag) WHERE x.k = 1 AND y.k = 2'),
('cte_twice', 'p, q', '(WITH t AS (SELECT id, k FROM a), u AS (TABLE t) SELECT x.id p, y.id q FROM t x JOIN u y USING (k)) j'),
('three', 'a.id, b.id, c.id', 'a JOIN b USING (k) JOIN c ON c.big = b.big'),
('nested', 'p, q, z.id', '(SELECT a.id p, b.id q, k FROM a JOIN b USING (k)) j JOIN a z USING (k)'),
('self_thrice', 'x.id, y.id, z.id', 'a x JOIN a y USING (k) JOIN a z USING (k)');

CREATE TABLE results (query text, ids int[], weight float8, at timestamptz);
SET search_path = live, public;
SELECT count(dsqos.create_action(shape || kind, format(
    'INSERT INTO results SELECT %L, ARRAY[%s], dsqos.weight(), dsqos.arrival_time() FROM %s',
    shape || kind, ids, source), window_time, window_rows))
FROM shapes, (VALUES ('_time', interval '150 ms', NULL), ('_rows', NULL, 7)) w (kind, window_time, window_rows);
RESET search_path;

-- The ids are in the order of arrival.
CREATE FUNCTION send(stream text, nrows int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($sql$
        WITH new AS (
            INSERT INTO plain.sent (k, big, label, tag, w, stream)
            SELECT nullif(floor(random() * 6), 5), floor(random() * 4),
                   (SELECT string_agg(md5(n || '/' || i), '') FROM generate_series(1, 300) i),
                   't' || floor(random() * 2), 2 ^ floor(random() * 3), %1$L
            FROM (SELECT floor(random() * 4) AS n FROM generate_series(1, %2$s)) r
            RETURNING id, k, big, label, tag, w)
        INSERT INTO live.%1$I SELECT * FROM new ORDER BY id$sql$, stream, nrows);
END $$;
SELECT unnest(ARRAY[
    format('DO $$BEGIN PERFORM send(%L, %s); END$$', (ARRAY['a', 'b', 'c'])[1 + floor(random() * 3)],
           ceil(random() ^ 3 * 20)),
    'DO $$BEGIN PERFORM dsqos.flush(), pg_sleep(0.01); END$$'])
FROM generate_series(1, 45) \gexec

UPDATE plain.sent s SET at = a.at FROM arrivals a WHERE a.id = s.id;

-- How many rows of its own stream a row is behind, when a later row arrives.
CREATE TABLE behind AS
SELECT r.id, last.id AS last, r.at, r.w,
       count(*) FILTER (WHERE last.stream = r.stream)
           OVER (PARTITION BY r.id ORDER BY last.id ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS n
FROM plain.sent r JOIN plain.sent last ON r.id <= last.id;
CREATE INDEX ON behind (last, id);
ANALYZE behind, plain.sent;
SET jit = off;

-- Every combination, whatever the window, with what the window's rules need to know of it.
CREATE FUNCTION combinations(ids text, source text)
RETURNS TABLE (id_list int[], weight float8, latest timestamptz, spread interval, reach bigint)
LANGUAGE plpgsql SET search_path = plain, public AS $$
BEGIN
    RETURN QUERY EXECUTE format($sql$
        SELECT c.ids, members.*
        FROM (SELECT ARRAY[%1$s] AS ids, greatest(%1$s) AS last FROM %2$s) c,
        LATERAL (SELECT 2 ^ sum(round(log(w) / log(2))), max(at), max(at) - min(at), max(n)
                 FROM behind WHERE last = c.last AND id = ANY (c.ids)) members$sql$, ids, source);
END $$;
CREATE TABLE brute AS SELECT shape, c.* FROM shapes, combinations(ids, source) c;
CREATE TABLE expected AS
SELECT shape || '_time' AS query, id_list, weight, latest FROM brute WHERE spread <= '150 ms'
UNION ALL
SELECT shape || '_rows', id_list, weight, latest FROM brute WHERE reach <= 7;

SELECT is(count(DISTINCT query), 2 * (SELECT count(*) FROM shapes), 'every shape has results') FROM expected;
SELECT ok(bool_or(spread > '150 ms') AND bool_or(reach > 7), 'the windows leave some out') FROM brute;
SELECT bag_eq(format('SELECT * FROM results WHERE query = %L', query),
              format('SELECT * FROM expected WHERE query = %L', query), query)
FROM (SELECT DISTINCT query FROM expected ORDER BY 1) q;
SELECT is_empty('TABLE dsqos_dead_letters', 'no row failed');

-- A key is computed only for the rows that pass their own filters.
SELECT dsqos.create_stream('notes', 'kind text, body text');
CREATE TABLE matched (body text);
SELECT dsqos.create_action('guarded', $$
    INSERT INTO matched SELECT y.body FROM notes x JOIN notes y ON x.body::int = length(y.body)
    WHERE x.kind = 'number' AND y.kind = 'word'$$, window_rows => 2);
INSERT INTO notes VALUES ('number', '3'), ('word', 'cat'), ('other', ''), ('word', 'dog');
SELECT dsqos.flush();
SELECT bag_eq('TABLE matched', ARRAY['cat'], 'filters guard keys, and filtered rows count in the window');

SELECT * FROM finish();
