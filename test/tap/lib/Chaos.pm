# Mixed load, kills at seeded random moments, and the totals that must survive them.
# The crash test and "make soak" share it.
#
# Each transaction sends the rows 1 to n under a number of its own, and writes n in an ordinary
# table, from which every expected result is computed.  An epoch is the time between two crashes.
package Chaos;

use strict;
use warnings;

use IPC::Run;
use List::Util qw(shuffle);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Test::More;
use Time::HiRes qw(sleep);
use Dsqos qw(start_node use_node sql differences wait_for);
use Operator qw(worker_pid);

my $SCHEMA = <<'SQL';
CREATE SEQUENCE tx;
CREATE TABLE ledger (tx bigint, n int, epoch int);
CREATE TABLE flushed (tx bigint);
CREATE TABLE orders_seen (tx bigint, n bigint, total bigint);
CREATE TABLE clicks_seen (LIKE orders_seen);
CREATE TABLE quotients (tx bigint, quotient bigint);

SELECT dsqos.create_stream('orders', 'tx bigint, i int, note text', logged => true, deadline => '200 ms');
SELECT dsqos.create_stream('receipts', 'tx bigint', logged => true);
SELECT dsqos.create_stream('relayed', 'i int', logged => true);
SELECT dsqos.create_stream('clicks', 'tx bigint, i int', deadline => '200 ms');

CREATE FUNCTION divide(tx bigint) RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN 100 / (tx % 50); END';
SELECT dsqos.create_action('orders_seen',
    'INSERT INTO orders_seen SELECT tx, count(*), sum(i) FROM orders GROUP BY tx');
SELECT dsqos.create_action('clicks_seen',
    'INSERT INTO clicks_seen SELECT tx, count(*), sum(i) FROM clicks GROUP BY tx');
SELECT dsqos.create_action('quotients', 'INSERT INTO quotients SELECT tx, divide(tx) FROM receipts');
SELECT dsqos.create_action('relay', 'INSERT INTO relayed SELECT i FROM orders WHERE i % 2 = 0');
SELECT dsqos.create_view('by_position', 'SELECT i, count(*) AS n, avg(tx) FROM orders GROUP BY i');
SELECT dsqos.create_view('relayed_total', 'SELECT count(*) AS n FROM relayed');
SELECT dsqos.create_view('clicks_total', 'SELECT count(*) AS n, sum(i) AS total FROM clicks');
SELECT dsqos.create_view('recent_clicks', 'SELECT i, count(*) FROM clicks GROUP BY i', window_time => '5 s');
SELECT dsqos.create_view('pairs', $$
    SELECT tx % 10 AS digit, count(*) AS n, sum(tx) AS total
    FROM orders JOIN receipts USING (tx) WHERE i = 1 GROUP BY 1$$, window_time => '1 min');
SQL

my $TRANSACTION = <<'SQL';
\set n random(1, 100)
\set fate random(1, 10)
BEGIN;
INSERT INTO ledger VALUES (nextval('tx'), :n, :epoch) RETURNING tx \gset
INSERT INTO orders SELECT :tx, i, repeat('x', i) FROM generate_series(1, :n) i;
SAVEPOINT undone;
INSERT INTO orders VALUES (:tx, 1);
ROLLBACK TO undone;
INSERT INTO clicks SELECT :tx, generate_series(1, :n);
INSERT INTO receipts VALUES (:tx);
\if :fate = 1
ROLLBACK;
\else
COMMIT;
\endif
SQL

my $SENT = 'SELECT tx, n, n * (n + 1) / 2 FROM ledger';

