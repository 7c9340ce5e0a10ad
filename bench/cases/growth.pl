# Cost per row when a window, or a view's history, is ten times as large.
use strict;
use warnings;

use Bench qw(:all);

my $BATCH_ROWS = 1000;
my $BATCHES = 60;
my $PART_ROWS = 20_000;

# Sends rows a batch at a time, from position "first" on.  Returns the worker's CPU time for each.
sub feed_us
{
	my ($first, $batches, $insert) = @_;
	my $cpu_before = worker_cpu_s();

	for my $batch (0 .. $batches - 1)
	{
		my $start = $first + $batch * $BATCH_ROWS;
		my $rows = "generate_series($start, $start + $BATCH_ROWS - 1) i";

		sql($insert =~ s/ROWS/$rows/gr . '; SELECT dsqos.flush()');
	}
	return 1e6 * (worker_cpu_s() - $cpu_before) / ($batches * $BATCH_ROWS);
}

# Each row of one stream matches one row of the other, whatever the window.
sub join_window
{
	my ($window) = @_;
	my $insert = 'INSERT INTO a SELECT i FROM ROWS; INSERT INTO b SELECT i FROM ROWS';

	clean_slate();
	sql(<<~"SQL");
		SELECT dsqos.create_stream('a', 'id int'), dsqos.create_stream('b', 'id int');
		SELECT dsqos.create_view('pairs', 'SELECT count(*) AS n FROM a JOIN b USING (id)', window_rows => $window)
		SQL
	replace_worker();
	feed_us(0, $window / $BATCH_ROWS, $insert);
	my $us = feed_us($window, $BATCHES, $insert) / 2;
	verify('pairs', sql('SELECT n FROM pairs'), $window + $BATCHES * $BATCH_ROWS);
	return { us => $us, mb => worker_memory_mb() };
}

# Each batch touches 1,000 groups: the same ones, or ones spread over the whole history.
sub view_history
{
	my ($groups, $spread) = @_;

	clean_slate();
	sql(<<~"SQL");
		SELECT dsqos.create_stream('s', 'k bigint');
		SELECT dsqos.create_view('counts', 'SELECT k, count(*) AS n FROM s GROUP BY k')
		SQL
	replace_worker();

	# The history comes in equal parts, because memory does follow the size of a batch.
	sql("INSERT INTO s SELECT generate_series($_ * $PART_ROWS, ($_ + 1) * $PART_ROWS - 1); SELECT dsqos.flush()")
	  for 0 .. $groups / $PART_ROWS - 1;
	my $key = $spread ? "i::bigint * 7919 % $groups" : "i % $BATCH_ROWS * 97";
	my $us = feed_us(0, $BATCHES, "INSERT INTO s SELECT $key FROM ROWS");
	verify('counts', sql('SELECT count(*), sum(n) FROM counts'), "$groups|" . ($groups + $BATCHES * $BATCH_ROWS));
	return { us => $us, mb => worker_memory_mb() };
}

# Half of each batch repeats values from all over the history, and half is new.
sub distinct_values
{
	my ($values) = @_;

	clean_slate();
	sql(<<~"SQL");
		SELECT dsqos.create_stream('s', 'visitor bigint');
		SELECT dsqos.create_view('visitors', 'SELECT visitor % 100 AS k, count(DISTINCT visitor) AS n FROM s GROUP BY 1')
		SQL
	replace_worker();
	sql("INSERT INTO s SELECT generate_series($_ * $PART_ROWS, ($_ + 1) * $PART_ROWS - 1); SELECT dsqos.flush()")
	  for 0 .. $values / $PART_ROWS - 1;
	my $us = feed_us(0, $BATCHES, "INSERT INTO s SELECT CASE i % 2 WHEN 0 THEN i::bigint * 7919 % $values ELSE $values + i END FROM ROWS");
	verify('visitors', sql('SELECT sum(n) FROM visitors'), $values + $BATCHES * $BATCH_ROWS / 2);
	return { us => $us, mb => worker_memory_mb() };
}

sub row_window
{
	my ($window) = @_;
	my $insert = 'INSERT INTO s SELECT i FROM ROWS';

	clean_slate();
	sql(<<~"SQL");
		SELECT dsqos.create_stream('s', 'v float8');
		SELECT dsqos.create_view('mean', 'SELECT avg(v) FROM s', window_rows => $window)
		SQL
	replace_worker();
	feed_us(0, $window / $BATCH_ROWS, $insert);
	my $us = feed_us($window, $BATCHES, $insert);
	verify('mean', sql('TABLE mean'), $BATCHES * $BATCH_ROWS + ($window - 1) / 2);
	return { us => $us, mb => worker_memory_mb() };
}

start_server();
my (@lines, @targets);
for my $case (
	[ "Join's window", \&join_window, 20_000 ],
	[ "View's history, same groups touched", \&view_history, 200_000 ],
	[ "View's history, touches spread over it", sub { view_history($_[0], 1) }, 200_000 ],
	[ "View's distinct values", \&distinct_values, 200_000 ],
	[ "View's window of rows", \&row_window, 100_000 ])
{
	my ($name, $run, $size) = @$case;
	my (@small, @large);

	for (rounds())
	{
		push @small, $run->($size);
		push @large, $run->(10 * $size);
	}
	my ($small, $large) = (medians(@small), medians(@large));
	push @lines, map { [ $name, $_->[0], sprintf('%.1f us', $_->[1]{us}), sprintf('%.0f MB', $_->[1]{mb}) ] }
	  [ $size, $small ], [ 10 * $size, $large ];
	push @targets, [ "$name, cost per row at ten times", $large->{us} / $small->{us}, '<=', 1.5 ],
	  [ "$name, memory at ten times", $large->{mb} / $small->{mb}, '<=', 1.2 ];
}
table([ 'What grows', 'Size', 'Cost per row', "Worker's memory" ], @lines);
target(@$_) for @targets;
