-- Fills a database with everything that dsqos 0.1.0 can store.  dump.sql is the result.
--
-- Each stream has an ordinary twin in the schema "plain", and send() writes to both.  Each
-- result has a twin there too, an ordinary view, and wrong_results() compares the two.
-- Windows and retention last a century, so that the dump does not age.

SET ROLE keeper;
CREATE EXTENSION dsqos;
CREATE SCHEMA plain;
CREATE SCHEMA noted;
CREATE SCHEMA watch;
GRANT USAGE ON SCHEMA dsqos, watch TO analyst;
GRANT CREATE ON SCHEMA public TO analyst;
GRANT EXECUTE ON FUNCTION dsqos.reserve TO analyst;

-- Streams, with every option between them

SELECT dsqos.create_stream('events', 'id int, spare int, k int, n numeric, x float8, t text,
    doc jsonb, at timestamptz, span interval', logged => true);
ALTER TABLE events DROP COLUMN spare;
SELECT dsqos.create_stream('asks', 'id int, k int, bids_before int', logged => true);
SELECT dsqos.create_stream('bids', 'id int, k int, asks_before int');
SELECT dsqos.create_stream('relayed', 'id int, w float8', weight_column => 'w');
SELECT dsqos.create_stream('heard', 'id int', channel => 'Heard');
SELECT dsqos.create_stream('jobs', 'id int', logged => true);
SELECT dsqos.create_stream('booked', 'id int', deadline => '10 s');
SELECT dsqos.create_stream('paused_logged', 'id int', logged => true);
SELECT dsqos.create_stream('paused_unlogged', 'id int');
SELECT dsqos.create_stream('unread', 'id int');
SELECT dsqos.create_stream('ticks', 'id int, price numeric',
    deadline => '1 h', max_loss => 0.25, priority => 3, on_miss => 'drop', batch_timeout => '1 min',
    max_backlog => 123456, on_full => 'error', update_key => '{id}', update_column => 'price',
    update_change => 0.05, update_interval => '2 h', min_frequency => 0.5, loss_step => 0.2,
    frequency_step => 0.3, step_mode => 'geometric');
CREATE TABLE levels (id int, price numeric);
SELECT dsqos.attach_stream('levels', update_key => '{id}', update_column => 'price', update_delta => 5);

SELECT format('CREATE TABLE plain.%s (LIKE %1$s)', stream) FROM dsqos_streams \gexec

CREATE TABLE names (k int PRIMARY KEY, name text);
INSERT INTO names VALUES (0, 'none'), (1, 'one'), (2, NULL);
CREATE TABLE sent (last_id int);
INSERT INTO sent VALUES (0);

-- Six more rows for each stream.  The lock on "sent" makes ids arrive in order.
CREATE FUNCTION send() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    before int;
    target record;
BEGIN
    UPDATE sent SET last_id = last_id + 6 RETURNING last_id - 6 INTO before;
    FOR target IN VALUES
        ('events', $q$id, nullif(id % 5, 4), nullif(id % 7, 0) * 1.25, id / 4.0,
            CASE WHEN id % 50 = 7 THEN (SELECT string_agg(md5(i::text), '' ORDER BY i)
                                        FROM generate_series(1, 100) i)
                 ELSE (ARRAY['a', 'A', 'it''s'])[id % 4] END,
            jsonb_build_object('a', id % 3),
            make_timestamptz((ARRAY[1900, 2020, 2500])[id % 3 + 1], 1, 1, 18 + id % 2, 0, 0, 'UTC'),
            id * interval '1 day 1 s'$q$),
        ('asks', 'id, id % 3, $1'),
        ('bids', 'id, id % 4, $1 + 6'),
        ('ticks', 'id, unnest(ARRAY[100, 101, 200])'),
        ('levels', 'id, unnest(ARRAY[100, 101, 200])'),
        ('jobs', 'id'), ('booked', 'id'), ('paused_logged', 'id'), ('paused_unlogged', 'id'),
        ('unread', 'id')
    LOOP
        EXECUTE format('WITH new AS (INSERT INTO plain.%I SELECT %s
                                     FROM generate_series($1 + 1, $1 + 6) id RETURNING *)
                        INSERT INTO public.%1$I TABLE new', target.column1, target.column2)
        USING before;
    END LOOP;
    INSERT INTO plain.heard VALUES (before);
    PERFORM pg_notify('Heard', json_build_object('id', before)::text);
END $$;

CREATE FUNCTION pg_temp.expect(name text, sql text) RETURNS void LANGUAGE plpgsql
SET search_path = plain, public AS $$
BEGIN
    EXECUTE format('CREATE VIEW plain.%I AS %s', name, sql);
END $$;

-- A continuous view.  Its twin has the same SELECT, unless another is given.
CREATE FUNCTION pg_temp.define(
    name text, sql text, twin text = NULL, window_time interval = NULL, window_rows bigint = NULL,
    retain interval = NULL, retain_column text = NULL)
RETURNS void LANGUAGE sql AS $$
    SELECT dsqos.create_view(name, sql, window_time, window_rows, retain, retain_column);
    SELECT pg_temp.expect(name, coalesce(twin, sql));
$$;

CREATE FUNCTION wrong_results() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    name text;
    wrong bigint;
    expected bigint;
BEGIN
    FOR name IN SELECT viewname FROM pg_views WHERE schemaname = 'plain' ORDER BY 1 LOOP
        EXECUTE format('WITH got AS (TABLE public.%I), expected AS (TABLE plain.%1$I)
                        SELECT count(*), (SELECT count(*) FROM expected)
                        FROM ((TABLE got EXCEPT ALL TABLE expected) UNION ALL
                              (TABLE expected EXCEPT ALL TABLE got)) d', name)
        INTO wrong, expected;
        IF wrong > 0 OR expected = 0 THEN
            RETURN NEXT format('%s differs by %s rows from the %s expected', name, wrong, expected);
        END IF;
    END LOOP;
END $$;

-- Each kind of view: whole, and in each kind of window

CREATE TEMP TABLE kinds (name, sql) AS VALUES
    ('rows', 'SELECT id, n, upper(left(t, 5)) AS t, name FROM %s LEFT JOIN names USING (k) WHERE id %% 4 > 0'),
    ('distinct', 'SELECT DISTINCT k, doc FROM %s'),
    ('latest', 'SELECT DISTINCT ON (k) k, id, n FROM %s ORDER BY k, n DESC, id'),
    ('groups', 'SELECT k, count(*), avg(n) AS mean, sum(id::bigint) AS total, var_samp(n), avg(id) AS mean_id,
                       avg(x) AS mean_x, avg(span) AS mean_span, max(at), sum(n) FILTER (WHERE id %% 2 = 0)
                FROM %s GROUP BY k'),
    ('total', 'SELECT count(*), sum(n), min(id), bool_or(k = 3) FROM %s'),
    ('distinct_values', 'SELECT k, count(DISTINCT doc), sum(DISTINCT n), count(DISTINCT (n, doc)) AS pairs,
                                avg(n) FROM %s GROUP BY k');

SELECT pg_temp.define('all_' || name, format(sql, 'events')),
       pg_temp.define('timed_' || name, format(sql, 'events'), window_time => '99 years'),
       pg_temp.define('last_' || name, format(sql, 'events'), window_rows => 20,
                      twin => format(sql, '(SELECT * FROM events ORDER BY id DESC LIMIT 20) e'))
FROM kinds;

SELECT pg_temp.define('long_keys', 'SELECT t, doc, count(*) FROM events GROUP BY t, doc');
SELECT pg_temp.define('long_values', 'SELECT count(DISTINCT t) FROM events');
SELECT pg_temp.define('ranked', $$
    SELECT k, total, rank() OVER (ORDER BY total DESC)
    FROM (SELECT k, sum(id) AS total FROM events GROUP BY k HAVING count(*) > 1) g
    ORDER BY total DESC, k LIMIT 3$$);
SELECT pg_temp.define('both_sides',
    'SELECT k, count(*) FROM (SELECT k FROM asks UNION ALL SELECT k FROM bids) u GROUP BY k');
SELECT pg_temp.define('retained_rows', 'SELECT id FROM events', retain => '99 years');
SELECT pg_temp.define('retained_groups', 'SELECT k, count(*) FROM events GROUP BY k', retain => '99 years');
CREATE TABLE horizon (retain) AS VALUES (interval '99 years');
SELECT pg_temp.define('retained_by_key', 'SELECT at, count(*) FROM events GROUP BY at',
    'SELECT at, count(*) FROM events, horizon WHERE at > now() - retain GROUP BY at',
    retain => '99 years', retain_column => 'at');
SELECT pg_temp.define('retained_by_column', 'SELECT id, at FROM events',
    'SELECT id, at FROM events, horizon WHERE at > now() - retain',
    retain => '99 years', retain_column => 'at');

-- Midnight there falls between the rows' two hours.
SET TimeZone = 'Asia/Kolkata';
SELECT pg_temp.define('local_days',
    $$SELECT date_trunc('day', at) AS day, date_trunc('day', max(at)) AS read_day, count(*)
      FROM events GROUP BY 1$$,
    $$SELECT date_trunc('day', at, 'Asia/Kolkata') AS day,
             date_trunc('day', max(at), 'Asia/Kolkata') AS read_day, count(*)
      FROM events GROUP BY 1$$);
RESET TimeZone;

-- Joins.  In each, rows sent later meet rows that are in the windows now.

SELECT pg_temp.define('timed_pairs',
    'SELECT a.id AS ask, b.id AS bid FROM asks a JOIN bids b ON a.id = b.id - 9', window_time => '99 years');
SELECT pg_temp.define('timed_pair_groups',
    'SELECT a.k, count(*), avg(e.n) FROM asks a JOIN bids b ON b.id = a.id - 8 JOIN events e ON e.id = a.id + 7
     GROUP BY a.k', window_time => '99 years');
SELECT pg_temp.define('own_pairs',
    'SELECT a.id, b.k FROM bids a JOIN bids b ON a.id = b.id + 10', window_time => '99 years');
SELECT pg_temp.define('near_pairs',
    'SELECT a.k, count(*), sum(a.id * b.id) FROM asks a JOIN bids b USING (k) GROUP BY a.k',
    'SELECT a.k, count(*), sum(a.id * b.id) FROM asks a JOIN bids b USING (k)
     WHERE bids_before - b.id BETWEEN 0 AND 9 OR asks_before - a.id BETWEEN 0 AND 9 GROUP BY a.k',
    window_rows => 10);

CREATE TABLE matches (ask int, bid int);
SELECT dsqos.create_action('matches',
    'INSERT INTO matches SELECT a.id, b.id FROM asks a JOIN bids b ON a.id = b.id + 11', window_time => '99 years');
SELECT pg_temp.expect('matches', 'SELECT a.id AS ask, b.id AS bid FROM asks a JOIN bids b ON a.id = b.id + 11');

-- Actions, a chain, a channel and thresholds

CREATE TABLE balances (k int PRIMARY KEY, total bigint);
SELECT dsqos.create_action('balances', $$
    INSERT INTO balances SELECT k, sum(id) FROM asks GROUP BY k
    ON CONFLICT (k) DO UPDATE SET total = balances.total + excluded.total$$);
SELECT pg_temp.expect('balances', 'SELECT k, sum(id) FROM asks GROUP BY k');

SELECT dsqos.create_action('relay', 'INSERT INTO relayed SELECT id, 2 * dsqos.weight() FROM events WHERE k = 1');
SELECT pg_temp.define('relayed_total',
    'SELECT sum(id * dsqos.weight()), dsqos.standard_error(1, dsqos.weight()) > 0 AS uncertain FROM relayed',
    'SELECT sum(id * 2)::float8, true AS uncertain FROM events WHERE k = 1');

SELECT pg_temp.define('heard_ids', 'SELECT id FROM heard');
SELECT pg_temp.define('tick_moves', 'SELECT price, sum(dsqos.weight()) FROM ticks GROUP BY price',
    'SELECT price, count(*)::float8 FROM ticks WHERE price <> 101 GROUP BY price');
SELECT pg_temp.define('level_moves', 'SELECT price, count(*) FROM levels GROUP BY price',
    'SELECT price, count(*) FROM levels WHERE price <> 101 GROUP BY price');

-- Failures.  Each job is either done or a dead letter.

CREATE TABLE accepted (id int CONSTRAINT picky CHECK (id % 5 > 0));
SELECT dsqos.create_action('accept', 'INSERT INTO accepted SELECT id FROM jobs');
CREATE TABLE margin (extra) AS VALUES (0);
SELECT dsqos.create_view('quotients', 'SELECT id, 100 / (id % 9 + extra) AS quotient FROM jobs, margin');
CREATE TABLE audited (id int);
GRANT SELECT ON jobs TO analyst;
GRANT INSERT ON audited TO analyst;
SET ROLE analyst;
SELECT dsqos.create_action('audit', 'INSERT INTO audited SELECT id FROM jobs');
SET ROLE keeper;

CREATE VIEW job_fates AS
SELECT 'accept' AS query, id FROM accepted UNION ALL
SELECT 'audit', id FROM audited UNION ALL
SELECT 'quotients', id FROM quotients UNION ALL
SELECT query, (payload::jsonb ->> 'id')::int FROM dsqos_dead_letters WHERE query IS NOT NULL;
SELECT pg_temp.expect('job_fates', $$SELECT query, id FROM jobs, unnest('{accept,audit,quotients}'::text[]) query$$);

-- Waiting rows.  Each is either in its view or still in its stream.

SELECT dsqos.create_view('past_pause', 'SELECT id FROM paused_logged UNION ALL SELECT -id FROM paused_unlogged');
CREATE VIEW paused_fates AS
TABLE past_pause UNION ALL TABLE paused_logged UNION ALL SELECT -id FROM paused_unlogged;
SELECT pg_temp.expect('paused_fates', 'TABLE paused_logged UNION ALL SELECT -id FROM paused_unlogged');
CREATE VIEW unread_ids AS TABLE unread;
SELECT pg_temp.expect('unread_ids', 'TABLE unread');

-- A reservation, which needs a measured cost

SELECT pg_temp.define('bookings', 'SELECT count(*), sum(id) FROM booked');
SELECT dsqos.start();
SELECT 'SELECT send()', 'SELECT dsqos.flush()' FROM generate_series(1, 3) \gexec
SELECT dsqos.reserve('booked', 20, '1 s');

SELECT dsqos.pause('paused_logged'), dsqos.pause('paused_unlogged');
REVOKE INSERT ON audited FROM analyst;
NOTIFY "Heard", '{"id": "seven"}';
NOTIFY "Heard", 'not JSON';
SELECT 'SELECT send()', 'SELECT dsqos.flush()' FROM generate_series(1, 2) \gexec

-- A user's views over dsqos's, and what 0.1.0 showed in them

SELECT format('CREATE VIEW watch.%I AS TABLE %1$I', viewname) FROM pg_views WHERE viewname ^@ 'dsqos_' \gexec
CREATE VIEW watch.health AS SELECT * FROM dsqos.health();
GRANT SELECT ON ALL TABLES IN SCHEMA watch TO analyst;

CREATE VIEW watch.definitions (line) AS
SELECT 'stream ' || s::text FROM watch.dsqos_streams s UNION ALL
SELECT 'query ' || (name, kind, owner, streams, targets, window_time, window_rows, retain, retain_column)::text
FROM watch.dsqos_queries UNION ALL
SELECT 'dead letter ' || (id, query, stream, extract(epoch FROM at), sqlstate, message, payload)::text
FROM watch.dsqos_dead_letters UNION ALL
SELECT 'failed ' || name FROM watch.dsqos_stats_queries WHERE state = 'failed' UNION ALL
SELECT 'reservation ' || (stream, declared_rate, jitter, paced)::text FROM watch.dsqos_stats_reservations;
CREATE TABLE noted.definitions AS TABLE watch.definitions;
