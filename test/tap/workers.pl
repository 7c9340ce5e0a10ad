# What must hold when a stream changes workers: joins, reservations, statistics and events.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql session wait_for);
use Operator qw(configure never_crashed);
use Streams qw(stats_of stop_worker);

my $node = start_node('main', conf => "dsqos.admission = off\ndsqos.control_period = 50ms");
my $keeper = session($node);

sub becomes
{
	my ($query, $expected) = @_;

	return $node->poll_query_until('postgres', $query, $expected);
}

# A row costs a millisecond.  A negative one holds its worker while advisory lock 1 is held.
sql(<<~'SQL');
	CREATE FUNCTION work(least_n int, how_many bigint) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
	    WHILE least_n < 0 AND NOT pg_try_advisory_xact_lock(1) LOOP
	        PERFORM pg_advisory_xact_lock(2), pg_sleep(0.005);
	    END LOOP;
	    PERFORM pg_sleep(how_many * 0.001);
	END $$;
	SELECT dsqos.start();
	SQL

sub create_streams
{
	my @names = @_;

	sql(join q{}, map { <<~"SQL" } @names);
		SELECT dsqos.create_stream('$_', 'n int', batch_timeout => '5 min');
		SELECT dsqos.create_action('work_$_', 'SELECT work(min(n), count(*)) FROM $_');
		SQL
	return;
}

sub feed
{
	my ($rows, @streams) = @_;

	return sql(join q{}, map { "INSERT INTO $_ SELECT generate_series(1, $rows);" } @streams);
}

sub set_workers
{
	my ($count) = @_;

	configure($node, 'dsqos.workers', $count);
	wait_for($node, 'SELECT count(*) FROM dsqos_stats_controller', $count);
	return;
}

