# End-to-end throughput into a rollup, as a share of the ceiling: the same load into a table that
# nothing reads.  The clock stops when the last row shows in the result.
# LOAD chooses one way of loading by its name, and NO_PEERS leaves the other systems out.
use strict;
use warnings;

use Bench qw(:all);
use Carp qw(croak);
use Rollup qw($COLUMNS rollup_of rollup_stream verify_rollup load_scripts pgbench);

my $SECONDS = 2;
my $ROUNDS = 9;
my $PEERS_EVERY = 3;    # rounds
my @TARGETS = (0.90, 0.80, 0.85, 0.92);
my $TURN_INSERTS = 4000;
my $TURNS_A_ROUND = 7;

sub merge
{
	my ($source) = @_;

	return "INSERT INTO rollup AS r @{[ rollup_of($source) ]} ON CONFLICT (k) DO UPDATE SET "
	  . 'n = r.n + excluded.n, total = r.total + excluded.total, latest = greatest(r.latest, excluded.latest)';
}

sub plain_tables
{
	sql("CREATE UNLOGGED TABLE s ($COLUMNS)");
	sql('CREATE TABLE rollup (k int PRIMARY KEY, n bigint, total float8, latest timestamptz)');
	return;
}

# Repeats the statements, a transaction each time and 10 ms apart, until the table "stop" has a row.
sub consumer
{
	my ($statements) = @_;

	sql('CREATE TABLE stop ()');
	return spawn(qw(psql -Xq -c), 'SET synchronous_commit = off', '-c', <<~"SQL");
		DO \$\$ DECLARE batch bigint; BEGIN
		    WHILE NOT EXISTS (SELECT FROM stop) LOOP $statements; COMMIT; PERFORM pg_sleep(0.01); END LOOP;
		END \$\$
		SQL
}

sub trigger
{
	my ($when, $body) = @_;

	sql("CREATE FUNCTION on_insert() RETURNS trigger LANGUAGE plpgsql AS \$\$ BEGIN $body; RETURN NULL; END \$\$");
	sql("CREATE TRIGGER on_insert $when EXECUTE FUNCTION on_insert()");
	return;
}

sub pgq
{
	my $events = '(SELECT ev_extra1::int AS k, ev_extra2::float8 AS v, ev_extra3::timestamptz AS at '
	  . 'FROM pgq.get_batch_events(batch)) events';

	plain_tables();
	sql(<<~'SQL');
		CREATE EXTENSION pgq;
		SELECT pgq.create_queue('q'), pgq.register_consumer('q', 'c');
		SELECT pgq.set_queue_config('q', 'ticker_max_lag', '10 ms')
		SQL
	trigger('BEFORE INSERT ON s FOR EACH ROW',
		q{PERFORM pgq.insert_event('q', 'row', NULL, NEW.k::text, NEW.v::text, NEW.at::text, NULL)});
	return consumer("PERFORM pgq.ticker('q'); COMMIT; batch := pgq.next_batch('q', 'c'); "
		  . "IF batch IS NOT NULL THEN @{[ merge($events) ]}; PERFORM pgq.finish_batch(batch); END IF");
}

# Each sets a system up, and returns its consumer if it needs one.
my $ceiling = [ 'Ceiling' => \&plain_tables ];
my $dsqos = [ 'dsqos' => \&rollup_stream ];
my @peers = (
	[
		'DELETE ... RETURNING loop' => sub {
			plain_tables();
			consumer("WITH taken AS (DELETE FROM s RETURNING *) @{[ merge('taken') ]}");
		} ],
	[
		'Statement trigger' => sub {
			plain_tables();
			trigger('AFTER INSERT ON s REFERENCING NEW TABLE AS fresh', merge('fresh'));
		} ],
	[ 'PgQ, through a row trigger' => \&pgq ]);

sub rows_per_s
{
	my ($name, $set_up, $load) = @_;
	my $rows;

	# What the last system left to vacuum or to write would count against this one.
	sql('DROP EXTENSION IF EXISTS pgq CASCADE; DROP SCHEMA IF EXISTS pgq CASCADE');
	clean_slate();
	sql('CHECKPOINT');
	my $consumer = $set_up->();
	my $seconds = timed(
		sub {
			$rows = pgbench($load, $SECONDS);
			sql('SELECT dsqos.flush()') if $name eq 'dsqos';
			wait_until("sum(n) = $rows FROM rollup") if $consumer;
		});
	verify_rollup($rows) if $name ne 'Ceiling';
	verify('the groups', sql('SELECT count(*), count(DISTINCT n) FROM rollup'), '1000|1')
	  if $name ne 'Ceiling' && $load->{name} =~ /COPY/;
	if ($consumer)
	{
		sql('INSERT INTO stop DEFAULT VALUES');
		output_of($consumer);
	}
	return $rows / $seconds;
}

