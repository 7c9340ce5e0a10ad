# A join's windows over time: a paused stream, trimming, the reuse of space, and index lookups.
use strict;
use warnings;

use Dsqos qw(start_node sql wait_for);
use Test::More;

my $node = start_node('main', conf => "autovacuum = off\ndsqos.admission = off");

# The window of the first read of the newest query.
sub first_window
{
	return sql(q{SELECT format('dsqos_store.query_%s_window_0_0', max(id)) FROM dsqos.query});
}

sql(<<'SQL');
SELECT dsqos.create_stream('a', 'k int, at timestamptz'), dsqos.create_stream('b', 'k int');
CREATE TABLE pairs (k int);
SELECT dsqos.create_action('pairs', 'INSERT INTO pairs SELECT k FROM a JOIN b USING (k)', '200 ms');
SELECT dsqos.pause('b');
BEGIN;
INSERT INTO a SELECT generate_series(1, 100), now();
INSERT INTO b SELECT generate_series(1, 100);
COMMIT;
SELECT dsqos.flush('a');
SQL
my $window = first_window();
wait_for($node, "SELECT now() > max(arrival_time) + '1 s' FROM $window");
is(sql("SELECT count(*) FROM $window"), 100, 'a window waits for a paused stream');

sql(<<'SQL');
INSERT INTO a SELECT generate_series(1, 100);
SELECT dsqos.flush('a'), dsqos.resume('b');
SELECT dsqos.flush();
SQL
is(sql('SELECT count(*), count(DISTINCT k) FROM pairs'),
	'100|100', 'whose rows then meet those that arrived with them, and no later ones');
wait_for($node, "SELECT count(*) = 0 FROM $window");
pass('and it empties while nothing arrives');

sql(<<'SQL');
SELECT dsqos.drop_query('pairs');
TRUNCATE pairs;
SELECT dsqos.create_action('pairs', 'INSERT INTO pairs SELECT k FROM a JOIN b USING (k)',
                           window_rows => 2000);
SQL
$window = first_window();
my $vacuums = "pg_stat_get_vacuum_count('$window'::regclass)";
my $first_size;
for my $round (0 .. 7)
{
	my $before = sql("SELECT $vacuums");

	sql("INSERT INTO a SELECT $round * 25000 + generate_series(1, 25000); SELECT dsqos.flush()");
	wait_for($node, "SELECT $vacuums > $before");
	$first_size //= sql("SELECT pg_relation_size('$window')");
}
wait_for($node, "SELECT count(*) FROM $window", 2000);
pass('a window of rows is trimmed to that many');
cmp_ok(sql("SELECT pg_relation_size('$window')"),
	'<', 4 * $first_size, 'and reuses its space without autovacuum');

sql('INSERT INTO b SELECT generate_series(197001, 200000); SELECT dsqos.flush()');
is(sql('SELECT count(*), min(k) FROM pairs'), '2000|198001', 'they are the last ones');
is( sql(<<'SQL'), 'Index Scan|1', 'each row finds its matches by index');
SELECT split_part(operator, ' on ', 1), (selectivity < 1.1)::int
FROM dsqos.profile('pairs') WHERE stream = 'b'::regclass AND operator LIKE '%Scan on%window%'
SQL

sql(<<'SQL');
TRUNCATE pairs;
SELECT dsqos.alter_query('pairs', 'INSERT INTO pairs SELECT k FROM a JOIN b USING (k) WHERE k % 2 = 0',
                         window_rows => 10);
INSERT INTO b SELECT generate_series(199001, 200000);
SELECT dsqos.flush();
SQL
is(sql('SELECT count(*), min(k) FROM pairs'), '5|199992', 'an altered join keeps its window');

done_testing();
