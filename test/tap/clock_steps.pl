# The system's clock is stepped back and forward under a running server, by libfaketime.
use strict;
use warnings;

use File::Temp qw(tempdir);
use PostgreSQL::Test::Utils qw(append_to_file);
use Test::More;
use Time::HiRes qw(sleep time);
use Dsqos qw(start_node sql wait_for);
use Operator qw(error_of worker_pid never_crashed);

my ($library) = glob '/usr/lib/*/faketime/libfaketime.so.1';
plan skip_all => 'libfaketime is not installed' if !$library;
plan skip_all => 'the memory checker replaces LD_PRELOAD' if ($ENV{CHECK} // '') eq 'address';

my $offset_file = tempdir(CLEANUP => 1) . '/offset';

sub set_clock
{
	my ($offset_s) = @_;

	append_to_file("$offset_file.new", sprintf "%+d\n", $offset_s);
	rename "$offset_file.new", $offset_file or die "cannot replace $offset_file: $!";
	return;
}

sub becomes_true
{
	my ($sql) = @_;
	my $give_up_at = time + 20;

	while (time < $give_up_at)
	{
		return 1 if sql($sql) eq 't';
		sleep 0.1;
	}
	return 0;
}

set_clock(0);
my $node = do
{
	local @ENV{qw(LD_PRELOAD FAKETIME_TIMESTAMP_FILE FAKETIME_NO_CACHE FAKETIME_DONT_FAKE_MONOTONIC)} = ($library, $offset_file, 1, 1);
	start_node('main', conf => "autovacuum = off\n");
};

sql(<<'SQL');
SELECT dsqos.create_stream('s', 'step int, n int');
SELECT dsqos.create_view('total', 'SELECT step, sum(n) FROM s GROUP BY step');
SELECT dsqos.create_stream('t', 'step int');
SELECT dsqos.create_view('arrivals', 'SELECT step, dsqos.arrival_time() AS at FROM t');
SELECT dsqos.create_view('retained', 'SELECT step FROM t', retain => '1 s');
SELECT dsqos.create_view('sliding', 'SELECT step FROM t', window_time => '1 s');
INSERT INTO s VALUES (0, 1);
UPDATE s SET n = 2;
INSERT INTO t VALUES (0);
SELECT dsqos.flush();
SQL

# Not pg_sleep: libfaketime is off in a signal handler that interrupts a wait.
sql(q{CREATE FUNCTION spin(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN LOOP END LOOP; END'});
sql(<<"SQL") for 1, 2;
SELECT dsqos.create_stream('slow$_', 'n int', batch_timeout => '200 ms');
SELECT dsqos.create_view('naps$_', 'SELECT n, spin(n) FROM slow$_');
SQL

# PostgreSQL 15 forks the first worker in a signal handler, where libfaketime has turned itself off.
my $first = worker_pid($node);
sql("SELECT pg_terminate_backend($first)");
wait_for($node, "SELECT count(*) = 1 FROM dsqos_stats_controller WHERE pid <> $first");
sql('SELECT dsqos.flush()');

for my $case ([ 1, -600, 'back' ], [ 2, 3600, 'forward' ])
{
	my ($step, $offset_s, $way) = @$case;

	set_clock($offset_s);
	cmp_ok(abs(sql('SELECT extract(epoch FROM now())') - time - $offset_s), '<', 60, "$way: the server's clock has moved");
	sql("BEGIN; INSERT INTO s VALUES ($step, 1); UPDATE s SET n = 7 WHERE step = $step; INSERT INTO t VALUES ($step); COMMIT");
	is(error_of($node, q{SELECT dsqos.flush(timeout => '20 s')}), 'no error', "$way: flush returns");
	is(sql("SELECT sum FROM total WHERE step = $step"), 7, "$way: an updated row is processed");
	is(sql("SELECT at BETWEEN now() - interval '1 min' AND now() FROM arrivals WHERE step = $step"), 't', "$way: arrival_time() is the time of day");
	ok(becomes_true("SELECT NOT EXISTS (SELECT FROM $_ WHERE step = $step)"), "$way: a new row leaves $_") for qw(retained sliding);

	sql("INSERT INTO s SELECT $step, 0 FROM generate_series(1, 60000)");
	ok(becomes_true(q{SELECT pg_relation_size('s') < 2 ^ 20}), "$way: space is reclaimed");

	sql("INSERT INTO slow$step VALUES (1)");
	like(error_of($node, "SELECT dsqos.flush('slow$step', '10 ms')"), qr/timed out/, "$way: flush times out");
	ok(becomes_true("SELECT count(*) = $step FROM dsqos_dead_letters"), "$way: so does a batch");
}
is(sql('SELECT (SELECT count(*) FROM retained) + (SELECT count(*) FROM sliding)'), 0, 'rows from before the steps have gone too');
never_crashed($node);

done_testing();
