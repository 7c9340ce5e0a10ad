# Under shedding, a combination's weight is the product over its distinct rows, and the
# weighted count estimates the unshed one.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql);
use Streams qw(create_costly);

my $ROWS = 6000;
my $node = start_node('main', conf => 'dsqos.admission = off');
create_costly($node);

# "kept" has each row's own weight, from queries with no join.  In the join of a stream with
# itself, a row meets itself and one neighbour.
sql(<<'SQL');
SELECT dsqos.create_stream('a', 'k int', deadline => '100 ms', max_loss => 0.5);
SELECT dsqos.create_stream('b', 'k int', deadline => '100 ms', max_loss => 0.6);
CREATE TABLE kept (stream text, k int, weight float8);
CREATE TABLE pairs (k int, weight float8);
CREATE TABLE own_pairs (k int, other int, weight float8);
CREATE TABLE triples (LIKE own_pairs);
SELECT dsqos.create_action('kept_a', $$INSERT INTO kept SELECT 'a', costly(k), dsqos.weight() FROM a$$);
SELECT dsqos.create_action('kept_b', $$INSERT INTO kept SELECT 'b', costly(k), dsqos.weight() FROM b$$);
SELECT dsqos.create_action('pairs', 'INSERT INTO pairs SELECT k, dsqos.weight() FROM a JOIN b USING (k)',
                           window_time => '1 h');
SELECT dsqos.create_action('own_pairs', $$
    INSERT INTO own_pairs SELECT x.k, y.k, dsqos.weight() FROM a x JOIN a y ON x.k / 2 = y.k / 2$$,
    window_rows => 100);
SELECT dsqos.create_action('triples', $$
    INSERT INTO triples SELECT x.k, y.k, dsqos.weight()
    FROM a x JOIN b ON b.k = x.k JOIN a y ON x.k / 2 = y.k / 2$$, window_time => '1 h');
SELECT dsqos.create_view('pair_count', 'SELECT sum(dsqos.weight()) FROM a JOIN b USING (k)',
                         window_time => '1 h');
CREATE VIEW kept_a_rows AS SELECT k, weight FROM kept WHERE stream = 'a';
CREATE VIEW kept_b_rows AS SELECT k, weight FROM kept WHERE stream = 'b';
CREATE VIEW expected_own_pairs AS
    SELECT x.k, y.k AS other, x.weight * CASE WHEN x.k = y.k THEN 1 ELSE y.weight END AS weight
    FROM kept_a_rows x JOIN kept_a_rows y ON x.k / 2 = y.k / 2;
SQL

# The first rows teach the worker what one costs.
for my $range ('0, 99', '100, 299', "300, $ROWS - 1")
{
	sql("INSERT INTO a SELECT generate_series($range); INSERT INTO b SELECT generate_series($range); SELECT dsqos.flush()");
}
is(sql("SELECT every(shed > 0 AND processed + shed = $ROWS) FROM dsqos_stats"), 't', 'both streams shed');
is(sql('SELECT count(*) > 0 FROM kept_a_rows a JOIN kept_b_rows b USING (k) WHERE a.weight > 1 AND b.weight > 1'),
	't', 'and weighted rows meet');

# The tolerances are at least six standard errors at the most loss allowed.
my @joins = (
	[
		'pairs', 'k', $ROWS, 0.16,
		'SELECT k, a.weight * b.weight AS weight FROM kept_a_rows a JOIN kept_b_rows b USING (k)'
	],
	[ 'own_pairs', 'k, other', 2 * $ROWS, 0.15, 'TABLE expected_own_pairs' ],
	[
		'triples', 'k, other', 2 * $ROWS, 0.22,
		'SELECT k, other, p.weight * b.weight AS weight FROM expected_own_pairs p JOIN kept_b_rows b USING (k)'
	]);
for my $join (@joins)
{
	my ($name, $key, $truth, $tolerance, $expected) = @$join;

	is(sql(<<~"SQL"), '0|t', "$name: the kept rows meet once, with the product of the distinct rows' weights");
		SELECT count(*) FILTER (WHERE (abs(got.weight - expected.weight) < 1e-9) IS NOT TRUE),
		       count(*) = count(DISTINCT ($key))
		FROM $name got FULL JOIN ($expected) expected USING ($key)
		SQL
	cmp_ok(abs(sql("SELECT sum(weight) FROM $name") / $truth - 1), '<', $tolerance, "$name: the estimate is near the truth");
}
is(sql('SELECT abs(sum - (SELECT sum(weight) FROM pairs)) < 1e-6 FROM pair_count'), 't', 'a view gives the same estimate');

done_testing();
