# One hot stream becomes several by ordinary hash partitioning, and two workers share them.
use strict;
use warnings;

use Dsqos qw(start_node sql wait_for);
use DsqosClient qw(use_node start_client finish_client);
use Test::More;

my $node = start_node('main', conf => 'dsqos.workers = 2');

use_node($node);

sql(q{CREATE TABLE readings (sensor int, n bigint) PARTITION BY HASH (sensor);
      CREATE TABLE seen (id bigserial, sensor int, n bigint, pid int, digest text)});
for my $part (0 .. 3)
{
	sql(qq{
		CREATE UNLOGGED TABLE readings_$part PARTITION OF readings
		  FOR VALUES WITH (MODULUS 4, REMAINDER $part);
		SELECT dsqos.attach_stream('readings_$part');
		SELECT dsqos.create_action('see_$part', 'INSERT INTO seen (sensor, n, pid, digest)
		  SELECT sensor, n, pg_backend_pid(), md5(repeat(lpad(n::text, 10), 10000))
		  FROM readings_$part');
		SELECT dsqos.create_view('totals_$part',
		  'SELECT sensor, count(*) AS readings, sum(n) AS total FROM readings_$part GROUP BY 1')});
}
sql('CREATE VIEW totals AS ' . join ' UNION ALL ', map { "TABLE totals_$_" } 0 .. 3);

# The load goes on until a stream has moved, so that the move happens under it.
my $run = start_client(
	qw(replay readings --rate 8000 --duration 1h --max-lag 1h --sequence-column n),
	qw(--key-column sensor --keys 100));
wait_for($node, 'SELECT count(DISTINCT pid) = 2 FROM seen');
$run->{process}->signal('INT');
$run = finish_client($run);
sql('SELECT dsqos.flush()');

my $count = sql('SELECT count(*) FROM seen');
ok($count >= $run->{sent} && $count <= $run->{sent} + $run->{unconfirmed}, 'every row came through');
is(sql('SELECT count(DISTINCT n), max(n) FROM seen'), "$count|$count", '... once');
is( sql(q{SELECT count(*) FROM (SELECT n < lag(n) OVER (PARTITION BY sensor ORDER BY id) AS early
                                FROM seen) s WHERE early}),
	0, "... in each sensor's order");
is( sql('SELECT * FROM totals ORDER BY sensor'),
	sql('SELECT sensor, count(*), sum(n) FROM seen GROUP BY sensor ORDER BY sensor'),
	"the partitions' views together cover the whole");
is(sql('SELECT count(*), sum(processed) FROM dsqos_stats WHERE processed > 0 AND backlog = 0'),
	"4|$count", 'each partition is a stream with its own statistics');

sql('INSERT INTO readings SELECT i, 0 FROM generate_series(1, 100) i; SELECT dsqos.flush()');
is(sql('SELECT sum(readings) FROM totals'), $count + 100, 'INSERT is routed as COPY is');

sql(q{CREATE ROLE producer; GRANT USAGE ON SCHEMA dsqos TO producer;
      GRANT INSERT ON readings TO producer; GRANT SELECT ON totals TO producer});
is( sql(q{SET ROLE producer; INSERT INTO readings SELECT i, 0 FROM generate_series(1, 1000) i;
          SELECT dsqos.flush(); SELECT sum(readings) FROM totals}),
	$count + 1100,
	'flush waits for the partitions of a table that the caller may insert into');
sql('REVOKE INSERT ON readings FROM producer');
is(sql('SET ROLE producer; SELECT count(*) FROM dsqos_stats'), 0, '... and others see none of them');

done_testing();
