# Mixed load, kills at seeded random moments, and the totals that must survive them.
# The tests "crash" and "successors" share it with "make soak".
#
# Each transaction sends the rows 1 to n under a number of its own, and writes n in an ordinary
# table, from which every expected result is computed.  An epoch is the time between two crashes.
package Chaos;

use strict;
use warnings;

use IPC::Run;
use List::Util qw(shuffle);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils qw(append_to_file slurp_file system_or_bail);
use Test::More;
use Time::HiRes qw(sleep);
use Dsqos qw(start_node use_node sql differences wait_for);
use Operator qw(configure worker_pid);
use PlainSessions qw(in_sessions);

my $CONF = "restart_after_crash = on\ndsqos.admission = off\nautovacuum_naptime = 10s\nwal_keep_size = 1GB\n";

my $SCHEMA = <<'SQL';
CREATE SEQUENCE tx;
CREATE TABLE ledger (tx bigint, n int, epoch int, at timestamptz DEFAULT now());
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

-- Each transaction asks, and four in five answer the third before them.
SELECT dsqos.create_stream(name, 'tx bigint, n int, at timestamptz DEFAULT now()', logged => true,
    deadline => '200 ms', event_time => 'at', grace => '1 s')
FROM unnest('{questions,answers}'::text[]) name;
CREATE TABLE windows_seen (start timestamptz, kind int, total numeric, sizes bigint);
CREATE TABLE sessions_seen (n int, first_at timestamptz, last_at timestamptz, total numeric);
CREATE TABLE absences_seen (tx bigint);

SELECT dsqos.create_view('windows', $$
    SELECT date_bin('100 ms', at, 'epoch') AS start, n % 3 AS kind, sum(tx) AS total, count(DISTINCT n) AS sizes
    FROM questions GROUP BY 1, 2$$,
    close_column => 'start', close_after => '100 ms', retain => '5 s', retain_column => 'start');
SELECT dsqos.create_view('sessions',
    'SELECT n, min(at) AS first_at, max(at) AS last_at, sum(tx) AS total FROM questions GROUP BY n',
    session_gap => '300 ms', retain => '5 s', retain_column => 'last_at');
SELECT dsqos.create_change_stream('closed_' || name, name::regclass, '{close}')
FROM unnest('{windows,sessions}'::text[]) name;
SELECT dsqos.create_action('windows_seen',
    'INSERT INTO windows_seen SELECT start, kind, total, sizes FROM closed_windows');
SELECT dsqos.create_action('sessions_seen',
    'INSERT INTO sessions_seen SELECT n, first_at, last_at, total FROM closed_sessions');
SELECT dsqos.create_action('absences_seen', $$
    INSERT INTO absences_seen
    SELECT tx FROM questions q WHERE NOT EXISTS (SELECT FROM answers a WHERE a.tx - 3 = q.tx)$$,
    window_time => '500 ms');

-- A transaction that a kill or a slow machine holds up for longer than the grace makes stragglers.
CREATE FUNCTION in_time(reader text, source regclass) RETURNS SETOF ledger STABLE LANGUAGE sql AS $$
    SELECT * FROM ledger WHERE tx NOT IN (
        SELECT (payload::jsonb ->> 'tx')::bigint FROM dsqos_stragglers WHERE query = reader AND stream = source)$$;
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
INSERT INTO questions VALUES (:tx, :n);
INSERT INTO answers SELECT :tx, :n WHERE :n % 5 > 0;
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

# The same for what comes once, when the watermark has passed it.
my @FINAL = (
	[ 'closed windows', 'TABLE windows_seen', <<~'SQL' ],
		SELECT date_bin('100 ms', at, 'epoch'), n % 3, sum(tx), count(DISTINCT n)
		FROM in_time('windows', 'questions') GROUP BY 1, 2
		SQL
	[ 'closed sessions', 'TABLE sessions_seen', <<~"SQL" ],
		SELECT n, min(at), max(at), sum(tx)
		FROM @{[ in_sessions(q{in_time('sessions', 'questions')}, 'n', '300 ms') ]} GROUP BY n, session
		SQL
	[ 'absences', 'TABLE absences_seen', <<~'SQL' ]);
		SELECT tx FROM in_time('absences_seen', 'questions') q WHERE NOT EXISTS (
		    SELECT FROM in_time('absences_seen', 'answers') a
		    WHERE a.tx - 3 = q.tx AND a.n % 5 > 0 AND a.at BETWEEN q.at - '500 ms'::interval AND q.at + '500 ms')
		SQL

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
	my $node = start_node('chaos', preload => 1, init => [ allows_streaming => 1 ], conf => $CONF);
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

