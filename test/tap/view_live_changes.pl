# Views stay exact, and readable, while they are changed under load.
use strict;
use warnings;
use Test::More;
use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file);
use Dsqos qw(start_node wait_for);

my $node = start_node('main');

$node->safe_psql('postgres', <<'SQL');
CREATE ROLE other;
SELECT dsqos.create_stream('s', 'k int, n numeric');
GRANT SELECT ON s TO other;
SELECT dsqos.create_view('v', 'SELECT k, sum(n) FROM s GROUP BY k');
CREATE TABLE sent (k int, n numeric);
CREATE SEQUENCE reads;
SQL

my $script = $node->basedir . '/load.sql';
append_to_file($script, <<'SQL');
WITH new AS (INSERT INTO sent SELECT i % 7, i FROM generate_series(1, 20) i RETURNING *)
INSERT INTO s TABLE new;
SELECT max(sum), nextval('reads') FROM v;
SQL

my $load = IPC::Run::start([ qw(pgbench -n -c 2 -R 200 -T 120 -f), $script, $node->connstr('postgres') ],
	'>' => \my $output, '2>' => \my $errors);

my @aggregates = ('sum(n)');
for my $round (1 .. 8)
{
	my $reads = $node->safe_psql('postgres', 'SELECT last_value FROM reads');

	# Added alternately before and after the others, so that the view is both remade and grown.
	splice @aggregates, $round % 2 ? 0 : scalar @aggregates, 0, "avg(n + $round) AS a$round";
	$node->safe_psql(
		'postgres', "
		SELECT dsqos.alter_query('v', 'SELECT k, @{[ join ', ', @aggregates ]} FROM s GROUP BY k');
		ALTER VIEW v OWNER TO @{[ $round % 2 ? 'other' : 'CURRENT_USER' ]};
		BEGIN;
		SELECT dsqos.backfill('v', 'VALUES (0, 1000)');
		INSERT INTO sent VALUES (0, 1000);
		COMMIT");
	wait_for($node, "SELECT last_value > $reads + 10 FROM reads");
}
$load->kill_kill;
wait_for($node, q{SELECT count(*) = 0 FROM pg_stat_activity WHERE query ~ 'FROM v;$|TABLE new;$'});

unlike($errors, qr/ERROR/, 'no producer or reader met an error');
is( $node->safe_psql('postgres', 'SELECT dsqos.flush() \gset' . "\nSELECT k, sum FROM v ORDER BY k"),
	$node->safe_psql('postgres', 'SELECT k, sum(n) FROM sent GROUP BY k ORDER BY k'),
	'every row was counted once');

done_testing();
