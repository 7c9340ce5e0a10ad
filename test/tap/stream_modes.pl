# on_miss, on_full, pausing, and when a change takes effect.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node session wait_for);
use Streams qw(hold_worker messages_of stats_of);

my $node = start_node('main');

sub wait_until_older
{
	my ($stream, $age) = @_;

	return wait_for($node,
		"SELECT oldest_waiting > '$age' FROM dsqos_stats WHERE stream = '$stream'::regclass");
}

$node->safe_psql('postgres', <<~'SQL');
	CREATE TABLE seen (source text, n int);
	SELECT dsqos.create_stream('soft', 'n int', deadline => '1 s');
	SELECT dsqos.create_stream('hard', 'n int', deadline => '1 s', on_miss => 'drop');
	SELECT dsqos.create_stream('paused', 'n int', deadline => '1 s', on_miss => 'drop');
	SELECT dsqos.create_stream('unread', 'n int', deadline => '1 s', on_miss => 'drop');
	SELECT dsqos.create_stream('small', 'n int', max_backlog => 3, on_full => 'error');
	SELECT dsqos.create_action('copy_' || s, format('INSERT INTO seen SELECT %L, n FROM %I', s, s))
	FROM unnest('{soft,hard,paused,small}'::text[]) s;
	SELECT dsqos.pause('paused'), dsqos.pause('small');
	SELECT dsqos.flush();
	SQL

my $holder = hold_worker($node);
$node->safe_psql('postgres',
	join '', map { "INSERT INTO $_ SELECT generate_series(1, 10);" } qw(paused unread soft hard));
wait_until_older('hard', '1.1 s');
like(
	messages_of($node, "SELECT dsqos.flush('soft', '50 ms')"),
	qr/55000: flush timed out with 10 rows waiting in stream "soft": the worker is still busy/,
	'flush says that the worker is busy');
$holder->quit;
$node->safe_psql('postgres', 'SELECT dsqos.flush()');

my $fates = 'arrived, processed, expired, shed, missed, backlog';
is(stats_of($node, 'soft', "$fates, latency_p50_ms > 1000"),
	'10|10|0|0|10|0|t', 'on_miss = process runs late rows, and counts them');
is(stats_of($node, 'hard', $fates), '10|0|10|0|10|0', 'on_miss = drop expires them');
is($node->safe_psql('postgres', 'SELECT source, count(*) FROM seen GROUP BY 1'),
	'soft|10', 'no query saw an expired row');
$node->safe_psql('postgres', 'INSERT INTO hard VALUES (11); SELECT dsqos.flush()');
is(stats_of($node, 'hard', $fates), '11|1|10|0|10|0', 'a row in time is kept');

is(stats_of($node, 'paused', 'state, backlog'), 'paused|10', 'a paused stream keeps its rows');
is(stats_of($node, 'unread', 'state, backlog'), 'held|10', 'so does one with no query');
$node->safe_psql('postgres', <<~'SQL');
	SELECT dsqos.resume('paused');
	SELECT dsqos.create_action('copy_unread', $$INSERT INTO seen SELECT 'unread', n FROM unread$$);
	SELECT dsqos.flush();
	SQL
is(stats_of($node, $_, "$fates, latency_max_ms < 1000"),
	'10|10|0|0|0|0|t', "time $_ does not count against the deadline")
  for qw(paused unread);

# A full stream.
$node->safe_psql('postgres',
	'BEGIN; INSERT INTO small VALUES (1), (2), (3); INSERT INTO small VALUES (4); COMMIT');
my $full = qr/53400: stream "small" is full\nDETAIL:  4 rows are waiting, and the stream is paused/;
like(messages_of($node, 'INSERT INTO small VALUES (0)'), $full, 'on_full = error refuses INSERT');
like(messages_of($node, "COPY small FROM STDIN;\n0\n\\.\n"), $full, 'and COPY');

$node->safe_psql('postgres', "SELECT dsqos.alter_stream('small', on_full => 'wait')");
like(messages_of($node, "SET dsqos.full_timeout = '50ms'; INSERT INTO small VALUES (0)"),
	$full, 'on_full = wait gives an error in the end');
