# Views that store several parts, or rows for a SELECT that cannot run a batch at a time, must equal
# their SELECT over plain tables.  The stream "sales" is the fact table of a small star schema.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node sql differences session wait_for);

my $node = start_node('main', conf => 'jit = off');
my $SALES = 'id int, shop int, item int, qty int, price numeric, note text';

sql(<<~"SQL");
	CREATE TABLE shops AS SELECT shop, 'region ' || shop % 3 AS region, nullif(shop / 2, 0) AS parent
	  FROM generate_series(1, 9) shop;
	CREATE TABLE items AS SELECT item, 'kind ' || item % 4 AS kind FROM generate_series(1, 14) item;
	SELECT dsqos.create_stream('sales', 'gone int, $SALES'), dsqos.create_stream('refunds', 'id int, item int');
	ALTER TABLE sales DROP COLUMN gone;
	CREATE SCHEMA plain;
	CREATE TABLE plain.sales ($SALES);
	CREATE TABLE plain.refunds (id int, item int);
	CREATE SCHEMA recent;
	CREATE VIEW recent.sales AS TABLE plain.sales ORDER BY id DESC LIMIT 25;
	CREATE VIEW recent.refunds AS TABLE plain.refunds ORDER BY id DESC LIMIT 25;
	SQL

my %selects = (
	two_totals => 'SELECT (SELECT sum(qty) FROM sales) - (SELECT count(*) FROM refunds) AS net',
	shares => 'SELECT region, n, round(100.0 * n / total, 2) AS share, mean
		FROM (SELECT region, sum(qty) AS n FROM sales JOIN shops USING (shop) GROUP BY 1) r,
		     (SELECT sum(qty) AS total, avg(price) AS mean FROM sales) t',
	full_join => 'SELECT * FROM (SELECT item, count(DISTINCT shop) AS shops FROM sales GROUP BY 1) s
		FULL JOIN (SELECT item, count(*) AS back FROM refunds GROUP BY 1) r USING (item)',
	having => 'SELECT shop, sum(qty) FROM sales GROUP BY 1 HAVING sum(qty) > (SELECT sum(qty) / 8 FROM sales)',
	percent => 'SELECT upper(region) AS r, 100 * count(*) / (SELECT count(*) FROM sales) AS percent, shop,
		(SELECT count(*) FROM refunds WHERE item = shop) AS n, rank() OVER (ORDER BY sum(qty))
		FROM sales JOIN shops USING (shop) GROUP BY 1, shop, qty > 2 ORDER BY max(id) LIMIT 8',
	shared_with => 'WITH t AS (SELECT shop, sum(qty) AS n FROM sales GROUP BY 1)
		SELECT shop, (SELECT count(*) FROM refunds) FROM t WHERE n = (SELECT max(n) FROM t)',
	above_mean => 'SELECT id, price FROM sales WHERE qty > 2 AND price > (SELECT avg(price) FROM sales)',
	beside_groups => 'WITH s AS (TABLE sales) SELECT kind, sum(qty) FROM s JOIN items USING (item)
		JOIN (SELECT item, avg(qty) AS mean FROM s GROUP BY 1) m USING (item) WHERE qty < mean GROUP BY 1',
	own_mean => 'SELECT id FROM sales a WHERE price > (SELECT avg(price) FROM sales b WHERE b.item = a.item)',
	busy_shops => 'SELECT id FROM sales WHERE shop IN (SELECT shop FROM sales GROUP BY 1 HAVING count(*) > 5)',
	in_list => 'SELECT * FROM items WHERE item IN (SELECT item FROM sales WHERE qty > 4)',
	not_in => 'SELECT id FROM sales WHERE item NOT IN (SELECT item FROM refunds)',
	any_at_all => 'SELECT EXISTS (SELECT * FROM sales WHERE qty > 3), EXISTS (SELECT FROM refunds WHERE id < 0) AS no',
	unsold => 'SELECT * FROM items i WHERE NOT EXISTS (SELECT * FROM sales s WHERE s.item = i.item AND qty > 1)',
	looked_up => 'SELECT shop, (SELECT count(*) FROM sales s WHERE s.shop = h.shop AND qty > 1) AS n,
		(SELECT max(note) || h.region FROM sales s WHERE h.shop = s.shop) AS note FROM shops h',
	running => 'SELECT item, (SELECT sum(qty) FROM sales s WHERE s.item <= i.item) FROM items i',
	last_sale => 'SELECT shop, l.* FROM shops h LEFT JOIN LATERAL
		(SELECT id, price FROM sales s WHERE s.shop = h.shop ORDER BY id DESC LIMIT 1) l ON true',
	padded => 'SELECT region, count(id), sum(price) FROM shops h LEFT JOIN sales s ON s.shop = h.shop AND qty > 2 GROUP BY 1',
	padded_where => 'SELECT shop FROM sales RIGHT JOIN shops USING (shop) WHERE id IS NULL',
	padded_both => 'SELECT j.* FROM (items FULL JOIN sales USING (item) NATURAL LEFT JOIN shops) j WHERE qty IS DISTINCT FROM 2',
	padded_full => 'SELECT i.item, id FROM items i FULL JOIN sales s ON s.item = i.item AND qty > 2',
	padded_star => 'SELECT kind, region, sum(qty) FROM items
		LEFT JOIN (sales JOIN shops USING (shop)) USING (item) GROUP BY 1, 2',
	whole_row => 'SELECT region, to_jsonb(s) FROM shops LEFT JOIN sales s USING (shop)',
	whole_subquery => 'SELECT region, to_jsonb(j) FROM shops LEFT JOIN (SELECT * FROM sales JOIN items USING (item)) j USING (shop)',
	union => 'SELECT item FROM sales UNION SELECT item FROM refunds ORDER BY 1 LIMIT 9',
	union_table => 'SELECT item, note FROM sales UNION ALL SELECT item, kind FROM items',
	union_totals => 'SELECT shop, sum(qty) FROM sales GROUP BY 1 UNION ALL SELECT NULL, sum(qty) FROM sales',
	except => 'SELECT item FROM items EXCEPT SELECT item FROM sales',
	except_all => '(SELECT item FROM sales EXCEPT ALL SELECT item FROM refunds) INTERSECT ALL SELECT shop FROM sales',
	rolled_up => 'WITH RECURSIVE own AS (SELECT shop, sum(qty) AS n FROM sales GROUP BY 1),
		up AS (TABLE own UNION ALL SELECT parent, n FROM up JOIN shops USING (shop) WHERE parent > 0)
		SELECT shop, sum(n) FROM up GROUP BY 1',
	reachable => 'WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT item FROM r JOIN sales ON shop = n AND qty > 4) TABLE r',
	under_tree => 'WITH RECURSIVE tree AS (SELECT 2 AS shop UNION ALL
		SELECT h.shop FROM shops h JOIN tree t ON h.parent = t.shop)
		SELECT shop, sum(qty) FROM sales JOIN tree USING (shop) GROUP BY 1');

