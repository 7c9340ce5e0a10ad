# Queries that read a view in a stream's place get each final row once, and its watermark.
use strict;
use warnings;

use Test::More;
use PostgreSQL::Test::Utils qw(run_log);
use Dsqos qw(start_node sql differences wait_for);
use Operator qw(error_of worker_pid);

my $node = start_node('main', conf => "timezone = 'America/New_York'\ndsqos.admission = off\n");

sql(<<~'SQL');
	SET client_min_messages = error;
	SELECT dsqos.create_stream('s', 'k int, x int, at timestamptz',
	    event_time => 'at', grace => '1 h', watermark => 'data', logged => true);
	CREATE TABLE plain (LIKE s);
	SELECT dsqos.create_view('minutes', $$
	    SELECT date_trunc('minute', at) AS minute, k, count(*) AS n, sum(x) FROM s GROUP BY 1, 2$$,
	    close_column => 'minute', close_after => '1 min');
	SELECT dsqos.create_view('hours', $$
	    SELECT date_trunc('hour', minute) AS hour, sum(n) AS n, sum(sum) FROM minutes GROUP BY 1$$,
	    close_column => 'hour', close_after => '1 h');
	SELECT dsqos.create_view('days', $$SELECT date_trunc('day', hour) AS day, sum(n) AS n, sum(sum) FROM hours GROUP BY 1$$,
	    close_column => 'day', close_after => '1 day');
	SELECT dsqos.create_view('visits', 'SELECT k, min(at), max(at), count(DISTINCT x) FROM s GROUP BY k', session_gap => '5 min');
	SELECT dsqos.create_view('large', 'SELECT * FROM s WHERE x > 90');
	SELECT dsqos.create_view('large_count', 'SELECT count(*) FROM large');
	SELECT dsqos.create_change_stream('closed_minutes', 'minutes', '{close}');
	CREATE TABLE minutes_seen (LIKE minutes);
	CREATE TABLE days_seen (day days);
	CREATE TABLE visits_seen (LIKE visits);
	SELECT dsqos.create_action('see_minutes', 'INSERT INTO minutes_seen SELECT minute, k, n, sum FROM closed_minutes');
	SELECT dsqos.create_action('see_days', 'INSERT INTO days_seen SELECT days FROM days');
	SELECT dsqos.create_action('see_visits', 'INSERT INTO visits_seen SELECT * FROM visits')
	SQL

# Six hours of rows.  The clocks go back on 3 November, in round 7.
sub send_rows
{
	my ($round, $database) = @_;

	sql(<<~"SQL", $database);
		SELECT setseed($round / 100.0);
		WITH new AS (
		    INSERT INTO plain
		    SELECT floor(random() * 5), floor(random() * 100),
		           timestamptz '2024-11-01 05:00' + $round * interval '6 h' + random() * interval '6.9 h'
		    FROM generate_series(1, 1500) RETURNING *)
		INSERT INTO s TABLE new
		SQL
	return;
}

sub check
{
	my ($database, $when) = @_;
	my $by = sub { "SELECT date_trunc('$_[0]', at), count(*), sum(x) FROM plain GROUP BY 1" };

	sql(q{SELECT dsqos.advance_watermark('s', '2024-12-01'); SELECT dsqos.flush('s')}, $database);
	for (
		[ 'hours', 'TABLE hours', $by->('hour') ],
		[ 'days, each closed once', 'SELECT (day).* FROM days_seen', $by->('day') ],
		[ 'minutes, each closed once', 'TABLE minutes_seen', q{SELECT date_trunc('minute', at), k, count(*), sum(x) FROM plain GROUP BY 1, 2} ],
		[ 'a view of rows', 'TABLE large_count', 'SELECT count(*) FROM plain WHERE x > 90' ],
		[ 'sessions, each closed once', 'TABLE visits_seen', <<~'SQL' ])
			SELECT k, min(at), max(at), count(DISTINCT x) FROM (
			    SELECT *, count(*) FILTER (WHERE starts) OVER (PARTITION BY k ORDER BY at) AS session FROM (
			        SELECT *, at - lag(at) OVER (PARTITION BY k ORDER BY at) >= '5 min' AS starts FROM plain) a) b
			GROUP BY k, session
			SQL
	{
		is(sql(differences($_->[1], $_->[2]), $database), 0, "$_->[0] $when");
	}
	is(sql('SELECT count(*) FROM dsqos_stragglers', $database), 0, "no straggler $when");
	is(sql(q{SELECT string_agg(name, ',') FROM dsqos.health() WHERE NOT ok AND name <> 'preloaded'}, $database), '', "healthy $when");
	return;
}

