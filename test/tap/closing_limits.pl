# Closing where it meets retain, time zones, failed queries, standbys and the ends of the calendar.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql);
use Operator qw(error_of never_crashed);

my $node = start_node('main', init => [ allows_streaming => 1 ], conf => "timezone = 'UTC'\n");

sub stream
{
	my ($name, $type) = @_;

	sql("SELECT dsqos.create_stream('$name', 'k int, x int, at $type', event_time => 'at', grace => '0', watermark => 'data')");
	return;
}

sub send_rows
{
	my ($stream, @rows) = @_;

	sql("INSERT INTO $stream $_; SELECT dsqos.flush('$stream')") for @rows;
	return;
}

sub advance
{
	my ($stream, $time) = @_;

	sql("SELECT dsqos.advance_watermark('$stream', '$time'); SELECT dsqos.flush('$stream')");
	return;
}

sub stored
{
	my $id = sql("SELECT id FROM dsqos.query WHERE view = '$_[0]'::regclass");

	return sql("SELECT count(*) FROM dsqos_store.query_${id}_results");
}

stream('s', 'timestamptz');
sql(<<~'SQL');
	SELECT dsqos.create_view('visits', 'SELECT k, min(at) AS since, count(*), sum(DISTINCT x) FROM s GROUP BY k',
	    session_gap => '10 s', retain => '20 s', retain_column => 'since');
	SELECT dsqos.create_view('months', $$SELECT k, date_trunc('month', at) AS month, count(*), sum(DISTINCT x) FROM s GROUP BY 1, 2$$,
	    close_column => 'month', close_after => '1 mon', retain => '1 mon', retain_column => 'month');
	SELECT dsqos.create_change_stream(v || '_ended', v::regclass, '{close,delete}') FROM unnest('{visits,months}'::text[]) v
	SQL

# Each key has enough values to leave a tombstone.  All begin when their month is already past retain.
for my $step (0 .. 7)
{
	send_rows('s', <<~"SQL");
		SELECT k, x + $step * 50, timestamptz '2024-01-31 10:00' + interval '5 s' * $step
		FROM generate_series(1, 20) k, generate_series(1, 50) x
		SQL
}
is(sql("SELECT count(*) FROM $_ WHERE count = 400"), 20, "$_: what is open outlasts retain") for qw(visits months);
advance('s', '2024-02-01');
for my $view (qw(visits months))
{
	is( sql(<<~"SQL"), "close|20\ndelete|20", "$view: each closes whole, and is then deleted");
		SELECT dsqos_change, count(*) FROM ${view}_ended WHERE count = 400 AND sum = 80200 GROUP BY 1 ORDER BY 1
		SQL
	is(stored($view), 0, "$view: and nothing stays");
}

stream('local', 'timestamp');
my $minutes = q{$$SELECT date_trunc('minute', at) AS minute, count(*) FROM local GROUP BY 1$$};
my $closing = q{close_column => 'minute', close_after => '1 min'};

sql("SELECT dsqos.create_view('minutes', $minutes, $closing)");
like(error_of($node, "SET timezone = 'Asia/Tokyo'; SELECT dsqos.$_->[1]"), qr/has time zone "Asia.Tokyo", but/, "another zone is refused for $_->[0]")
  for [ 'closing', "create_view('bad', $minutes, $closing)" ],
  [ 'retaining', "create_view('bad', $minutes, retain => '1 h', retain_column => 'minute')" ],
  [ 'a view on a view', "create_view('bad', 'SELECT minute FROM minutes GROUP BY 1', $closing)" ],
  [ 'a reset', "alter_query('minutes', $minutes, results => 'reset')" ];

my $zoned = q{$$SELECT at::timestamp AS minute, count(*) FROM s GROUP BY 1$$};

