# Aggregates that have no partial state, and grouping sets, with the stream as the fact table of a
# small star schema.  Each view must equal its SELECT over a table of the same rows.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql differences wait_for);
use Operator qw(error_of);

my $node = start_node('main', conf => "timezone = 'UTC'\njit = off\nclient_min_messages = error\n");
my $columns = 'id int, shop int, item int, amount numeric, size size, note json, tags int[], at timestamptz';

sql(<<~"SQL");
	CREATE TYPE size AS ENUM ('S', 'M', 'L');
	CREATE TABLE shops (shop int PRIMARY KEY, town text, region text);
	INSERT INTO shops VALUES (0, 'Ayr', 'north'), (1, 'Bath', 'south'), (2, 'Hove', 'south'), (3, NULL, NULL);
	CREATE TABLE items AS SELECT item, 'kind ' || item % 2 AS kind FROM generate_series(0, 3) item;
	CREATE TABLE sold ($columns);
	CREATE SEQUENCE id;
	CREATE FUNCTION append(text, int) RETURNS text RETURN right(concat(\$1, '/', \$2), 40);
	CREATE AGGREGATE trail(int) (stype = text, sfunc = append);
	SELECT dsqos.create_stream('sales', '$columns', event_time => 'at', grace => '1 h', watermark => 'data');
	SQL

my $star = '%S JOIN shops USING (shop) JOIN items USING (item)';
my $median = 'percentile_cont(0.5) WITHIN GROUP (ORDER BY amount)';
my $minute = q{date_trunc('minute', at)};

# Over the table, "%O" is ORDER BY id.  The view must keep that order unasked.
my %selects = (
	percentiles => "SELECT region, kind, count(*), count(DISTINCT item) AS items, $median AS median,
		percentile_disc(ARRAY[0.1, 0.9]) WITHIN GROUP (ORDER BY amount) AS ends,
		mode() WITHIN GROUP (ORDER BY size) FILTER (WHERE amount > 20) FROM $star GROUP BY 1, 2",
	by_its_key => 'SELECT shop, percentile_cont(shop / 4.0) WITHIN GROUP (ORDER BY amount),
		rank(shop * 10) WITHIN GROUP (ORDER BY amount) FROM %S GROUP BY shop',
	documents => "SELECT town, json_agg(note %O)::text AS notes, jsonb_object_agg(kind, amount %O) AS latest,
		json_object_agg('id', id %O)::text AS ids FROM $star GROUP BY town",
	whole_rows => 'SELECT jsonb_agg(s %O) FROM %S s WHERE id % 9 = 0',
	named_rows => 'SELECT jsonb_agg(i %O) AS items, jsonb_agg(ROW(id, ROW(size)) %O) AS pairs FROM %S s
		LEFT JOIN (SELECT item, upper(kind) AS "Kind" FROM items) i ON i.item = s.item + 2',
	# From 18, the server's parser spells out the join's row, which then cannot be dumped.
	joined_rows => 'SELECT jsonb_agg(j %O) FROM ('
	  . (sql('SHOW server_version_num') >= 180000 ? 'SELECT * FROM ' : '')
	  . '%S s JOIN items USING (item)) j',
	empty_key => 'SELECT count(*) FROM %S GROUP BY ARRAY[ROW()]',
	ordered => "SELECT kind, array_agg(size ORDER BY amount DESC, id), string_agg(town, ', ' %O), trail(id %O)
		FROM $star GROUP BY kind HAVING $median > 0",
	repeats => 'SELECT shop, array_agg(tag ORDER BY tag) FROM %S, unnest(tags) tag GROUP BY shop',
	ends => 'SELECT shop, dsqos.first(size, at %O), dsqos.last(size, at %O) FROM %S GROUP BY shop',
	arrays_of_rows => 'SELECT count(*), to_jsonb(ARRAY[(shop, size)]) FROM %S GROUP BY ARRAY[(shop, size)]',
	row_values => 'SELECT to_jsonb(pair) FROM (SELECT DISTINCT (shop, size) AS pair FROM %S) d',
	sorted_by_row => 'SELECT id FROM %S ORDER BY (size, id) DESC LIMIT 5',
	sets_and_ranks => 'SELECT id, unnest(tags), rank() OVER (PARTITION BY shop ORDER BY amount) FROM %S',
	rolled_up => "SELECT region, town, GROUPING(region, town), sum(amount), avg(amount), $median,
		count(DISTINCT item), array_agg(id %O) FROM $star GROUP BY ROLLUP (region, town)",
	cubed => "SELECT region, kind, size, count(*) FROM $star GROUP BY CUBE (region, (kind, size))
		HAVING GROUPING(region) = 1 OR sum(amount) > 100 ORDER BY GROUPING(kind), 1, 2, 3 LIMIT 12",
	only_keys => 'SELECT shop, item, 7 AS seven FROM %S GROUP BY GROUPING SETS (shop, (item, seven), ())',
	only_total => 'SELECT count(*), (SELECT 1) AS one FROM %S GROUP BY ()',
	inner_grouping => 'SELECT shop, (SELECT max(item) + GROUPING(s.shop) FROM items) FROM %S s GROUP BY CUBE (shop)');