# Each variant has its options, and the schema of the tables that it must agree with.
my %variants = (
	all => [ '', 'plain' ],
	timed => [ ", window_time => '1 h'", 'plain' ],
	retained => [ ", retain => '1 h'", 'plain' ],
	counted => [ ', window_rows => 25', 'recent' ]);
my @views;

sub try_sql
{
	my ($text) = @_;
	my (undef, undef, $messages) = $node->psql('postgres', $text);
	return $messages;
}

sub define_reference
{
	my ($name, $select, $schema) = @_;
	return "SET search_path = $schema, public; CREATE VIEW plain.$name AS $select; RESET search_path;";
}

# Each shape runs without options, and with one kind of them.
my @turns = qw(timed retained counted);
my $script = '';

for my $shape (sort keys %selects)
{
	push @turns, shift @turns;
	for my $variant ('all', $turns[0])
	{
		my ($options, $schema) = @{ $variants{$variant} };
		my $name = "${shape}_$variant";

		push @views, $name;
		$script .= "SELECT dsqos.create_view('$name', \$\$$selects{$shape}\$\$$options);"
		  . define_reference($name, $selects{$shape}, $schema) . "\n";
	}
}
sql("SET client_min_messages = error; $script");

my $sent = 0;

sub send_rows
{
	my ($count, $database) = @_;

	sql(<<~"SQL", $database);
		SELECT setseed($sent / 1000.0);
		WITH new AS (INSERT INTO plain.sales SELECT id, 1 + random() * 6, nullif((random() * 16)::int, 0), 1 + random() * 4,
			round(random()::numeric * 50, 2), 'n' || id % 7 FROM generate_series($sent + 1, $sent + $count) id RETURNING *)
		INSERT INTO sales TABLE new ORDER BY id;
		WITH new AS (INSERT INTO plain.refunds SELECT id, random() * 5 FROM generate_series($sent + 1, $sent + $count, 3) id RETURNING *)
		INSERT INTO refunds TABLE new ORDER BY id;
		SELECT dsqos.flush();
		SQL
	$sent += $count;
	return;
}

