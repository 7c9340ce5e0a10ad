# Windows that bundle a key's rows together give what the same SQL gives over tables.
use strict;
use warnings;

use Dsqos qw(start_node use_node sql differences wait_for);
use Test::More;

my $CONF = "timezone = 'UTC'\ndsqos.admission = off\njit = off";
my $node = start_node('main', conf => $CONF);
my $COLUMNS = 'id int, k int, tag text, amount numeric, ratio float8, mood mood, at timestamptz';

# For each shape, its output, its FROM, and the reads whose times must be near each other.
my %shapes = (
	pair => [ 'a.id, a.tag, a.amount::text, a.ratio::text, b.mood, b.id AS other', 'a JOIN b USING (k)', qw(a b) ],
	by_text => [ 'a.id, a.k, b.id AS other', 'a JOIN b ON lower(a.tag) = b.tag AND a.mood = b.mood', qw(a b) ],
	by_number => [ 'a.amount::text, b.amount::text AS other', 'a JOIN b USING (amount, k)', qw(a b) ],
	self => [ 'x.id, y.id AS other', 'a x JOIN a y ON x.k = y.k AND x.mood <= y.mood', qw(x y) ],
	three => [
		'x.id, b.id AS second, y.id AS third',
		'a x JOIN b ON b.k = x.k AND b.id % 9 = 0 JOIN a y ON y.mood = b.mood AND y.id % 9 = 0',
		qw(x b y)
	],
	loose => [
		'x.id, b.id AS second, y.id AS third',
		'a x JOIN b ON b.k = x.k AND b.id % 9 = 0 JOIN a y ON y.k < b.k AND y.id % 19 = 0',
		qw(x b y)
	]);

sub expected
{
	my ($name) = @_;
	my ($output, $from, @reads) = @{ $shapes{$name} };
	my $times = join ', ', map { "$_.at" } @reads;

	return "WITH a AS (TABLE sent_a), b AS (TABLE sent_b) SELECT $output FROM $from "
	  . "WHERE greatest($times) - least($times) <= '40 s'";
}

sub compare
{
	my ($when) = @_;

	sql('SELECT dsqos.flush()');
	is(sql(differences("TABLE $_", expected($_))), 0, "$_ $when") for sort keys %shapes;
	return;
}

my $round = 0;

# Rows come out of order.  Whole seconds put many pairs exactly at the window's edge.
sub send_rows
{
	for my $stream (qw(a b b a))
	{
		$round++;
		sql(<<~"SQL");
			SELECT setseed($round / 1000.0);
			WITH new AS (
			    INSERT INTO sent_$stream
			    SELECT $round * 1000 + i, nullif((random() ^ 3 * 12)::int, 5),
			           CASE WHEN i % 50 = 0 THEN repeat(md5(i::text), 400)
			                ELSE (ARRAY['ann', 'Ann', 'bo', '', '{"}', NULL])[1 + floor(random() * 6)] END,
			           (ARRAY[1.0, 1.00, 'NaN', NULL])[1 + floor(random() * 4)],
			           (ARRAY[0, '-0', 'NaN', NULL]::float8[])[1 + floor(random() * 4)],
			           (enum_range(NULL::mood))[1 + floor(random() * 4)],
			           timestamptz '2020-01-01' + ($round * 12 + floor(random() * 25)) * interval '1 s'
			    FROM generate_series(1, 100) i RETURNING *)
			INSERT INTO $stream TABLE new
			SQL
	}
	return;
}

sql(<<~"SQL");
	CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
	CREATE TABLE sent_a ($COLUMNS);
	CREATE TABLE sent_b ($COLUMNS);
	SELECT dsqos.create_stream(name, '$COLUMNS', event_time => 'at', watermark => 'data', grace => '30 s')
	FROM unnest('{a,b}'::text[]) name
	SQL
my %windows;
for my $name (sort keys %shapes)
{
	sql("SELECT dsqos.create_view('$name', 'SELECT $shapes{$name}[0] FROM $shapes{$name}[1]', window_time => '40 s')");
	$windows{$name} = sql(q{SELECT format('dsqos_store.query_%s_window_0_0', max(id)) FROM dsqos.query});
}

sub stored_bundles
{
	my ($name) = @_;

	return sql("SELECT count(each_position) FROM $windows{$name}");
}

send_rows();
compare('as rows arrive');
cmp_ok(stored_bundles($_), '>', 0, "$_ has bundles") for sort keys %shapes;

sql("SELECT dsqos.pause('b')");
send_rows() for 1 .. 2;
sql("SELECT dsqos.flush('a'), dsqos.resume('b')");
compare('after one stream was far behind');

sql("SELECT dsqos.alter_query('pair', window_time => '40 s')");
is(stored_bundles('pair'), 0, 'alter_query takes bundles apart');
send_rows();
compare('over plain rows and bundles');

