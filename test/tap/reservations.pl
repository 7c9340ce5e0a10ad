# Negotiating, reserving and releasing: rights, transactions, restart and restore.
use strict;
use warnings;

use Dsqos qw(start_node sql session wait_for);
use Streams qw(stop_worker);
use Test::More;

my $node = start_node('main', conf => 'dsqos.admission = off');

sub fails
{
	my ($text, $pattern, $name) = @_;
	my (undef, undef, $errors) = $node->psql('postgres', $text);

	return like($errors, $pattern, $name);
}

sql(<<'SQL');
CREATE ROLE tenant;
CREATE ROLE stranger;
GRANT USAGE ON SCHEMA dsqos TO tenant, stranger;
GRANT CREATE ON SCHEMA public TO tenant;
SET ROLE tenant;
CREATE TABLE done (n int, at timestamptz);
SELECT dsqos.create_stream(name, 'n int') FROM unnest('{a,b,below,idle}'::text[]) name;
SELECT dsqos.create_action('a_on', 'INSERT INTO below SELECT n FROM a WHERE n % 4 = 0');
SELECT dsqos.create_action('below_on', 'SELECT count(*) FROM below');
SELECT dsqos.create_action('b_on', 'INSERT INTO done SELECT n, clock_timestamp() FROM b');
SQL

like(sql("SELECT granted, cpu_share, reason FROM dsqos.negotiate('$_', 10, '10 ms')"),
	qr/^f\|\|there is no measured cost yet/, "$_ has no cost yet")
  for qw(a idle);
sql("INSERT INTO $_ SELECT generate_series(1, 20000); SELECT dsqos.flush()") for qw(a b);

fails("SELECT dsqos.negotiate('a', '$_', '1 ms')", qr/rate is .* out of range/, "a rate of $_")
  for qw(0 -1 NaN Infinity);
fails(q{SELECT dsqos.reserve('a', 1, '-1 ms')}, qr/jitter is out of range/, 'a negative jitter');
fails(q{SELECT dsqos.reserve('a', NULL, '1 ms')}, qr/rate must not be null/, 'no rate');
fails(q{SELECT dsqos.reserve('done', 1, '1 ms')}, qr/is not a stream/, 'a plain table');
like(sql(q{SELECT reason FROM dsqos.reserve('b', 10, '1 min', paced => true)}),
	qr/pacing can even out/, 'more jitter than pacing can hide');

fails(q{SET ROLE tenant; SELECT dsqos.reserve('a', 1, '1 ms')},
	qr/permission denied for function/, 'reserving is a privilege');
sql('GRANT EXECUTE ON FUNCTION dsqos.reserve TO tenant, stranger');
fails("SET ROLE stranger; SELECT dsqos.$_", qr/must be owner|permission denied for stream/, "a stranger's $_")
  for q{reserve('a', 1, '1 ms')}, q{release('a')}, q{negotiate('a', 1, '1 ms')};

sql(q{SELECT dsqos.negotiate('a', 10, '1 ms'); BEGIN; SELECT dsqos.reserve('a', 10, '1 ms'); ROLLBACK});
is(sql('SELECT count(*) FROM dsqos_stats_reservations'), 0, 'negotiating and a rollback take nothing');

# Each asks for most of what there is.
my %most = map { $_ => sql("SELECT offered_rate * 0.8 FROM dsqos.negotiate('$_', 1e12, '10 ms')") } qw(a b);
my ($one, $other) = (session($node), session($node));
is($one->query_safe("BEGIN; SET LOCAL ROLE tenant; SELECT granted FROM dsqos.reserve('a', $most{a}, '10 ms')"),
	't', 'an offered rate is granted');
$other->query_until(qr/started/, <<"SQL");
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT 'started';
SELECT granted, offered_rate < $most{b} / 2 FROM dsqos.reserve('b', $most{b}, '10 ms');
SQL
wait_for($node, q{SELECT count(*) = 1 FROM pg_locks WHERE NOT granted});
$one->query_safe('COMMIT');
is($other->query_safe('COMMIT'), 'f|t', 'concurrent reservations cannot overbook');
$_->quit for $one, $other;

is(sql('SELECT stage, level, round(reach::numeric, 2) FROM dsqos.reservation_stage ORDER BY step'),
	"a|0|1.00\nbelow|1|0.25", 'the chain is planned with its selectivity');
is(sql('SET ROLE stranger; SELECT count(*) FROM dsqos_stats_reservations'), 0, 'a stranger sees none');
is(sql("SELECT granted FROM dsqos.reserve('a', $most{a}, '20 ms')"), 't', 'a new one replaces the old');
is(sql(q{SELECT granted, (SELECT jitter FROM dsqos_stats_reservations) FROM dsqos.reserve('a', 1e12, '1 s')}),
	'f|00:00:00.02', 'a refusal leaves the old');
sql(q{SELECT dsqos.drop_stream('below', cascade => true)});
is(sql('SELECT stage FROM dsqos.reservation_stage'), 'a', 'a dropped stream leaves the chain');
is(sql(q{SELECT dsqos.release('a'), dsqos.release('a')}), 't|f', 'release');
is(sql("SELECT granted FROM dsqos.reserve('b', $most{b}, '10 ms')"), 't', 'frees the share');

