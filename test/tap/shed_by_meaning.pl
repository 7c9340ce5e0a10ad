# keep_if, fair_key, size_column and shed_key on backlogs that are far too large for their deadline.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql);
use Operator qw(error_of never_crashed);
use Streams qw(create_costly stats_of);

my $ROWS = 40_000;
my $node = start_node('main', conf => "dsqos.admission = off\n");

# Tenant 0 has 90% of the rows, a visitor has four, and one row in 500 has most of the bytes.
create_costly($node);
sql(<<~"SQL");
	CREATE TABLE sent AS
	SELECT n, CASE WHEN n % 10 = 0 THEN 1 + n / 10 % 400 ELSE 0 END AS tenant, n / 4 AS visitor,
	       CASE WHEN n % 500 = 7 THEN 1e6 ELSE 100 END::float8 AS bytes, CASE WHEN n % 100 = 3 THEN 500 ELSE 200 END AS status
	FROM generate_series(0, $ROWS - 1) n;
	CREATE ROLE owner;
	GRANT ALL ON SCHEMA public, dsqos TO owner
	SQL

sub create
{
	my ($name, $options) = @_;

	sql(<<~"SQL");
		SELECT dsqos.create_stream('$name', 'n int, tenant int, visitor int, bytes float8, status int',
		    deadline => '3 s', max_loss => 0.95, $options);
		SELECT dsqos.create_view('${name}_rows', 'SELECT *, dsqos.weight() AS w FROM $name WHERE costly(n) >= 0')
		SQL
	return;
}

sub overload
{
	my (@names) = @_;

	sql(join '', 'BEGIN;', (map { "INSERT INTO $_ TABLE sent;" } @names), q{COMMIT; SELECT dsqos.flush(timeout => '2 min')});
	for my $name (@names)
	{
		is( stats_of(
				$node, $name, "arrived, processed + shed, shed > arrived / 3, processed = (SELECT count(*) FROM ${name}_rows)"),
			"$ROWS|$ROWS|t|t",
			"$name: rows were shed, and all are accounted for");
		is(sql(<<~"SQL"), 't|t', "$name: the count is unbiased, and max_loss bounds every chance");
			SELECT abs(sum(w) - $ROWS) <= 6 * dsqos.standard_error(1, w, visitor), max(w) < 20.001 FROM ${name}_rows
			SQL
	}
	return;
}

# Row 30011 raises an error.  The condition must follow the column's new name.
create('errors', q{keep_if => 'status >= 500 OR 1 / (n - 30011) > 1'});
sql('ALTER TABLE errors RENAME status TO code');
overload('errors');
is(sql('SELECT count(*), max(w) FROM errors_rows WHERE status = 500 OR n = 30011'),
	'401|1', 'rows for which keep_if is true or fails all arrive, with weight 1');

create('mixed', q{keep_if => 'status = 500', fair_key => '{tenant}', size_column => 'bytes'});
overload('mixed');
is(sql('SELECT count(*) FROM mixed_rows WHERE status = 500'), 400, 'keep_if combines with the others');

# A slow machine cannot keep even the small tenants whole, but takes all that it may from the large one first.
my ($small, $large) = split /\|/, sql(<<~'SQL');
	SELECT count(*) FILTER (WHERE tenant > 0) / 3599.0, count(*) FILTER (WHERE tenant = 0) / 32400.0 FROM mixed_rows WHERE n > 4000
	SQL
ok($small > 0.95 || ($large < 0.15 && $small > 3 * $large), 'fair_key spares small tenants') or diag("kept $small and $large");

create('sized', q{size_column => 'bytes'});
overload('sized');
cmp_ok(sql('SELECT dsqos.standard_error(bytes, w) / sum(bytes * w) FROM sized_rows'), '<', 0.11, 'size_column halves the error at least');

create($_, q{shed_key => '{visitor}'}) for qw(shown clicked);
sql(<<~'SQL');
	SELECT dsqos.create_view('pairs', $$
	    SELECT a.n, dsqos.weight() AS w FROM shown a JOIN clicked b USING (visitor, n)$$, window_time => '1 h')
	SQL
overload(qw(shown clicked));
cmp_ok(sql('SELECT avg((c = 4)::int) FROM (SELECT count(*) AS c FROM shown_rows GROUP BY visitor) v'),
	'>', 0.9, 'visitors are kept whole');
cmp_ok(sql("SELECT abs(dsqos.count_distinct(visitor, w) / ($ROWS / 4) - 1) FROM shown_rows"), '<', 0.12, 'and are counted');
is(sql(<<~'SQL'), 't', 'a pair joined on the key weighs the larger weight');
	SELECT bool_and(p.w = greatest(a.w, b.w)) FROM pairs p JOIN shown_rows a USING (n) JOIN clicked_rows b USING (n)
	SQL
is(sql(<<~'SQL'), 't', 'the rows kept with the least chance of all have their partners');
	WITH kept AS (TABLE shown_rows UNION ALL TABLE clicked_rows)
	SELECT bool_and(n IN (SELECT n FROM pairs)) FROM kept WHERE w > 0.9999 * (SELECT max(w) FROM kept)
	SQL

for my $case (
	[ q{keep_if => 'nope > 1'}, qr/"nope" does not exist/ ],
	[ q{keep_if => 'n'}, qr/boolean/ ],
	[ q{keep_if => 'true; SELECT 1'}, qr/syntax error|keep_if/ ],
	[ q{keep_if => 'count(*) > 1'}, qr/aggregate/ ],
	[ q{fair_key => '{nope}'}, qr/"nope"/ ],
	[ q{size_column => 'j'}, qr/size_column/ ],
	[ q{shed_key => '{j}'}, qr/shed_key|json/ ],
	[ q{shed_key => '{n}', size_column => 'n'}, qr/cannot be combined/ ],
	[ q{dedup_key => '{n}'}, qr/dedup_within/ ])
{
	like(error_of($node, "SELECT dsqos.create_stream('bad', 'n int, j json', $case->[0])"), $case->[1], "$case->[0] is refused");
}

sql(<<~'SQL');
	SET ROLE owner;
	CREATE FUNCTION is_owner() RETURNS boolean LANGUAGE sql AS $$SELECT current_user = 'owner'$$;
	SELECT dsqos.create_stream('owned', 'n int', deadline => '100 ms', max_loss => 0.9, keep_if => 'is_owner()');
	SELECT dsqos.create_action('owned_work', 'SELECT costly(n) FROM owned');
	INSERT INTO owned SELECT generate_series(1, 4000);
	SELECT dsqos.flush('owned', '2 min')
	SQL
is(stats_of($node, 'owned', 'shed, missed > 0'), '0|t', q{keep_if runs as the stream's owner, and the stream is late rather than shed});

sub warnings_of
{
	my ($name, $select) = @_;

	return ($node->psql('postgres', "SELECT dsqos.create_view('$name', '$select')"))[2];
}

is(warnings_of('spared', 'SELECT count(*) FROM errors WHERE code = 503'), '', 'a view of spared rows needs no weight');
is(warnings_of('spared_part', 'SELECT count(*) FILTER (WHERE code > 500) FROM errors'), '', 'nor does such a FILTER');
like(warnings_of('sampled', 'SELECT count(*) FROM errors WHERE code >= 400'), qr/ignores dsqos.weight/, 'a wider one does');
like(warnings_of('unweighted', 'SELECT dsqos.sketch(bytes) FROM errors'), qr/sketch\(x, dsqos.weight/, 'as does a sketch');

never_crashed($node);
done_testing();