like(messages_of($node, "SET statement_timeout = '50ms'; INSERT INTO small VALUES (0)"),
	qr/57014/, 'the wait can be cancelled');

my $producer = session($node);
for my $way_out ("alter_stream('small', max_backlog => 5)", "resume('small')")
{
	$producer->query_until(qr/started/, "\\echo started\nINSERT INTO small VALUES (5);\n");
	wait_for($node, <<~'SQL');
		SELECT count(*) = 1 FROM pg_stat_activity
		WHERE query LIKE 'INSERT INTO small%' AND wait_event_type = 'Extension'
		SQL
	$node->safe_psql('postgres', "SELECT dsqos.$way_out");
	is($producer->query_safe('SELECT 1'), 1, "a waiting producer goes on after $way_out");
}
$node->safe_psql('postgres', 'SELECT dsqos.flush()');
is( $node->safe_psql('postgres', "SELECT array_agg(n ORDER BY n) FROM seen WHERE source = 'small'"),
	'{1,2,3,4,5,5}',
	'the rows refused were never seen');
is(stats_of($node, 'small', 'arrived, processed, removed'), '6|6|0', 'nor counted');

# Changes take effect at commit, and block neither producers nor the worker until then.
my $change = q{BEGIN; SELECT dsqos.pause('soft'), dsqos.alter_stream('soft', max_backlog => 1,
	on_full => 'error', update_interval => '1 day')};
my $insert = 'INSERT INTO soft VALUES (1), (2); INSERT INTO soft VALUES (3);';

$producer->query_safe($change);
$node->safe_psql('postgres', "$insert SELECT dsqos.flush('soft')");
is(stats_of($node, 'soft', 'state, processed'), 'running|13', 'an open change has no effect');
$producer->query_safe("ROLLBACK; $insert SELECT dsqos.flush('soft')");
is(stats_of($node, 'soft', 'state, processed'), 'running|16', 'nor has one rolled back');
$producer->query_safe("$change; PREPARE TRANSACTION 'change'; COMMIT PREPARED 'change'");
like(messages_of($node, $insert), qr/stream "soft" is full/, 'a prepared one has, once committed');
$node->safe_psql('postgres', "SELECT dsqos.resume('soft'); SELECT dsqos.flush()");
is(stats_of($node, 'soft', 'processed, filtered'), '17|1', 'for the worker too');

# Another transaction is in the way.
$node->safe_psql('postgres', "SELECT dsqos.pause('small'); INSERT INTO small VALUES (7), (8), (9)");
$producer->query_safe('BEGIN; DELETE FROM small WHERE n = 8');
$node->safe_psql('postgres', "SELECT dsqos.resume('small')");
wait_for($node, "SELECT state = 'blocked' FROM dsqos_stats WHERE stream = 'small'::regclass");
like(
	messages_of($node, "SELECT dsqos.flush('small', '50 ms')"),
	qr/2 rows waiting in stream "small": another transaction has locked/,
	'flush names a locked row');
$producer->query_safe('COMMIT; SELECT dsqos.flush()');
is(stats_of($node, 'small', 'state, arrived, processed, removed, backlog'),
	'running|9|8|1|0', 'a row deleted under the worker is counted as removed');

# A deletion from the middle of the backlog moves it in the queue, under a flush that is waiting.
$node->safe_psql('postgres', <<~'SQL');
	SELECT dsqos.create_stream('slow', 'n int', deadline => '100 ms');
	SELECT dsqos.create_action('slowly', $$INSERT INTO seen SELECT 'slow', n FROM slow
	                                       WHERE pg_sleep(0.01 + n * 0) IS NOT NULL$$);
	INSERT INTO slow SELECT generate_series(1, 200);
	SQL
$producer->query_until(qr/started/, <<~'SQL');
	\echo started
	SELECT dsqos.flush('slow') \gset
	SELECT count(*) AS left_over FROM slow \gset
	SQL
$node->safe_psql('postgres', "DELETE FROM slow WHERE n = $_; SELECT removed FROM dsqos_stats")
  for map { 200 - 2 * $_ } 1 .. 8;
is($producer->query_safe('SELECT :left_over'), 0, 'flush still waits for all of it');
$producer->quit;

done_testing();
