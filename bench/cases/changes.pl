# What a change stream adds to the worker's time, for each change.
use strict;
use warnings;

use Bench qw(:all);

my ($GROUPS, $PASSES) = (100_000, 5);

# Each pass is flushed alone and has one row for each group, so every row is a change.
sub cpu_us
{
	my ($aggregates, $with_stream) = @_;

	clean_slate();
	sql(q{SELECT dsqos.create_stream('s', 'k int, x int')});
	sql("SELECT dsqos.create_view('v', 'SELECT k, $aggregates FROM s GROUP BY k')");
	sql(q{SELECT dsqos.create_change_stream('c', 'v')}) if $with_stream;
	sql('SELECT dsqos.flush()');

	my $before_s = worker_cpu_s();
	for my $pass (1 .. $PASSES)
	{
		sql("INSERT INTO s SELECT generate_series(1, $GROUPS), $pass");
		sql('SELECT dsqos.flush()');
	}
	my $spent_s = worker_cpu_s() - $before_s;

	verify('the number of changes', sql('SELECT count(*) FROM c'), $GROUPS * $PASSES) if $with_stream;
	return 1e6 * $spent_s / ($GROUPS * $PASSES);
}

start_server('dsqos.admission = off');

my @lines;
for my $aggregates ('count(*), max(x)', 'avg(x)', 'count(DISTINCT x)')
{
	my $cost = medians(map { { alone => cpu_us($aggregates, 0), both => cpu_us($aggregates, 1) } } rounds());

	push @lines, [ $aggregates, map { sprintf '%.1f us', $_ } @{$cost}{qw(alone both)} ];
}
table([ 'Aggregates', 'A row, with no change stream', 'With one' ], @lines);