# Each result, and what it must equal.
my @EXACT = (
	[ 'an action on a logged stream', 'SELECT tx, sum(n), sum(total) FROM orders_seen GROUP BY tx', $SENT ],
	[
		'a view', 'TABLE by_position',
		'SELECT i, count(*), avg(tx) FROM ledger, generate_series(1, n) i GROUP BY i'
	],
	[ 'a chain', 'TABLE relayed_total', 'SELECT sum(n / 2) FROM ledger' ],
	[ 'a window join', 'TABLE pairs', 'SELECT tx % 10, count(*), sum(tx) FROM ledger GROUP BY 1' ],
	[ 'a query that fails on some rows', 'SELECT tx FROM quotients', 'SELECT tx FROM ledger WHERE tx % 50 > 0' ],
	[
		'its dead letters',
		q{SELECT (payload::jsonb ->> 'tx')::bigint FROM dsqos_dead_letters},
		'SELECT tx FROM ledger WHERE tx % 50 = 0'
	],
	[ 'a view of an unlogged stream', 'TABLE clicks_total', 'SELECT sum(n), sum(total) FROM clicks_seen' ],
	[ 'the results that flush waited for', 'SELECT tx FROM clicks_seen WHERE tx < 0', 'TABLE flushed' ]);

# The way to each death, and whether the server restarts for it.
my %KILLS = (
	'worker terminated' => [ sub { kill 'TERM', $_[0]{worker} }, 0 ],
	'worker killed' => [ sub { kill 'KILL', $_[0]{worker} }, 1 ],
	'producer killed' => [ sub { $_[0]->stop_load }, 0 ],
	"producer's backend killed" => [ sub { kill 'KILL', $_[0]->producer_pid }, 1 ],
	'server killed' => [ \&kill_server, 1 ]);

# Options: seed, and rate in transactions a second.
sub new
{
	my ($class, %options) = @_;
	my $node = start_node(
		'chaos',
		preload => 1,
		init => [ allows_streaming => 1 ],
		conf => "restart_after_crash = on\ndsqos.admission = off\nautovacuum_naptime = 10s\nwal_keep_size = 1GB\n");
	my $self = { %options, node => $node, epoch => 0, unreported => 0, deck => [], kills => {} };

	srand $options{seed};
	$node->safe_psql('postgres', $SCHEMA);
	append_to_file($node->basedir . '/transaction.sql', $TRANSACTION);
	return bless $self, $class;
}

sub node
{
	my ($self) = @_;

	return $self->{node};
}

sub start_load
{
	my ($self) = @_;
	my $node = $self->{node};

	local $ENV{PGAPPNAME} = 'producer';
	$self->{load} //= IPC::Run::start(
		[
			qw(pgbench -n -c 3 -T 1000000),
			"--rate=$self->{rate}", "--define=epoch=$self->{epoch}",
			'--random-seed=' . int rand 1e9, '--file=' . $node->basedir . '/transaction.sql',
			$node->connstr('postgres')
		],
		'>' => '/dev/null',
		'2>' => '/dev/null');
	return;
}

sub stop_load
{
	my ($self) = @_;
	my $load = delete $self->{load} or return;

	$load->signal('KILL');
	$load->finish;
	wait_for($self->{node}, q{SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'producer'});
	return;
}

sub producer_pid
{
	my ($self) = @_;
	my $sql = q{SELECT max(pid) FROM pg_stat_activity WHERE application_name = 'producer'};

	wait_for($self->{node}, "SELECT ($sql) IS NOT NULL");
	return sql($sql);
}

# No child gets to run another instruction, and the postmaster has no state to save.
sub kill_server
{
	my ($self) = @_;
	my $node = $self->{node};

	kill 'KILL', split /\n/, sql('SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()');
	$node->stop('immediate');
	$node->start;
	return;
}

# Lets the load run for up to so many seconds, and kills something.  Every five take in each kind.
sub kill_something
{
	my ($self, $most_s) = @_;
	my $deck = $self->{deck};

	@$deck = shuffle(sort keys %KILLS) if !@$deck;
	my $name = pop @$deck;
	my ($kill, $crashes) = @{ $KILLS{$name} };

	$self->start_load;
	$self->{worker} = worker_pid($self->{node});
	sleep rand $most_s;
	sql(<<~'SQL') if rand() < 0.5;
		WITH marker AS (INSERT INTO flushed VALUES (-nextval('tx')) RETURNING tx)
		INSERT INTO clicks SELECT tx, 1 FROM marker;
		SELECT dsqos.flush('clicks');
		SQL
	$kill->($self);
	$self->{kills}{$name}++;
	return if $name eq 'producer killed';

	wait_for($self->{node},
		"SELECT count(*) = 1 FROM dsqos_stats_controller WHERE pid <> $self->{worker}");
	return if !$crashes;
	$self->stop_load;
	$self->{epoch}++;
	$self->{unreported}++ if !sql(q{SELECT count(*) FROM dsqos_stats_events WHERE kind = 'crash'});
	return;
}