# Pacing shows that a reservation is in force: 300 rows at 500 a second cannot take under 0.5 s.
sub is_paced
{
	my ($database, $name) = @_;

	return is(sql(<<~'SQL', $database), '300|t', $name);
		TRUNCATE done;
		INSERT INTO b SELECT generate_series(1, 300);
		SELECT dsqos.flush();
		SELECT count(*), max(at) - min(at) > '300 ms' FROM done
		SQL
}

sql(q{SELECT dsqos.reserve('b', 500, '100 ms', paced => true)});
is_paced('postgres', 'results are paced');
my $terms = 'SELECT stream, declared_rate, jitter, paced, claimed_share FROM dsqos_stats_reservations';
my $before = sql($terms);
$node->restart;
is(sql($terms), $before, 'a reservation survives a restart');
is_paced('postgres', 'and is enforced before any cost is known');

my $dump = $node->basedir . '/dump';
$node->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'dump');
sql('CREATE DATABASE restored');
$node->command_ok([ 'pg_restore', '--exit-on-error', '-j2', '-d', 'restored', $dump ], 'restore');
is(sql($terms, 'restored'), $before, 'it survives a restore');
is_paced('restored', 'and is enforced there');
sql('DROP TABLE b CASCADE');
is(sql('SELECT (SELECT count(*) FROM dsqos.reservation), count(*) FROM dsqos.reservation_stage'),
	'0|0', 'it goes with its stream');

sql(<<'SQL');
LOAD 'dsqos';
ALTER SYSTEM SET dsqos.workers = 2;
SELECT pg_reload_conf();
SELECT dsqos.create_stream(name, 'n int'),
       dsqos.create_action(name || '_on', 'SELECT pg_sleep(count(*) * 0.001) FROM ' || name)
FROM unnest('{x,y}'::text[]) name;
INSERT INTO x SELECT generate_series(1, 100000);
INSERT INTO y SELECT generate_series(1, 100000);
SQL
wait_for($node, 'SELECT count(*) = 1 FROM dsqos_stats WHERE worker = 1');
is(sql(q{SELECT granted FROM dsqos.reserve((SELECT stream FROM dsqos_stats WHERE worker = 1), 10, '10 ms')}),
	't', 'a stream on another worker is granted');
ok($node->poll_query_until('postgres', 'SELECT worker FROM dsqos_stats JOIN dsqos_stats_reservations USING (stream)', '0'),
	'and comes to worker 0');

# The prepared transaction keeps a new worker from ever seeing the reservations.
my $second_worker = 'SELECT utilization %s FROM dsqos_stats_controller WHERE worker = 1';
sql(q{SELECT dsqos.reserve(name::regclass, 10, '10 ms') FROM unnest('{x,y}'::text[]) name});
wait_for($node, q{SELECT count(DISTINCT stream) = 2 FROM dsqos_stats_events
	WHERE kind = 'reservation_started' AND stream IN ('x'::regclass, 'y'::regclass)});
wait_for($node, sprintf $second_worker, '< 0.1');
sql(q{BEGIN; SELECT dsqos.release('x'), dsqos.release('y'); PREPARE TRANSACTION 'release'});
stop_worker($node, 'pid = (SELECT pid FROM dsqos_stats_controller WHERE worker = 0)');
sql(q{COMMIT PREPARED 'release'; SELECT dsqos.start()});
ok($node->poll_query_until('postgres', sprintf $second_worker, '> 0.5'),
	'a stream that was released while its worker was down can move again');
sql('DROP TABLE x, y CASCADE');

fails("LOAD 'dsqos'; ALTER SYSTEM SET dsqos.worker_cpus = '$_'", qr/List CPUs/, "the CPUs '$_'")
  for 'x', '3-1', '0,', '1024', '-1';

SKIP:
{
	skip 'needs /proc', 3 if !-r "/proc/$$/status";

	my $file = q{pg_read_file('/proc/' || (SELECT pid FROM dsqos_stats_controller WHERE worker = 0) || '/%s')};
	my $allowed = sprintf qq{substring($file, 'Cpus_allowed_list:\\s+(\\S+)')}, 'status';
	my $nice = sprintf qq{split_part(substring($file, '\\) (.*)'), ' ', 17)}, 'stat';

	wait_for($node, 'SELECT count(*) > 0 FROM dsqos_stats_controller WHERE worker = 0');
	my $all = sql("SELECT $allowed");
	my ($cpu) = $all =~ /(\d+)/;
	sql("LOAD 'dsqos'; ALTER SYSTEM SET dsqos.worker_nice = 19; ALTER SYSTEM SET dsqos.worker_cpus = '$cpu'");
	$node->reload;
	ok($node->poll_query_until('postgres', "SELECT $nice, $allowed", "19|$cpu"), 'niceness and affinity apply');
	sql('ALTER SYSTEM RESET ALL');
	$node->reload;
	ok($node->poll_query_until('postgres', "SELECT $allowed", $all), 'affinity can be reset');
	sql("LOAD 'dsqos'; ALTER SYSTEM SET dsqos.worker_cpus = '1023'");
	$node->reload;
	ok( $node->poll_query_until('postgres', q{SELECT count(*) > 0 FROM dsqos_stats_events WHERE kind = 'setting_refused'}),
		'a refusal is an event');
}

done_testing();
