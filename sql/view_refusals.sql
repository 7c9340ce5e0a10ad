-- What a view cannot keep is refused at creation, with the reason and a way round.
\set SHOW_CONTEXT never
SELECT dsqos.create_stream('s', 'k int, x float8, at timestamptz');
SELECT dsqos.create_stream('other', 'k int');
CREATE TABLE t (k int);
CREATE VIEW over_s AS SELECT * FROM s;

-- Aggregates
SELECT dsqos.create_view('v', 'SELECT json_agg(x) FROM s GROUP BY k::text::xid');
SELECT dsqos.create_view('v', 'SELECT count(*) * dsqos.weight() FROM s');

-- Where the stream is read
SELECT dsqos.create_view('v', 'SELECT * FROM t');
SELECT dsqos.create_view('v', 'SELECT * FROM over_s');
SELECT dsqos.create_view('v', 'SELECT s.k FROM s JOIN over_s USING (k)', window_rows => 5);
SELECT dsqos.create_view('v', 'SELECT k FROM s JOIN other USING (k)');
SELECT dsqos.create_view('v', 'SELECT k FROM s JOIN other USING (k)
    WHERE x > (SELECT avg(x) FROM s)', window_rows => 5);
SELECT dsqos.create_view('v', 'SELECT at FROM s WHERE x > (SELECT avg(x) FROM s)',
    retain => '1 h', retain_column => 'at');

-- Other clauses
SELECT dsqos.create_view('v', 'INSERT INTO t SELECT k FROM s');
SELECT dsqos.create_view('v', 'WITH d AS (DELETE FROM t RETURNING k) SELECT k FROM s');
SELECT dsqos.create_view('v', 'SELECT k FROM s FOR UPDATE');
SELECT dsqos.create_view('v', 'WITH r AS (SELECT random() AS p) SELECT k FROM s, r a, r b');
SELECT dsqos.create_view('v', 'SELECT count(*) FROM s GROUP BY ROLLUP (ARRAY[(k, x)])');
SELECT dsqos.create_view('pg_temp.v', 'TABLE s');

-- Options
SELECT dsqos.create_view('v', 'TABLE s', retain_column => 'at');
SELECT dsqos.create_view('v', 'TABLE s', retain => '1 h', retain_column => 'never');
SELECT dsqos.create_view('v', 'TABLE s', retain => '1 h', retain_column => 'k');
SELECT dsqos.create_view('v', $$SELECT max(at) + interval '1 s' AS later FROM s$$,
    retain => '1 h', retain_column => 'later');
SELECT dsqos.create_view('v', 'TABLE s', retain => '1 h', window_rows => 5);

-- Nothing is left behind.
SELECT count(*) FROM pg_class WHERE relname = 'v' OR relnamespace = 'dsqos_store'::regnamespace;

-- Each aggregate that would see only a sample is warned of.
SELECT dsqos.create_view('v', 'SELECT count(*), sum(x * w), max(x)
    FROM (SELECT x, dsqos.weight() AS w FROM s) weighted');
SELECT dsqos.alter_stream('s', max_loss => 0.5);
SELECT dsqos.create_view('w', 'SELECT sum(dsqos.weight()), avg(x) FROM s');
SELECT dsqos.create_view('distinct_keys',
    'WITH keys AS (SELECT DISTINCT k FROM s) SELECT count(*) FROM keys');
SELECT dsqos.create_view('running', 'SELECT max(n) FROM (
    SELECT sum(dsqos.weight()) OVER w AS n, avg(x) OVER w, rank() OVER w
    FROM s WINDOW w AS (ORDER BY at)) r');