for my $round (0 .. 9)
{
	my $worker = worker_pid($node);

	# Rows wait in the middle of the chain while the watermark above them moves on.
	sql(q{SELECT dsqos.pause(stream) FROM dsqos_streams WHERE changes_of = 'minutes'::regclass}) if $round == 4;
	send_rows($round);
	if ($round % 4 == 1)
	{
		$node->stop('immediate');
		$node->start;
	}
	elsif ($round % 4 == 3)
	{
		sql("SELECT pg_terminate_backend($worker)");
	}
	sql('SELECT dsqos.flush()');
}

my $dump = $node->basedir . '/dump.sql';
ok(run_log([ 'pg_dump', '-f', $dump, $node->connstr('postgres') ]), 'dumped');
sql('CREATE DATABASE restored');
ok(run_log([ 'psql', '-Xq', '-vON_ERROR_STOP=1', '-f', $dump, $node->connstr('restored') ]), 'restored');
for my $database (qw(postgres restored))
{
	sql('SELECT dsqos.resume(stream) FROM dsqos_streams', $database);
	send_rows($_, $database) for 10 .. 13;
	check($database, "in $database");
}
sql('DROP DATABASE restored WITH (FORCE)');

sql('ALTER VIEW minutes RENAME TO by_minute');
is(sql(q{SELECT streams, sql ~ 'FROM public.by_minute', sql ~ 'dsqos_store' FROM dsqos_queries WHERE name = 'hours'}),
	'{by_minute}|t|f', 'a query is shown with its view');
sql(q{SELECT dsqos.create_view('late', 'SELECT count(*) FROM by_minute')});
is(sql('SELECT dsqos.flush(); TABLE late'), 0, 'it gets no row that was final before');
sql(q{SELECT dsqos.backfill('late', 'TABLE by_minute', stream => 'by_minute')});
is(sql('TABLE late'), sql('SELECT count(*) FROM by_minute'), 'but for a backfill');

sql(<<~'SQL');
	CREATE ROLE ann; GRANT USAGE ON SCHEMA dsqos TO ann; GRANT CREATE ON SCHEMA public TO ann;
	SELECT dsqos.create_view('open', 'SELECT k, count(*) FROM s GROUP BY k')
	SQL
for (
	[ q{SELECT dsqos.create_view('v', 'SELECT count(*) FROM open')}, 'rows of view "open" are not final' ],
	[ q{SET ROLE ann; SELECT dsqos.create_view('v', 'SELECT count(*) FROM large')}, 'permission denied for view large' ],
	[ q{SELECT dsqos.create_action('a', 'INSERT INTO s SELECT * FROM large')}, 'cycle through view "large"' ],
	[ q{SELECT dsqos.alter_query('large', 'SELECT * FROM large')}, 'cannot read itself' ],
	[ q{SELECT dsqos.alter_query('large', 'SELECT DISTINCT * FROM s', results => 'reset')}, 'continuous view large_count depends' ],
	[ q{DROP VIEW hours}, 'cannot drop view hours because continuous view days depends' ],
	[ q{SELECT dsqos.drop_query('days')}, 'action see_days depends' ],
	[
		q{SELECT dsqos.create_view('v' || i, 'SELECT * FROM ' || CASE i WHEN 1 THEN 's' ELSE 'v' || i - 1 END)
		  FROM generate_series(1, 99) i}, 'a chain can have at most'
	])
{
	like(error_of($node, $_->[0]), qr/$_->[1]/, $_->[1]);
}

sql(<<~'SQL');
	SET client_min_messages = error;
	GRANT SELECT ON large TO ann;
	SET ROLE ann;
	SELECT dsqos.create_view('anns', 'SELECT sum(x) FROM large');
	RESET ROLE;
	SELECT dsqos.alter_query('large', 'SELECT *, -x AS minus FROM s WHERE x > 90');
	SELECT dsqos.alter_query('large_count', 'SELECT count(*), sum(minus) FROM large', results => 'reset');
	INSERT INTO s VALUES (1, 95, '2024-12-02');
	SELECT dsqos.flush()
	SQL
is(sql('SELECT * FROM anns, large_count'), '95|1|-95', 'readers follow a view that gains a column');
sql(q{REVOKE SELECT ON large FROM ann; INSERT INTO s VALUES (1, 96, '2024-12-02')});
like(error_of($node, q{SELECT dsqos.flush('s')}), qr/permission denied for view large/, 'a reader needs SELECT for good');

my $inputs = q{SELECT count(*) FROM dsqos_streams WHERE changes_of = 'large'::regclass};
sql(q{SELECT dsqos.alter_query('large_count', 'SELECT count(*) FROM s', results => 'reset')});
is(sql($inputs), 1, 'an input goes when its query reads something else');
sql('DROP VIEW anns');
is(sql($inputs), 0, 'or is dropped');
sql('SET client_min_messages = error; DROP TABLE days_seen CASCADE; DROP VIEW hours CASCADE');
is(sql(q{SELECT count(*) FROM dsqos_queries WHERE name LIKE '%days'}), 0, 'CASCADE drops the readers');
sql(q{SET client_min_messages = error; SELECT dsqos.drop_stream('s', cascade => true)});
is(sql(q{SELECT count(*) FROM pg_class WHERE relnamespace = 'dsqos_store'::regnamespace}), 0, 'nothing is left');

