# The worker reuses a stream's pages beside VACUUM and after an old snapshot, and loses no row by it.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql session wait_for);
use Operator qw(never_crashed);

my $node = start_node('main', conf => "dsqos.admission = off\nautovacuum = off");
my $send = 'INSERT INTO s SELECT generate_series(1, 40000); SELECT dsqos.flush();';
my $pointers = q{FROM generate_series(0, pg_relation_size('s') / 8192 - 1) block,
	heap_page_items(get_raw_page('s', block))};

sql(<<'SQL');
CREATE EXTENSION pageinspect;
SELECT dsqos.create_stream('s', 'n int');
SELECT dsqos.create_view('totals', 'SELECT count(*), sum(n) FROM s');
SELECT dsqos.pause('s');
SQL

# A scan prunes full pages, and leaves the pointers that a VACUUM would list.
sql('INSERT INTO s SELECT generate_series(1, 40000); DELETE FROM s WHERE n <= 10');
wait_for($node, "SELECT (SELECT count(*) FROM s) > 0 AND count(*) = 10 $pointers WHERE lp_flags = 3");

# A snapshot holds the reclaiming off until the lock is taken.
my ($reader, $vacuum) = (session($node), session($node));
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
sql(q{SELECT dsqos.resume('s'); SELECT dsqos.flush()});
$vacuum->query_safe('BEGIN; LOCK s IN SHARE UPDATE EXCLUSIVE MODE');
$reader->quit;
wait_for($node, "SELECT count(*) = 0 $pointers WHERE block > 0");
is(sql("SELECT count(*) $pointers WHERE lp_flags = 3"),
	10, "under VACUUM's lock, every page is wiped but the one with dead pointers");
$vacuum->quit;
wait_for($node, "SELECT count(*) = 0 $pointers WHERE lp_flags <> 0");

# The sleeps keep each VACUUM going while the worker wipes, and producers fill, the pages around it.
my $done = sql('SELECT count FROM totals');
my $slow = session($node);
$slow->query_safe('SET vacuum_cost_delay = 1; SET vacuum_cost_limit = 10');
$slow->query_until(qr/started/, "\\echo started\n" . "VACUUM (TRUNCATE off) s;\n" x 100);
sql($send x 25);
$slow->query_safe('SELECT 1');
$slow->quit;
is( sql('TABLE totals'),
	($done + 25 * 40_000) . '|' . (26 * 40_000 * 40_001 / 2 - 55),
	'beside real ones, every row counts once');
is(sql('SELECT removed, backlog FROM dsqos_stats'), '10|0', '... and none goes missing');

# Over 4,096 dead pages at once are deferred, and then used before the table grows much further.
sql(<<'SQL');
SELECT dsqos.create_stream('wide', 'n int, filler text');
SELECT dsqos.create_view('wide_totals', 'SELECT count(*), sum(n) FROM wide');
SQL
my $send_wide = q{INSERT INTO wide SELECT i, repeat('x', 1000) FROM generate_series(1, 3500) i; SELECT dsqos.flush();};
$reader = session($node);
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
sql($send_wide x 12);
$reader->quit;
cmp_ok(sql($send_wide x 60 . q{SELECT pg_relation_size('wide') / 8192}),
	'<', 36 * 500, 'after an old snapshot, pages are reused under load');
wait_for($node, q{SELECT pg_relation_size('wide') <= 2 ^ 20});
is(sql('TABLE wide_totals'), (72 * 3500) . '|' . (72 * 3500 * 3501 / 2), '... and given back, with no row lost');

never_crashed($node);
done_testing();
