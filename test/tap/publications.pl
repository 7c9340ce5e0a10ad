# The hint about a publication of all tables gets a stopped subscriber going again.
use strict;
use warnings;

use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;
use Dsqos qw(start_node sql wait_for);

my $node = start_node('main', init => [ allows_streaming => 'logical' ]);
my $subscriber = PostgreSQL::Test::Cluster->new('subscriber');
$subscriber->init;
$subscriber->append_conf('postgresql.conf', 'wal_retrieve_retry_interval = 100ms');
$subscriber->start;

sql('CREATE TABLE t (n int); CREATE PUBLICATION p FOR TABLE t');
my $source = $node->connstr('postgres') =~ s/'/''/gr;
$subscriber->safe_psql('postgres',
	"CREATE TABLE t (n int); CREATE SUBSCRIPTION sub CONNECTION '$source' PUBLICATION p WITH (copy_data = off)");

sql('BEGIN; DROP PUBLICATION p; CREATE PUBLICATION p FOR ALL TABLES; COMMIT');
like(($node->psql('postgres', q{SELECT dsqos.create_stream('s', 'n int')}))[2],
	qr/WARNING.*under the same name.*SKIP/s, 'create_stream says what to do');
sql('BEGIN; DROP PUBLICATION p; CREATE PUBLICATION p FOR TABLE t; COMMIT');
sql(q{SELECT dsqos.create_view('v', 'SELECT count(*) FROM s'); INSERT INTO t VALUES (1)});

my $stopped = qr/finished at ([0-9A-F]+\/[0-9A-F]+)/;
$subscriber->wait_for_log($stopped);
my ($lsn) = slurp_file($subscriber->logfile) =~ $stopped;
$subscriber->safe_psql('postgres', "ALTER SUBSCRIPTION sub SKIP (lsn = '$lsn')");
wait_for($subscriber, 'SELECT count(*) > 0 FROM t');
is($subscriber->safe_psql('postgres', 'TABLE t'), 1, 'the subscriber goes on');

done_testing();
