# Committed rows are processed, and flush tells the truth, when the usual announcement fails:
# after a promotion or a restore, without shared memory, and without a free worker slot.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use Test::More;
use Time::HiRes qw(sleep time);
use Dsqos qw(start_node sql create_database session);
use Operator qw(error_of finding never_crashed);

my $node = start_node('main', init => [ allows_streaming => 1 ], conf => "dynamic_shared_memory_type = mmap\n");
my $pipeline = <<'SQL';
SELECT dsqos.create_stream('s', 'n int', logged => true);
SELECT dsqos.create_view('total', 'SELECT count(*) FROM s');
SQL

# Reading a view starts no worker.
sub reaches
{
	my ($server, $database, $count) = @_;
	my $give_up_at = time + 25;

	while (time < $give_up_at)
	{
		return 1 if $server->safe_psql($database, 'TABLE total') == $count;
		sleep 0.1;
	}
	return 0;
}

sql($pipeline);

# A restore whose session stays, as behind a pooler.  Its wait runs beside the next cases.

sql(q{SELECT dsqos.flush()});
my $dump = $node->basedir . '/dump.sql';
$node->command_ok([ 'pg_dump', '-f', $dump, $node->connstr('postgres') ], 'dumped');
my %pooled;
for my $database (qw(idle reused))
{
	sql("CREATE DATABASE $database");
	$pooled{$database} = session($node, $database);
	$pooled{$database}->query_safe("\\i $dump");
	sql('INSERT INTO s VALUES (1)', $database);
}
like(finding($node, 'blocked_streams', 'reused'), qr/restor/, 'streams wait for a restore that has just been at work');
$pooled{reused}->query_safe(q{SET application_name = 'shop'});
is(finding($node, 'blocked_streams', 'reused') =~ /has restored/ ? 'held' : 'free', 'free', 'but not once its session serves another application');
ok(reaches($node, 'reused', 1), 'whose rows are then processed');

# A promotion

$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->start;
$standby->safe_psql('postgres', 'TABLE dsqos_stats');
sql(<<'SQL');
BEGIN; INSERT INTO s VALUES (1); PREPARE TRANSACTION 'plain';
BEGIN; SAVEPOINT a; INSERT INTO s VALUES (2), (3); RELEASE a; PREPARE TRANSACTION 'nested';
BEGIN; INSERT INTO s VALUES (4); PREPARE TRANSACTION 'undone';
SQL
$node->wait_for_catchup($standby);
$standby->promote;
$standby->safe_psql('postgres', 'SELECT dsqos.flush()');
for my $case ([ q{COMMIT PREPARED 'plain'}, 1 ], [ q{COMMIT PREPARED 'nested'}, 3 ], [ q{ROLLBACK PREPARED 'undone'}, 3 ])
{
	$standby->safe_psql('postgres', "$case->[0]; SELECT dsqos.flush()");
	is($standby->safe_psql('postgres', 'TABLE total'), $case->[1], "after a promotion: $case->[0]");
}
never_crashed($standby);
$standby->stop;
sql("ROLLBACK PREPARED '$_'") for qw(plain nested undone);

# A failed query

sql(<<'SQL');
CREATE ROLE clerk;
GRANT USAGE ON SCHEMA dsqos TO clerk;
SELECT dsqos.create_stream('orders', 'n int');
CREATE TABLE copies (n int);
GRANT ALL ON orders, copies TO clerk;
SET ROLE clerk;
SELECT dsqos.create_action('copier', 'INSERT INTO copies SELECT n FROM orders');
RESET ROLE;
REVOKE INSERT ON copies FROM clerk;
INSERT INTO orders VALUES (1);
SQL
like(error_of($node, q{SELECT dsqos.flush('orders')}), qr/^55000: .*copier.*has failed.*permission denied.*retry/s, 'flush of a stream names its failed query');
my $warning;
$node->psql('postgres', 'SELECT dsqos.flush()', stderr => \$warning);
like($warning, qr/WARNING: .*copier.*has failed/, 'flush of all streams warns of it');
sql(q{GRANT INSERT ON copies TO clerk; SELECT dsqos.retry('copier')});
is(error_of($node, q{SELECT dsqos.flush('orders')}), 'no error', 'until it is mended');

ok(reaches($node, 'idle', 1), 'a restore is over when its session has fallen silent');
is(finding($node, 'blocked_streams', 'idle'), 'ok', 'and health agrees');
$_->quit for values %pooled;

# No more shared memory: each subtransaction's row takes an entry, and no segment can be added.

my $segments = $node->data_dir . '/pg_dynshmem';
sql(q{SELECT dsqos.pause('s')});
chmod 0500, $segments or die "cannot protect $segments: $!";
$node->psql('postgres', <<'SQL' . "INSERT INTO s SELECT generate_series(1, 20000);\n" x 5, stderr => \$warning);
DO $$ BEGIN
    FOR i IN 1 .. 150000 LOOP
        BEGIN INSERT INTO s VALUES (i); EXCEPTION WHEN division_by_zero THEN END;
    END LOOP;
END $$;
SQL
chmod 0700, $segments or die "cannot open up $segments: $!";
is(scalar(() = $warning =~ /WARNING/g), 1, 'a lack of shared memory is one warning');
like($warning, qr/out of dynamic shared memory/, 'that names it');
is(sql(q{SELECT dsqos.resume('s'); SELECT dsqos.flush('s'); TABLE total}), 250_000, 'and no row is lost');

# Worker slots

sql("DROP DATABASE $_") for qw(idle reused);
sql($pipeline, create_database($node, $_)) for qw(second third);
$node->append_conf('postgresql.conf', "max_worker_processes = 1\nmax_logical_replication_workers = 0");
$node->restart;
sql('SELECT dsqos.start()', 'second');
sql('SET client_min_messages = error; INSERT INTO s VALUES (1)', $_) for qw(third postgres);
like(finding($node, 'worker_slots', 'third'), qr/no free slot/, 'a database is refused a worker');
sql('DROP DATABASE second');
ok(reaches($node, 'third', 1), 'it gets the slot of a dropped database');
sql('SET client_min_messages = error; DROP EXTENSION dsqos CASCADE', 'third');
ok(reaches($node, 'postgres', 250_001), 'and the next gets that of a dropped extension');
never_crashed($node);

done_testing();
