# The worker remembers where it wrote each group.  That must spare it the dead versions that
# an old snapshot keeps, and must never mislead it.
use strict;
use warnings;
use Test::More;
use Dsqos qw(start_node sql session wait_for);

my $node = start_node('main', conf => 'autovacuum = off');

sql(<<'SQL');
SELECT dsqos.create_stream('s', 'k int, d int');
SELECT dsqos.create_view('v', 'SELECT k, sum(1 / d) FROM s GROUP BY k');
SQL

my $table = sql(q{SELECT format('dsqos_store.query_%s_results', id) FROM dsqos.query});
my $rounds = 0;

sub feed
{
	my ($count) = @_;

	sql("INSERT INTO s SELECT generate_series(1, 200), 1; SELECT dsqos.flush();\n" x $count);
	$rounds += $count;
	return;
}

sub check_sums
{
	my ($when) = @_;

	is(sql('SELECT count(*), min(sum), max(sum) FROM v'), "200|$rounds|$rounds", "sums are right $when");
	return;
}

feed(5);
my $size = sql("SELECT pg_relation_size('$table')");
feed(50);
cmp_ok(sql("SELECT pg_relation_size('$table')"), '<=', 3 * $size, 'updates reuse space without VACUUM');

my $holder = session($node);
$holder->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
feed(120);
$holder->quit;
wait_for($node, "SELECT n_tup_upd >= 200 * ($rounds - 1) FROM pg_stat_user_tables WHERE relid = '$table'::regclass");
is(sql("SELECT idx_scan FROM pg_stat_user_tables WHERE relid = '$table'::regclass"),
	200, 'each group was sought in the index only once');
check_sums('after an old snapshot');

cmp_ok(sql("SELECT pg_relation_size('$table')"), '>', 2**20, 'which made the table grow');
for (1 .. 2)
{
	feed(2);
	sql("VACUUM $table");
}
cmp_ok(sql("SELECT pg_relation_size('$table')"), '<', 2**18, 'VACUUM then gives the space back');
check_sums('after the groups were moved for it');

sql("VACUUM FULL $table");
feed(1);
check_sums('after the table was rewritten');

sql(q{SELECT dsqos.backfill('v', 'SELECT generate_series(200, 1, -1), 1')});
$rounds++;
sql("VACUUM $table");
feed(1);
check_sums('after another process has moved the groups');

# A window of rows numbers only the rows that it processed.
sql(<<'SQL');
SELECT dsqos.create_view('last_three', 'SELECT k / d AS k FROM s', window_rows => 3);
INSERT INTO s SELECT k, 1 FROM generate_series(1, 198) k UNION ALL VALUES (1, 0), (199, 1), (200, 1);
SELECT dsqos.flush();
SQL
$rounds++;
check_sums('after a batch was rolled back for one bad row');
is(sql(q{SELECT string_agg(k::text, ',' ORDER BY k) FROM last_three}),
	'198,199,200', 'the bad row takes no place in a window');

done_testing();
