# dsqos's own scan and aggregate must give what the executor gives, to the letter.  Two databases
# get the same queries and rows, and one has dsqos.batch_operators off.  DSQOS_SEED chooses others.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node create_database sql differences);
use RandomViews qw(pick chance some);

my $VIEWS = 80;
my $seed = $ENV{DSQOS_SEED} // 1;
srand $seed;
note "seed $seed";

my $node = start_node('main', conf => "jit = off\nlog_min_messages = error");
my @databases = map { create_database($node, $_) } qw(own executor);
sql('ALTER DATABASE executor SET dsqos.batch_operators = off');
sql(q{SELECT count(pg_terminate_backend(pid, 60000)) FROM pg_stat_activity WHERE datname = 'executor'});
sql('CREATE ROLE tenant');

# The floats add up exactly in any order, in case the worker cuts the batches differently.
my @columns = (
	[ k => 'int', 0 .. 5, -1 ],
	[ h => 'smallint', -32768, 32767, 0, 1 ],
	[ i => 'int', -2147483648, 2147483647, 0, 1, 7 ],
	[ b => 'bigint', '-9223372036854775808', '9223372036854775807', 4294967296, 0, 1 ],
	[ ok => 'bool', qw(t f) ],
	[ x => 'float8', (qw(0 -0 1 -2.5 0.25)) x 20, qw(NaN Infinity -Infinity) ],
	[ z => 'float8', qw(0 -0) ],
	[ f => 'real', (qw(0 -0 1 -2.5)) x 20, qw(NaN Infinity) ],
	[ at => 'timestamptz', qw(1999-12-31 2030-01-01 2030-01-02 infinity -infinity) ],
	[ d => 'date', qw(1999-12-31 2030-01-01 infinity) ],
	[ w => 'float8', 1, 2, 4 ],
	[ n => 'numeric', (qw(1 1.0 1.00 -2.5 1e30)) x 20, 'NaN' ],
	[ t => 'text', '', 'a', 'A', 'b', 'long' x 2000 ],
	[ v => 'varchar(5)', qw(a b c) ],
	[ span => 'interval', '1 day', '24 h', '1 s' ],
	[ m => 'mood', qw(sad glad) ]);
my @keys = (qw(k k k h i b ok x z at d n v span m), 'left(t, 2)', 'k % 2', 'at::date', 'ARRAY[k]');
my @aggregates = (
	qw{count(*) count(x) count(t) bool_or(ok) bit_xor(i) sum(span) max(t) min(v) sum(n*2)},
	(map { ("min($_)", "max($_)") } qw(h i b x z f at d n span at::timestamp)),
	(map { ("sum($_)", "avg($_)") } qw(h i b x z f n)),
	'var_pop(i)', 'sum(dsqos.weight())', 'sum(x * dsqos.weight())', 'count(DISTINCT h)');
my @equalities = (
	(map { "k = $_" } 0 .. 3, 99, '2::bigint', '4294967297'), '1 = k', 'b = 1', 'h = 1', 'z = 0', q{z = '-0'},
	q{x = 'NaN'}, q{f = 1::float8}, q{t = 'a'}, q{t = 'A' COLLATE "C"}, q{t = repeat('long', 2000)},
	q{v = 'b'}, 'n = 1', q{span = '24 h'}, q{m = 'glad'}, q{d = '2030-01-01'::timestamp});
my @conditions = (@equalities, 'ok', 'k > 1', 'x IS NULL', 'k % 2 = 0', 'false', 'k <> ALL (SELECT 1)');

sub random_aggregate
{
	return 'sum(10 / k) FILTER (WHERE k <> 0)' if chance(0.05);
	return pick(@aggregates) . (chance(0.25) ? ' FILTER (WHERE ' . pick('ok', 'ok', @conditions) . ')' : '');
}

