# Workers and the server around them: several databases, commands on a database, shutdown,
# a lack of worker slots, and a standby.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Test::More;
use Dsqos qw(start_node create_database wait_for);
use Operator qw(error_of worker_pid finding never_crashed);

my $node = start_node(
	'main',
	preload => 1,
	init => [ allows_streaming => 1 ],
	conf => 'dsqos.admission = off');
my $workers = q{SELECT string_agg(datname, ',' ORDER BY datname) FROM pg_stat_activity
	WHERE backend_type = 'dsqos worker'};

# While the table "brake" has a row, each row takes a millisecond or more.
my $pipeline = <<'SQL';
CREATE TABLE brake ();
CREATE FUNCTION slowly(n int) RETURNS int LANGUAGE plpgsql AS
    'BEGIN PERFORM pg_sleep(0.001) FROM brake; RETURN n; END';
SELECT dsqos.create_stream('s', 'n int', logged => true, channel => 's');
SELECT dsqos.create_stream('unlogged', 'n int');
SELECT dsqos.create_view('total', 'SELECT count(*), sum(slowly(n)) FROM s');
SELECT dsqos.create_view('unlogged_total', 'SELECT count(*) FROM unlogged');
SQL
my $backlog = 'INSERT INTO brake DEFAULT VALUES; INSERT INTO s SELECT generate_series(1, 200000)';

sub total
{
	my ($server, $database) = @_;

	return $server->safe_psql($database, 'DELETE FROM brake; SELECT dsqos.flush(); TABLE total') =~ s/\A\s+//r;
}

sub busy_database
{
	my ($name) = @_;

	$node->safe_psql(create_database($node, $name), "$pipeline $backlog");
	wait_for($node, 'SELECT count > 0 FROM total', 't', $name);
	return;
}

$node->safe_psql('postgres', "$pipeline INSERT INTO s VALUES (1); CREATE DATABASE plain");
busy_database('busy');
is(total($node, 'postgres'), '1|1', 'two databases run their streams');

is(error_of($node, $_), 'no error', "under load: $_")
  for 'DROP DATABASE plain', 'ALTER DATABASE busy RENAME TO renamed';
worker_pid($node, 'renamed');
is(error_of($node, 'CREATE DATABASE copied TEMPLATE renamed'), 'no error', 'under load: a template is copied');
is(total($node, 'copied'), '200000|20000100000', 'the copy finishes the backlog');

worker_pid($node, 'renamed');
$node->stop('fast');
$node->start;
wait_for($node, $workers, 'copied,postgres,renamed');
pass('preloaded, the workers start by themselves, and only where there are streams');
is($node->safe_psql('renamed', 'SELECT count(*) > 100000 FROM s'), 't', 'a fast shutdown did not wait for the backlog');
is(error_of($node, 'DROP DATABASE renamed'), 'no error', 'under load: the database is dropped');
$node->safe_psql('copied', <<'SQL');
SELECT dsqos.alter_stream('unlogged', batch_timeout => '1 h');
SELECT dsqos.create_action('sleep', 'SELECT pg_sleep(3600) FROM unlogged');
INSERT INTO unlogged VALUES (1);
SQL
wait_for($node, q{SELECT count(*) = 1 FROM pg_stat_activity WHERE datname = 'copied' AND wait_event = 'PgSleep'});
is(error_of($node, 'DROP DATABASE copied'), 'no error', 'even behind a batch that hangs');
is($node->safe_psql('postgres', $workers), 'postgres', 'their workers are gone');
is($node->safe_psql('postgres', 'SELECT count(*) FROM dsqos.health() WHERE NOT ok'), 0, 'all is well');

