# An idle worker writes no WAL, takes no transaction ID and does not spin.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node session wait_for);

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
my $observer = session($node);

sub let_periods_pass
{
	my ($periods) = @_;
	my $now = $observer->query_safe('SELECT now()');

	$observer->query_safe(<<~"SQL");
		DO \$\$ BEGIN
		    WHILE (SELECT count(*) FROM dsqos_stats_history WHERE at > '$now') < $periods LOOP
		        PERFORM pg_sleep(0.1);
		    END LOOP;
		END \$\$
		SQL
	return;
}

# The next transaction ID, the end of WAL, and the worker's sleeps and CPU ticks.
sub reading
{
	my ($sleeps) = slurp_file("/proc/$pid/status") =~ /^voluntary_ctxt_switches:\s*(\d+)/m;
	my @stat = split ' ', slurp_file("/proc/$pid/stat") =~ s/.*\)//r;
	my ($xid, $lsn) = split /\|/,
	  $observer->query_safe(
		'SELECT pg_snapshot_xmax(pg_current_snapshot()), pg_current_wal_insert_lsn()');

	return { xid => $xid, lsn => $lsn, sleeps => $sleeps, ticks => $stat[11] + $stat[12] };
}

let_periods_pass(8);
my $before = reading();
let_periods_pass(24);
my $after = reading();

is($after->{xid}, $before->{xid}, 'no transaction ID');

# The server notes its running transactions by itself.  The last commit makes all of it readable.
$node->safe_psql('postgres', 'CREATE TABLE marker (); CHECKPOINT');
is($node->safe_psql('postgres', <<~"SQL"), '', 'no WAL');
	SELECT resource_manager, record_type
	FROM pg_get_wal_records_info('$before->{lsn}', pg_current_wal_flush_lsn())
	WHERE start_lsn < '$after->{lsn}' AND record_type <> 'RUNNING_XACTS'
	SQL
note 'sleeps: ', $after->{sleeps} - $before->{sleeps}, ', ticks: ',
  $after->{ticks} - $before->{ticks};
cmp_ok($after->{sleeps} - $before->{sleeps}, '<', 24 * 5, 'it wakes a few times a period');
cmp_ok($after->{ticks} - $before->{ticks}, '<', 30, 'and does not spin');

$reader->quit;
wait_for($node, "SELECT pg_relation_size('large') = 0");
is($node->safe_psql('postgres', 'SELECT pid FROM dsqos_stats_controller'),
	$pid, 'one worker ran throughout');
$observer->quit;

done_testing();