sql("SELECT dsqos.create_view('zoned', $zoned, $closing); SELECT dsqos.create_change_stream('zoned_changes', 'zoned')");
like(error_of($node, "SET timezone = 'Asia/Tokyo'; SELECT dsqos.alter_query('zoned', $zoned, results => 'reset')"),
	qr/no longer be in time zone "UTC"/, 'a change stream keeps its zone');

stream('ends', 'timestamptz');
sql(q{SELECT dsqos.create_view('recent', 'SELECT count(*) FROM ends', window_time => '30 days')});
send_rows('ends', q{VALUES (1, 1, '4714-12-15 BC')});
is(sql('TABLE recent'), 1, 'a window may reach back before the first day');
sql(q{SELECT dsqos.drop_query('recent')});

for my $gap (1, 30)
{
	sql("SELECT dsqos.create_view('spells_$gap', 'SELECT max(at) FROM ends', session_gap => '$gap days')");
	sql("SELECT dsqos.create_change_stream('closed_$gap', 'spells_$gap', '{close}')");
}
send_rows('ends', q{VALUES (1, 1, '294276-12-31 23:00')}, q{VALUES (1, 1, '2000-01-01'), (1, 1, NULL)});
is(sql('SELECT count(*) FROM closed_30'), 0, 'a session that would end after the last day stays open');
$node->command_ok([ 'pg_dump', '-f', $node->basedir . '/dump.sql', 'postgres' ], 'and can be dumped');
is(sql(q{SELECT coalesce(at::text, 'none') FROM dsqos_stragglers WHERE query = 'spells_1' ORDER BY 1}),
	"2000-01-01 00:00:00+00\nnone", 'only a straggler with no time shows none');

stream('f', 'timestamptz');
sql(<<~"SQL");
	CREATE TABLE known AS SELECT 1 AS k;
	CREATE ROLE analyst;
	GRANT SELECT ON f, known TO analyst;
	GRANT CREATE ON SCHEMA public TO analyst;
	SELECT dsqos.create_view('mended', \$\$SELECT date_trunc('minute', at) AS minute, count(*) FROM f JOIN known USING (k) GROUP BY 1\$\$, $closing);
	SELECT dsqos.alter_query('mended', owner => 'analyst');
	REVOKE SELECT ON known FROM analyst
	SQL
error_of($node, "INSERT INTO f VALUES (1, 1, '2024-01-01 $_'); SELECT dsqos.flush('f')") for qw(10:00 10:05);
my (undef, undef, $notices) =
  $node->psql('postgres', q{BEGIN; SELECT dsqos.alter_query('mended', owner => current_user::regrole); SELECT dsqos.retry('mended'); COMMIT});
like($notices, qr/retry\(\) in the same transaction/, 'mending a failed query says how to keep its rows');
is(sql('SELECT sum(count) FROM mended'), 2, 'and that keeps them');

stream('copied', 'timestamptz');
sql(<<~'SQL');
	SELECT dsqos.create_view('sliding', 'SELECT x FROM copied', window_time => '1 min');
	SELECT dsqos.create_view('spells', 'SELECT count(DISTINCT x) FROM copied', session_gap => '1 min')
	SQL
send_rows('copied', q{VALUES (1, 1, '2024-01-01 10:00:00'), (1, 2, '2024-01-01 10:00:30')});
$node->backup('base');

my $standby = PostgreSQL::Test::Cluster->new('standby');

$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;

my $reader = $node->background_psql('postgres');

$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE spells');
advance('copied', '2024-01-01 10:01:10');
$node->wait_for_catchup($standby);
is($standby->safe_psql('postgres', 'TABLE sliding'), 2, 'a view slides on a standby');
advance('copied', '2024-01-01 10:02');
is($reader->query_safe('TABLE spells'), 2, 'an old snapshot keeps its count while the values are freed');
$reader->quit;
$node->wait_for_catchup($standby);
is($standby->safe_psql('postgres', q{SELECT *, dsqos.watermark('copied') FROM spells}), '2|2024-01-01 10:02:00+00', 'a standby has the closed session');

never_crashed($node);
done_testing();
