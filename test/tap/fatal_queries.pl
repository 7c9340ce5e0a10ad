# A query that ends one worker after another is marked failed, and everything else goes on.
# Shutdowns, other processes' crashes and an administrator's odd termination blame no query.
use strict;
use warnings;

use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;
use Dsqos qw(start_node sql wait_for);
use Operator qw(worker_pid finding);

my $node = start_node('main', preload => 1, conf => "restart_after_crash = on\ndsqos.admission = off");

sub query_state
{
	my ($name) = @_;

	return "SELECT state FROM dsqos_stats_queries WHERE name = '$name'";
}

sub times_logged
{
	my ($pattern) = @_;

	return scalar(() = slurp_file($node->logfile) =~ /$pattern/g);
}

sql(<<'SQL');
SELECT dsqos.create_stream('bystander', 'n int', logged => true);
SELECT dsqos.create_view('bystander_count', 'SELECT count(*) FROM bystander');
CREATE TABLE poison (n int, how text);
CREATE FUNCTION risky(value int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    CASE (SELECT how FROM poison WHERE n = value)
        WHEN 'terminate' THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(3600);
        WHEN 'crash' THEN EXECUTE format('COPY (SELECT) TO PROGRAM %L', 'kill -KILL ' || pg_backend_pid());
        WHEN 'hang' THEN PERFORM pg_sleep(3600);
        ELSE NULL;
    END CASE;
    RETURN value;
END $$;
SQL

# The fatal row lies deep in the backlog, so each new worker commits a few batches first.
for my $case ([ 'terminate', qr/FATAL: +terminating background worker "dsqos/ ], [ 'crash', qr/terminated by signal 9/ ])
{
	my ($how, $death) = @$case;

	sql(<<~"SQL");
		SELECT dsqos.create_stream('$how', 'n int', logged => true);
		SELECT dsqos.create_view('${how}_before', 'SELECT count(*) FROM $how');
		SELECT dsqos.create_view('${how}_sum', 'SELECT count(*), sum(risky(n)) FROM $how');
		SELECT dsqos.create_view('${how}_after', 'SELECT count(*) FROM $how');
		INSERT INTO poison VALUES (300, '$how');
		SQL
	$node->psql('postgres', "INSERT INTO $how SELECT generate_series(1, 1000)");
	wait_for($node, query_state("${how}_sum"), 'failed');
	cmp_ok(times_logged($death), '<=', 6, "$how: the query is marked failed after a few deaths");
	is(sql("SELECT dsqos.flush(); SELECT * FROM ${how}_before, ${how}_after"), '1000|1000', 'its siblings go on');
	is(sql('INSERT INTO bystander VALUES (1); SELECT dsqos.flush(); TABLE bystander_count'),
		$how eq 'crash' ? 2 : 1, 'and so does another stream');
	like(finding($node, 'failed_queries'), qr/${how}_sum .*worker ended inside the query.*retry/, 'health says why');
	like(sql(q{SELECT detail FROM dsqos_stats_events WHERE kind = 'query_failed'}),
		qr/"${how}_sum" failed: the worker ended/, 'and so does an event');
	sql("DELETE FROM poison; SELECT dsqos.retry('${how}_sum')");
	is(sql("TABLE ${how}_sum"), '1000|500500', 'once it is mended, retry finishes each row once');
}

# The other stream's batches of the same query commit, and must not clear the count.
sql(<<'SQL');
SELECT dsqos.create_stream('calm', 'n int', deadline => '10 ms'), dsqos.create_stream('wild', 'n int');
SELECT dsqos.create_action('either', $$
    WITH ended AS (SELECT risky(n) FROM wild) SELECT n FROM calm UNION ALL TABLE ended$$);
INSERT INTO poison VALUES (1, 'terminate');
INSERT INTO wild VALUES (1);
SQL
wait_for($node, "WITH sent AS (INSERT INTO calm VALUES (1)) @{[ query_state('either') ]}", 'failed');
pass('a query of two streams is marked failed for the rows of one');

# Innocent queries

sql(<<'SQL');
SELECT dsqos.drop_query('either');
SELECT dsqos.create_stream('slow', 'n int', logged => true, batch_timeout => '1 h');
SELECT dsqos.create_view('slow_count', 'SELECT count(risky(n)) FROM slow');
SQL

# Returns the worker's process ID once it is inside the query.
sub hanging_worker
{
	my ($previous) = @_;

	wait_for($node, "SELECT count(*) = 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND pid <> $previous");
	return worker_pid($node);
}

sub crash_another_process
{
	$node->psql('postgres', q{BEGIN; UPDATE poison SET how = 'crash'; SELECT risky(1)});
	return;
}

my @ends = (
	[ 'fast shutdowns', 3, sub { $node->restart } ],
	[ 'immediate shutdowns', 3, sub { $node->stop('immediate'); $node->start } ],
	[ 'crashes of another process', 3, \&crash_another_process ],
	[ 'terminations', 2, sub { sql("SELECT pg_terminate_backend($_[0])") } ],
	[ 'more terminations after a commit', 2, sub { sql("SELECT pg_terminate_backend($_[0])") } ]);
my $sent = 0;
for my $end (@ends)
{
	my ($name, $times, $bring_about) = @$end;
	my $pid = 0;

	# From a new worker, so that the first end is watched too.
	$node->restart if $name !~ /^more/;
	sql(q{DELETE FROM poison; INSERT INTO poison VALUES (1, 'hang'); INSERT INTO slow VALUES (1)});
	for my $time (1 .. $times)
	{
		$pid = hanging_worker($pid);
		sql('DELETE FROM poison') if $time == $times && $name =~ /terminations/;
		$bring_about->($pid);
	}
	if ($name !~ /terminations/)
	{
		$pid = hanging_worker($pid);
		sql("DELETE FROM poison; SELECT pg_cancel_backend($pid)");
	}
	is(sql(q{SELECT dsqos.flush('slow'); TABLE slow_count}), ++$sent, "$times $name inside a query do not fail it");
}

$node->stop;
is(join(' ', glob $node->data_dir . '/pg_stat_tmp/dsqos*'), '', 'no note is left behind');

done_testing();
