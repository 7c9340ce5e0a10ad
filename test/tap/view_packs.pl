# Groups over a window of rows are stored in packs.  Each view must equal its SELECT over the last
# rows of a plain table, and a twin that is stored row by row.  DSQOS_SEED chooses other rows.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node sql differences);
use Streams qw(create_costly);

my $COLUMNS = 'id int, k int, name text, small int2, big int8, f float8, r float4, n numeric, ok bool, at timestamptz';
my $seed = $ENV{DSQOS_SEED} // 1;
srand $seed;
note "seed $seed";

my $node = start_node('main', conf => 'jit = off');

# The floats are whole, so their sums are the same in any order.  Packs do not take max(text).
my $UNPACKED = 'max(name)';
my %views = (
	mean => [ 700, 'SELECT avg(f) AS a %U FROM %S' ],
	one => [ 1, 'SELECT sum(id), count(*) %U FROM %S' ],
	counts => [ 900, 'SELECT count(*) AS a, count(name) AS b, count(s) AS c, count(f) FILTER (WHERE ok) AS d %U FROM %S' ],
	integers => [ 333, 'SELECT sum(small) AS a, avg(small) AS b, sum(big) AS c, var_samp(big) AS d, bit_xor(k) AS e, min(small) AS f %U FROM %S' ],
	floats => [ 150, 'SELECT k, sum(f) AS a, sum(r) AS b, min(f)::text AS c, max(r)::text AS d %U FROM %S GROUP BY k' ],
	numerics => [ 400, 'SELECT ok, sum(n)::text AS a, avg(n)::text AS b, max(n)::text AS c %U FROM %S GROUP BY ok' ],
	others => [ 500, 'SELECT name, k, bool_and(ok), min(at) AS a, max(at::date) AS b %U FROM %S GROUP BY name, k' ],
	rare => [ 600, 'SELECT count(*), sum(100 / k) FILTER (WHERE k <> 0) %U FROM %S WHERE id % 97 = 0' ],
	spelled => [ 500, 'SELECT n::text AS n, count(*) %U FROM %S GROUP BY s.n' ],
	many => [ 1000, 'SELECT id / 2 AS pair, sum(k) %U FROM %S GROUP BY 1' ],
	keys => [ 20, 'SELECT k %U FROM %S GROUP BY k' ],
	rolled => [ 450, 'SELECT k, ok, sum(id) %U FROM %S GROUP BY ROLLUP (k, ok)' ],
	joined => [ 350, 'SELECT tag, count(*), sum(id) %U FROM %S JOIN tags USING (k) GROUP BY tag' ],
	multiplied => [ 250, 'SELECT count(*), sum(i) %U FROM %S, generate_series(1, k) i' ]);

sub select_of
{
	my ($name, $source, $extra) = @_;

	return $views{$name}[1] =~ s/%S/$source s/r =~ s/%U/$extra ? ", $extra AS extra" : ''/er;
}

sub last_rows
{
	my ($count) = @_;

	return "(SELECT * FROM (TABLE history ORDER BY id DESC LIMIT $count) l ORDER BY id)";
}

sub feed
{
	my ($database, @sizes) = @_;

	sql(join('', "SELECT setseed(@{[ rand ]});", map { <<~"SQL" } @sizes), $database);
		WITH new AS (
			INSERT INTO history
			SELECT i, nullif(floor(random() * 6), 5), (ARRAY['a', 'b', repeat('c', 3000)])[1 + floor(random() * 4)],
			       nullif(floor(random() * 65536) - 32768, 0), (random() - 0.5) * 1.8e19,
			       CASE WHEN random() < 0.001 THEN ('{NaN,Infinity,-Infinity}'::float8[])[1 + floor(random() * 3)]
			            WHEN random() < 0.9 THEN round(random() * 9 - 0.4) END,
			       round(random() * -9 + 0.4),
			       CASE WHEN random() < 0.001 THEN 'NaN' ELSE ('{1,1.0,1.00,-7.125,-1e40}'::numeric[])[1 + floor(random() * 6)] END,
			       ('{t,f}'::bool[])[1 + floor(random() * 3)], '1990-01-01'::timestamptz + random() * interval '9000 days'
			FROM (SELECT count(*)::int FROM history) h (n), generate_series(n + 1, n + $_) i RETURNING *)
		INSERT INTO s TABLE new;
		SELECT dsqos.flush();
		SQL
	return;
}