$node->safe_psql(create_database($node, 'published'), <<'SQL');
CREATE PUBLICATION everything FOR ALL TABLES;
SELECT dsqos.create_stream('s', 'n int', logged => true);
SELECT dsqos.create_view('total', 'SELECT count(*) FROM s');
SELECT dsqos.create_view('latest', 'SELECT sum(n) FROM s', window_rows => 1);
SELECT dsqos.create_view('listed', 'SELECT n FROM s', retain => '10 ms');
SELECT dsqos.create_view('pairs', 'SELECT count(*) FROM s a, s b WHERE a.n < b.n', window_rows => 2);
SQL
$node->safe_psql('published', "INSERT INTO s VALUES ($_); SELECT dsqos.flush()") for 1 .. 4;
wait_for($node, 'SELECT count(*) FROM listed', 0, 'published');
is($node->safe_psql('published', 'SELECT * FROM total, latest, pairs'),
	'4|4|5', 'views work under a publication of all tables');
$node->safe_psql('postgres', 'DROP DATABASE published');

# A standby

$node->safe_psql('postgres', q{SELECT dsqos.pause('s'); INSERT INTO s VALUES (2); INSERT INTO unlogged VALUES (1);
	SELECT dsqos.flush()});
$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
$node->safe_psql('postgres', q{SELECT dsqos.resume('s'); INSERT INTO s SELECT generate_series(3, 20000);
	SELECT dsqos.flush(); SELECT dsqos.pause('s'); INSERT INTO s VALUES (20001)});
$node->wait_for_catchup($standby);

is($standby->safe_psql('postgres', 'TABLE total; TABLE unlogged_total; TABLE s'),
	"20000|200010000\n1\n20001", 'a standby has the results and the logged rows');
my @views = split /\n/, $node->safe_psql('postgres', q{SELECT viewname FROM pg_views WHERE viewname ^@ 'dsqos_'});
is(error_of($standby, join ';', (map { "TABLE $_" } @views), 'SELECT dsqos.health(), dsqos.start()'),
	'no error', 'its views of dsqos can be read');
like(error_of($standby, "SELECT dsqos.$_"), qr/^25006/, "it refuses $_")
  for q{pause('s')}, 'flush()', q{retry('total')}, q{create_stream('t', 'n int')}, q{drop_query('total')};
is($standby->safe_psql('postgres', $workers), '', 'and runs no worker');

$standby->promote;
wait_for($standby, $workers, 'postgres');
$standby->safe_psql('postgres', q{SELECT dsqos.resume('s'); NOTIFY s, '{"n": 20002}'; INSERT INTO unlogged VALUES (1)});
is(total($standby, 'postgres'), '20002|200050003', 'promoted, it carries on');
is($standby->safe_psql('postgres', 'TABLE unlogged_total'), 2, 'with unlogged streams too');
never_crashed($standby);
$standby->stop;

# No preloading, and one slot for two databases

$node->safe_psql(create_database($node, 'second'), $pipeline);
$node->append_conf('postgresql.conf',
	"shared_preload_libraries = ''\nmax_worker_processes = 1\nmax_logical_replication_workers = 0");
$node->restart;
$node->safe_psql('second', 'SELECT dsqos.start()');
like(finding($node, 'preloaded'), qr/not preloaded.*shared_preload_libraries/, 'health says that dsqos is not preloaded');

my $warning;
$node->psql('postgres', q{SELECT dsqos.resume('s')}, stderr => \$warning);
like($warning, qr/WARNING: .*no background worker slot is free.*max_worker_processes/s, 'a lack of slots is a warning');
like(error_of($node, q{SELECT dsqos.flush(timeout => '50 ms')}), qr/^53400: .*no background worker slot/, 'flush names it');
like(finding($node, 'worker_slots'), qr/no free slot for worker 0.*Raise/, 'so does health');
like(finding($node, 'worker'), qr/worker 0 is not running/, 'which also misses the worker');

$node->safe_psql('postgres', 'DROP DATABASE second');
wait_for($node, q{SELECT ok FROM dsqos.health() WHERE name = 'worker'});
is(total($node, 'postgres'), '20001|200030001', "a dropped database's worker gives its slot back");
is(finding($node, $_), 'ok', "$_ is content") for qw(worker worker_slots);

never_crashed($node);
done_testing();
