# Views with retain and window_time run at five times capacity for a minute.
use strict;
use warnings;

use Bench qw(:all);
use List::Util qw(max);
use Neighbour qw(start_neighbour finish_neighbour results_table);
use Time::HiRes qw(sleep time);

my $RUN_S = 60;
my $LOAD = 5;
my $COMMIT_ROWS = 5000;
my %VIEWS = (
	retained => [ 'TABLE s', "retain => '2 s'", 'touched' ],
	recent => [ 'TABLE s', "window_time => '2 s'", 'slot' ],
	recent_counts => [ 'SELECT k, sum(dsqos.weight()) FROM s GROUP BY k', "window_time => '2 s'", 'slot' ]);

sub create_views
{
	clean_slate();
	sql("SELECT dsqos.create_stream('s', 'n int, k int', deadline => '500 ms', max_loss => 0.99)");
	sql("SELECT dsqos.create_view('$_', '$VIEWS{$_}[0]', $VIEWS{$_}[1])") for sort keys %VIEWS;
	return;
}

sub insert
{
	my ($rows) = @_;

	return "INSERT INTO s SELECT i, i % 1000 FROM (SELECT generate_series(1, $rows)) g (i)";
}

# Of a backlog that is drained before anything expires, which flatters it.
sub drain_rate
{
	my $rows = 200_000;

	create_views();
	sql("SELECT dsqos.pause('s'); @{[ insert($rows) ]}");
	return $rows / timed("SELECT dsqos.resume('s'); SELECT dsqos.flush()");
}

start_server();
configure(controller => 'off');
my $capacity = max map { drain_rate() } 1 .. 4;
configure(admission => 'off');
create_views();

my $script = scratch() . '/insert.sql';
open my $file, '>', $script or die "cannot write $script: $!\n";
print {$file} insert($COMMIT_ROWS), "\n";
close $file or die "cannot write $script: $!\n";

my $neighbour = start_neighbour($RUN_S);
my $producer = spawn(qw(pgbench -n -f), $script, '-T', $RUN_S, '-R', $LOAD * $capacity / $COMMIT_ROWS);
my $started = time;
my (%worst, %oldest);

for my $at_s (map { 5 * $_ } 1 .. $RUN_S / 5 - 1)
{
	sleep max(0, $started + $at_s - time);
	for my $view (sort keys %VIEWS)
	{
		my ($ratio, $age) = split /\|/, sql(<<~"SQL");
			SELECT count(*)::float8 / count(*) FILTER (WHERE $VIEWS{$view}[2] > now() - interval '2 s'),
			       extract(epoch FROM now() - min($VIEWS{$view}[2])) / 2
			FROM @{[ results_table($view) ]}
			SQL
		$worst{$view} = max($worst{$view} // 0, $ratio);
		$oldest{$view} = max($oldest{$view} // 0, $age);
	}
}
output_of($producer);
finish_neighbour($neighbour);
sql('SELECT dsqos.flush()');

my $stats = row("SELECT * FROM dsqos_stats WHERE stream = 's'::regclass");
printf "capacity: %.0f rows/s; processed: %.0f rows/s; %s shed, %s late\n", $capacity,
  $stats->{processed} / $RUN_S, percent($stats->{shed} / $stats->{arrived}),
  percent($stats->{missed} / $stats->{processed}, 2);
target('the load achieved', $stats->{arrived} / $RUN_S / $capacity, '>=', 0.95 * $LOAD);
target("the most that $_ stored, in windows", $worst{$_}, '<=', 2) for sort keys %VIEWS;
target("the oldest row that $_ stored, in windows", $oldest{$_}, '<=', 2) for sort keys %VIEWS;
