-- The extension's aggregates, on a table and in views, against plain SQL.
SELECT no_plan();
SELECT setseed(0.3);

CREATE TABLE t AS
SELECT n, n % 3 AS g, n % 700 AS k, (random() - 0.3) * exp(10 * random()) * (n % 50 <> 0)::int AS x,
       (1 + n % 4)::float8 AS w, '2026-01-01'::timestamptz + (n * 7919 % 6007) * interval '1 s' AS at
FROM generate_series(1, 6000) n;
CREATE TABLE fractions AS SELECT i / 64::float8 AS f FROM generate_series(0, 64) i;

SELECT ok(bool_and(abs(dsqos.percentile(s, f) - exact) <= 0.01 * abs(exact)),
          'weighted percentiles are within 1%, of negative values and zero too')
FROM (SELECT dsqos.sketch(x, w) AS s FROM t) a, fractions,
     LATERAL (SELECT percentile_disc(f) WITHIN GROUP (ORDER BY x) AS exact FROM t, generate_series(1, w::int)) e;
SELECT is(dsqos.merge(s)::text, (SELECT dsqos.sketch(x)::text FROM t), 'merging is exact')
FROM (SELECT dsqos.sketch(x) AS s FROM t GROUP BY k) parts;
SELECT is(dsqos.sketch(x, 2.5)::text, 'v1 -40000:2.5 0:2.5 40233:5', 'the text form is stable')
FROM unnest('{100, -1, 0, 100, NULL}'::float8[]) x;
SELECT is(dsqos.sketch(x, w / 3)::text::dsqos.sketch::text, dsqos.sketch(x, w / 3)::text, 'and reads back') FROM t;
SELECT is(ARRAY[dsqos.percentile(s, 0), dsqos.percentile(s, 0.5), dsqos.percentile(s, 1)],
          '{-Infinity, Infinity, NaN}'::float8[], 'infinities and NaN keep their order')
FROM (SELECT dsqos.sketch(x) AS s FROM unnest('{NaN, Infinity, -Infinity}'::float8[]) x) a;
SELECT ok(cardinality(string_to_array(s::text, ':')) = 4097 AND abs(dsqos.percentile(s, 0.9) / 1.03 ^ 8000 - 1) <= 0.01,
          'a sketch is bounded, and gives up its smallest values')
FROM (SELECT dsqos.sketch(1.03::float8 ^ i) AS s FROM generate_series(-9999, 10000) i) a;
SELECT ok(dsqos.sketch(x) IS NULL, 'no rows give NULL') FROM t WHERE false;
SELECT throws_ok(format('SELECT %L::dsqos.sketch', bad), '22P02', NULL, format('%L is no sketch', bad))
FROM unnest(ARRAY['', 'v1 ', 'v2 1:1', 'v1 2:1 1:1', 'v1 1:0', 'v1 1:NaN', 'v1 99999:1', 'v1 1:1x', 'v1 :1',
                  'v1 -1:1:2', 'v1 1:1+2:1', 'v1 1: 1', 'v1  1:1', 'v1 1:1 ', 'v1 -:1']) bad;
SELECT is(dsqos.percentile(dsqos.sketch(x, 1e308), 0.1), dsqos.percentile(dsqos.sketch(x), 0.1), 'weights may add up to more than a float8')
FROM unnest('{1, 10, 100}'::float8[]) x;
SELECT throws_ok('SELECT dsqos.sketch(1, -1)', '22023', NULL, 'a negative weight is refused');
SELECT throws_ok('SELECT dsqos.percentile(dsqos.sketch(1), 99)', '22003', NULL, 'so is a percentage');

SELECT results_eq('SELECT dsqos.first(n::text, at), dsqos.last(x, at) FROM t GROUP BY g ORDER BY g',
    'SELECT (array_agg(n::text ORDER BY at))[1], (array_agg(x ORDER BY at DESC))[1] FROM t GROUP BY g ORDER BY g',
    'first and last');
SELECT ok(dsqos.first(v, at) IS NULL AND dsqos.last(v, at) = 2, 'a NULL value counts, and a NULL time does not')
FROM (VALUES (NULL, now()), (2, now() + '1 s'), (3, NULL)) r (v, at);

SELECT is(dsqos.count_distinct(k::text, 1), count(DISTINCT k)::float8, 'count_distinct is exact with nothing shed') FROM t;
SELECT is(dsqos.count_distinct(k, w), 5::float8, 'and else adds the least weight of each key')
FROM (VALUES (1.0, 4), (1.00, 2), (2, 3), (NULL, 9)) r (k, w);
SELECT throws_ok($$SELECT dsqos.count_distinct('1'::json, 1)$$, '42883', NULL, 'a key must be hashable');
SELECT is(dsqos.count_distinct((g, k::text), 1), count(DISTINCT (g, k))::float8, 'a key may have several columns') FROM t;
SELECT is(dsqos.standard_error(x, 1, k), 0::float8, 'with nothing shed there is no error') FROM t;
SELECT ok(abs(dsqos.standard_error(1, 4, k) / (SELECT sqrt(sum(c * c * 12)) FROM (SELECT count(*) AS c FROM t GROUP BY k) c) - 1) < 0.15,
          'the rows of a key share their error')
FROM t;

SELECT dsqos.create_stream('s', 'n int, g int, k int, x float8, w float8, at timestamptz');
CREATE TABLE query AS SELECT $$
    SELECT g, dsqos.sketch(x, w)::text AS sketch, dsqos.percentile(dsqos.sketch(x), 0.9), dsqos.first(n::text, at),
           dsqos.last(x, at), dsqos.count_distinct(k, w), dsqos.count_distinct(k, w) FILTER (WHERE x < 0) AS few,
           dsqos.count_distinct((k, n %% 2), w) AS pairs, round(dsqos.standard_error(n, w, (k, g))) AS pair_error,
           round(dsqos.standard_error(n, w, k)) AS error
    FROM %I GROUP BY g$$ AS sql;
SELECT dsqos.create_view('plain', format(sql, 's')) FROM query;
SELECT dsqos.create_view('sliding', format(sql, 's'), window_time => '1 h') FROM query;
INSERT INTO s SELECT * FROM t WHERE n <= 10;
SELECT dsqos.flush();
INSERT INTO s SELECT * FROM t WHERE n > 10;
SELECT dsqos.flush();
SELECT bag_eq('TABLE ' || view, format(sql, 't'), 'they all agree in the view ' || view)
FROM query, unnest('{plain,sliding}'::text[]) view;

SELECT throws_ok(format($$SELECT dsqos.create_view('bad', 'SELECT dsqos.%s FROM s')$$, call), '42883', NULL, 'a view refuses ' || call)
FROM unnest(ARRAY['count_distinct(n::money, w)', 'count_distinct((n, n::money), w)', 'standard_error(x, w, to_json(n))']) call;

CREATE VIEW of_table AS
SELECT dsqos.sketch(x, w)::text, dsqos.first(n::text, at), dsqos.last(x, at), round(dsqos.standard_error(n, w, k)) FROM t;
CREATE TABLE serial AS TABLE of_table;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
CREATE TABLE parallel AS TABLE of_table;
CREATE FUNCTION plan_of(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$BEGIN RETURN QUERY EXECUTE 'EXPLAIN ' || query; END$$;
SELECT ok(bool_or(line LIKE '%Partial Aggregate%'), 'they can run in parallel') FROM plan_of('TABLE of_table') line;
SELECT bag_eq('TABLE parallel', 'TABLE serial', 'with the same results');

SELECT * FROM finish();