# Unmatched rows come a window late, and a view that closes above them must wait for that.
sql(<<~'SQL');
	SET client_min_messages = error;
	SELECT dsqos.create_stream(name, 'id int, at timestamptz', event_time => 'at', grace => '0', watermark => 'data')
	FROM unnest('{orders,payments}'::text[]) name;
	SELECT dsqos.create_view('unpaid', 'SELECT id, at FROM orders o WHERE NOT EXISTS (SELECT FROM payments p WHERE p.id = o.id)',
	    window_time => '10 min');
	SELECT dsqos.create_view('unpaid_minutes', $$SELECT date_trunc('minute', at) AS minute, count(*) FROM unpaid GROUP BY 1$$,
	    close_column => 'minute', close_after => '1 min');
	SELECT dsqos.create_view('unpaid_total', 'SELECT sum(count) FROM unpaid_minutes');
	CREATE VIEW sent AS SELECT id, timestamptz '2024-01-01' + id * interval '10 s' AS at FROM generate_series(0, 299) id
	SQL
sql(<<~"SQL") for 0 .. 9;
	BEGIN;
	INSERT INTO orders SELECT * FROM sent WHERE id / 30 = $_;
	INSERT INTO payments SELECT * FROM sent WHERE id / 30 = $_ AND id % 7 > 0;
	COMMIT;
	SELECT dsqos.flush()
	SQL
sql(q{SELECT dsqos.advance_watermark(name, '2024-01-02') FROM unnest('{orders,payments}'::regclass[]) name; SELECT dsqos.flush()});
is(sql('TABLE unpaid_total'), sql('SELECT count(*) FROM sent WHERE id % 7 = 0'), 'absences roll up');

# By the clock, the last window of each level closes once input has stopped.
sql(<<~'SQL');
	SET client_min_messages = error;
	SELECT dsqos.create_stream('requests', 'id uuid, tenant int, status int, ms float8, at timestamptz',
	    event_time => 'at', grace => '300 ms', dedup_key => '{id}', dedup_within => '10 min', deadline => '100 ms',
	    max_loss => 0.95, keep_if => 'status >= 500', fair_key => '{tenant}');
	SELECT dsqos.create_view('per_tick', $$
	    SELECT date_bin('200 ms', at, '2000-01-01') AS tick, tenant, sum(dsqos.weight()) AS requests,
	           dsqos.sketch(ms, dsqos.weight()) AS latency
	    FROM requests GROUP BY 1, 2 $$, close_column => 'tick', close_after => '200 ms');
	SELECT dsqos.create_view('per_second', $$
	    SELECT date_trunc('second', tick) AS second, sum(requests), dsqos.percentile(dsqos.merge(latency), 0.99) AS p99
	    FROM per_tick GROUP BY 1 $$, close_column => 'second', close_after => '1 s');
	SELECT dsqos.create_change_stream('closed_ticks', 'per_tick', changes => '{close}');
	SELECT dsqos.create_change_stream('closed_seconds', 'per_second', changes => '{close}');
	CREATE TABLE alerts (tick timestamptz, tenant int);
	SELECT dsqos.create_action('page_someone', $$
	    INSERT INTO alerts SELECT tick, tenant FROM closed_ticks WHERE dsqos.percentile(latency, 0.99) > 250 $$);
	INSERT INTO requests SELECT gen_random_uuid(), i % 3, 500, i % 3 * 200, now() FROM generate_series(1, 30) i
	SQL
wait_for($node, 'SELECT count(*) > 0 FROM closed_seconds');
is(sql('SELECT sum, abs(p99 - 400) <= 4, tenant FROM closed_seconds, alerts'), '30|t|2', 'sketches roll up, and an alert fires once');

sql(q{ALTER SYSTEM SET autovacuum = off; SELECT pg_reload_conf()});
sql(q{SELECT dsqos.create_action('drain', 'SELECT FROM closed_seconds'); SELECT dsqos.flush()});
my ($xid, $mark) = split /\|/, sql(q{SELECT pg_snapshot_xmax(pg_current_snapshot()), dsqos.watermark('closed_seconds')});
wait_for($node, "SELECT dsqos.watermark('closed_seconds') > timestamptz '$mark' + interval '1 s'");
is(sql('SELECT pg_snapshot_xmax(pg_current_snapshot())'), $xid, 'the watermark of a quiet chain moves, and nothing is written');

done_testing();
