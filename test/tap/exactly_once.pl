# Eight producers use every kind of transaction while the worker is terminated again and again.
# Each writes the same rows to an ordinary table, which so holds just those that committed.
use strict;
use warnings;

use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node wait_for);
use Streams qw(stop_worker stats_of);

my $TERMINATIONS = 8;
my $node = start_node('main');

$node->safe_psql('postgres', <<~'SQL');
	CREATE SEQUENCE ids;
	CREATE TABLE sent (id bigint, way text);
	CREATE TABLE seen (source text, id bigint, place serial);
	SELECT dsqos.create_stream('quick', 'id bigint', deadline => '100 ms');
	SELECT dsqos.create_stream('durable', 'id bigint', logged => true, deadline => '100 ms');
	SELECT dsqos.create_stream('chained', 'id bigint', deadline => '100 ms');
	SELECT dsqos.create_action('copy_' || s, format('INSERT INTO seen SELECT %L, id FROM %I', s, s))
	FROM unnest('{quick,durable,chained}'::text[]) s;
	SELECT dsqos.create_action('chain', 'INSERT INTO chained SELECT id FROM quick');
	SELECT dsqos.create_action('linger', 'SELECT pg_sleep(0.01), count(*) FROM quick');
	SELECT dsqos.create_view('totals', 'SELECT count(*), sum(id) FROM durable');

	CREATE FUNCTION send(how_many int, way text) RETURNS void LANGUAGE sql AS $$
	    WITH new AS (SELECT nextval('ids') AS id FROM generate_series(1, how_many)),
	         a AS (INSERT INTO quick SELECT id FROM new),
	         b AS (INSERT INTO durable SELECT id FROM new)
	    INSERT INTO sent SELECT id, way FROM new
	$$;
	SQL

my $script = $node->basedir . '/producer.sql';
append_to_file($script, <<~'SQL');
	\set rows random_exponential(1, 300, 10)
	\set inner random(1, 3)
	\set ending random(1, 6)
	\set delay random(0, 20)
	BEGIN;
	SELECT send(:rows, 'ending :ending');
	SAVEPOINT outer_one;
	SELECT send(2, 'outer :inner');
	SAVEPOINT inner_one;
	SELECT send(3, 'inner :inner');
	\if :inner = 1
	ROLLBACK TO inner_one;
	\elif :inner = 2
	RELEASE inner_one;
	ROLLBACK TO outer_one;
	\else
	RELEASE outer_one;
	\endif
	SELECT send(1, 'ending :ending');
	\sleep :delay ms
	\if :ending <= 3
	COMMIT;
	\elif :ending = 4
	ROLLBACK;
	\else
	PREPARE TRANSACTION 'producer :client_id';
	\sleep :delay ms
	\if :ending = 5
	COMMIT PREPARED 'producer :client_id';
	\else
	ROLLBACK PREPARED 'producer :client_id';
	\endif
	\endif
	SQL

my ($output, $errors) = ('', '');
my $producers = IPC::Run::start(
	[   qw(env PGAPPNAME=pgbench),
		qw(pgbench --no-vacuum --client 8 --time 600 --rate 200 --random-seed 2),
		'--file', $script, $node->connstr('postgres') ],
	'>',
	\$output,
	'2>',
	\$errors);

# Every other time, the worker is in a batch and has written results that must be undone.
for my $round (1 .. $TERMINATIONS)
{
	my $before = $node->safe_psql('postgres', 'SELECT last_value FROM ids');

	# A query that is ended three times before it gets past the same rows is failed.
	wait_for($node, "SELECT max(id) > $before FROM seen WHERE source = 'quick'");
	stop_worker($node, $round % 2 ? "wait_event = 'PgSleep'" : 'true');
}
is( $node->safe_psql(
		'postgres', "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'pgbench'"),
	8,
	'all eight producers ran to the end');
$producers->kill_kill;
wait_for($node, "SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'pgbench'");
$node->safe_psql('postgres', <<~'SQL');
	SELECT format('COMMIT PREPARED %L', gid) FROM pg_prepared_xacts \gexec
	SELECT dsqos.flush();
	SQL

is( $node->safe_psql(
		'postgres', "SELECT string_agg(DISTINCT way, ', ') FROM sent WHERE way <> 'ending 6'"),
	'ending 1, ending 2, ending 3, ending 5, inner 3, outer 1, outer 3',
	'plain and prepared transactions committed, less the savepoints rolled back');
is( $node->safe_psql('postgres', 'SELECT count(*) < (SELECT last_value FROM ids) * 0.9 FROM sent'),
	't',
	'many rows were rolled back');
is($node->safe_psql('postgres', <<~'SQL'), 't', 'commits came out of order');
	SELECT count(*) FILTER (WHERE id < before) > 20
	FROM (SELECT id, lag(id) OVER (ORDER BY place) AS before FROM seen WHERE source = 'quick') s
	SQL

my $sent = $node->safe_psql('postgres', 'SELECT count(*) FROM sent');
note "$sent rows committed";
for my $stream (qw(quick durable chained))
{
	my $seen = "SELECT id FROM seen WHERE source = '$stream'";

	is( $node->safe_psql(
			'postgres', "SELECT count(*) FROM (SELECT id FROM sent EXCEPT ALL $seen) s"),
		0,
		"$stream: every committed row was processed");
	is( $node->safe_psql(
			'postgres', "SELECT count(*) FROM ($seen EXCEPT ALL SELECT id FROM sent) s"),
		0,
		"$stream: none twice, and no other");
	is( stats_of(
			$node, $stream, 'arrived, processed, filtered, shed, expired, removed, backlog, failed'
		),
		"$sent|$sent|0|0|0|0|0|0",
		"$stream: the counters agree");
	is($node->safe_psql('postgres', "SELECT count(*) FROM $stream"), 0, "$stream: no row is left");
}
is( $node->safe_psql('postgres', 'TABLE totals'),
	$node->safe_psql('postgres', 'SELECT count(*), sum(id) FROM sent'),
	'a view has each row once');
unlike(slurp_file($node->logfile), qr/PANIC|terminated by signal|WARNING/, 'the log is clean');

done_testing();