sub kills
{
	my ($self) = @_;

	return join ', ', map { "$_: $self->{kills}{$_}" } sort keys %{ $self->{kills} };
}

# Replaces the server with a standby of it, promoted under load.  That empties unlogged streams.
sub promote
{
	my ($self) = @_;
	my $node = $self->{node};

	$self->start_load;
	$node->backup('standby');
	my $standby = PostgreSQL::Test::Cluster->new('standby');
	$standby->init_from_backup($node, 'standby', has_streaming => 1);
	$standby->start;
	$standby->safe_psql('postgres', 'TABLE dsqos_stats');
	sql(<<~'SQL');
		BEGIN;
		INSERT INTO ledger VALUES (nextval('tx'), 1, -1);
		INSERT INTO orders VALUES (currval('tx'), 1);
		INSERT INTO receipts VALUES (currval('tx'));
		PREPARE TRANSACTION 'across';
		SQL
	$node->wait_for_catchup($standby, 'replay', $node->lsn('insert'));
	$node->stop('immediate');
	$standby->promote;
	$self->{earlier_log} = slurp_file($node->logfile);
	$self->{node} = $standby;
	use_node($standby);
	append_to_file($standby->basedir . '/transaction.sql', $TRANSACTION);
	$self->stop_load;
	$self->{epoch}++;
	sql(q{SELECT dsqos.flush(); COMMIT PREPARED 'across'});
	return;
}

# How many committed rows are in a stream's table but not in its backlog.  A flush empties the
# backlog as it stood, so those are the rows that outlast one.  Announcing takes a moment.
sub unannounced_rows
{
	my ($self) = @_;
	my $rows = join ' UNION ALL ',
	  map { "SELECT tableoid AS stream, xmin::text AS inserter, ctid AS place FROM $_" }
	  split /\n/, sql('SELECT stream FROM dsqos_streams');

	return sql(<<~"SQL");
		CREATE TEMPORARY TABLE waiting AS $rows;
		SELECT pg_sleep(0.2);
		SELECT dsqos.flush();
		SELECT count(*) FROM (TABLE waiting INTERSECT ($rows)) stayed;
		SQL
}

# Stops the load, and tests every result.
sub check
{
	my ($self) = @_;
	my $this_epoch = "SELECT tx FROM ledger WHERE epoch = $self->{epoch}";

	$self->start_load;
	wait_for($self->{node}, "SELECT count(*) > 60 FROM ($this_epoch) t");
	$self->stop_load;
	sql('SELECT dsqos.flush()');

	is(sql(differences($_->[1], $_->[2])), 0, "exact: $_->[0]") for @EXACT;
	is( sql(differences(
			"SELECT tx, sum(n), sum(total) FROM clicks_seen WHERE tx IN ($this_epoch) GROUP BY tx",
			"$SENT WHERE epoch = $self->{epoch}")),
		0,
		'exact: an unlogged stream since the last crash');
	is(sql(<<~'SQL'), 0, 'before it, the stream gave the first rows of what was committed, once');
		SELECT count(*)
		FROM (SELECT tx, sum(n) AS n, sum(total) AS total FROM clicks_seen WHERE tx > 0 GROUP BY tx) s
		LEFT JOIN ledger l USING (tx)
		WHERE l.n IS NULL OR s.n > l.n OR s.total <> s.n * (s.n + 1) / 2
		SQL
	is($self->{unreported}, 0, "each of $self->{epoch} crashes was an event");
	is(sql('SELECT sum(backlog), sum(removed + shed + expired) FROM dsqos_stats'),
		'0|0', 'no row is waiting or written off');
	is(sql(q{SELECT string_agg(name, ',') FROM dsqos.health() WHERE NOT ok}),
		'dead_letters', 'health has only the dead letters to report');
	unlike(
		($self->{earlier_log} // '') . slurp_file($self->{node}->logfile),
		qr/terminated by signal (?!9\b)|PANIC/,
		'no process died but those that were killed');
	return;
}

1;