# Makes two streams costly until "questions" has gone to a second worker, and then retires that.
# The other stream cannot go in its place, since it has a reservation.
sub move
{
	my ($self) = @_;
	my $node = $self->{node};
	my $worker = q{SELECT worker FROM dsqos_stats WHERE stream = 'questions'::regclass};

	$self->start_load;
	$self->let_results_come;
	sql(q{SELECT dsqos.reserve('clicks', 1, '0')});
	sql("SELECT dsqos.create_action('linger_$_', 'SELECT pg_sleep(count(DISTINCT tx) * 0.45 / $self->{rate}) FROM $_')")
	  for qw(questions clicks);
	configure($node, 'dsqos.workers', 2);
	wait_for($node, $worker, 1);
	$self->let_results_come;
	sql(q{SELECT dsqos.drop_query('linger_questions'), dsqos.drop_query('linger_clicks'), dsqos.release('clicks')});
	configure($node, 'dsqos.workers', 1);
	wait_for($node, $worker, 0);
	wait_for($node, 'SELECT count(*) FROM dsqos_stats_controller', 1);
	return;
}

# Waits, under load, for more windows, sessions and absences.
sub let_results_come
{
	my ($self) = @_;

	for my $count (map { "SELECT count(*) FROM ${_}_seen" } qw(windows sessions absences))
	{
		wait_for($self->{node}, "SELECT ($count) > " . sql($count));
	}
	return;
}

sub replace_server
{
	my ($self, $successor) = @_;

	$self->{earlier_log} .= slurp_file($self->{node}->logfile);
	$self->{node} = $successor;
	use_node($successor);
	append_to_file($successor->basedir . '/transaction.sql', $TRANSACTION);
	$self->stop_load;
	$self->{epoch}++;
	return;
}

# Replaces the server with a new one, into which a dump taken under load is restored.
sub restore
{
	my ($self) = @_;
	my $node = $self->{node};
	my $new = start_node('restored', preload => 1, extension => 0, init => [ allows_streaming => 1 ], conf => $CONF);
	my $dump = $new->basedir . '/dump';

	$self->start_load;
	$self->let_results_come;
	system_or_bail(qw(pg_dump -Fc -Z0 -f), $dump, $node->connstr('postgres'));
	$node->stop('immediate');
	system_or_bail(qw(pg_restore --exit-on-error -d), $new->connstr('postgres'), $dump);
	$self->replace_server($new);
	return;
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
		INSERT INTO questions VALUES (currval('tx'), 1);
		INSERT INTO answers VALUES (currval('tx'), 1);
		PREPARE TRANSACTION 'across';
		SQL
	$node->wait_for_catchup($standby, 'replay', $node->lsn('insert'));
	$node->stop('immediate');
	$standby->promote;
	$self->replace_server($standby);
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
	wait_for($self->{node}, <<~'SQL');
		SELECT least(dsqos.watermark('questions'), dsqos.watermark('answers')) > max(at) + '600 ms' FROM ledger
		SQL
	sql('SELECT dsqos.flush()');

	is(sql(differences($_->[1], $_->[2])), 0, "exact: $_->[0]") for @EXACT, @FINAL;
	is(sql('SELECT count(*) < (SELECT count(*) FROM ledger) / 10 FROM dsqos_stragglers'), 't', 'few rows were stragglers');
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
	is(sql(q{SELECT string_agg(name, ',') FROM dsqos.health() WHERE NOT ok AND name <> 'stragglers'}),
		'dead_letters', 'health has only the dead letters to report');
	unlike(
		($self->{earlier_log} // '') . slurp_file($self->{node}->logfile),
		qr/terminated by signal (?!9\b)|PANIC/,
		'no process died but those that were killed');
	return;
}

1;