sub wrong_views
{
	my ($database) = @_;
	my @checks;

	for my $name (sort keys %views)
	{
		my $rows = last_rows($views{$name}[0]);

		# Which of two equal values plain SQL shows depends on its plan, unless it hashes.
		push @checks, map { "SELECT '$_->[0]' WHERE (@{[ differences(qq{TABLE $_->[0]}, $_->[1]) ]}) > 0" }
		  [ "v_$name", select_of($name, $rows) ], [ "twin_$name", select_of($name, $rows, $UNPACKED) ];
	}
	return sql(join(";\n", 'SET enable_sort = off', @checks, 'SELECT message FROM dsqos_dead_letters LIMIT 1'), $database);
}

sub stored
{
	my ($view, $what) = @_;
	my $id = sql("SELECT id FROM dsqos.query WHERE view = '$view'::regclass");

	return sql("SELECT $what FROM dsqos_store.query_${id}_results WHERE part = 0");
}

sql(<<~"SQL" . join '', map { <<~"VIEWS" } sort keys %views);
	SELECT dsqos.create_stream('s', '$COLUMNS', batch_timeout => '1 min');
	CREATE TABLE history ($COLUMNS);
	CREATE TABLE tags AS SELECT i % 4 AS k, i % 3 AS tag FROM generate_series(1, 6) i;
	SQL
	SELECT dsqos.create_view('v_$_', \$\$@{[ select_of($_, 's') ]}\$\$, window_rows => $views{$_}[0]);
	SELECT dsqos.create_view('twin_$_', \$\$@{[ select_of($_, 's', $UNPACKED) ]}\$\$, window_rows => $views{$_}[0]);
	VIEWS

for my $sizes ([], [ 1, 2, 1 ], [1200], [ 1, 1, 3 ], map { [ map { 1 + int(rand()**3 * 400) } 1 .. 3 ] } 1 .. 4)
{
	feed('postgres', @$sizes);
	is(wrong_views(), '', "the views are right after batches of (@$sizes) rows");
}
is(stored('twin_mean', 'count(*), count(pack)'), '700|0', 'a twin stores each row');
cmp_ok(stored('v_mean', 'count(*)'), '<', 100, 'a packed view stores far fewer');

$views{$_}[0] = int($views{$_}[0] * 0.7) + 1 for keys %views;
sql(join '', map { "SELECT dsqos.alter_query(v || '_$_', window_rows => $views{$_}[0]) FROM unnest('{v,twin}'::text[]) v;" } keys %views);
is(wrong_views(), '', 'a narrower window cuts into packs');

my $dump = $node->basedir . '/dump';
sql('CREATE DATABASE restored');
$node->command_ok([ qw(pg_dump -Fc -f), $dump, 'postgres' ], 'dump');
$node->command_ok([ qw(pg_restore -d restored), $dump ], 'restore');
feed('restored', 30, 5);
is(wrong_views('restored'), '', 'restored packs go on sliding');

sub add_numbers
{
	my ($first, $last) = @_;

	return "INSERT INTO t SELECT i % 2, i FROM generate_series($first, $last) i; SELECT dsqos.flush();";
}

sub alter_to
{
	my ($outputs) = @_;

	return "SELECT dsqos.alter_query('changing', 'SELECT k, $outputs FROM t GROUP BY k');";
}

sql(<<~"SQL");
	SELECT dsqos.create_stream('t', 'k int, v int');
	SELECT dsqos.create_view('changing', 'SELECT k, sum(v), min(v) FROM t GROUP BY k', window_rows => 100);
	@{[ add_numbers(1, 100) ]}
	SQL
is(sql(alter_to('count(*), min(v), sum(v)') . add_numbers(101, 110) . 'TABLE changing ORDER BY k'),
	sql('SELECT i % 2, count(*) FILTER (WHERE i > 100), min(i), sum(i) FROM generate_series(11, 110) i GROUP BY 1 ORDER BY 1'),
	'aggregates trade places, and an added one has only the rows since');
