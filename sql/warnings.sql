-- What is accepted, but very likely not what was meant, draws a warning; what is meant draws none.
\set VERBOSITY terse
\pset format unaligned
\pset tuples_only on
SELECT dsqos.create_stream('s', 'id bigserial, k int, v float8, at timestamptz, seen timestamptz DEFAULT now()');
SELECT dsqos.create_stream('r', 'k int');
CREATE TABLE t (k int PRIMARY KEY, v float8, at timestamptz);
CREATE FUNCTION is_recent(timestamptz) RETURNS bool STABLE RETURN $1 > now() - interval '1 min';
CREATE PROCEDURE view_of(sql text, slide interval = NULL, keep interval = NULL) LANGUAGE sql AS $$
    SELECT dsqos.create_view('v', sql, window_time => slide, retain => keep); SELECT dsqos.drop_query('v') $$;
CREATE PROCEDURE count_where(test text) LANGUAGE sql AS $$ CALL view_of('SELECT count(*) FROM s WHERE ' || test) $$;
CREATE PROCEDURE action_of(sql text) LANGUAGE sql AS $$
    SELECT dsqos.create_action('a', sql); SELECT dsqos.drop_query('a') $$;

-- The clock: each of these warns
CALL count_where($$at > now() - interval '2 s'$$);
CALL count_where($$current_timestamp - at < '2 s'$$);
CALL count_where($$at + '2 s' >= clock_timestamp()$$);
CALL count_where($$at BETWEEN statement_timestamp() - interval '2 s' AND now()$$);
CALL count_where($$NOT at < localtimestamp - interval '2 s'$$);
CALL count_where($$at::date = current_date$$);
CALL count_where($$at >= current_date$$);
CALL count_where($$age(at) < '1 day'$$);
CALL count_where($$v > extract(epoch FROM transaction_timestamp()) - 60$$);
CALL count_where($$at > timeofday()::timestamptz - interval '2 s'$$);
CALL count_where($$at > 'today'::text::timestamptz - interval '1 day'$$);
CALL count_where($$at <@ tstzrange(now() - interval '2 s', NULL)$$);
CALL count_where($$(at, at) OVERLAPS (now() - interval '2 s', now())$$);
CALL count_where($$at > (SELECT now() - interval '2 s')$$);
CALL count_where($$dsqos.arrival_time() > now() - interval '2 s'$$);
CALL count_where($$is_recent(at)$$);
CALL count_where($$at > 'yesterday'$$);
CALL view_of($$SELECT count(*) FILTER (WHERE is_recent(at)) FROM s$$);
CALL view_of($$WITH c AS (SELECT now() - interval '2 s' AS since) SELECT count(*) FROM s JOIN c ON at > since$$);
CALL action_of($$INSERT INTO t SELECT k, v, 'now' FROM s$$);
-- None of these does
CALL count_where($$at > now()$$);
CALL count_where($$at <= now() + interval '1 min'$$);
CALL count_where($$now() - at > '2 s'$$);
CALL count_where($$at > '2020-01-01'$$);
CALL view_of($$SELECT max(now() - at) FROM s$$);
CALL view_of($$SELECT count(*) FROM s JOIN t USING (k) WHERE is_recent(t.at)$$);
CALL view_of($$SELECT k FROM s GROUP BY k HAVING max(at) > now() - interval '2 s'$$);
CALL view_of($$SELECT count(*) FROM s WHERE is_recent(at)$$, slide => '1 min');
CALL action_of($$INSERT INTO t SELECT k, v FROM s WHERE is_recent(at)$$);

-- Growth: each of these warns
CALL view_of('SELECT k FROM s WHERE v > 0');
CALL view_of('SELECT k FROM s ORDER BY v LIMIT 10');
CALL view_of('SELECT id, count(*) FROM s GROUP BY id');
CALL view_of('SELECT DISTINCT ON (seen) k FROM s');
CALL view_of('SELECT count(DISTINCT id) FROM s');
CALL view_of('SELECT dsqos.arrival_time(), count(*) FROM s GROUP BY 1');
SELECT dsqos.create_view('pairs', 'SELECT v FROM s JOIN r USING (k)', window_rows => 5);
-- None of these does, until it loses its limit
CALL view_of('SELECT k FROM s', keep => '1 h');
CALL view_of($$SELECT date_trunc('hour', seen), count(DISTINCT k) FROM s GROUP BY 1$$);
SELECT dsqos.alter_query('pairs', window_rows => 6);
SELECT dsqos.create_view('latest', 'SELECT k FROM s', window_rows => 5);
SELECT dsqos.alter_query('latest', reset => '{window_rows}', results => 'reset');

