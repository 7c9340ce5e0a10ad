# How soon a window closes at half load, what a million groups that close at once do to a
# neighbour, and what ten times the keys cost.
use strict;
use warnings;

use Bench qw(:all);
use Neighbour qw(start_neighbour finish_neighbour);

my $RUN_S = 8;
my $GRACE = '100 ms';
my $WINDOW = '20 ms';
my $GROUPS = 1_000_000;
my $NEIGHBOUR_S = 15;
my $ROWS = 500_000;
my $FEW_KEYS = 5_000;
my $GROUP_ROWS = 5;
my $COMMIT_ROWS = 5_000;
my $START = q{timestamptz '2020-01-01 00:00+00'};
my %VIEWS = (
	groups => q{$$SELECT k, date_trunc('minute', at) AS minute, count(*) AS n FROM s GROUP BY 1, 2$$,
	            close_column => 'minute', close_after => '1 min'},
	sessions => q{'SELECT k, min(at), max(at), count(*) AS n FROM s GROUP BY k', session_gap => '30 s'});

# From when the clock allows a window to close until an action on its change stream runs.
sub closing_delay
{
	my ($rate, $deadline) = @_;

	clean_slate();
	costly_stream('s', "deadline => '$deadline', event_time => 'sent', grace => '$GRACE'");
	sql(<<~"SQL");
		SELECT dsqos.create_view('windows', \$\$
		    SELECT date_bin('$WINDOW', sent, 'epoch') AS start, k % 10 AS digit, count(*) AS n FROM s GROUP BY 1, 2\$\$,
		    close_column => 'start', close_after => '$WINDOW');
		SELECT dsqos.create_change_stream('closed', 'windows', '{close}');
		CREATE UNLOGGED TABLE delays (start timestamptz, n bigint, delay interval);
		SELECT dsqos.create_action('note_delays', \$\$
		    INSERT INTO delays SELECT start, n, clock_timestamp() - start - '$WINDOW' - '$GRACE' FROM closed\$\$)
		SQL
	my $sent = finish_replay(start_replay('s', '--rate', $rate, '--duration', $RUN_S))->{sent};

	wait_until("sum(n) + (SELECT sum(stragglers) FROM dsqos_stats_queries) >= $sent FROM delays");
	my $stragglers = sql('SELECT sum(stragglers) FROM dsqos_stats_queries');

	verify('the rows of the closed windows', sql('SELECT sum(n) FROM delays'), $sent - $stragglers);

	# The last windows have no later row to close them, and wait for a quiet deadline.
	my $r = row(<<~"SQL");
		SELECT count(*) AS groups, min(ms) AS least, percentile_cont(0.5) WITHIN GROUP (ORDER BY ms) AS p50,
		       percentile_cont(0.99) WITHIN GROUP (ORDER BY ms) AS p99,
		       (SELECT 1000 * extract(epoch FROM max(delay)) FROM delays) AS last
		FROM delays, LATERAL (SELECT 1000 * extract(epoch FROM delay) AS ms) d
		WHERE start + '$WINDOW' + '$GRACE' <= (SELECT max(sent) FROM results)
		SQL
	verify('whether a window closed early', $r->{least} < 0 ? 'yes' : 'no', 'no');
	printf "%d groups closed at %.0f rows/s, after %.1f ms at the median; %d stragglers; the last after %.0f ms\n",
	  $r->{groups}, $sent / $RUN_S, $r->{p50}, $stragglers, $r->{last};
	target("with a deadline of $deadline, delay of closing at the 99th percentile, ms", $r->{p99}, '<=', 50);
	return;
}

sub promptness
{
	closing_delay(capacity() / 2, '1 s');
	return;
}

# The view "closed_total" counts the groups that have closed, and their rows.
sub create_closing
{
	my ($kind) = @_;

	clean_slate();
	sql(<<~"SQL");
		SELECT dsqos.create_stream('s', 'k int, at timestamptz', event_time => 'at', grace => '0', watermark => 'data');
		SELECT dsqos.create_view('v', $VIEWS{$kind});
		SELECT dsqos.create_change_stream('closed', 'v', '{close}');
		SELECT dsqos.create_view('closed_total', 'SELECT count(*) AS groups, sum(n) AS rows FROM closed')
		SQL
	return;
}

sub close_all
{
	return sql("SELECT dsqos.advance_watermark('s', $START + '1 day'); SELECT dsqos.flush('s', '10 min')");
}

sub all_at_once
{
	create_closing('groups');
	sql("INSERT INTO s SELECT generate_series(1, $GROUPS), $START; SELECT dsqos.flush(timeout => '10 min')");
	my $neighbour = start_neighbour($NEIGHBOUR_S);

	wait_until('count(*) > 0 FROM neighbour_delays');
	my $seconds = timed(\&close_all);

	verify('the groups that closed', sql('TABLE closed_total'), "$GROUPS|$GROUPS");
	printf "%d groups closed in %.1f s\n", $GROUPS, $seconds;
	finish_neighbour($neighbour);
	target("the closing's share of the neighbour's run", $seconds / $NEIGHBOUR_S, '<=', 1);
	return;
}

# Every key has its rows in the first ten seconds of each minute, in scattered order.  So the
# rows and groups are as many whatever the keys, which set how many groups are open at once.
sub cost_with
{
	my ($kind, $keys) = @_;
	my $minute_rows = $keys * $GROUP_ROWS;

	create_closing($kind);
	sql(<<~"SQL");
		SELECT dsqos.pause('s');
		DO \$\$ BEGIN
		    FOR low IN 0 .. $ROWS - 1 BY $COMMIT_ROWS LOOP
		        INSERT INTO s
		        SELECT i * 7919::bigint % $keys,
		               $START + (i / $minute_rows * 60 + i % $minute_rows * 10.0 / $minute_rows) * interval '1 s'
		        FROM generate_series(low, low + $COMMIT_ROWS - 1) i;
		        COMMIT;
		    END LOOP;
		END \$\$
		SQL
	replace_worker();
	my $before_s = worker_cpu_s();

	sql("SELECT dsqos.resume('s')");
	close_all();
	my %cost = (us => 1e6 * (worker_cpu_s() - $before_s) / $ROWS, mb => worker_memory_mb());

	verify("the $kind that closed", sql('TABLE closed_total'), $ROWS / $GROUP_ROWS . "|$ROWS");
	return \%cost;
}

sub more_keys
{
	my @lines;

	for my $kind (sort keys %VIEWS)
	{
		my @keys = ($FEW_KEYS, 10 * $FEW_KEYS);
		my @costs;

		for my $keys (@keys)
		{
			push @costs, medians(map { cost_with($kind, $keys) } rounds(1));
			push @lines, [ $kind, $keys, map { sprintf '%.1f', $_ } @{ $costs[-1] }{qw(us mb)} ];
		}
		target("$kind, cost of a row at ten times the keys", $costs[1]{us} / $costs[0]{us}, '<=', 1.5);
		target("$kind, the worker's memory at ten times the keys", $costs[1]{mb} / $costs[0]{mb}, '<=', 1.1);
	}
	table([ 'View', 'Keys', "Worker's CPU for a row, us", "Worker's memory, MB" ], @lines);
	return;
}

start_server();
$_->() for \&promptness, \&all_at_once, \&more_keys;
