# What an overloaded worker gives up, what it says, and whom it admits.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node session wait_for);
use Streams qw(configure_worker messages_of stats_of);

my $node = start_node('main');

# Queries sleep, so the load is the same on any machine.  Neither "lossy" nor "sensor" fits
# the worker even at its least quality.
$node->safe_psql('postgres', <<~'SQL');
	CREATE TABLE kept (source text, n int, weight float8);
	CREATE TABLE running AS SELECT true AS still;
	CREATE SEQUENCE sent;
	SELECT dsqos.create_stream('lossy', 'n int, w int DEFAULT 3', deadline => '200 ms',
	                           max_loss => 0.6, weight_column => 'w');
	SELECT dsqos.create_stream('whole', 'n int', deadline => '200 ms');
	SELECT dsqos.create_stream('sensor', 'n int', deadline => '200 ms', update_column => 'n',
	                           update_delta => 2, update_interval => '1 hour', min_frequency => 0.25);
	SELECT dsqos.create_action('keep_' || s,
	                           format('INSERT INTO kept SELECT %L, n, dsqos.weight() FROM %I', s, s)),
	       dsqos.create_action('cost_' || s,
	                           format('SELECT pg_sleep(count(*) * 0.001) FROM %I, running WHERE still', s))
	FROM unnest('{lossy,whole,sensor}'::text[]) s;

	CREATE PROCEDURE produce() LANGUAGE plpgsql AS $$
	DECLARE
	    first int;
	BEGIN
	    WHILE (TABLE running) LOOP
	        first := nextval('sent') * 100;
	        INSERT INTO lossy SELECT generate_series(first, first + 99);
	        INSERT INTO sensor SELECT generate_series(first * 5, first * 5 + 499);
	        INSERT INTO whole VALUES (first);
	        COMMIT;
	        PERFORM pg_sleep(0.02);
	    END LOOP;
	END $$;
	SQL

my $listener = session($node);
$listener->query_safe('LISTEN dsqos_events');
my $create = "SELECT dsqos.create_stream('newcomer', 'n int')";
is(messages_of($node, "BEGIN; $create; ROLLBACK"), '',
	'with no load, a stream is admitted in silence');

my $producer = session($node);
$producer->query_until(qr/started/, "\\echo started\nCALL produce();\n");
wait_for($node, <<~'SQL');
	SELECT (frequency, update_delta, update_interval) = (0.25, 8, '4 hours')
	       AND EXISTS (SELECT FROM dsqos_stats_events
	                   WHERE kind = 'frequency' AND stream = 'sensor'::regclass
	                     AND detail = 'frequency 0.25, update_delta 8, update_interval 14400 s')
	FROM dsqos_stats WHERE stream = 'sensor'::regclass
	SQL
wait_for($node,
	"SELECT shed_factor > 0.59 AND utility < 1 FROM dsqos_stats WHERE stream = 'lossy'::regclass");
wait_for($node, 'SELECT NOT admitting AND requested_utilization > 1 FROM dsqos_stats_controller');

my $refusal = qr/53000: dsqos is overloaded.*\nDETAIL:  The load is \d.*\nHINT:  .*dsqos.workers/;
like(messages_of($node, "BEGIN; $create; ROLLBACK"), qr/WARNING:  $refusal/, 'warn admits, and warns');
configure_worker($node, admission => 'enforce');
like(messages_of($node, $_), qr/ERROR:  $refusal/, "enforce refuses: $_")
  for $create, "CREATE TABLE blank (n int); SELECT dsqos.attach_stream('blank')",
  "SELECT dsqos.create_view('newcomer', 'SELECT count(*) FROM whole')",
  "SELECT dsqos.create_action('newcomer', 'SELECT count(*) FROM whole')";
is( messages_of($node, "SELECT dsqos.create_stream('whole', 'n int', if_not_exists => true)") =~
	  s/\n.*//sr,
	'psql:<stdin>:2: NOTICE:  42P07: stream "whole" already exists, skipping',
	'but not a migration that changes nothing');
