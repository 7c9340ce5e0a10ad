# The options that choose which rows are shed, beside DDL, rights, restores, chains and joins.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql);
use Operator qw(error_of never_crashed);
use Streams qw(create_costly stats_of);

my $node = start_node('main', conf => "dsqos.admission = off\n");

sub warnings_of
{
	my ($sql) = @_;

	return ($node->psql('postgres', $sql))[2];
}

create_costly($node);
sql(<<~'SQL');
	CREATE ROLE owner;
	CREATE SCHEMA util;
	GRANT ALL ON SCHEMA public, dsqos, util TO owner;
	CREATE TYPE colour AS ENUM ('red', 'green');
	CREATE DOMAIN code AS int;
	CREATE FUNCTION util.bad(int) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT $1 >= 500';
	CREATE FUNCTION secret(int) RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN true; END';
	REVOKE ALL ON FUNCTION secret FROM PUBLIC;
	SET ROLE owner;
	SELECT dsqos.create_stream('s', 'n int CHECK (n > 0), status code, c colour, other int', max_loss => 0.9,
	    keep_if => 'util.bad(status)', fair_key => '{c}');
	CREATE INDEX ON s (n);
	ALTER TABLE s CLUSTER ON s_n_idx
	SQL

for my $case (
	[ q{SELECT dsqos.alter_stream('s', keep_if => 'secret(n)')}, qr/permission denied for function secret/ ],
	[ q{SELECT dsqos.alter_stream('s', keep_if => 'n > 1 / 0')}, qr/division by zero.*keep_if/s ],
	[ q{CREATE FUNCTION pg_temp.f() RETURNS bool RETURN true; SELECT dsqos.alter_stream('s', keep_if => 'pg_temp.f()')}, qr/temporary function/ ],
	(map { [ "SELECT dsqos.alter_stream('s', $_ => '{}')", qr/$_ must name at least one/ ] } qw(fair_key shed_key)),
	[ q{SELECT dsqos.alter_stream('s', dedup_key => '{}', dedup_within => '1 h')}, qr/dedup_key must name/ ],
	[ 'ALTER TABLE s DROP status', qr/reset keep_if/ ],
	[ 'ALTER TABLE s ALTER status TYPE uuid USING NULL', qr/reset keep_if/ ],
	[ 'DROP DOMAIN code CASCADE', qr/reset keep_if/ ],
	[ 'DROP TYPE colour CASCADE', qr/fair_key names column "c"/ ])
{
	like(error_of($node, $case->[0]), $case->[1], "$case->[0] is refused");
}
is(sql(q{ALTER TABLE s DROP other; SELECT count(*) FROM dsqos_streams WHERE stream = 's'::regclass}),
	1, 'a column that no option uses can go');

# The owner's right to the schema util is restored after the stream's options and ALTER TABLE.
my $dump = $node->basedir . '/dump';
$node->command_ok([ qw(pg_dump -Fc -f), $dump, $node->connstr('postgres') ], 'dumped');
sql('CREATE DATABASE restored');
$node->command_ok([ qw(pg_restore --exit-on-error -d), $node->connstr('restored'), $dump ], 'a keep_if that needs a grant is restored');

sql('ALTER FUNCTION util.bad RENAME TO worse');
is(error_of($node, q{SELECT dsqos.alter_stream('s', deadline => '2 s'); ALTER TABLE s ADD more int}),
	'no error', 'a keep_if that has lost its function holds up no other change');
is(sql(q{SELECT count(*) FROM dsqos.health() h WHERE h::text LIKE '%its keep_if fails%'}), 1, 'and is reported');

# Warnings
sql(<<~'SQL');
	CREATE FUNCTION threshold() RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
	BEGIN
	    RAISE WARNING 'called by %', current_user;
	    RETURN 500;
	END $$;
	SET ROLE owner;
	SELECT dsqos.create_stream('w', 'n int, k int, status int', max_loss => 0.9, shed_key => '{k}', keep_if => 'status >= threshold()')
	SQL
my $views = 0;

