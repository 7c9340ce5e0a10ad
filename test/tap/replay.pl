# dsqos replay sends the load that was asked for, and keeps its schedule when the server stalls.
use strict;
use warnings;

use Dsqos qw(start_node sql wait_for);
use DsqosClient qw(use_node start_client finish_client run_client save_file);
use IPC::Run;
use Test::More;

my $node = start_node();
my @filled = qw(--sequence-column n --key-column k --due-column due --sent-column sent);

use_node($node);

sub replay
{
	my (@options) = @_;

	sql('TRUNCATE t');
	return run_client(qw(replay t), @options);
}

sql(q{CREATE UNLOGGED TABLE t (n bigint, k int, due timestamptz, sent timestamptz,
                               note text DEFAULT 'default')});

my $gaps = q{SELECT extract(epoch FROM due - lag(due) OVER (ORDER BY n)) AS gap, * FROM t};
my $digest = qq{SELECT md5(string_agg(concat(n, ' ', k, ' ', gap), ',' ORDER BY n)) FROM ($gaps) g};
my @poisson = (qw(--rate 20000 --duration 500ms --keys 10), @filled);

my $run = replay(@poisson);
is($run->{status}, 0, 'Poisson load is sent');
cmp_ok(abs($run->{sent} - 10000), '<', 400, '... within four standard deviations of its mean');
is( sql('SELECT count(*), count(DISTINCT n), max(n), min(k), max(k), min(note) FROM t'),
	"$run->{sent}|$run->{sent}|$run->{sent}|1|10|default",
	'... with its sequence, keys and defaults');
is(sql(qq{SELECT round(stddev(gap) / avg(gap), 1) FROM ($gaps) g}),
	'1.0', '... and exponential gaps');
is(sql('SELECT count(*) FROM t WHERE sent < due'), 0, 'no row is sent early');
cmp_ok($run->{batches}, '<=', $run->{seconds} / 0.005 + 1, 'there is at most a commit a tick');

my $first = sql($digest);
replay(@poisson, qw(--tick 50ms));
is(sql($digest), $first, 'the same seed gives the same load');
replay(@poisson, qw(--seed 2));
isnt(sql($digest), $first, 'another seed gives another');

replay(qw(--model bmodel --bias 0.8 --rate 25000 --duration 400ms), @filled);
is( sql(q{SELECT count(*), round(abs(avg((due < start + '200 ms')::int) - 0.5), 1)
          FROM t, (SELECT min(due) AS start FROM t) s}),
	'10000|0.3', 'the b-model puts its bias of the rows in one half');

$run = replay(qw(--model bmodel --rate 1000 --duration 100ms --batch-rows 1));
is(sql('SELECT count(*), count(DISTINCT xmin::text), min(note) FROM t'),
	'100|100|default', 'rows of defaults alone, one to a commit');

my $trace = save_file('trace.csv', "seconds,k\n100,1\n101,2\n100.5,3\n104,4\n");
my $times = q{SELECT string_agg(k || '@' || round(1000 * extract(epoch FROM due - start)), ' '
                                ORDER BY n) FROM t, (SELECT min(due) AS start FROM t) s};
for my $case (
	[ '--speed 20', '1@0 2@50 3@50 4@200' ],
	[ '--rate 40', '1@0 2@25 3@25 4@100' ],
	[ '--rate 40 --multiply 2', '1@0 1@0 2@50 2@50 3@50 3@50 4@200 4@200' ],
	[ '--speed 20 --duration 100ms', '1@0 2@50 3@50' ],
	[ '--speed 20 --multiply 0.5', '1@0 3@50' ],
	[ '--fit --duration 80ms --rate 75', '1@0 1@0 2@20 3@20 3@20 4@80' ])
{
	replay('--trace', $trace, qw(--sequence-column n --due-column due), split ' ', $case->[0]);
	is(sql($times), $case->[1], "a trace with $case->[0]");
}

sql(q{SELECT dsqos.create_stream('"Odd; Name"', '"select" text, "Key" int')});
$run = run_client('replay', '"Odd; Name"', '--set', "select=a\tb\\N",
	qw(--key-column key --keys 1 --model bmodel --duration 100ms));
is(sql(q{SELECT count(*) FROM "Odd; Name" WHERE "select" = E'a\tb\\\\N' AND "Key" = 1}),
	100, 'odd names and values reach a stream intact');
like(replay(qw(--key-column missing))->{err}, qr/no column "missing"/, 'a missing column');

# Holds a lock on t until the function returned is called.
sub lock_table
{
	my $input = "BEGIN; LOCK t;\n";
	my $psql = IPC::Run::start([qw(psql -X -q)], '<', \$input);

	$psql->pump while length $input;
	wait_for($node, q{SELECT count(*) = 1 FROM pg_locks
	                  WHERE relation = 't'::regclass AND mode = 'AccessExclusiveLock' AND granted});
	return sub { $psql->finish };
}

my $replaying = q{FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query ~ '^(COPY|INSERT)'};

sql('TRUNCATE t');
my $unlock = lock_table();
$run = start_client(qw(replay t), @poisson);
wait_for($node, "SELECT now() - query_start > '700 ms' $replaying");
$unlock->();
$run = finish_client($run);
is(sql($digest), $first, 'a stall does not shift the schedule or lose rows');
cmp_ok($run->{lag_max_ms}, '>', 700, '... and is reported as lag');

$unlock = lock_table();
$run = run_client(qw(replay t --model bmodel --duration 300ms --max-lag 100ms), @filled);
is("$run->{status} $run->{sent} $run->{unsent}", '3 0 300', 'an endless stall ends the run anyway');
$run = run_client(qw(replay t --model bmodel --duration 300ms --max-lag 100ms));
is($run->{unsent} + $run->{unconfirmed}, 300, '... with a batch in flight too');
wait_for($node, "SELECT count(*) = 0 $replaying");
$unlock->();

sql('TRUNCATE t');
$run = start_client(qw(replay t --duration 1h), @filled);
wait_for($node, 'SELECT count(*) > 0 FROM t');
$run->{process}->signal('INT');
$run = finish_client($run);
is($run->{status}, 130, 'an interrupt ends the run');
my $stored = sql('SELECT count(*) FROM t');
ok($stored >= $run->{sent} && $stored <= $run->{sent} + $run->{unconfirmed},
	'... with true totals');

sql('TRUNCATE t');
$run = start_client(qw(replay t --duration 1h), @filled);
wait_for($node, 'SELECT count(*) > 0 FROM t');
$node->stop;
is(finish_client($run)->{status}, 2, 'losing the server exits with 2');

done_testing();
