# Sliding views run for five minutes under an old snapshot, with bursts of three million rows.
use strict;
use warnings;

use Bench qw(:all);
use List::Util qw(max);
use Neighbour qw(start_neighbour finish_neighbour results_table);
use Time::HiRes qw(sleep time);

my $HELD_S = $ENV{HELD_S} // 300;
my $BURST_ROWS = 3_000_000;
my $BURST_EVERY_S = 100;

start_server();
sql(<<~'SQL');
	SELECT dsqos.create_stream('s', 'n bigint, k int, sent timestamptz', deadline => '30 s');
	SELECT dsqos.create_view('recent', 'TABLE s', window_time => '20 s');
	SELECT dsqos.create_view('recent_counts', 'SELECT k, count(*) FROM s GROUP BY k', window_time => '20 s');
	SELECT dsqos.create_view('total', 'SELECT count(*) FROM s')
	SQL
open my $holder, '|-', qw(psql -Xq -o /dev/null) or die "cannot run psql: $!\n";    ## no critic
$holder->autoflush(1);
print {$holder} "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;\n";
wait_until("count(*) = 1 FROM pg_stat_activity WHERE state = 'idle in transaction' AND backend_xmin IS NOT NULL");

my $neighbour = start_neighbour($HELD_S);
my $steady = start_replay('s', '--rate', 10_000, '--duration', $HELD_S);
my $started = time;
my $sent = 0;

for (my $at_s = 10; $at_s < $HELD_S; $at_s += $BURST_EVERY_S)    ## no critic
{
	sleep max(0, $started + $at_s - time);
	sql("INSERT INTO s SELECT i, i % 1000, now() FROM generate_series(1, $BURST_ROWS) i");
	$sent += $BURST_ROWS;
}
$sent += finish_replay($steady)->{sent};
finish_neighbour($neighbour);
sql('SELECT dsqos.flush()');
verify('the rows processed', sql('TABLE total'), $sent);

for my $view (qw(recent recent_counts))
{
	my $oldest_s = sql("SELECT extract(epoch FROM now() - min(slot)) FROM @{[ results_table($view) ]}");

	target("the age of the oldest row that $view stores, in windows", $oldest_s / 20, '<=', 2);
}
close $holder or die "psql failed\n";
