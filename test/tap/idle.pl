# An idle worker writes no WAL, takes no transaction ID and does not spin.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time usleep);
use Dsqos qw(start_node sql session wait_for);
use Streams qw(let_periods_pass);

# At this level an attempt at an exclusive lock takes a transaction ID.
my $node = start_node('main', conf => "autovacuum = off\nwal_level = replica");

$node->safe_psql('postgres', <<~'SQL');
	CREATE EXTENSION pg_walinspect;
	SELECT dsqos.create_stream('quick', 'n int', channel => 'feed');
	SELECT dsqos.create_stream('durable', 'n int', logged => true);
	SELECT dsqos.create_stream('paused', 'n int');
	SELECT dsqos.create_stream('unread', 'n int');
	SELECT dsqos.create_stream('large', 'n int');
	SELECT dsqos.create_view('count_' || s, format('SELECT count(*) FROM %I', s))
	FROM unnest('{quick,durable,paused,large}'::text[]) s;
	SELECT dsqos.pause('paused');
	SQL

# A reader, as pg_dump is, keeps the worker from shrinking one table.
my $reader = session($node);
$reader->query_safe('BEGIN; LOCK large IN ACCESS SHARE MODE');
$node->safe_psql('postgres', "INSERT INTO $_ SELECT generate_series(1, 50000)")
  for qw(large quick durable paused unread);
$node->safe_psql('postgres', 'SELECT dsqos.flush()');
wait_for($node, "SELECT pg_relation_size('quick') + pg_relation_size('durable') = 0");

# Space that a snapshot held comes back though no transaction follows it.
my $snapshot = session($node);
$snapshot->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$node->safe_psql('postgres', 'INSERT INTO quick SELECT generate_series(1, 50000)');
wait_for($node, <<~'SQL');
	SELECT backlog = 0 AND snapshot_held > '500 ms' FROM dsqos.stream_stats()
	WHERE stream = 'quick'::regclass
	SQL
$snapshot->quit;
wait_for($node, "SELECT pg_relation_size('quick') = 0");

my $pid = $node->safe_psql('postgres', 'SELECT pid FROM dsqos_stats_controller');
my $period_s = sql(q{LOAD 'dsqos'; SELECT extract(epoch FROM current_setting('dsqos.control_period')::interval)});

# The next transaction ID, the end of WAL, and the worker's sleeps so far.
sub reading
{
	my ($sleeps) = slurp_file("/proc/$pid/status") =~ /^voluntary_ctxt_switches:\s*(\d+)/m;
	my ($xid, $lsn) = split /\|/,
	  sql('SELECT pg_snapshot_xmax(pg_current_snapshot()), pg_current_wal_insert_lsn()');

	return { xid => $xid, lsn => $lsn, sleeps => $sleeps, at => time };
}

# A process that spins is never found asleep, however little of the CPU it gets.
sub found_asleep
{
	usleep(20_000);
	return scalar slurp_file("/proc/$pid/status") =~ /^State:\s*S/m;
}

let_periods_pass($node, 8);
my $before = reading();
my $asleep = grep { found_asleep() } 1 .. 100;
let_periods_pass($node, 16);
my $after = reading();

is($after->{xid}, $before->{xid}, 'no transaction ID');

# The server notes its running transactions by itself.  The last commit makes all of it readable.
$node->safe_psql('postgres', 'CREATE TABLE marker (); CHECKPOINT');
is($node->safe_psql('postgres', <<~"SQL"), '', 'no WAL');
	SELECT resource_manager, record_type
	FROM pg_get_wal_records_info('$before->{lsn}', pg_current_wal_flush_lsn())
	WHERE start_lsn < '$after->{lsn}' AND record_type <> 'RUNNING_XACTS'
	SQL

my $periods = ($after->{at} - $before->{at}) / $period_s;
cmp_ok(($after->{sleeps} - $before->{sleeps}) / $periods, '<', 5, 'it wakes a few times a period');
cmp_ok($asleep, '>', 75, 'and is asleep in between');

$reader->quit;
wait_for($node, "SELECT pg_relation_size('large') = 0");
is($node->safe_psql('postgres', 'SELECT pid FROM dsqos_stats_controller'),
	$pid, 'one worker ran throughout');

done_testing();