configure_worker($node, admission => 'off');
is(messages_of($node, "BEGIN; $create; ROLLBACK"), '', 'off says nothing');

$node->safe_psql('postgres', 'UPDATE running SET still = false');
$producer->quit;
$node->safe_psql('postgres', 'SELECT dsqos.flush()');

my $commits = $node->safe_psql('postgres', 'SELECT last_value FROM sent');
my $rows = $commits * 100;

is(stats_of($node, 'whole', 'arrived, processed'),
	"$commits|$commits", 'a lossless stream loses none');
is( stats_of(
		$node,
		'lossy',
		'arrived, processed + shed, shed > 0, processed = (SELECT count(*) FROM kept WHERE source = \'lossy\')'
	),
	"$rows|$rows|t|t",
	'a shed row is counted');
is( $node->safe_psql(
		'postgres',
		"SELECT round(max(weight)::numeric, 6), min(weight) >= 3 FROM kept WHERE source = 'lossy'"),
	'7.500000|t',
	"a weight is the column's over the chance kept, which never falls below 1 - max_loss");

# A row's estimate has a variance of at most 0.6 / 0.4.
cmp_ok(
	abs($node->safe_psql('postgres', "SELECT sum(weight) / 3 FROM kept WHERE source = 'lossy'") -
		  $rows),
	'<',
	6 * sqrt($rows * 1.5),
	'the weights add up to the rows sent');
is(stats_of($node, 'sensor', 'processed + filtered'), 5 * $rows, 'a filtered row is counted');
is( $node->safe_psql('postgres',
		<<~'SQL'), 't|8', 'the threshold rose as far as min_frequency allows');
	SELECT min(step) >= 2, max(step)
	FROM (SELECT n - lag(n) OVER (ORDER BY n) AS step FROM kept WHERE source = 'sensor') s
	SQL

wait_for($node,
	'SELECT bool_and(shed_factor = 0 AND frequency = 1 AND utility = 1) FROM dsqos_stats');
wait_for($node, <<~'SQL');
	SELECT array_agg(kind) @> '{shedding_started,shedding_stopped,late,on_time,admission}'
	       AND bool_or(detail = 'frequency 1, update_delta 2, update_interval 3600 s')
	FROM dsqos_stats_events
	SQL
configure_worker($node, admission => 'enforce');
wait_for($node, 'SELECT admitting FROM dsqos_stats_controller');
is(messages_of($node, $create), '', 'quality and admission come back when the load falls');

# Sixty streams have something to say, again and again.
configure_worker($node, admission => 'off');
$node->safe_psql('postgres', <<~'SQL');
	SELECT dsqos.create_stream('noisy_' || n, 'n int', channel => 'noise') FROM generate_series(1, 60) n;
	SELECT 'NOTIFY noise', 'SELECT dsqos.flush()' FROM generate_series(1, 5) \gexec
	SQL
is( $node->safe_psql('postgres',
		<<~'SQL'), '300|t|t', 'at most 50 events a second, and one of a kind for a stream');
	SELECT (SELECT sum(rejected) FROM dsqos_stats), max(recent) BETWEEN 2 AND 50, max(alike) = 1
	FROM (SELECT count(*) OVER (ORDER BY at RANGE '999 ms' PRECEDING) AS recent,
	             count(*) OVER (PARTITION BY stream, kind ORDER BY at RANGE '999 ms' PRECEDING) AS alike
	      FROM dsqos_stats_events) e
	SQL

my @ids = split /\n/, $node->safe_psql('postgres', 'SELECT id FROM dsqos_stats_events ORDER BY id');
my @heard;
for (1 .. 1000)
{
	push @heard,
	  $listener->query_safe('SELECT pg_sleep(0.02)') =~ /"dsqos_events" with payload "(.*?)"/g;
	last if @heard >= @ids;
}
is_deeply([ @heard[ 0 .. $#ids ] ], \@ids, 'each id is sent on dsqos_events, once and in order');
$listener->quit;

done_testing();