sub over_stream
{
	my ($select) = @_;
	return $select =~ s/%S/sales/gr =~ s/ %O//gr;
}

sub over_table
{
	my ($select, $table) = @_;
	return $select =~ s/%S/$table/gr =~ s/%O/ORDER BY id/gr;
}

sub create_view
{
	my ($name, $select, $options) = @_;
	return "SELECT dsqos.create_view('$name', \$\$@{[ over_stream($select) ]}\$\$" . ($options ? ", $options);" : ');');
}

sub is_right
{
	my ($name, $select, $when, $table, $database) = @_;
	return is(sql(differences("TABLE $name", over_table($select, $table // 'sold')), $database // 'postgres'),
		0, "$name $when");
}

# The rows of a call fall in three bursts within ten minutes, in no order of time.
sub sell
{
	my ($hour, $count, $database) = @_;

	sql(<<~"SQL", $database // 'postgres');
		SELECT setseed($hour / 100.0 + $count / 1000.0);
		WITH new AS (
		    INSERT INTO sold SELECT nextval('id'), random() * 3, random() * 3, nullif((random() * 50)::int, 7),
		        (enum_range(NULL::size))[random() * 3], json_build_object('n', n), ARRAY[n % 2, 1, 1],
		        timestamptz '2030-01-01' + $hour * interval '1 h'
		            + (random() * 2)::int * interval '4 min' + (random() * 200)::int * interval '1 s'
		    FROM generate_series(1, $count) n RETURNING *)
		INSERT INTO sales TABLE new;
		SELECT dsqos.flush();
		SQL
	return;
}

sub stored_rows
{
	my ($name, $condition) = @_;
	my $id = sql("SELECT id FROM dsqos.query WHERE view = '$name'::regclass");

	return "(SELECT count(*) FROM dsqos_store.query_${id}_results WHERE @{[ $condition // 'true' ]})";
}

my $per_minute = "SELECT $minute AS minute, $median, array_agg(id %O) AS ids FROM %S GROUP BY 1";
my $per_shop = "SELECT shop, $median, array_agg(id %O) AS ids FROM %S GROUP BY shop";
my $closed_sets = "SELECT $minute AS minute, shop, count(DISTINCT item) FROM %S GROUP BY ROLLUP (1, 2)";
my $visits = "SELECT shop, min(at), $median, array_agg(id %O) AS ids FROM %S GROUP BY shop";
my $freed = "SELECT $minute AS minute, $median, count(DISTINCT item), dsqos.last(size, at %O),
	mode() WITHIN GROUP (ORDER BY size::text) FILTER (WHERE shop = 1) FROM %S GROUP BY 1";
my $freed_visits = "SELECT shop, min(at), $median FROM %S GROUP BY shop";
my $closing = q{close_column => 'minute', close_after => '1 min'};

sql(join '', map { create_view($_, $selects{$_}) } sort keys %selects);
sql(    create_view('last_rows', $per_shop, 'window_rows => 25')
	  . create_view('last_hours',  $per_shop,    q{window_time => '2 h'})
	  . create_view('retained',    $per_minute,  q{retain => '2 h', retain_column => 'minute'})
	  . create_view('closing',     $per_minute,  $closing)
	  . create_view('freed', $freed, $closing)
	  . create_view('freed_visits', $freed_visits, q{session_gap => '30 s'})
	  . create_view('closed_sets', $closed_sets, $closing)
	  . create_view('visits',      $visits,      q{session_gap => '30 s'})
	  . <<~'SQL');
	SELECT dsqos.create_change_stream('minutes', 'closing');
	SELECT dsqos.create_change_stream('freed_minutes', 'freed', '{close}');
	CREATE TABLE finals (LIKE freed);
	SELECT dsqos.create_action('finalist',
	    'INSERT INTO finals SELECT minute, percentile_cont, count, last, mode FROM freed_minutes');
	CREATE TABLE log (LIKE closing, change text, previous int[]);
	SELECT dsqos.create_action('logger',
	    'INSERT INTO log SELECT minute, percentile_cont, ids, dsqos_change, (dsqos_previous).ids FROM minutes');
	SQL

is_right($_, $selects{$_}, 'before any row') for qw(empty_key whole_rows rolled_up only_keys only_total);
sell(0, $_) for 1, 40, 7, 30;
sell(6, $_) for 20, 31;
is_right($_, $selects{$_}, 'equals its SELECT') for sort keys %selects;
is( sql('SELECT ' . stored_rows('percentiles')),
	sql('SELECT count(*) + sum(count) FROM percentiles'),
	'one stored row serves all the aggregates of a stream row');
is( sql('SELECT ' . stored_rows('cubed')),
	sql("SELECT count(DISTINCT (region, kind, size)) FROM @{[ over_table($star, 'sold') ]}"),
	'only the finest groups of a cube are stored');

my $recent = q{(SELECT * FROM sold WHERE at >= '2030-01-01 06:00') r};

is_right('last_rows',  $per_shop, 'slides by rows', '(TABLE sold ORDER BY id DESC LIMIT 25) r');
is_right('last_hours', $per_shop, 'slides by time', $recent);
wait_for($node, "SELECT @{[ stored_rows('retained') ]} = count(*) + count(DISTINCT $minute) FROM $recent");
is_right('retained', $per_minute, 'has lost the old groups and their rows', $recent);

wait_for($node, "SELECT count(*) = (SELECT count(DISTINCT $minute) FROM sold WHERE at < '2030-01-01 01:00')
	FROM log WHERE change = 'close'");
sql(q{CREATE VIEW closes AS SELECT minute, percentile_cont, ids FROM log WHERE change = 'close'});
is_right('closes', $per_minute, 'are the final groups',
	q{(SELECT * FROM sold WHERE at < '2030-01-01 01:00') r});
is(sql(q{SELECT bool_and(previous = ids[:cardinality(previous)] AND previous <> ids) FROM log WHERE change = 'update'}),
	't', 'an update shows the group before and after its new rows');
is_right('closing',     $per_minute,  'still shows closed groups');
is_right('closed_sets', $closed_sets, 'counts distinct values across closed groups');

my $sessions = q{(
	SELECT *, count(*) FILTER (WHERE starts) OVER (PARTITION BY shop ORDER BY at) AS visit
	FROM (SELECT *, at - lag(at) OVER (PARTITION BY shop ORDER BY at) >= '30 s' AS starts FROM sold) s) v};

is_right('visits', "$visits, visit", 'has the rows of each session', $sessions);

wait_for($node, "SELECT count(*) = (SELECT count(*) FROM freed WHERE minute < '2030-01-01 01:00') FROM finals");
is( sql('SELECT ' . stored_rows('freed', 'input_5 IS NOT NULL')),
	sql("SELECT count(amount) FROM $recent"),
	'only open groups have inputs');

# A closed session is left with its own row and that of its results.
wait_for($node, "SELECT @{[ stored_rows('freed_visits') ]} = (SELECT count(*) FROM $recent) + count(*)
	+ count(*) FILTER (WHERE min < '2030-01-01 01:00') FROM freed_visits");
is_right('freed', $freed, 'is right once closing has freed its rows');
is_right('finals', $freed, 'are its closed groups', q{(SELECT * FROM sold WHERE at < '2030-01-01 01:00') r});
is_right('freed_visits', "$freed_visits, visit", 'is right once closing has freed its rows', $sessions);

like(
	error_of($node, q{SELECT dsqos.create_change_stream('c', 'only_keys')}),
	qr/GROUPING SETS/, 'totals have no change stream');
like(
	error_of($node, create_view('v', $selects{only_keys}, q{session_gap => '1 min'})),
	qr/both session_gap and GROUPING SETS/, 'nor sessions');
like(
	error_of($node, create_view('v', 'SELECT shop AS a, shop AS b FROM %S GROUP BY ROLLUP (1), ROLLUP (2)')),
	qr/two keys that are the same/, 'twin keys are refused');
like(
	error_of(
		$node, create_view(
			'v', 'SELECT rank(town) WITHIN GROUP (ORDER BY size::text)
			FROM %S s JOIN shops ON shops.shop = s.shop GROUP BY shops.shop')),
	qr/Add the column to GROUP BY/,
	'and so is a direct argument that is no key');

my $warned = sub {
	my ($name, $options, $select) = @_;
	my (undef, undef, $messages) =
	  $node->psql('postgres', 'SET client_min_messages = warning;' . create_view($name, $select // $per_shop, $options));
	return $messages;
};
like($warned->('unbounded'), qr/will grow with every row.*percentile_cont/s, 'storing rows is warned of');
is($warned->('bounded', 'window_rows => 5'), '', 'unless a window bounds it');

is($warned->('summed_up', q{session_gap => '1 min'}, $freed_visits), '', 'or closing frees them');

my $dump = $node->basedir . '/dump';

sql('CREATE DATABASE restored');
$node->command_ok([ qw(pg_dump -Fc -f), $dump, 'postgres' ], 'dump');
$node->command_ok([ qw(pg_restore -d restored), $dump ], 'restore');
sell(7, 20, 'restored');
is_right($_, $selects{$_}, 'after a restore', 'sold', 'restored') for sort keys %selects;
is_right('freed', $freed, 'after a restore', 'sold', 'restored');

my $last = sql('SELECT max(id) FROM sold');
my $wider = 'SELECT shop, mode() WITHIN GROUP (ORDER BY item) %F, dsqos.first(size, at %O), dsqos.last(size, at %O)
	FROM %S GROUP BY shop';

sql("SELECT dsqos.alter_query('ends', \$\$@{[ over_stream($wider =~ s/%F//r) ]}\$\$)");
sell(7, 20);
is_right('ends', $wider =~ s/%F/FILTER (WHERE id > $last)/r, 'keeps its rows when it gains an aggregate');

sql(<<~'SQL');
	SELECT dsqos.create_stream('a', 'k int, x int'), dsqos.create_stream('b', 'k int, y json');
	SELECT dsqos.create_view('pairs', 'SELECT k, json_agg(y ORDER BY x, y::text)::jsonb,
	    percentile_disc(1) WITHIN GROUP (ORDER BY dsqos.weight()) FROM a JOIN b USING (k) GROUP BY k',
	    window_rows => 10);
	INSERT INTO a VALUES (1, 2), (1, 1), (1, 1);
	INSERT INTO b VALUES (1, '5'), (1, '6'), (2, '7');
	SELECT dsqos.flush();
	SQL
is(sql('TABLE pairs'), '1|[5, 5, 6, 6, 5, 6]|1', 'a join of streams keeps pairs that are alike');

# Minute 0 is freed in several steps.  Minute 1 is too large to hold in memory.
sql(<<~'SQL');
	SELECT dsqos.create_stream('bulk', 'n int, note text, at timestamptz',
	    event_time => 'at', grace => '0', watermark => 'data');
	SELECT dsqos.create_view('bulky', $$
	    SELECT at, percentile_disc(0.5) WITHIN GROUP (ORDER BY n) AS median,
	           length(mode() WITHIN GROUP (ORDER BY note)) FROM bulk GROUP BY at$$,
	    close_column => 'at', close_after => '1 h');
	INSERT INTO bulk SELECT n, 'a', '2030-01-01 00:00' FROM generate_series(1, 30001) n;
	INSERT INTO bulk SELECT n, (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 32768) i),
	    '2030-01-01 00:01' FROM generate_series(1, 71) n;
	INSERT INTO bulk VALUES (1, 'b', '2030-01-01 00:02'), (1, 'c', '2030-01-02');
	SELECT dsqos.flush();
	SQL
wait_for($node, 'SELECT ' . stored_rows('bulky'), 2 + 72 + 2 + 2);
wait_for($node, 'SELECT ' . stored_rows('bulky', 'closes IS NOT NULL'), 1);
is(sql('SELECT median, length FROM bulky ORDER BY at'), "15001|1\n36|1048576\n1|1\n1|1", 'large groups close');

is(sql('SELECT min(message) FROM dsqos_dead_letters', $_), '', "no row has failed in $_") for qw(postgres restored);

done_testing();