sub wrong_views
{
	my ($database, @names) = @_;

	return sql(join('', map { "SELECT '$_' WHERE (" . differences("TABLE public.$_", "TABLE plain.$_") . ") > 0;\n" } @names),
		$database);
}

is(wrong_views('postgres', @views), '', 'before any row');
for my $count (1, 12, 70)
{
	send_rows($count);
	is(wrong_views('postgres', @views), '', "after $count more rows");
}

# For each part, its rows and its stored columns.
sub stored
{
	my ($name) = @_;
	my $tables = sql(<<~"SQL");
		SELECT c.oid::regclass FROM pg_class c, dsqos.query q
		WHERE q.view = '$name'::regclass AND relkind = 'r' AND relname LIKE 'query\\_' || q.id || '\\_%' ORDER BY relname
		SQL

	return join ' ', map {
		sql("SELECT count(*) || 'x' || (SELECT relnatts - 2 FROM pg_class WHERE oid = '$_'::regclass) FROM $_")
	} split /\n/, $tables;
}

sub plain_count
{
	my ($rows) = @_;
	return sql("SELECT count(*) FROM (SELECT $rows) counted");
}

is(stored('two_totals_all'), '1x1 1x1', 'each summary is stored as states');
like(stored('having_all'), qr/^\dx2 1x1$/, 'also one in the HAVING of another');
is(stored('padded_all'), plain_count('FROM plain.sales WHERE qty > 2') . 'x3', 'only the rows and columns needed');
is(stored('unsold_all'), plain_count('DISTINCT item FROM plain.sales WHERE qty > 1') . 'x1', 'EXISTS stores a key once');
like(stored('looked_up_all'), qr/^\dx2 \dx2$/, 'a correlated aggregate is stored as groups');
is(scalar(split / /, stored('shared_with_all')), 2, 'a WITH query that is used twice is stored once');