# Keeps the stream's worker inside a batch until let_go().
sub hold_worker_of
{
	my ($stream) = @_;

	$keeper->query_safe('SELECT pg_advisory_lock(1)');
	sql("INSERT INTO $stream VALUES (-1)");
	wait_for($node, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = 2", 1);
	return;
}

sub let_go
{
	return $keeper->query_safe('SELECT pg_advisory_unlock(1)');
}

sub join_sql
{
	my ($one, $other) = @_;

	return "SELECT dsqos.create_view('${one}_$other', "
	  . "'SELECT count(*) FROM $one JOIN $other USING (n)', window_rows => 100);";
}

sub drop_streams
{
	my @names = @_;

	return sql('SET client_min_messages = error; DROP TABLE ' . join(', ', @names) . ' CASCADE');
}

sub streams_on
{
	my ($worker) = @_;

	return split /\n/, sql("SELECT stream FROM dsqos_stats WHERE worker = $worker ORDER BY 1");
}

# Loads the streams until each of three workers has two or more, and then lets them rest.
# Rows that waited out a pause leave no rate behind, which would go on counting as load.
sub spread
{
	my @names = @_;
	my $even = 'SELECT count(*) = 3 FROM (SELECT FROM dsqos_stats GROUP BY worker HAVING count(*) > 1) s';

	set_workers(3);
	do
	{
		configure($node, 'dsqos.control_period', '50ms');
		sql('SELECT dsqos.pause(stream) FROM dsqos_streams');
		feed(100_000, @names);
		sql('SELECT dsqos.resume(stream) FROM dsqos_streams');
		wait_for($node, $even);
		configure($node, 'dsqos.control_period', '1min');
		sql('TRUNCATE ' . join(', ', @names) . '; SELECT dsqos.flush()');
	} until sql($even) eq 't';
	return;
}

# The long control period stops further moves by load.
{
	my @names = map { "s$_" } 1 .. 7;

	create_streams(@names);
	spread(@names);
	my ($first, $first_gate) = streams_on(0);
	my ($second, $reserved) = streams_on(1);
	my ($third, $third_gate) = streams_on(2);

	# Worker 1 finds its stream's partner on worker 2, which only then sends that to worker 0.
	hold_worker_of($third_gate);
	sql('BEGIN;' . join_sql($first, $third) . join_sql($second, $third) . 'COMMIT');
	sql("SELECT dsqos.flush('$second')");
	let_go();
	feed(10, $first, $second, $third);
	sql('SELECT dsqos.flush()');
	is(join(q{ }, map { stats_of($node, $_, 'worker') } $first, $second, $third),
		'0 0 0', 'streams of three workers come together when joins link them');
	is(sql("TABLE ${first}_$third UNION ALL TABLE ${second}_$third"), "10\n10", '... and their rows meet');

	sql("INSERT INTO $reserved SELECT generate_series(1, 50); SELECT dsqos.flush()") for 1 .. 5;
	hold_worker_of($first_gate);
	is(sql("SELECT granted FROM dsqos.reserve('$reserved', 1, '10 ms')"), 't', 'a reservation is granted');
	wait_for($node, "SELECT worker FROM dsqos_stats WHERE stream = '$reserved'::regclass", 0);
	sql("SELECT dsqos.release('$reserved')");
	let_go();
	sql('SELECT dsqos.flush()');
	configure($node, 'dsqos.control_period', '50ms');

	# Were it still flagged as reserved, every worker would send it back before running it.
	drop_streams(grep { $_ ne $reserved && $_ ne $first_gate } @names);
	sql(<<~"SQL");
		CREATE TABLE runners (pid int);
		SELECT dsqos.create_action('note', 'INSERT INTO runners SELECT pg_backend_pid() FROM $reserved');
		SQL
	feed(100_000, $first_gate);
	ok(becomes(<<~"SQL", 't'), 'a reservation that worker 0 never saw does not tie its stream there');
		WITH fed AS (INSERT INTO $reserved VALUES (1))
		SELECT max(worker) > 0 FROM runners JOIN dsqos_stats_controller USING (pid)
		SQL
	drop_streams($reserved, $first_gate);
}

# An overloaded worker reads one changed definition in each turn, and may give streams away between.
{
	my @ring = map { "r$_" } 0 .. 59;

	set_workers(1);
	create_streams('hog', @ring);
	sql("SELECT dsqos.alter_stream('hog', deadline => '1 ms')");
	sql('INSERT INTO hog VALUES (1); SELECT dsqos.flush()') for 1 .. 10;
	feed(2, reverse @ring);
	sql('SELECT dsqos.flush()');
	set_workers(2);
	hold_worker_of('hog');
	feed(1, @ring);
	feed(100_000, 'hog');
	sql('BEGIN;' . join(q{}, map { join_sql($ring[ $_ - 1 ], $ring[$_]) } 0 .. $#ring) . 'COMMIT');
	let_go();
	sql("SELECT dsqos.flush('$_')") for @ring;
	is(sql(q{SELECT count(DISTINCT worker) FROM dsqos_stats WHERE stream <> 'hog'::regclass}),
		1, 'streams that are joined while they move end up together');
	drop_streams('hog', @ring);
}

# A stream that is shedding goes to worker 0, which finds it paused.
{
	set_workers(2);
	create_streams(qw(one two gate));
	sql("SELECT dsqos.alter_stream('$_', max_loss => 0.5, deadline => '100 ms')") for qw(one two);
	feed(100_000, qw(one two));
	wait_for($node, 'SELECT count(*) FROM dsqos_stats WHERE worker = 1', 1);
	my ($moved) = streams_on(1);
	my $stats = "FROM dsqos_stats WHERE stream = '$moved'::regclass";
	my $last_event = "SELECT kind FROM dsqos_stats_events WHERE stream = '$moved'::regclass "
	  . "AND kind LIKE 'shedding%' ORDER BY id DESC LIMIT 1";

	drop_streams($moved eq 'one' ? 'two' : 'one');
	feed(100_000, $moved);
	wait_for($node, "SELECT shed_factor > 0 AND rows_per_s > 0 $stats");
	wait_for($node, $last_event, 'shedding_started');
	hold_worker_of('gate');
	set_workers(1);
	sql("SELECT dsqos.pause('$moved')");
	let_go();
	ok(becomes($last_event, 'shedding_stopped'), 'the new worker reports the end of the shedding');

	sql("SELECT dsqos.resume('$moved'); SELECT dsqos.start()");
	wait_for($node, "WITH fed AS (INSERT INTO $moved VALUES (1)) SELECT rows_per_s > 0 $stats");
	sql("SELECT dsqos.pause('$moved'); SELECT dsqos.start(); SELECT dsqos.start()");
	stop_worker($node);
	ok(becomes("SELECT rows_per_s $stats", 0), 'a new worker keeps the rate of a paused stream current');
}

# The lock keeps the worker that learns of a rewrite from finding the rows again before it ends.
{
	my $locker = session($node);

	sql(<<~'SQL');
		CREATE TABLE seen (n int, place serial);
		SELECT dsqos.create_stream('rewritten', 'n int');
		SELECT dsqos.create_action('see', 'INSERT INTO seen SELECT n FROM rewritten');
		SELECT dsqos.flush('rewritten');
		SQL
	hold_worker_of('gate');
	sql('INSERT INTO rewritten VALUES (1); VACUUM FULL rewritten; INSERT INTO rewritten VALUES (2)');
	$locker->query_safe('BEGIN; LOCK rewritten IN SHARE MODE');
	let_go();
	sql(q{SELECT dsqos.flush('gate'); SELECT dsqos.start(); SELECT dsqos.start()});
	stop_worker($node);
	$locker->quit;
	sql(q{SELECT dsqos.flush('rewritten')});
	is(sql('SELECT array_agg(n ORDER BY place) FROM seen'), '{1,2}', 'the next worker still takes the rewritten rows first');
}

$keeper->quit;

configure($node, 'dsqos.control_period', '1min');
configure($node, 'dsqos.workers', 3);
is(sql('SELECT dsqos.start(); SELECT count(*) FROM dsqos_stats_controller'), 3, 'start() starts every worker');

# A worker that must be replaced still holds the only slot when it asks for its successor.
$node->append_conf('postgresql.conf', "max_worker_processes = 1\nmax_logical_replication_workers = 0");
configure($node, 'dsqos.workers', 1);
$node->restart;
sql('SELECT dsqos.flush()');
sql(<<~'SQL');
	BEGIN;
	SET client_min_messages = error;
	DROP EXTENSION dsqos CASCADE;
	CREATE EXTENSION dsqos;
	SELECT dsqos.create_stream('again', 'n int');
	SELECT dsqos.create_view('counted', 'SELECT count(*) FROM again');
	INSERT INTO again VALUES (1);
	COMMIT;
	SQL
ok(becomes('TABLE counted', 1), 'a worker is replaced though no second slot is free');
never_crashed($node);

done_testing();
