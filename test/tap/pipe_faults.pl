# dsqos pipe stores each line once through full streams, signals and lost connections.
use strict;
use warnings;

use Daemons qw(find_program start_pgbouncer kill_daemon);
use Dsqos qw(start_node sql differences session wait_for);
use DsqosClient qw(use_node finish_client);
use LiveFeed qw(start_feed numbered wait_for_message end_feed);
use Test::More;

my $node = start_node('main', preload => 1, init => [ allows_streaming => 1 ], conf => <<~'CONF');
	dsqos.full_timeout = 100ms
	synchronous_standby_names = absent
	synchronous_commit = local
	CONF
my $holder;
my $ours = q{FROM pg_stat_activity WHERE application_name = 'dsqos'};

delete local $ENV{PGAPPNAME};
use_node($node);
sql(<<~'SQL');
	SELECT dsqos.create_stream('s', 'n int', logged => true, max_backlog => 1000);
	CREATE TABLE seen (n int);
	SELECT dsqos.create_action('see', 'INSERT INTO seen SELECT n FROM s');

	-- The COMMIT of the row 1 waits for the lock 1.
	CREATE FUNCTION pass_lock() RETURNS trigger LANGUAGE plpgsql
	    AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
	CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON s INITIALLY DEFERRED
	    FOR EACH ROW WHEN (NEW.n = 1) EXECUTE FUNCTION pass_lock();
	SQL

sub stored_once
{
	my ($run, $count, $name, %expected) = @_;

	%expected = (status => 0, rows => $count, rejected => 0, resent => 0, unsent => 0, unconfirmed => 0, %expected);
	is_deeply({ %{$run}{ keys %expected } }, \%expected, $name) or diag($run->{err});
	sql("SELECT dsqos.resume('s'); SELECT dsqos.flush()");
	is(sql(differences('TABLE seen', "SELECT generate_series(1, $count)")), 0, '... and each line is stored once');
	sql('TRUNCATE seen');
	return;
}

# Returns a feed that is inside the COMMIT of the lines 1 to 3, until $holder quits.
sub feed_in_commit
{
	my (@arguments) = @_;

	$holder = session($node);
	$holder->query_safe('SELECT pg_advisory_lock(1)');
	my $feed = start_feed('s', @arguments);
	$feed->{input}->print(numbered(1 .. 3));
	wait_for($node, "SELECT count(*) = 1 $ours AND query = 'COMMIT' AND wait_event = 'advisory'");
	return $feed;
}

my $feed = start_feed('s');
for my $n (1, 2)
{
	$feed->{input}->print(numbered($n));
	wait_for($node, "SELECT count(*) = $n FROM seen");
}
$node->stop;
$feed->{input}->print(numbered(3));
wait_for_message($feed, qr/connection to server .* failed.*trying again/);
$node->start;
stored_once(end_feed($feed), 3, 'lines are committed while the input is open, and after a restart');

for my $on_full (qw(wait error))
{
	sql("SELECT dsqos.alter_stream('s', on_full => '$on_full'), dsqos.pause('s')");
	$feed = start_feed('s');
	$feed->{input}->print(numbered(1 .. 1000));
	wait_for($node, 'SELECT count(*) = 1000 FROM s');
	$feed->{input}->print(numbered(1001));
	wait_for_message($feed, qr/stream "s" is full; trying again/);

	# A write of one line to a pipe is whole or nothing.
	my $written = 1001;
	$feed->{input}->blocking(0);
	$written++ while $written < 500_000 && syswrite $feed->{input}, numbered($written + 1);
	cmp_ok($written, '<', 500_000, "on_full $on_full: the producer is held up");
	sql("SELECT dsqos.resume('s')");
	stored_once(end_feed($feed), $written, '... until there is room');
}

for my $limit (qw(lock_timeout statement_timeout))
{
	$feed = start_feed('s', '-d', "options=-c$limit=200ms");
	$feed->{input}->print(numbered(1));
	wait_for($node, 'SELECT count(*) = 1 FROM seen');
	$holder = session($node);
	$holder->query_safe('BEGIN; LOCK s IN SHARE MODE');
	$feed->{input}->print(numbered(2 .. 20));
	wait_for_message($feed, qr/timeout; trying again/);
	$holder->quit;
	stored_once(end_feed($feed), 20, "$limit only delays a batch");
}

for my $signal (qw(INT TERM))
{
	$feed = feed_in_commit();
	$feed->{input}->print(numbered(4 .. 500) . '{"n": 50');
	$feed->{process}->signal($signal);
	$holder->quit;
	stored_once(finish_client($feed), 500, "SIG$signal commits the whole lines still in the pipe", unsent => 1, last_line => 500);
}

sql("SELECT dsqos.pause('s'); INSERT INTO s SELECT generate_series(1, 1000)");
$feed = start_feed('s');
$feed->{input}->print(numbered(1001 .. 1003));
wait_for_message($feed, qr/is full/);
$feed->{process}->signal('TERM');
my $given_up = $feed;

# That one has a few seconds to wait, which are spent on another stream.
sql("SELECT dsqos.create_stream('doomed', 'n int'); SELECT dsqos.pause('doomed')");
$feed = start_feed('doomed');
$feed->{input}->print(numbered(1));
wait_for($node, 'SELECT count(*) = 1 FROM doomed');
sql('DROP TABLE doomed');
$feed->{input}->print(numbered(2));
is_deeply([ @{ finish_client($feed) }{qw(status last_line unsent)} ], [ 3, 1, 1 ], 'a dropped stream ends the run');
stored_once(finish_client($given_up), 1000, 'a signal ends a run that a full stream holds', status => 3, rows => 0, unsent => 3);

$feed = feed_in_commit();
sql("SELECT pg_terminate_backend(pid, 60000) $ours");
$holder->quit;
stored_once(end_feed($feed), 3, 'a commit that was cut off and failed is sent again');

# This commit is made, and then waits for a standby that is absent.
$feed = feed_in_commit('-d', 'options=-csynchronous_commit=on');
$holder->quit;
wait_for($node, "SELECT count(pg_terminate_backend(pid)) = 1 $ours AND wait_event = 'SyncRep'");
stored_once(end_feed($feed), 3, 'a commit that was cut off and succeeded is not');

# After the crash, other transactions commit under the ID that the feed knows as its own.
$feed = feed_in_commit();
$feed->{process}->signal('STOP');
$node->stop('immediate');
$holder->{run}->kill_kill;
$node->start;
sql('SELECT pg_current_xact_id();' x 100);
$feed->{process}->signal('CONT');
my $run = end_feed($feed);
stored_once($run, 3, 'a commit that a crash cut off is sent again', resent => 3);
like($run->{err}, qr/lines 1 to 3 may be stored twice/, '... with a warning');

SKIP:
{
	skip 'PgBouncer is not installed', 2 if !find_program('pgbouncer');
	my $pooler = start_pgbouncer($node);

	$feed = feed_in_commit('-h', $pooler->{host}, '-p', $pooler->{port});
	kill_daemon($pooler);
	start_pgbouncer($node, $pooler);
	wait_for_message($feed, qr/yet to finish the last commit/);
	$holder->quit;
	$feed->{input}->print(numbered(4 .. 30_000));
	stored_once(end_feed($feed), 30_000, 'through a pooler, a commit that outlives it is waited for');
}

done_testing();