is( sql(alter_to('count(DISTINCT v) AS d, max(v::text), count(*), min(v), sum(v)') . add_numbers(111, 120) . 'TABLE changing ORDER BY k'),
	sql(<<~'SQL'), 'old packs slide out of a view that no longer makes any');
	SELECT i % 2, count(*) FILTER (WHERE i > 110), max(i), count(*) FILTER (WHERE i > 100), min(i), sum(i)
	FROM generate_series(21, 120) i GROUP BY 1 ORDER BY 1
	SQL

is(sql(<<~"SQL"), '1|' . sql('SELECT sum(i) FROM generate_series(11, 99, 2) i'), 'DELETE takes the packs of a group');
	SELECT dsqos.create_view('sums', 'SELECT k, sum(v) FROM t GROUP BY k', window_rows => 100);
	@{[ add_numbers(1, 100) ]}
	DELETE FROM sums WHERE k = 0;
	INSERT INTO t SELECT 2, 0 FROM generate_series(1, 10); SELECT dsqos.flush();
	SELECT * FROM sums WHERE k < 2
	SQL
is(sql("SELECT complete FROM dsqos.erase('t', 'k', '1') WHERE place = 'view sums'; TABLE sums"), "t\n2|0", 'so does erase');
is(stored('v_counts', q{count(*) FILTER (WHERE position('ccc' IN pack) > 0), count(pack) > 0}), '0|t', 'count() stores no values');

is(sql(<<~"SQL"), sql('SELECT 100, min(i) FROM generate_series(21, 121) i WHERE i <> 105'), 'a row that fails takes no place');
	SELECT dsqos.create_view('failing', 'SELECT count(1 / (v - 105)), min(v) FROM t', window_rows => 101);
	@{[ add_numbers(1, 100), add_numbers(101, 121) ]}
	SELECT dsqos.alter_query('failing', window_rows => 100);
	TABLE failing
	SQL

# Without its first row, the sum overflows.  That is the reader's error, and it passes.
sql(<<~'SQL');
	SELECT dsqos.create_stream('huge', 'f float8');
	SELECT dsqos.create_view('total', 'SELECT sum(f) FROM huge', window_rows => 3);
	INSERT INTO huge VALUES (-1e308), (1e308), (1e308); SELECT dsqos.flush();
	INSERT INTO huge VALUES (1); SELECT dsqos.flush();
	SQL
like(($node->psql('postgres', 'TABLE total'))[2], qr/overflow/, 'a window overflows as its SELECT would');
is(sql('INSERT INTO huge VALUES (2), (3); SELECT dsqos.flush(); TABLE total'), 6, 'and recovers');

sql("SELECT dsqos.create_stream('wide', 'k int')");
is(sql(<<~'SQL'), '6000|12000|6000', 'a batch may have more keys than the open packs hold');
	SELECT dsqos.create_view('long_keys', $$SELECT repeat('x', 1500) || k AS k, count(*), sum(k) FROM wide GROUP BY 1$$,
	                         window_rows => 12000);
	INSERT INTO wide SELECT i % 6000 FROM generate_series(1, 12000) i; SELECT dsqos.flush();
	SELECT count(*), sum(count), count(*) FILTER (WHERE sum = 2 * ltrim(k, 'x')::int) FROM long_keys
	SQL

create_costly($node);
sql("SELECT dsqos.create_stream('flood', 'k int', deadline => '100 ms', max_loss => 0.75)");
is(sql(<<~'SQL'), 't|t', 'shed rows count, and the others keep their weights');
	SELECT dsqos.create_view('weighed', 'SELECT count(*), sum(dsqos.weight()::numeric) FROM flood', window_rows => 1000);
	SELECT dsqos.create_view('all_rows', 'SELECT k, dsqos.weight() FROM flood WHERE costly(k) > 0');
	INSERT INTO flood SELECT generate_series(1, 100); SELECT dsqos.flush();
	INSERT INTO flood SELECT generate_series(101, 300); SELECT dsqos.flush();
	INSERT INTO flood SELECT generate_series(301, 4000); SELECT dsqos.flush();
	SELECT count < 1000, (count, sum) = (SELECT count(*), sum(weight::numeric) FROM all_rows WHERE k > 3000) FROM weighed
	SQL

done_testing();