# A machine's speed drifts within seconds, so each run is compared with the ceiling's just before and
# just after it.  Returns the ceiling's rates, and each other system's shares.
sub measure
{
	my ($load) = @_;
	my @rates = rows_per_s(@$ceiling, $load);
	my %shares;

	for my $system (map { ($dsqos, $_ % $PEERS_EVERY == 1 ? @peers : ()) } rounds($ROUNDS))
	{
		my $rate = rows_per_s(@$system, $load);

		push @rates, rows_per_s(@$ceiling, $load);
		push @{ $shares{ $system->[0] } }, 2 * $rate / ($rates[-2] + $rates[-1]);
	}
	return { %shares, Ceiling => \@rates };
}

# One-row inserts wait mostly for the scheduler, whose pace changes severalfold between runs.  So one
# connection also feeds the stream and the plain table in short turns.  Each of the stream's turns
# lasts until its last row shows in the result, and is compared with the two around it.
sub shares_in_turns
{
	my ($load) = @_;
	my $turns = $TURNS_A_ROUND * (() = rounds($ROUNDS));
	my $script = scratch() . '/turns';
	my ($set_key, $insert) = do { local @ARGV = $load->{script}; map { s/;?\n//r } <> };

	my $text = <<~"PGBENCH";
		$set_key
		\\set into_stream :sent / $TURN_INSERTS % 2
		\\set sent :sent + 1
		\\if :into_stream
		    $insert;
		\\else
		    @{[ $insert =~ s/INTO s\b/INTO plain/r ]};
		\\endif
		\\if :sent % $TURN_INSERTS = 0
		    \\if :into_stream
		        SELECT dsqos.flush();
		    \\endif
		    INSERT INTO turn_ends VALUES (clock_timestamp());
		\\endif
		PGBENCH
	open my $file, '>', $script or croak $!;
	print {$file} $text;
	close $file or croak $!;

	clean_slate();
	rollup_stream();
	sql("CREATE UNLOGGED TABLE plain ($COLUMNS); CREATE UNLOGGED TABLE turn_ends (at timestamptz); CHECKPOINT");

	# The first turn on each table only warms the connection up.
	output_of(spawn(qw(pgbench -n -M prepared -D sent=0 -t), (2 * $turns + 3) * $TURN_INSERTS, '-f', $script));
	verify_rollup(($turns + 1) * $TURN_INSERTS);
	my (undef, undef, @seconds) =
	  split /,/, sql(q{SELECT string_agg(coalesce(s, 0)::text, ',' ORDER BY at) }
		  . 'FROM (SELECT at, extract(epoch FROM at - lag(at) OVER (ORDER BY at)) AS s FROM turn_ends) t');
	return map { ($seconds[ 2 * $_ - 2 ] + $seconds[ 2 * $_ ]) / 2 / $seconds[ 2 * $_ - 1 ] } 1 .. $turns;
}

# The range of the values, without that part of them at each end.
sub spread
{
	my ($part, @values) = @_;
	my @sorted = sort { $a <=> $b } @values;
	my $left_out = int($part * @sorted);

	return sprintf '%.2f to %.2f', @sorted[ $left_out, -1 - $left_out ];
}

# The worker's commits do not wait for the disk, so nor do the peers'.
start_server('synchronous_commit = off');
pop @peers if !sql("SELECT count(*) FROM pg_available_extensions WHERE name = 'pgq'");
@peers = () if $ENV{NO_PEERS};
my @loads = load_scripts();
$loads[$_]{target} = $TARGETS[$_] for 0 .. $#loads;
if (length $ENV{LOAD})
{
	my @names = map { $_->{name} } @loads;

	@loads = grep { $_->{name} eq $ENV{LOAD} } @loads
	  or die "unknown LOAD: $ENV{LOAD}\nChoose from: @{[ join ', ', @names ]}\n";
}
my @results = map { measure($_) } @loads;

table([ '', map { $_->{name} } @loads ],
	[ 'Ceiling', map { sprintf '%.0f rows/s', median(@{ $_->{Ceiling} }) } @results ],
	(map { my $name = $_->[0]; [ $name, map { sprintf '%.2f', median(@{ $_->{$name} }) } @results ] } $dsqos, @peers),
	[ 'dsqos, middle half of the rounds', map { spread(0.25, @{ $_->{dsqos} }) } @results ],
	[ 'dsqos, worst and best round', map { spread(0, @{ $_->{dsqos} }) } @results ]);
for my $i (0 .. $#loads)
{
	my $what = "$loads[$i]{name}, share of the ceiling";
	my @shares = @{ $results[$i]{dsqos} };

	if ($loads[$i]{rows} == 1)
	{
		@shares = shares_in_turns($loads[$i]);
		$what .= sprintf ' in %d turns, of which the middle half had %s', scalar @shares, spread(0.25, @shares);
	}
	target($what, median(@shares), '>=', $loads[$i]{target});
}
