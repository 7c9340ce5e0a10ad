# DELETE on a view removes the same rows as on a table, or says why it cannot.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql differences session wait_for);
use Operator qw(error_of);

my $node = start_node('main', conf => "dsqos.admission = off\n");
my %views = (
	v_rows => [ 'SELECT k, x FROM s', 'k = 1 OR k IS NULL' ],
	v_groups => [ 'SELECT k, sum(x), count(DISTINCT x) FROM s GROUP BY k', 'k = 1 OR k IS NULL' ],
	v_hidden => [ 'SELECT sum(x) FROM s GROUP BY k', 'sum % 2 = 0' ],
	v_latest => [ 'SELECT DISTINCT ON (k) k, x FROM s ORDER BY k, x DESC', 'k > 2' ],
	v_top => [ 'SELECT k, x FROM s ORDER BY x DESC LIMIT 4', 'k = 1' ],
	v_median => [ 'SELECT k, percentile_cont(0.5) WITHIN GROUP (ORDER BY x) FROM s GROUP BY k', 'k = 1' ],
	v_slices => [ 'SELECT k, count(DISTINCT x) FROM s GROUP BY k', 'k = 1', ', window_rows => 100' ],
	v_sessions => [ 'SELECT k, min(x), count(DISTINCT x) FROM s GROUP BY k', 'min < 10', q{, session_gap => '10 min'} ]);

sql("SELECT dsqos.create_stream('s', 'k int, x int, at timestamptz', event_time => 'at', watermark => 'data', grace => '1 day')");
sql("SELECT dsqos.create_view('$_', '$views{$_}[0]'" . ($views{$_}[2] // '') . ')') for sort keys %views;
sql(<<~'SQL');
	SELECT dsqos.create_change_stream('changes', 'v_groups', '{delete}');
	INSERT INTO s SELECT nullif(i % 5, 0), i, timestamptz '2020-01-01' + i / 20 * interval '1 hour'
	FROM generate_series(1, 43) i;
	SELECT dsqos.flush();
	CREATE ROLE other;
	GRANT SELECT ON v_rows TO other;
	SQL

like(error_of($node, 'SET ROLE other; DELETE FROM v_rows'), qr/^42501/, 'it needs the right to delete');
sql('BEGIN; DELETE FROM v_rows; ROLLBACK');
is(sql('SELECT count(*) FROM v_rows'), 43, 'a rollback undoes it');

for my $name (sort keys %views)
{
	my $delete = "DELETE FROM %s WHERE $views{$name}[1] RETURNING 1" =~ s/% /%% /r;
	my $count = "WITH gone AS ($delete) SELECT nullif(count(*), 0) FROM gone";

	sql("CREATE TABLE plain_$name AS TABLE $name; GRANT SELECT, DELETE ON $name TO other");
	is( sql('SET ROLE other; ' . sprintf($count, $name)),
		sql(sprintf($count, "plain_$name")) || 'some',
		"$name: as many rows are chosen as in a table");
	is(sql(differences("TABLE $name", "TABLE plain_$name")), 0, "$name: the same rows are left");
}
is(sql('SELECT k, count FROM changes ORDER BY k'), "1|9\n|8", 'a change stream gets the deleted rows');
sql("INSERT INTO s VALUES (1, 6, '2020-01-01 03:00'); SELECT dsqos.flush()");
is(sql('SELECT * FROM v_groups WHERE k = 1'), '1|6|1', 'a deleted group starts afresh');

for my $refusal (
	[ 'SELECT max(n) FROM (SELECT count(*) n FROM s GROUP BY k) g', qr/grouped when it is read/ ],
	[ 'SELECT k, count(*) FROM s GROUP BY ROLLUP (k)', qr/grouping sets/ ],
	[ 'SELECT k, (SELECT count(*) FROM s) FROM s', qr/several stored parts/ ],
	[ 'SELECT generate_series(1, count(*)) FROM s GROUP BY k', qr/set-returning/ ],
	[ 'SELECT n FROM (SELECT k, count(*) n FROM s GROUP BY k) g JOIN plain_v_rows USING (k)', qr/joined to other rows/ ],
	[ 'SELECT count(*) FROM s GROUP BY k ORDER BY 1 LIMIT 1', qr/all of its keys/ ])
{
	like(error_of($node, "BEGIN; SELECT dsqos.create_view('v', '$refusal->[0]'); DELETE FROM v"),
		$refusal->[1], "refused: $refusal->[0]");
}

sql(<<~'SQL');
	DROP TRIGGER dsqos_choose_row ON v_rows;
	SELECT dsqos.alter_query('v_rows');
	DELETE FROM v_rows;
	SQL
is(sql('SELECT count(*) FROM v_rows'), 0, 'alter_query adds a missing trigger');

sql("SELECT dsqos.create_view('v_busy', 'SELECT k, sum(x) FROM s GROUP BY k'); SELECT dsqos.create_index('i', 'v_busy', 'sum')");
for my $change ("drop_index('i')", "alter_query('v_busy', results => 'reset')", "drop_query('v_busy')")
{
	my ($deleter, $changer) = (session($node), session($node));

	sql("INSERT INTO s VALUES (1, 1, '2020-01-01 03:00'); SELECT dsqos.flush()");
	$deleter->query_safe('BEGIN; DELETE FROM v_busy WHERE k + 1 = 0');
	$changer->query_until(qr/sent/, "\\echo sent\nSELECT dsqos.$change;\n");
	wait_for($node, "SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype = 'relation'", 1);
	$deleter->query('DELETE FROM v_busy; COMMIT');
	$changer->query('SELECT 1');
	unlike(PostgreSQL::Test::Utils::slurp_file($node->logfile), qr/deadlock detected/, "DELETE and $change take turns");
	$_->quit for $deleter, $changer;
}

my $dump = $node->basedir . '/dump.sql';

$node->command_ok([ 'pg_dump', '-f', $dump, 'postgres' ], 'dump');
sql('CREATE DATABASE restored');
$node->command_ok([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', $dump, 'restored' ], 'restore');
is( $node->safe_psql('restored', 'DELETE FROM v_groups WHERE k > 1; SELECT k FROM v_groups'),
	1, 'a restored view can be deleted from');

done_testing();