sql('ALTER TABLE sales ADD COLUMN later int; ALTER TABLE items ADD COLUMN weight int');
sql('ALTER TABLE plain.sales ADD COLUMN later int; CREATE DATABASE restored');
command_ok([ 'pg_dump', '-f', $node->basedir . '/dump.sql', '-d', $node->connstr('postgres') ], 'dump');
command_ok([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', $node->basedir . '/dump.sql', '-d', $node->connstr('restored') ],
	'restore');
is(wrong_views('restored', @views), '', 'after a restore');
send_rows(30, 'restored');
is(wrong_views('restored', @views), '', 'and with more rows');

sql(join '', map {"DROP VIEW $_;"} @views);
is(sql("SELECT count(*) FROM pg_class WHERE relnamespace = 'dsqos_store'::regnamespace"), 0, 'every part is dropped');

# Growth, weights and failing rows
sql("SELECT dsqos.create_stream('s', 'k int, x int')");
my $ABOVE = 'SELECT k FROM s WHERE x > (SELECT avg(x) FROM s)';

like(try_sql("SELECT dsqos.create_view('grows', '$ABOVE')"), qr/will grow with every row/, 'a part of rows is warned of');
is(try_sql("SELECT dsqos.create_view('bounded', '$ABOVE', retain => '1 s')"), '', 'unless it is bounded');
sql(<<~'SQL');
	SELECT dsqos.create_view('weighted', 'SELECT shop, sum(dsqos.weight()) AS n, max(dsqos.arrival_time()) <= now() AS past
		FROM shops LEFT JOIN s ON k = shop WHERE shop < 3 GROUP BY 1');
	SELECT dsqos.create_view('fragile', 'SELECT (SELECT count(*) FROM s) AS n, (SELECT sum(60 / x) FROM s) AS total');
	INSERT INTO s VALUES (1, 1), (1, 0), (1, 6);
	SELECT dsqos.flush();
	SQL
is(sql('TABLE weighted ORDER BY 1'), "1|3|t\n2||", 'weight and arrival are stored');
is(sql('TABLE fragile'), '2|70', 'a row that fails in one part is in none');
wait_for($node, 'SELECT count(*) = 0 FROM bounded');
for (1 .. 2)
{
	my $table = sql("SELECT 'dsqos_store.query_' || id FROM dsqos.query WHERE view = 'bounded'::regclass");

	wait_for($node, "SELECT count(*) = 0 FROM ${table}_" . ($_ == 1 ? 'results' : 'part1_results'));
}
like(
	try_sql("SELECT dsqos.create_view('v', 'SELECT count(*) * dsqos.weight() FROM shops LEFT JOIN s ON k = shop')"),
	qr/must appear in the GROUP BY/, 'a weight belongs to a row');

# Each read must find the two parts alike, whatever batch commits meanwhile.
sql(<<~'SQL');
	SELECT dsqos.create_stream('busy', 'k int');
	SELECT dsqos.create_view('twice', 'SELECT (SELECT count(*) FROM busy) AS a, (SELECT count(k) FROM busy) AS b');
	SQL
my $producer = session($node);

$producer->query_until(qr/begun/, "\\echo begun\n" . ("INSERT INTO busy VALUES (1); SELECT dsqos.flush();\n" x 100));
is(try_sql(<<~'SQL'), '', 'a reader sees all parts as of one moment');
	SET statement_timeout = '3 min';
	DO $$ DECLARE seen twice; BEGIN LOOP
		SELECT * INTO seen FROM twice;
		ASSERT seen.a = seen.b;
		EXIT WHEN seen.a = 100;
	END LOOP; END $$
	SQL
$producer->quit;

# alter_query
sub count_of
{
	my @keys = @_;
	return join ', ', map { "(SELECT count(*) FROM (SELECT x FROM s WHERE k = $_) r) AS k$_" } @keys;
}

sub alter_to
{
	my ($keys, $options) = @_;
	return try_sql("SELECT dsqos.alter_query('counts', 'SELECT @{[ count_of(@$keys) ]}'@{[ $options // '' ]});"
		  . 'INSERT INTO s VALUES (1, 1), (2, 1), (2, 1), (3, 1); SELECT dsqos.flush()');
}

sql("SELECT dsqos.create_view('counts', 'SELECT @{[ count_of(1) ]}'); INSERT INTO s VALUES (1, 1); SELECT dsqos.flush()");
is(alter_to([ 2, 1 ]) . sql('TABLE counts'), '2|2', 'keep adds a part in front');
is(alter_to([ 1, 3, 2 ]) . sql('TABLE counts'), '3|1|4', 'and follows parts that trade places');
is(alter_to([ 1, 2 ]) . sql('TABLE counts'), '4|6', 'and drops one');
is(alter_to([ 2, 1 ], ", results => 'reset'") . sql('TABLE counts'), '2|1', 'reset empties them');
is(stored('counts'), '1x1 1x1', 'and leaves no other table');
sql(<<~'SQL');
	CREATE ROLE heir;
	GRANT SELECT ON s TO heir;
	GRANT CREATE ON SCHEMA public TO heir;
	SELECT dsqos.alter_query('counts', owner => 'heir');
	INSERT INTO s VALUES (1, 1), (2, 1);
	SELECT dsqos.flush();
	SQL
is(sql('SET ROLE heir; TABLE counts'), '3|2', 'a new owner gets every part');

# An index follows its part to another place.
my $BY_KEY = '(SELECT k, sum(x) AS total FROM s GROUP BY k) g';

sql(<<~"SQL");
	SELECT dsqos.create_view('indexed', 'SELECT k, total FROM $BY_KEY');
	SELECT dsqos.create_index('by_total', 'indexed', 'total');
	INSERT INTO s VALUES (1, 5);
	SELECT dsqos.flush();
	SELECT dsqos.alter_query('indexed', 'SELECT k, total, (SELECT count(*) FROM s) AS n FROM $BY_KEY');
	INSERT INTO s VALUES (1, 2);
	SELECT dsqos.flush();
	SQL
is(sql('TABLE indexed'), '1|7|1', 'a view with an index gains a part');
like(sql('SET enable_seqscan = off; EXPLAIN SELECT k FROM indexed WHERE total = 7'), qr/Index Cond/, 'and keeps the index');

# Closing
sql(<<~'SQL');
	SELECT dsqos.create_stream('timed', 'k int, at timestamptz', event_time => 'at', grace => '0');
	SELECT dsqos.create_view('hourly', $$SELECT * FROM
		(SELECT date_trunc('hour', at) AS hour, count(*) AS n FROM timed GROUP BY 1) a FULL JOIN
		(SELECT date_trunc('hour', at) AS hour, count(DISTINCT k) AS odd FROM timed WHERE k % 2 = 1 GROUP BY 1) b
		USING (hour)$$, close_column => 'hour', close_after => '1 h', retain => '5 h', retain_column => 'hour');
	INSERT INTO timed VALUES (1, '2020-01-01 01:10'), (2, '2020-01-01 01:20'), (1, '2020-01-01 03:00');
	SELECT dsqos.flush();
	INSERT INTO timed VALUES (3, '2020-01-01 01:30'), (3, '2020-01-01 03:10');
	SELECT dsqos.flush();
	SQL
is(sql('SELECT n, odd FROM hourly ORDER BY hour'), "2|1\n2|2", 'a straggler is in no part');
is(sql('SELECT count(*) FROM dsqos_stragglers'), 1, 'and is set aside once');
sql("INSERT INTO timed VALUES (2, '2020-01-01 07:00'); SELECT dsqos.flush()");
wait_for($node, "SELECT string_agg(concat(n, '/', odd), ' ' ORDER BY hour) FROM hourly", '2/2 1/');

# Window functions over event_time run as rows arrive, or else on reading.
my $LAG = 'lag(k) OVER (ORDER BY at) AS before FROM timed';

sql(<<~"SQL");
	SET client_min_messages = error;
	SELECT dsqos.create_view('lag_in', 'SELECT shop FROM shops WHERE shop IN (SELECT $LAG)');
	SELECT dsqos.create_view('lag_padded', 'SELECT shop, k FROM shops LEFT JOIN (SELECT k, $LAG) l ON before = shop');
	SELECT dsqos.create_view('lag_lateral', 'SELECT before FROM shops, LATERAL (SELECT $LAG WHERE k > shop + 3) l');
	INSERT INTO timed VALUES (4, '2020-01-01 08:00'), (5, '2020-01-01 08:10'), (6, '2020-01-01 08:20'), (1, '2020-01-01 09:00');
	SELECT dsqos.flush();
	SQL
wait_for($node, "SELECT string_agg(shop || '>' || k, ' ' ORDER BY shop) FROM lag_padded WHERE shop < 6", '4>5 5>6');
is(sql('SELECT * FROM lag_in WHERE shop < 6 ORDER BY 1'), "4\n5", 'lag in IN');
is(sql('SELECT * FROM lag_lateral WHERE before > 0'), 5, 'lag in a correlated subquery');

# What is refused, and then what its hint says to do.
sql("SELECT dsqos.create_stream('o', 'k int'); CREATE VIEW over_s AS TABLE s");
my $HOURS = "(SELECT date_trunc(''hour'', at) AS hour, count(*) FROM timed GROUP BY 1)";
my $CLOSING = "close_column => 'hour', close_after => '1 h'";
sql("SELECT dsqos.create_view('plain_hours', '$HOURS', $CLOSING)");
my @hints = (
	[ "'SELECT k FROM s JOIN o USING (k)'", qr/Give window_time/, "'SELECT k FROM s JOIN o USING (k)', window_time => '1 h'" ],
	[ "'SELECT k FROM s WHERE k IN (TABLE o)'", qr/Give window_time/, "'SELECT k FROM s WHERE k IN (TABLE o)', window_time => '1 h'" ],
	[
		"'SELECT k FROM s JOIN o USING (k) WHERE x > (SELECT avg(x) FROM s)', window_time => '1 h'",
		qr/view of the join alone/, "'SELECT k, x FROM s JOIN o USING (k)', window_time => '1 h'"
	],
	[
		"'SELECT (SELECT count(*) FROM s JOIN o USING (k)) - (SELECT count(*) FROM s) AS n', window_rows => 5",
		qr/view of the join alone/, "'SELECT count(*) FROM s JOIN o USING (k)', window_rows => 5"
	],
	[
		"'SELECT hour, m FROM $HOURS a, (SELECT count(*) AS m FROM timed) b', $CLOSING",
		qr/join them by it/, "'SELECT a.hour, b.count FROM $HOURS a JOIN $HOURS b ON a.hour = b.hour', $CLOSING"
	],
	[
		"'SELECT k, count(*) FROM s GROUP BY k UNION SELECT k, count(*) FROM o GROUP BY k', session_gap => '1 h'",
		qr/a view for each/, "'SELECT k, count(*) FROM s GROUP BY k', session_gap => '1 h'"
	],
	[
		"'SELECT sum(dsqos.weight()) FROM ($ABOVE) r'", qr/in the SELECT that reads the stream/,
		"'SELECT sum(w) FROM (SELECT dsqos.weight() AS w FROM s WHERE x > (SELECT avg(x) FROM s)) r'"
	],
	[ "'SELECT k FROM s JOIN over_s USING (k)', window_rows => 5", qr/as a subquery/, "'SELECT k FROM s JOIN (TABLE s) v USING (k)', window_rows => 5" ],
	[
		"'SELECT to_jsonb(j) FROM (shops LEFT JOIN s ON k = shop) j'", qr/Write the join as a subquery/,
		"'SELECT to_jsonb(j) FROM (SELECT * FROM shops LEFT JOIN s ON k = shop) j'"
	],
	[
		"'SELECT (SELECT to_jsonb(j)) FROM shops LEFT JOIN (s JOIN items ON item = x) j ON k = shop'", qr/Write the join as a subquery/,
		"'SELECT (SELECT to_jsonb(j)) FROM shops LEFT JOIN (SELECT * FROM s JOIN items ON item = x) j ON k = shop'"
	],
	[
		"'SELECT to_jsonb(j), count(*) FROM (s JOIN shops ON k = shop) j GROUP BY j'", qr/Write the join as a subquery/,
		"'SELECT to_jsonb(j), count(*) FROM (SELECT * FROM s JOIN shops ON k = shop) j GROUP BY j'"
	],
	[ "'SELECT to_jsonb(u) FROM s JOIN (SELECT 1 AS k) t USING (k) AS u'", qr/use its columns/, "'SELECT u.k FROM s JOIN (SELECT 1 AS k) t USING (k) AS u'" ],
	[ "'SELECT sum(n) FROM hourly'", qr/plain groups that close.*CREATE VIEW/, "'SELECT sum(count) FROM plain_hours'" ],
	[ "'SELECT k FROM s FOR UPDATE'", qr/Leave the clause out/, "'SELECT k FROM s'" ],
	[ "'SELECT @{[ count_of(1 .. 33) ]}'", qr/several views/, "'SELECT @{[ count_of(1 .. 32) ]}'" ]);

for my $case (@hints)
{
	my ($refused, $hint, $accepted) = @$case;

	like(try_sql("SELECT dsqos.create_view('v', $refused)"), qr/ERROR.*HINT:.*$hint/s, 'refused: ' . substr $refused, 0, 60);
	unlike(try_sql("SELECT dsqos.create_view('v', $accepted); TABLE v; DROP VIEW v"), qr/ERROR/, 'its hint works');
}
like(try_sql("SELECT dsqos.create_view('v', 'WITH r AS (SELECT k, random() FROM s) SELECT count(*) FROM (TABLE r UNION TABLE r) u')"),
	qr/HINT:  Have an action write/, 'refused: a volatile WITH query that is used twice');
unlike(try_sql(<<~'SQL'), qr/ERROR/, 'its hint works');
	SELECT dsqos.create_stream('r', 'k int, draw float8');
	SELECT dsqos.create_action('draw', 'INSERT INTO r SELECT k, random() FROM s');
	SELECT dsqos.create_view('drawn', 'SELECT count(*) FROM (TABLE r UNION TABLE r) u');
	SQL
like(try_sql("SELECT dsqos.create_change_stream('changed', 'counts')"), qr/several stored parts/, 'no change stream');

sql(<<~"SQL");
	SELECT dsqos.create_view('was_join', 'SELECT k FROM s JOIN o USING (k)', window_time => '1 h');
	SELECT dsqos.alter_query('was_join', '$ABOVE', results => 'reset');
	INSERT INTO s VALUES (1, 1), (2, 9);
	SELECT dsqos.flush();
	SQL
is(sql('TABLE was_join'), 2, 'a join can become a view of parts');

# A view is given the first layout while the catalog has no column to record another.
for my $select (
	'SELECT k, count(*) FROM s GROUP BY ROLLUP (k)',
	'SELECT k, count(*), mode() WITHIN GROUP (ORDER BY x) FROM s GROUP BY k',
	'SELECT k, count(*), jsonb_agg(x) FROM s GROUP BY k',
	'SELECT k, count(*), (SELECT count(*) FROM o) AS others FROM s GROUP BY k')
{
	sql(<<~'SQL');
		BEGIN;
		ALTER TABLE dsqos.query RENAME layout TO unknown;
		SELECT dsqos.create_view('old', 'SELECT k, count(*) FROM s GROUP BY k');
		ALTER TABLE dsqos.query RENAME unknown TO layout;
		UPDATE dsqos.query SET layout = 1 WHERE view = 'old'::regclass;
		COMMIT;
		SQL
	like(try_sql("SELECT dsqos.alter_query('old', '$select')"), qr/HINT:.*results => 'reset'/, "the first layout refuses $select");
	unlike(try_sql("SELECT dsqos.alter_query('old', '$select', results => 'reset'); DROP VIEW old"), qr/ERROR/, 'its hint works');
}

done_testing();
