# Views over the aggregates of hll and tdigest, where those are installed.
use strict;
use warnings;
use Test::More;
use Dsqos qw(start_node has_extension);

my $node = start_node('main');

# Each condition compares the view v with the table history.
my %cases = (
	hll => [
		'hll_add_agg(hll_hash_integer(n)) AS sketch',
		'hll_cardinality(sketch) = (SELECT hll_cardinality(hll_add_agg(hll_hash_integer(n))) '
		  . 'FROM history WHERE k = v.k)'
	],
	tdigest => [
		'tdigest_percentile(n, 100, 0.9) AS p90',
		'abs(p90 - (SELECT percentile_cont(0.9) WITHIN GROUP (ORDER BY n) '
		  . 'FROM history WHERE k = v.k)) < 300'
	]);
my @installed = grep { has_extension($node, $_) } sort keys %cases;

plan skip_all => 'neither hll nor tdigest is installed' unless @installed;

$node->safe_psql(
	'postgres', q{
	SELECT dsqos.create_stream('s', 'k int, n int');
	CREATE TABLE history AS SELECT n % 3 AS k, n FROM generate_series(1, 30000) n});
for my $name (@installed)
{
	my $select = "SELECT k, $cases{$name}[0] FROM s GROUP BY k";

	$node->safe_psql(
		'postgres', "CREATE EXTENSION $name;
		SELECT dsqos.create_view('${name}_all', '$select');
		SELECT dsqos.create_view('${name}_sliding', '$select', window_time => '10 min')");
}
$node->safe_psql('postgres',
	join '', map { "INSERT INTO s SELECT * FROM history WHERE n % 10 = $_; SELECT dsqos.flush();" } 0 .. 9);

for my $name (@installed)
{
	is($node->safe_psql('postgres', "SELECT count(*) FROM ${name}_$_ v WHERE $cases{$name}[1]"),
		3, "$name: view '$_' agrees with the table")
	  for qw(all sliding);
}

done_testing();