sub random_view
{
	my @by = chance(0.2) ? () : some(1, 3, @keys);
	my @outputs = (@by, map { random_aggregate() } 0 .. rand 5);
	my @where = ((chance(0.2) ? pick(@conditions) : ()), (chance(0.6) ? pick(@equalities) : ()));

	@outputs = some(1, 3, @keys) if !@by && @where && chance(0.3);
	return 'SELECT ' . join(', ', map { "$outputs[$_] AS c$_" } 0 .. $#outputs)
	  . ' FROM ' . pick(('s') x 5, 's, generate_series(0, k) copy')
	  . (@where ? ' WHERE ' . join(' AND ', @where) : '')
	  . (@by ? ' GROUP BY ' . join(', ', 1 .. @by) : '');
}

sub random_row
{
	my $nulls = pick(0, 0, 0.3);

	return '(' . join(', ', map { chance($nulls) && $_->[0] ne 'w' ? 'NULL' : q{'} . pick(@$_[ 2 .. $#$_ ]) . q{'} } @columns) . ')';
}

sub in_both
{
	my ($script) = @_;

	return map { sql($script, $_) } @databases;
}

sub as_text
{
	my ($view) = @_;

	return qq{SELECT md5(coalesce(string_agg(r::text, ' ' ORDER BY r::text COLLATE "C"), '')) FROM $view r;\n};
}

my @views = map { random_view() } 1 .. $VIEWS;
my @batches = map { 'INSERT INTO s VALUES ' . join(', ', map { random_row() } 1 .. $_) } 600, 1, 5, 40, 256, 257;

in_both(<<~"SQL");
	CREATE TYPE mood AS ENUM ('sad', 'glad');
	SELECT dsqos.create_stream('s', 'gone int, @{[ join ', ', map { "$_->[0] $_->[1]" } @columns ]}',
	                           weight_column => 'w', batch_timeout => '1 min');
	ALTER TABLE s DROP COLUMN gone;
	@{[ map { "SELECT dsqos.create_view('v$_', \$\$$views[$_]\$\$);\n" } 0 .. $#views ]}
	SELECT dsqos.create_view('plain', 'SELECT count(*), sum(x) FROM s WHERE k = 1');
	@{[ map { "$_; SELECT dsqos.flush();\n" } @batches ]}
	SQL
my ($own, $executor) = map { [ split /\n/ ] } in_both(join '', map { as_text("v$_") } 0 .. $#views);
is_deeply([ map { $views[$_] } grep { $own->[$_] ne $executor->[$_] } 0 .. $#views ], [], 'random views are the same');
is_deeply([ in_both('SELECT min(message) FROM dsqos_dead_letters') ], [ '', '' ], 'and no row fails');
is_deeply(
	[ in_both(q{SELECT string_agg(operator, ', ' ORDER BY step) FROM dsqos.profile('plain')}) ],
	[ ('Batch Scan, Aggregate, Start and finish') x 2 ],
	'a profile has the same steps');
ok(sql(q{SELECT selectivity FROM dsqos.profile('plain') WHERE step = 1}, 'own') < 0.3,
	'the profile counts the rows that the index passed over');

# The first two views see to it that the others find an index.
my $letters = q{SELECT count(*), string_agg(DISTINCT message, '; ') FROM dsqos_dead_letters};
in_both(<<~'SQL');
	SELECT dsqos.create_stream('e', 'k int, d int, x float8', batch_timeout => '1 min');
	SELECT dsqos.create_view('e' || i, 'SELECT count(*) FROM e WHERE k = ' || i) FROM generate_series(1, 2) i;
	SELECT dsqos.create_view('overflows', 'SELECT k, sum(x) FROM e WHERE k = 1 GROUP BY k');
	CREATE FUNCTION fussy(d int) RETURNS bool LANGUAGE plpgsql COST 0.001 AS 'BEGIN RETURN 1 / d > 0; END';
	SELECT dsqos.create_view('fails_first', 'SELECT count(*) FROM e WHERE fussy(d) AND k = 1');
	CREATE TABLE copied (gone int, k int);
	ALTER TABLE copied DROP COLUMN gone;
	SELECT dsqos.create_action('copy', 'INSERT INTO copied SELECT k FROM e WHERE k = 2');

	ALTER TABLE e ENABLE ROW LEVEL SECURITY;
	CREATE POLICY not_zero ON e TO tenant USING (d <> 0);
	GRANT SELECT ON e TO tenant;
	GRANT CREATE ON SCHEMA public TO tenant;
	GRANT USAGE ON SCHEMA dsqos TO tenant;
	SET ROLE tenant;
	SELECT dsqos.create_view('tenants', 'SELECT count(*) FROM e WHERE fussy(d) AND k = 3');
	RESET ROLE;

	INSERT INTO e SELECT i % 4, (i <> 3)::int, CASE WHEN i IN (1, 5) THEN 1e308 ELSE 0 END FROM generate_series(1, 400) i;
	SELECT dsqos.flush();
	SQL
is_deeply([ in_both($letters) ], [ ('2|division by zero; value out of range: overflow') x 2 ],
	'a sum overflows, and an earlier condition fails, on the same rows');
is_deeply([ in_both('SELECT (TABLE tenants), (TABLE fails_first), count(*) FROM copied') ], [ ('99|100|100') x 2 ],
	'a policy hides a row from the index as from the scan');

SKIP:
{
	skip 'this server has no ICU', 1
	  if sql(q{SELECT count(*) > 0 AND getdatabaseencoding() = 'UTF8' FROM pg_collation WHERE collprovider = 'i'}) ne 't';
	in_both(<<~'SQL');
		CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
		SELECT dsqos.create_stream('people', 'n name COLLATE blind, t text COLLATE blind');
		SELECT dsqos.create_view(c || i, format($$SELECT count(*) FROM people WHERE %s = 'ann' COLLATE blind$$, c))
		FROM unnest('{n,t}'::text[]) c, generate_series(1, 2) i;
		INSERT INTO people SELECT who, who FROM unnest('{ann,Ann,bo}'::text[]) who, generate_series(1, 100);
		SELECT dsqos.flush();
		SQL
	is_deeply([ in_both('SELECT (TABLE n1), (TABLE n2), (TABLE t1), (TABLE t2)') ], [ ('200|200|200|200') x 2 ],
		'the index follows a collation that ignores case');
}

# At 16 bytes a state, these groups take more than the aggregate's 32 MB.
my $wide = 'SELECT k, ' . join(', ', map { "count(*) FILTER (WHERE v > $_) AS c$_" } 1 .. 130) . ' FROM %s GROUP BY k';
in_both(<<~"SQL");
	SELECT dsqos.create_stream('many', 'n int', batch_timeout => '1 min');
	CREATE TABLE one AS SELECT 9000 AS n;
	SELECT dsqos.create_view('wide', \$\$@{[ sprintf $wide, '(SELECT i % n AS k, i % 131 AS v FROM many, generate_series(1, 2 * n) i) r' ]}\$\$);
	INSERT INTO many TABLE one;
	SELECT dsqos.flush();
	SQL
is(sql(differences('TABLE wide', sprintf $wide, '(SELECT i % n AS k, i % 131 AS v FROM one, generate_series(1, 2 * n) i) r'), 'own'),
	0, 'groups that do not fit in memory are yielded in parts');
is_deeply([ in_both(q{SELECT selectivity > 0.51 FROM dsqos.profile('wide') WHERE operator = 'Aggregate'}) ],
	[qw(t f)], 'so some came twice, unless the setting left them to the executor');

done_testing();