sub view_warnings
{
	my ($select, $options) = @_;

	return warnings_of(sprintf q{SELECT dsqos.create_view('v%d', '%s'%s)}, ++$views, $select, $options // '');
}

my $said = view_warnings('SELECT count(*) FROM w WHERE status = 503');
is_deeply([ $said =~ /WARNING:\s+(.*)/g ], ['called by owner'], q{another role's view runs keep_if only as the stream's owner});
like(view_warnings('SELECT count(*) FROM w a, (SELECT k FROM w) b WHERE a.k = b.k AND a.status = 503', q{, window_time => '1 h'}),
	qr/ignores dsqos.weight/, 'a second read of the stream is not spared');
like(warnings_of(q{SELECT dsqos.alter_stream('w', keep_if => 'random() < 0.5')}),
	qr/"v1" ignores dsqos.weight/, 'a new keep_if warns of the views that the old one covered');
like(view_warnings('SELECT count(*) FROM w WHERE random() < 0.5'), qr/ignores dsqos.weight/, 'a volatile condition proves nothing');
is(view_warnings('SELECT dsqos.count_distinct(k, dsqos.weight()), dsqos.standard_error(1, dsqos.weight(), k) FROM w'),
	'', 'estimates by the shed_key need no warning');
like(view_warnings('SELECT dsqos.count_distinct(n, dsqos.weight()) FROM w'), qr/other than a shed_key/, 'a count of another column does');
like(view_warnings('SELECT dsqos.standard_error(1, dsqos.weight()) FROM w'), qr/ignores the shed_key/, 'as does an error without the key');
like(warnings_of(q{SELECT dsqos.alter_stream('w', reset => '{shed_key}')}), qr/"v4" counts something other/, 'and a reset of the shed_key');

# A visitor has four rows.  The join is older than the shed_key, and outlives it.
my $ROWS = 20_000;
sql(<<~"SQL");
	CREATE TABLE sent AS SELECT n, n / 4 AS visitor FROM generate_series(0, $ROWS - 1) n;
	SELECT dsqos.create_stream(name, 'n int, visitor int', deadline => '100 ms', max_loss => 0.8) FROM unnest('{a,b}'::text[]) name;
	SELECT dsqos.create_view(name || '_rows', 'SELECT *, dsqos.weight() AS w FROM ' || name || ' WHERE costly(n) >= 0')
	FROM unnest('{a,b}'::text[]) name;
	SELECT dsqos.create_view('pairs', 'SELECT n, dsqos.weight() AS w FROM a JOIN b USING (visitor, n)', window_time => '1 h');
	SQL
sql(q{SELECT dsqos.alter_stream(name, shed_key => '{visitor}') FROM unnest('{a,b}'::regclass[]) name});
sql(q{INSERT INTO a TABLE sent; SELECT dsqos.flush(timeout => '2 min')});
sql(q{SELECT dsqos.alter_stream('a', reset => '{shed_key}')});
sql(q{INSERT INTO b TABLE sent; SELECT dsqos.flush(timeout => '2 min')});
is(sql(<<~'SQL'), 't|t', 'rows in a window keep their draw when the shed_key is reset');
	SELECT bool_and(p.w = greatest(a.w, b.w)), bool_or(least(a.w, b.w) > 1)
	FROM pairs p JOIN a_rows a USING (n) JOIN b_rows b USING (n)
	SQL

# Downstream of a shed_key, a row brings its own weight or the sum of its visitor's.
for my $case ([ rows => 'SELECT n, visitor, w FROM a_rows' ], [ sums => 'SELECT min(n), visitor, sum(w) FROM a_rows GROUP BY visitor' ])
{
	my ($name, $select) = ("chain_$case->[0]", $case->[1]);

	sql(<<~"SQL");
		SELECT dsqos.create_stream('$name', 'n int, visitor int, w float8', deadline => '10 ms', max_loss => 0.9,
		    shed_key => '{visitor}', weight_column => 'w');
		SELECT dsqos.create_view('${name}_seen', 'SELECT visitor, dsqos.weight() AS w FROM $name WHERE costly(n) + costly(n) >= 0');
		INSERT INTO $name $select;
		SELECT dsqos.flush(timeout => '2 min')
		SQL
	is(stats_of($node, $name, 'shed > 0'), 't', "$name: rows were shed");
	is(sql(<<~"SQL"), 't', "$name: the count is unbiased");
		SELECT abs(sum(w) - (SELECT sum(w) FROM a_rows)) <= 5 * dsqos.standard_error(1, w, visitor) FROM ${name}_seen
		SQL
}
is(sql(<<~'SQL'), 't', q{twice a key's weight does not pass for the same draw});
	SELECT bool_and(dsqos.joint_weight(w, w) = w AND abs(dsqos.joint_weight(2 * w, w) / (2 * w * w) - 1) < 1e-9)
	FROM a_rows WHERE w > 1 AND n > 1000
	SQL

# Every option at once, on values that are NULL, NaN or infinite, with a query that fails on some.
for my $last (q{size_column => 'x'}, q{shed_key => '{x,k}'})
{
	sql(<<~"SQL");
		SELECT dsqos.create_stream('m', 'n int, k int, x float8, w float8', deadline => '100 ms', max_loss => 0.9, weight_column => 'w',
		    keep_if => '100 / (n % 200) > 50', fair_key => '{k}', dedup_key => '{n}', dedup_within => '1 h',
		    update_key => '{k}', update_column => 'x', update_delta => 0.5, $last);
		SELECT dsqos.create_view('m_rows', 'SELECT n, dsqos.weight() AS w FROM m WHERE costly(n) >= 0');
		INSERT INTO m SELECT n % 9000, nullif(n % 10, 0), ('{NULL,NaN,Infinity,-Infinity,0,1e308,1e-308,1,1,1,1}'::float8[])[1 + n % 11]
		FROM generate_series(0, 9999) n;
		SELECT dsqos.flush(timeout => '2 min')
		SQL
	is( stats_of(
			$node, 'm',
			'arrived, processed + filtered + shed + expired + removed + backlog, duplicates, shed > 0, processed = (SELECT count(*) FROM m_rows)'),
		'10000|10000|1000|t|t',
		"$last: every row is accounted for");
	is(sql('SELECT min(w) >= 1, max(w) < 10.001, max(w) FILTER (WHERE n % 200 < 2) FROM m_rows'), 't|t|1', "$last: weights are within bounds");
	is(sql(<<~'SQL'), 't', "$last: an error in keep_if is an event");
		SELECT count(*) > 0 FROM dsqos_stats_events
		WHERE stream = 'm'::regclass AND kind = 'keep_if_failed' AND detail LIKE '%division by zero'
		SQL
	sql(q{SELECT dsqos.drop_stream('m', cascade => true)});
}
never_crashed($node);
done_testing();