my $bo = "SELECT count(*) FROM $windows{pair} WHERE value_3 = 'bo' OR 'bo' = ANY (each_value_3)";
cmp_ok(sql("$bo AND each_value_3 IS NOT NULL"), '>', 0, 'a value shares bundles with others');
sql(<<~'SQL');
	BEGIN;
	SELECT FROM dsqos.erase('a', 'tag', 'ann');
	ROLLBACK;
	SELECT FROM dsqos.erase('a', 'tag', 'bo');
	DELETE FROM sent_a WHERE tag = 'bo'
	SQL
is(sql($bo), 0, 'and is erased from them');

# The other views do not show the tag, and so keep their results.
sql("SELECT dsqos.drop_query('$_')") for grep { $_ ne 'pair' } keys %shapes;
%shapes = (pair => $shapes{pair});

my $dump = $node->basedir . '/dump.sql';
$node->command_ok([ 'pg_dump', '-f', $dump, 'postgres' ], 'bundles are dumped');
my $restored = start_node('restored', conf => $CONF, extension => 0);
$restored->command_ok([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', $dump, 'postgres' ], 'and restored');
$node->stop;
use_node($restored);
send_rows();
compare('after an erasure and a restore');

sql("SELECT dsqos.advance_watermark(name, '2021-01-01') FROM unnest('{a,b}'::regclass[]) name");
wait_for($restored, "SELECT count(*) FROM $windows{pair}", 0);
pass('bundles are trimmed');

sql(<<~'SQL');
	SELECT dsqos.create_stream('c', 'k int, n int, pad text'), dsqos.create_stream('d', 'k int, n int');
	SELECT dsqos.create_view('hot', 'SELECT count(*), sum(c.n * d.n), sum(length(pad)) AS padding FROM c JOIN d USING (k)',
	    window_rows => 30000);
	INSERT INTO c SELECT 1, i, md5(i::text) || repeat('x', 168) FROM generate_series(1, 40000) i;
	INSERT INTO d VALUES (1, 1), (2, 1), (1, 2);
	SELECT dsqos.flush()
	SQL
is( sql('TABLE hot'),
	sql('SELECT 2 * count(*), 3 * sum(i), 400 * count(*) FROM generate_series(10001, 40000) i'),
	'a key with more rows than a search remembers meets just those in a window of rows');

sql(<<~'SQL');
	SELECT dsqos.drop_query('hot');
	CREATE TABLE totals (k int, n int);
	INSERT INTO totals VALUES (1, 0);
	SELECT dsqos.create_action('note', 'INSERT INTO totals SELECT -k, c.n FROM c JOIN d USING (k)', window_time => '1 h');
	INSERT INTO c SELECT 1, generate_series(1, 20);
	SELECT dsqos.flush();
	SELECT dsqos.alter_query('note', 'UPDATE totals t SET n = c.n FROM c JOIN d USING (k) WHERE t.k = c.k AND c.n = 7');
	INSERT INTO c SELECT 1, generate_series(21, 40);
	INSERT INTO d VALUES (1, 1);
	SELECT dsqos.flush()
	SQL
is(sql('TABLE totals'), '1|7', 'a join that becomes an UPDATE keeps its rows, without bundles');

sql(<<~'SQL');
	SELECT dsqos.drop_query('note');
	SELECT dsqos.create_view('met', 'SELECT count(*) FROM c JOIN d ON c.k = d.k AND c.n % 2 = d.n WHERE c.n > 10',
	    window_time => '1 h');
	INSERT INTO c SELECT 1, generate_series(1, 20);
	SELECT dsqos.flush();
	SELECT format('dsqos_store.query_%s_window_0_0', max(id)) AS stored FROM dsqos.query \gset
	CREATE INDEX ON :stored (cardinality(each_position));
	CREATE INDEX ON :stored ((each_value_2 IS NULL), (each_value_3 IS NULL));
	CREATE INDEX ON :stored ((value_2 % 2), arrival_time) WHERE value_2 > 10;
	INSERT INTO c SELECT 1, generate_series(21, 40);
	INSERT INTO d VALUES (1, 0);
	SELECT dsqos.flush()
	SQL
is( sql('TABLE met'),
	sql('SELECT count(*) FROM generate_series(11, 40) n WHERE n % 2 = 0'),
	"indexes that a user adds to a window change no result");

sql(<<~'SQL');
	SELECT dsqos.drop_query('met');
	CREATE VIEW padded AS SELECT k, n, 0 AS size FROM c;
	SELECT dsqos.create_action('copy', 'INSERT INTO totals SELECT p.n, size FROM padded p JOIN d USING (k)',
	    window_time => '1 h');
	INSERT INTO c SELECT 1, generate_series(1, 20);
	SELECT dsqos.flush();
	CREATE OR REPLACE VIEW padded AS SELECT k, n, length(pad) AS size FROM c
	SQL
my $erase = q{SELECT erased, complete FROM dsqos.erase('c', 'n', '7') WHERE place ~ 'windows of .*copy'};
is(sql($erase), '0|f', 'an erasure reports a window whose view has been replaced, and takes none of its rows');
sql('CREATE OR REPLACE VIEW padded AS SELECT k, n, 0 AS size FROM c');
is(sql($erase), '1|t', 'it takes the row once the window fits again');

done_testing();
