# Reading the top ten of a million groups by an indexed sum, and what the index costs the worker.
use strict;
use warnings;

use Bench qw(:all);

my ($GROUPS, $UPDATES, $READS) = (1_000_000, 500_000, 5_000);

# Each read is planned anew, as a client's would be.
sub read_us
{
	my ($query) = @_;

	return 1e6 / $READS
	  * timed(sub { sql("DO \$\$BEGIN FOR i IN 1 .. $READS LOOP EXECUTE $query; END LOOP; END\$\$") });
}

# The worker's time for each row that goes to a random one of the groups.
sub measure
{
	my ($type, $indexed) = @_;
	my $top = 'SELECT * FROM v ORDER BY total DESC LIMIT 10';

	clean_slate();
	sql("SELECT dsqos.create_stream('s', 'k int, x $type')");
	sql(q{SELECT dsqos.create_view('v', 'SELECT k, sum(x) AS total FROM s GROUP BY k')});
	sql("INSERT INTO s SELECT k, k * 7919::int8 % 100003 FROM generate_series(1, $GROUPS) AS k");
	sql('SELECT dsqos.flush()');
	sql(q{SELECT dsqos.create_index('by_total', 'v', 'total DESC')}) if $indexed;
	sql('CHECKPOINT');

	my $before_s = worker_cpu_s();
	sql('SELECT setseed(0.5)');
	sql("INSERT INTO s SELECT 1 + floor(random() * $GROUPS), 1 + random() * 1000 FROM generate_series(1, $UPDATES)");
	sql('SELECT dsqos.flush()');

	my %result = (row_us => 1e6 * (worker_cpu_s() - $before_s) / $UPDATES);
	return \%result if !$indexed;

	verify('the top ten', sql("SELECT sum(total) FROM ($top) AS t"),
		sql('SELECT sum(total) FROM (SELECT total FROM v ORDER BY total + 0 DESC LIMIT 10) AS t'));
	$result{top_us} = read_us("'$top'");
	$result{key_us} = read_us(q{'SELECT * FROM v WHERE k = ' || i * 199});
	return \%result;
}

start_server('dsqos.admission = off');

my (@lines, @targets);
for my $type (qw(int bigint))
{
	my $cost = medians(map { +{ %{ measure($type, 1) }, plain_us => measure($type, 0)->{row_us} } } rounds(1));

	push @lines, [ "sum($type)", map { sprintf '%.1f us', $_ } @{$cost}{qw(key_us top_us plain_us row_us)} ];
	push @targets, [ "the top ten by sum($type), in look-ups by key", $cost->{top_us} / $cost->{key_us}, '<=', 5 ],
	  [ "the worker's time with an index on sum($type), over that without",
		$cost->{row_us} / $cost->{plain_us}, '<=', 1.6 ];
}
table([ 'Aggregate', 'A look-up by key', 'The top ten', 'A row, with no index', 'With one' ], @lines);
target(@$_) for @targets;
