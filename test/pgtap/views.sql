-- What a continuous view keeps, and how it behaves as a relation.
SELECT * FROM no_plan();

CREATE FUNCTION plan_of(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) ' || statement INTO plan;
    RETURN plan;
END $$;

DO $$ BEGIN
    PERFORM dsqos.create_stream('sales', 'item text, shop int, price numeric, at timestamptz');
    CREATE TABLE shops (shop int PRIMARY KEY, town text);
    INSERT INTO shops VALUES (1, 'Ayr'), (2, 'Bath');
    CREATE FUNCTION taxed(numeric) RETURNS numeric IMMUTABLE RETURN $1 * 2;

    PERFORM dsqos.create_view('by_item',
        'SELECT item, count(*), avg(taxed(price)) FROM sales GROUP BY item');
    PERFORM dsqos.create_view('by_shop',
        'SELECT shop, count(DISTINCT item) FROM sales GROUP BY shop');
    PERFORM dsqos.create_view('kinds', 'SELECT count(DISTINCT (item, shop)) AS pairs,
        count(DISTINCT (shop, price)) FILTER (WHERE shop = 2) AS priced, max(price) FROM sales');
    PERFORM dsqos.create_view('by_town', 'SELECT shops.shop, town, sum(price)
        FROM sales JOIN shops ON shops.shop = sales.shop GROUP BY shops.shop');
    PERFORM dsqos.create_view('hopping', $q$
        SELECT generate_series(date_trunc('minute', at) - interval '1 min',
                               date_trunc('minute', at), '1 min') AS start, count(*)
        FROM sales GROUP BY 1 $q$);
    PERFORM dsqos.create_view('busiest', 'WITH counts AS (
        SELECT shop, count(*) AS n FROM sales GROUP BY shop)
        SELECT shop FROM counts WHERE n = (SELECT max(n) FROM counts)');
    PERFORM dsqos.create_view('rolled_up', 'SELECT shop, sum(n)::int
        FROM (SELECT shop, item, count(*) AS n FROM sales GROUP BY 1, 2) g GROUP BY ROLLUP (shop)');
    PERFORM dsqos.create_view('expanded', 'SELECT DISTINCT ON (shop) shop,
        generate_series(5, price + 1) FROM sales ORDER BY shop, price DESC NULLS LAST');
    PERFORM dsqos.create_view('one_row', 'SELECT 1 AS one FROM sales HAVING true');
    PERFORM dsqos.create_view('"Odd; ""name"""', 'SELECT item AS "select" FROM sales');

    -- NULL is a state like any other to an aggregate that is not strict.
    CREATE FUNCTION plus(numeric, numeric) RETURNS numeric RETURN $1 + $2;
    CREATE AGGREGATE fragile_sum(numeric)
        (stype = numeric, initcond = 0, sfunc = plus, combinefunc = plus);
    PERFORM dsqos.create_view('fragile', 'SELECT shop, fragile_sum(price) FROM sales GROUP BY 1');
END $$;

SELECT results_eq('TABLE one_row', 'VALUES (1)', 'a view with no key has a row from the start');

INSERT INTO sales VALUES ('tea', 1, 2, '2030-01-01 10:05:10+00'),
                         ('jam', 2, NULL, '2030-01-01 10:06:00+00');
DO 'BEGIN PERFORM dsqos.flush(); END';
UPDATE shops SET town = 'Alloa' WHERE shop = 1;
INSERT INTO sales VALUES ('tea', 1, 4, '2030-01-01 10:04:59+00'),
                         ('tea', 1, 6, '2030-01-01 10:05:20+00'),
                         (NULL, 2, 1, '2030-01-01 10:06:00+00');
DO 'BEGIN PERFORM dsqos.flush(); END';

SELECT bag_eq('TABLE by_item', $$VALUES ('tea', 3::bigint, 8), ('jam', 1, NULL), (NULL, 1, 2)$$,
    'groups span batches');
SELECT results_eq('TABLE kinds', 'VALUES (3::bigint, 2::bigint, 6.0)',
    'distinct rows of values are counted, nulls and all');
SELECT bag_eq('TABLE by_town', $$VALUES (1, 'Alloa', 12), (2, 'Bath', 1)$$,
    'a column that depends on the key has its latest value');
SELECT bag_eq('SELECT extract(minute FROM start), count FROM hopping',
    'VALUES (3, 1), (4, 3), (5, 4), (6, 2)', 'a late row updates its own hopping windows');
SELECT bag_eq('TABLE expanded', 'VALUES (1, 5), (1, 6), (1, 7)',
    'a set is expanded after DISTINCT ON has chosen its row');
SELECT results_eq('TABLE busiest', 'VALUES (1)', 'an outer query can read the groups twice');
SELECT bag_eq('TABLE rolled_up', 'VALUES (1, 3), (2, 2), (NULL, 5)', 'or roll them up');
SELECT results_eq('TABLE one_row', 'VALUES (1)', 'a view with no key keeps its one row');
SELECT is(count("select"), 4::bigint, 'names may be odd') FROM "Odd; ""name""";
SELECT bag_eq('TABLE fragile', 'VALUES (1, 12), (2, NULL)', 'a null state is combined too');

-- Lookups
INSERT INTO sales SELECT 'item ' || i, i, 1, '2030-01-01' FROM generate_series(10, 5000) i;
DO 'BEGIN PERFORM dsqos.flush(); END';
ANALYZE;
SELECT matches(plan_of($$SELECT * FROM by_item WHERE item = 'tea'$$), 'Index Cond',
    'a text key is looked up by index');
SELECT matches(plan_of('SELECT * FROM by_item WHERE item IS NULL'), 'Index Cond', 'even if null');
SELECT matches(plan_of('SELECT * FROM by_shop WHERE shop = 7'), 'Index Cond',
    'so is a group with distinct values');

-- Dependencies
SELECT throws_ok('ALTER TABLE sales DROP COLUMN price', '2BP01', NULL, 'a needed column stays');
SELECT throws_ok('DROP FUNCTION taxed', '2BP01', NULL, 'a needed function stays');
SELECT throws_ok('INSERT INTO "Odd; ""name""" DEFAULT VALUES', '55000', NULL, 'a view cannot be inserted into');
SELECT throws_ok($$SELECT dsqos.create_view('by_item', 'TABLE sales')$$, '42710', NULL,
    'a name is used once');
SELECT lives_ok($$SELECT dsqos.create_view('by_item', 'TABLE sales', if_not_exists => true)$$,
    'unless it is passed over');
SELECT throws_ok($$SELECT dsqos.create_view('shops', 'TABLE sales', if_not_exists => true)$$,
    '42P07', NULL, 'a table is not passed over');

CREATE SCHEMA elsewhere;
ALTER VIEW by_item RENAME TO per_item;
ALTER VIEW per_item SET SCHEMA elsewhere;
ALTER AGGREGATE fragile_sum(numeric) RENAME TO brittle_sum;
ALTER TABLE sales RENAME item TO article;
INSERT INTO sales VALUES ('tea', 1, 8, NULL);
DO 'BEGIN PERFORM dsqos.flush(); END';
SELECT results_eq($$SELECT count, avg FROM elsewhere.per_item WHERE item = 'tea'$$,
    'VALUES (4::bigint, 10.0)', 'a view outlives renames');

DROP VIEW elsewhere.per_item;
SELECT lives_ok('DROP FUNCTION taxed', 'DROP VIEW drops the query');

-- The standard error, by its formula: 3² × 2 × 1 + 1² × 4 × 3 + 0 = 30.
DO $$ BEGIN
    PERFORM dsqos.create_stream('sampled', 'x float8, w float8', weight_column => 'w');
    PERFORM dsqos.create_view('estimate', 'SELECT sum(x * dsqos.weight()),
        dsqos.standard_error(x, dsqos.weight()) FROM sampled');
END $$;
INSERT INTO sampled VALUES (3, 2), (NULL, 9);
DO 'BEGIN PERFORM dsqos.flush(); END';
INSERT INTO sampled VALUES (1, 4), (100, 1);
DO 'BEGIN PERFORM dsqos.flush(); END';
SELECT results_eq('TABLE estimate', 'VALUES (110::float8, sqrt(30::float8))',
    'standard_error is kept across batches');

-- Of 400 seeded samples, about 95% should lie within 1.96 standard errors of the truth.
DO 'BEGIN PERFORM setseed(0.5); END';
SELECT ok(avg((abs(total - 500500) < 1.96 * error)::int) BETWEEN 0.92 AND 0.98,
    'standard_error gives intervals that cover as they should')
FROM (SELECT sum(x * 5) AS total, dsqos.standard_error(x, 5) AS error
      FROM (SELECT run, x, random() AS draw
            FROM generate_series(1, 400) run, generate_series(1, 1000) x) draws
      WHERE draw < 0.2 GROUP BY run) runs;

-- A join of streams, with aggregates and an outer query on top
DO $$ BEGIN
    PERFORM dsqos.create_stream('asks', 'k int, a int');
    PERFORM dsqos.create_stream('bids', 'k int, b int');
    PERFORM dsqos.create_view('pairs', 'SELECT k, n, mean FROM (
        SELECT k, count(*) AS n, avg(a + b) AS mean FROM asks JOIN bids USING (k) GROUP BY k) g
        WHERE n > 1', window_time => '1 h');
    PERFORM dsqos.create_view('self_pairs',
        'SELECT count(*), count(DISTINCT x.a + y.a) AS sums FROM asks x JOIN asks y USING (k)',
        window_rows => 100);
    PERFORM dsqos.create_view('largest',
        'SELECT k, a FROM asks UNION ALL SELECT k, b * 8 FROM bids ORDER BY 2 DESC LIMIT 3');
END $$;
INSERT INTO asks VALUES (1, 10), (2, 20);
INSERT INTO bids VALUES (1, 1), (2, 2);
DO 'BEGIN PERFORM dsqos.flush(); END';
INSERT INTO asks VALUES (1, 30);
INSERT INTO bids VALUES (1, 3);
DO 'BEGIN PERFORM dsqos.flush(); END';
SELECT results_eq('TABLE pairs', 'VALUES (1, 4::bigint, 22.0)', 'each pair is aggregated once');
SELECT results_eq('TABLE self_pairs', 'VALUES (5::bigint, 3::bigint)', 'in a self-join too');
SELECT results_eq('TABLE largest', 'VALUES (1, 30), (1, 24), (2, 20)', 'a union needs no window');

DO $$ BEGIN
    PERFORM dsqos.create_view('collected',
        $q$SELECT string_agg(a::text, '+'), array_agg(a::text) FROM asks$q$);
    PERFORM dsqos.backfill('collected', 'VALUES (0, 1)');
    PERFORM dsqos.backfill('collected', 'VALUES (0, NULL), (0, 2)');
END $$;
SELECT results_eq('TABLE collected', $$VALUES ('1+2', '{1,NULL,2}'::text[])$$, 'values are collected');

SELECT is_empty('TABLE dsqos_dead_letters', 'no row failed');
SELECT * FROM finish();