-- Batches: each of these warns
CALL action_of('INSERT INTO t SELECT k FROM s GROUP BY k HAVING avg(v) > 90');
CALL action_of('INSERT INTO t SELECT k FROM s GROUP BY k HAVING max(v) < 90');
CALL action_of('WITH g AS (SELECT k, count(*) AS n FROM s GROUP BY k) INSERT INTO t SELECT k FROM g WHERE n > 5');
CALL action_of('INSERT INTO t SELECT k, v - lag(v) OVER (ORDER BY at) FROM s');
CALL action_of('INSERT INTO t SELECT k FROM s ORDER BY v LIMIT 3');
CALL action_of('INSERT INTO t SELECT k FROM s OFFSET 3');
CALL action_of('INSERT INTO t SELECT DISTINCT k FROM s');
CALL action_of('INSERT INTO t SELECT k FROM s GROUP BY k');
CALL action_of('INSERT INTO t SELECT k FROM s UNION SELECT k FROM r');
CALL action_of('INSERT INTO t SELECT k, count(DISTINCT v) FROM s GROUP BY k');
CALL action_of('INSERT INTO t SELECT k, percentile_cont(0.5) WITHIN GROUP (ORDER BY v) FROM s GROUP BY k');
CALL action_of('INSERT INTO t SELECT k, sum(v) FROM s GROUP BY k ON CONFLICT (k) DO UPDATE SET v = EXCLUDED.v');
CALL action_of('INSERT INTO t SELECT k, sum(v) FROM s GROUP BY k ON CONFLICT DO NOTHING');
CALL action_of('UPDATE t SET v = (SELECT count(*) FROM s)');
CALL action_of('MERGE INTO t USING (SELECT k, max(v) FROM s GROUP BY k) g ON t.k = g.k WHEN MATCHED THEN UPDATE SET v = max');
-- None of these does
CALL action_of('INSERT INTO t SELECT k, sum(v) FROM s GROUP BY k ON CONFLICT (k) DO UPDATE SET v = t.v + EXCLUDED.v');
CALL action_of('INSERT INTO t SELECT k, max(v) FROM s GROUP BY k ON CONFLICT (k) DO UPDATE SET v = greatest(t.v, EXCLUDED.v)');
CALL action_of('INSERT INTO t SELECT k, max(v) FROM s GROUP BY k ON CONFLICT (k) DO UPDATE SET v = EXCLUDED.v WHERE EXCLUDED.v > t.v');
CALL action_of('INSERT INTO t SELECT DISTINCT ON (k) k, v FROM s ORDER BY k, at DESC ON CONFLICT (k) DO UPDATE SET v = EXCLUDED.v');
CALL action_of('INSERT INTO t SELECT DISTINCT k FROM s WHERE NOT EXISTS (SELECT FROM t WHERE t.k = s.k)');
CALL action_of('INSERT INTO t SELECT k, count(*) FROM s GROUP BY k');
CALL action_of('INSERT INTO t SELECT k FROM s WHERE v > (SELECT avg(v) FROM t)');
CALL action_of($$SELECT pg_notify('c', count(*)::text) FROM s HAVING count(*) > 0$$);
CALL action_of($$SELECT pg_notify('c', k::text) FROM s GROUP BY k HAVING max(v) > 90$$);
-- alter_query warns of a new statement
SELECT dsqos.create_action('lone', 'INSERT INTO t SELECT k FROM s');
SELECT dsqos.alter_query('lone', 'INSERT INTO t SELECT k FROM s LIMIT 1');

-- A window on an action that joins nothing is refused
SELECT dsqos.alter_query('lone', window_time => '1 min');
SELECT dsqos.create_action('joined', 'INSERT INTO t SELECT k FROM s JOIN r USING (k)', window_rows => 5);
SELECT dsqos.alter_query('joined', 'INSERT INTO t SELECT k FROM s');
-- One that is already stored is reported, and can be altered
UPDATE dsqos.query SET window_rows = 5 WHERE sql LIKE '%LIMIT 1';
SELECT dsqos.alter_query('lone', 'INSERT INTO t SELECT k + 1 FROM s');
SELECT ok, detail FROM dsqos.health() WHERE name = 'unused_windows';
SELECT dsqos.alter_query('lone', reset => '{window_time,window_rows}');
SELECT ok, detail FROM dsqos.health() WHERE name = 'unused_windows';

-- The advice on weights fits the aggregate
\set VERBOSITY default
\set SHOW_CONTEXT never
SELECT dsqos.create_stream('lossy', 'v float8', max_loss => 0.5);
CALL view_of('SELECT count(*), sum(v), avg(v), max(v), count(DISTINCT v) AS n, stddev(v), corr(v, v) FROM lossy');
CALL view_of('SELECT mode() WITHIN GROUP (ORDER BY n) FROM (SELECT v AS n FROM lossy LIMIT 9) l', slide => '1 h');

-- A condition on time that reaches past the window
SELECT dsqos.create_stream('events', 'k int, at timestamptz, due timestamptz', event_time => 'at', grace => '1 s');
SELECT dsqos.create_action('unanswered', $$
    SELECT FROM events a WHERE NOT EXISTS (
        SELECT FROM events b WHERE b.k = a.k AND b.at > a.at AND b.at <= a.at + '1 h' AND b.due < a.at + '1 day')$$, '1 h');
SELECT dsqos.alter_query('unanswered', window_time => '10 min');
SELECT dsqos.create_action('answered', $$SELECT FROM events a JOIN events b ON b.at - a.at < '2 h'$$, '1 h');
