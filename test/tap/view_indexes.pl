# A view writes most of its index entries straight into the leaves, and inserts its new rows in
# bulk.  amcheck must find such indexes whole, after replay too, and the results must equal both
# plain SQL and those of a twin whose unique index leaves the entries to the executor.
use strict;
use warnings;
use Test::More;
use Dsqos qw(start_node sql session);

my $node = start_node('main', conf => "autovacuum = off\nwal_consistency_checking = btree");
my %VIEWS = (
	by_number => [ 'SELECT k, count(*) AS n, sum(v) AS total, max(v) AS most FROM s GROUP BY k', '' ],
	by_pair => [ 'SELECT k % 7 AS a, amount, count(*) AS n, avg(v) AS mean FROM s GROUP BY 1, 2', ", retain => '1 day'" ],
	by_text => [ q{SELECT label, string_agg(v::text, ',' ORDER BY n) AS seen FROM s WHERE v < 50 GROUP BY label}, '' ],
	by_float => [ 'SELECT real_k, min(v) AS least FROM s GROUP BY real_k', '' ],
	latest => [ 'SELECT DISTINCT ON (k) k, n FROM s ORDER BY k, n DESC', '' ],
	top => [
		'SELECT k, n FROM (SELECT k % 900 AS k, n, rank() OVER (PARTITION BY k % 900 ORDER BY v % 5) AS place FROM s) r WHERE place <= 2',
		''
	],
	top_of_new_keys => [ 'SELECT k, n FROM (SELECT k, n, row_number() OVER (PARTITION BY k ORDER BY n DESC) AS place FROM s) r WHERE place = 1', '' ],
	value_sets => [
		'SELECT v % 2 AS odd, count(DISTINCT k) AS keys, count(DISTINCT k) FILTER (WHERE v < 300) AS low,'
		  . ' count(DISTINCT k::text) AS texts, count(DISTINCT amount) AS amounts FROM s GROUP BY 1',
		''
	],
	every_row => [ 'SELECT n, at FROM s', ", retain => '1 day', retain_column => 'at'" ],
	by_touch => [ 'SELECT n, k FROM s', ", retain => '1 day'" ]);

sub table_of
{
	my ($view) = @_;

	return sql("SELECT format('dsqos_store.query_%s_results', id) FROM dsqos.query WHERE view = '$view'::regclass");
}

sql(<<'SQL');
CREATE EXTENSION amcheck;
SELECT dsqos.create_stream('s', 'n int, k int, v int, amount numeric, label text, real_k float8, at timestamptz');
CREATE TABLE sent (n int, k int, v int, amount numeric, label text, real_k float8, at timestamptz);
SQL
for my $view (sort keys %VIEWS)
{
	sql("SELECT dsqos.create_view('$_', \$\$$VIEWS{$view}[0]\$\$$VIEWS{$view}[1])") for $view, "${view}_twin";
	sql('CREATE UNIQUE INDEX ON ' . table_of("${view}_twin") . ' (part) WHERE part < 0');
}

# Every update of by_number changes these, so its key index gains entries for dead versions.
sql('CREATE INDEX ON ' . table_of('by_number') . " $_")
  for '(state_2 DESC NULLS LAST)', '(part) WITH (deduplicate_items = off)', '(part) INCLUDE (state_3)',
  'USING brin (state_2)';

my $round = 0;

sub feed
{
	my ($rows, $key) = @_;

	$round++;
	sql(<<~"SQL");
		SELECT setseed($round / 100.0);
		INSERT INTO sent
		SELECT $round * 10000 + i, k, random() * 1000, round(k % 300, i % 3), repeat('x', k % 40) || k % 500,
		       CASE i % 50 WHEN 0 THEN 'NaN' WHEN 1 THEN '-0' ELSE (k % 200)::float8 END,
		       date_trunc('hour', now()) + i / 300 % 4 * interval '1 s'
		FROM (SELECT i, nullif(($key)::int, 17) AS k FROM generate_series(1, $rows) i) r;
		INSERT INTO s SELECT * FROM sent WHERE n > $round * 10000;
		SELECT dsqos.flush();
		SQL
	return;
}

sub check_all
{
	my ($when) = @_;

	for my $view (sort keys %VIEWS)
	{
		is(sql(<<~"SQL"), '0|0', "$view equals plain SQL and its twin $when");
			WITH s AS (TABLE sent), e AS ($VIEWS{$view}[0])
			SELECT (SELECT count(*) FROM ((TABLE e EXCEPT ALL TABLE $view) UNION ALL (TABLE $view EXCEPT ALL TABLE e)) r),
			       (SELECT count(*) FROM ((TABLE e EXCEPT ALL TABLE ${view}_twin) UNION ALL (TABLE ${view}_twin EXCEPT ALL TABLE e)) r)
			SQL
	}
	cmp_ok(sql(<<~'SQL'), '>', 2 * keys %VIEWS, "amcheck passes every btree $when");
		SELECT count(bt_index_parent_check(c.oid, heapallindexed => true, rootdescend => true)::text)
		FROM pg_class c JOIN pg_am a ON a.oid = c.relam
		WHERE c.relnamespace = 'dsqos_store'::regnamespace AND a.amname = 'btree'
		SQL
	return;
}

feed(3000, 'i * 2');
feed(3000, 'random() * 12000');
feed(1, '5');

my $holder = session($node);
$holder->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
feed(500, '3000 - i') for 1 .. 3;
$holder->quit;

# New versions then land among the old, and so inside the ranges of their posting lists.
sql('VACUUM');
feed(3000, 'random() * 12000');
check_all('after keys in every order');

# A new worker remembers no place, so it finds every group by the index.
sql('SELECT pg_switch_wal()');
$node->stop('immediate');
$node->start;
feed(3000, 'random() * 14000');
check_all('after a crash');

done_testing();
