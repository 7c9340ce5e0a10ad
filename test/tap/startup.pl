# Workers in several databases, and after a restart with and without preloading.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node create_database wait_for);
use Streams qw(stats_of);

my $node = start_node('main');
my @databases = ('postgres', create_database($node, 'second'));
my $workers = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'dsqos worker'";

create_database($node, 'no_streams');
$node->safe_psql($_, <<~"SQL") for @databases;
	CREATE TABLE seen (name text);
	SELECT dsqos.create_stream('s', 'name text', channel => 'feed');
	SELECT dsqos.create_action('copy', 'INSERT INTO seen TABLE s');
	INSERT INTO s VALUES ('$_');
	NOTIFY feed, '{"name": "to $_"}';
	SQL
is( $node->safe_psql(
		$_, "SELECT dsqos.flush() \\gset\nSELECT string_agg(name, ', ' ORDER BY name) FROM seen"),
	"$_, to $_",
	"database $_ has its own rows and channels") for @databases;
is($node->safe_psql('postgres', $workers), 2, 'a database has a worker only if it has a stream');

sub has_seen
{
	my ($name, $database) = @_;

	wait_for($node, "SELECT count(*) > 0 FROM seen WHERE name = '$name'", 't', $database);
	return $node->safe_psql($database // 'postgres',
		"SELECT count(*) FROM seen WHERE name = '$name'");
}

$node->safe_psql('postgres', <<~'SQL');
	SELECT dsqos.pause('s');
	INSERT INTO s VALUES ('waiting');
	BEGIN; INSERT INTO s VALUES ('prepared'); PREPARE TRANSACTION 'kept';
	BEGIN; SAVEPOINT a; INSERT INTO s VALUES ('nested'); PREPARE TRANSACTION 'nested';
	BEGIN; INSERT INTO s VALUES ('undone'); PREPARE TRANSACTION 'undone';
	SQL
$node->restart;
is($node->safe_psql('postgres', $workers), 0, 'without preloading, no worker starts by itself');
is(stats_of($node, 's', 'state, backlog'), 'paused|1', 'reading the statistics finds the backlog');
$node->safe_psql('postgres', "SELECT dsqos.resume('s'); SELECT dsqos.flush()");
is($node->safe_psql('postgres', 'SELECT count(*) FROM seen'), 3, 'prepared rows wait');
$node->safe_psql('postgres',
	"ROLLBACK PREPARED 'undone'; COMMIT PREPARED 'kept'; SELECT dsqos.flush()");
is($node->safe_psql('postgres', 'SELECT count(*) FROM seen'),
	4, 'flush waits for one just committed');
$node->safe_psql('postgres', "COMMIT PREPARED 'nested'");
is(has_seen('nested'), 1, 'one is noticed with no flush, from a savepoint too');
is(stats_of($node, 's', 'arrived, processed, removed, backlog'), '5|5|0|0', 'all are counted');

$node->safe_psql('second', q{SELECT dsqos.start(); NOTIFY feed, '{"name": "started"}'});
is(has_seen('started', 'second'), 1, 'dsqos.start() returns when the worker listens');

# The worker that wrote the rows downstream is gone by the time of the flush.
$node->safe_psql('postgres', <<~'SQL');
	SELECT dsqos.create_stream('up', 'name text'), dsqos.create_stream('down', 'name text');
	SELECT dsqos.create_action('pass', 'INSERT INTO down TABLE up');
	SELECT dsqos.create_action('slowly', 'INSERT INTO seen SELECT name FROM down, pg_sleep(0.5)');
	SELECT dsqos.pause('down');
	INSERT INTO up VALUES ('chained');
	SELECT dsqos.flush();
	SQL
$node->restart;
is($node->safe_psql('postgres', <<~'SQL'), 1, 'flush follows a chain after a restart');
	SELECT dsqos.resume('down') \gset
	SELECT dsqos.flush('up') \gset
	SELECT count(*) FROM seen WHERE name = 'chained'
	SQL
$node->safe_psql('second', "INSERT INTO s VALUES ('inserted')");
is(has_seen('inserted', 'second'), 1, 'an insert starts the worker');

$node->append_conf('postgresql.conf', 'shared_preload_libraries = dsqos');
$node->restart;
for my $database (@databases)
{
	wait_for($node, <<~'SQL', 't', $database);
		SELECT pg_notify('feed', '{"name": "preloaded"}') IS NOT NULL
		       AND EXISTS (SELECT FROM seen WHERE name = 'preloaded')
		SQL
}
wait_for($node, $workers, 2);
is( $node->safe_psql(
		'postgres',
		"SELECT string_agg(datname, ' ' ORDER BY datname) FROM pg_stat_activity WHERE backend_type = 'dsqos worker'"
	),
	'postgres second',
	'preloaded, workers start and listen with no help');

done_testing();
