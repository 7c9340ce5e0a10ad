-- What create_action refuses, and what it says.
\pset tuples_only on
SELECT dsqos.create_stream('a', 'k int, v text'), dsqos.create_stream('b', 'k int, v text');
CREATE TABLE t (k int PRIMARY KEY, n float8);
CREATE TABLE ruled (k int);
CREATE RULE also AS ON INSERT TO ruled DO ALSO NOTIFY ruled;

-- Arguments and statements
SELECT dsqos.create_action(NULL, 'TABLE a');
SELECT dsqos.create_action('pg_temp.q', 'TABLE a');
SELECT dsqos.create_action('q', '');
SELECT dsqos.create_action('q', 'TABLE a; TABLE b');
SELECT dsqos.create_action('q', 'TRUNCATE a');
SELECT dsqos.create_action('q', 'SELECT k INTO u FROM a');
SELECT dsqos.create_action('q', 'SELECT missing FROM a');
SELECT dsqos.create_action('q', 'SELECT $1 FROM a');
SELECT dsqos.create_action('q', 'TABLE t');
SELECT dsqos.create_action('q', 'DELETE FROM a');
SELECT dsqos.create_action('q', 'SELECT ctid FROM a');
SELECT dsqos.create_action('q', 'SELECT k FROM a FOR UPDATE');
SELECT dsqos.create_action('q', 'SELECT k FROM a TABLESAMPLE system (1)');
SELECT dsqos.create_action('q', 'INSERT INTO ruled SELECT k FROM a');
SELECT dsqos.create_action('q', 'INSERT INTO t SELECT k FROM a ON CONFLICT (n) DO NOTHING');
CREATE TEMP TABLE scratch (k int);
SELECT dsqos.create_action('q', 'INSERT INTO scratch SELECT k FROM a');

-- The weight and the arrival time
SELECT dsqos.weight();
SELECT dsqos.create_action('q', 'SELECT k, dsqos.weight() FROM a GROUP BY k');
SELECT dsqos.create_action('q', 'SELECT dsqos.arrival_time() FROM (SELECT DISTINCT k FROM a) d');
SELECT dsqos.create_action('q', 'SELECT dsqos.weight() FROM (SELECT count(*) FROM a) c');
SELECT dsqos.create_action('q', 'SELECT dsqos.weight() FROM t WHERE k IN (SELECT k FROM a)');
SELECT dsqos.create_action('q',
    'INSERT INTO t SELECT k FROM a ON CONFLICT (k) DO UPDATE SET n = dsqos.weight()');

-- Windows and joins
SELECT dsqos.create_action('q', 'SELECT FROM a, b');
SELECT dsqos.create_action('q', 'WITH c AS (TABLE a) SELECT FROM c x, c y');
SELECT dsqos.create_action('q', 'TABLE a', window_rows => 1);
SELECT dsqos.create_action('q', 'SELECT FROM a, b', window_rows => 0);
SELECT dsqos.create_action('q', 'SELECT FROM a, b', window_time => '-1 s');
SELECT dsqos.create_action('q', 'SELECT FROM a, b', '1 s', 1);
SELECT dsqos.create_action('q', 'SELECT FROM a LEFT JOIN b USING (k) JOIN b c USING (k)', '1 s');
SELECT dsqos.create_action('q', 'SELECT FROM a WHERE k NOT IN (SELECT k FROM b)', '1 s');
SELECT dsqos.create_action('q', 'SELECT FROM a, (SELECT max(k) FROM b) m', '1 s');
SELECT dsqos.create_action('q', 'SELECT FROM a, (TABLE b LIMIT 1) l', '1 s');
SELECT dsqos.create_action('q', 'SELECT FROM t WHERE k IN (SELECT k FROM a) AND k IN (SELECT k FROM b)');
SELECT dsqos.create_action('q', 'TABLE a EXCEPT TABLE b', '1 s');
SELECT dsqos.create_action('q', 'SELECT a.* FROM a, b UNION ALL TABLE b', '1 s');
SELECT dsqos.create_action('q', 'SELECT FROM a, b, a c, a d, a e, a f, a g, a h, a i', '1 s');
SELECT dsqos.create_action('q',
    'MERGE INTO t USING a JOIN b USING (k) ON t.k = a.k WHEN MATCHED THEN DELETE', '1 s');

-- None of them left anything.
SELECT (SELECT count(*) FROM dsqos_queries),
       (SELECT count(*) FROM pg_depend WHERE refobjid = 'dsqos_store'::regnamespace);

-- Names
SELECT dsqos.create_action('"Select"', 'INSERT INTO b TABLE a');
SELECT dsqos.create_action('public."Select"', 'TABLE a');
SELECT dsqos.create_action('"Select"', 'TABLE a', if_not_exists => true);
SELECT dsqos.drop_query('Select');
SELECT dsqos.drop_query('Select', if_exists => true);

-- Cycles, through a partitioned table too
SELECT dsqos.create_action('q', 'INSERT INTO a TABLE a');
SELECT dsqos.create_action('q', 'INSERT INTO a TABLE b');
CREATE TABLE parent (k int, v text) PARTITION BY LIST (k);
ALTER TABLE parent ATTACH PARTITION a DEFAULT;
SELECT dsqos.create_action('q', 'INSERT INTO parent TABLE b');

-- The 33rd stream of a chain is refused wherever it is added.
SELECT count(dsqos.create_stream('link_' || i, 'k int')) FROM generate_series(1, 33) i;
SELECT count(dsqos.create_action('link_' || i, format('INSERT INTO link_%s TABLE link_%s', i + 1, i)))
FROM generate_series(1, 32) i WHERE i <> 16;
SELECT dsqos.create_action('link_16', 'INSERT INTO link_17 TABLE link_16');
SELECT dsqos.drop_query('link_32');
SELECT dsqos.create_action('link_16', 'INSERT INTO link_17 TABLE link_16');
