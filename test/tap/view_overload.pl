# The three kinds of query in the first paper's Table 1, each given many times the work
# that fits its deadline: rows are shed, and the weighted results still estimate the truth.
use strict;
use warnings;
use Test::More;
use Dsqos qw(start_node);
use Streams qw(create_costly);

my $ROWS = 6000;
my $node = start_node('main');
create_costly($node);

$node->safe_psql('postgres', <<'SQL');
CREATE TABLE twice AS SELECT k FROM generate_series(0, 9) k, generate_series(1, 2);
SELECT dsqos.create_stream(name, 'k int', deadline => '100 ms', max_loss => 0.75)
FROM unnest('{alone, enriched, lefts, rights}'::text[]) AS name;
SQL

# At the least, a row is kept one time in four and a pair one in sixteen.  The tolerances are
# six standard errors at those rates.
my @kinds = (
	[ 'one stream', 'alone WHERE costly(k) >= 0', ['alone'], $ROWS, 0.14 ],
	[
		'a join to a table', 'enriched e JOIN twice ON twice.k = e.k % 10 WHERE costly(e.k) >= 0',
		['enriched'], 2 * $ROWS, 0.14
	],
	[
		'a window join', 'lefts l JOIN rights r USING (k) WHERE costly(l.k + r.k) >= 0',
		[qw(lefts rights)], $ROWS, 0.3
	]);

for my $kind (@kinds)
{
	my ($name, $from, $streams, $truth, $tolerance) = @$kind;
	my $window = @$streams > 1 ? q{, window_time => '10 min'} : '';
	my $script = "SELECT dsqos.create_view('\"$name\"', 'SELECT sum(dsqos.weight()) FROM $from'$window);";

	# The first rows teach the worker what one costs.
	for my $range ([ 1, 100 ], [ 101, 300 ], [ 301, $ROWS ])
	{
		$script .= "INSERT INTO $_ SELECT generate_series($range->[0], $range->[1]);" for @$streams;
		$script .= 'SELECT dsqos.flush();';
	}
	$node->safe_psql('postgres', $script);

	is( $node->safe_psql(
			'postgres', "SELECT sum(shed) > 0, every(processed + shed = $ROWS) FROM dsqos_stats
			WHERE stream::text = ANY ('{@{[ join ',', @$streams ]}}')"),
		't|t',
		"$name: rows are shed, and all are counted");
	cmp_ok(abs($node->safe_psql('postgres', qq{TABLE "$name"}) / $truth - 1),
		'<', $tolerance, "$name: the estimate is near the truth");
}

done_testing();
