# Plots latency through bursts at twice capacity, with the controller off and on, to results/timeline.png.
use strict;
use warnings;

use Bench qw(:all);
use File::Path qw(make_path);
use Time::HiRes qw(sleep);

my $SECONDS = 24;
my $BURST_S = 4;
my @CALM_BEFORE_BURSTS_S = (3, 7);

start_server();
my $capacity = capacity();
my $directory = scratch();

# The load is 0.5 of capacity, and 2 in a burst.
sub run
{
	my ($controller) = @_;

	configure(controller => $controller, admission => 'off');
	clean_slate();
	costly_stream('clicks', q{deadline => '1 s', max_loss => 0.9});
	my $calm = start_replay('clicks', '--rate', 0.5 * $capacity, '--duration', $SECONDS);
	my $sent = 0;
	for my $pause (@CALM_BEFORE_BURSTS_S)
	{
		sleep $pause;
		$sent += finish_replay(start_replay('clicks', '--rate', 1.5 * $capacity, '--duration', $BURST_S))->{sent};
	}
	$sent += finish_replay($calm)->{sent};
	sql(<<~"SQL");
		SELECT dsqos.flush();
		COPY (SELECT extract(epoch FROM min(sent) - (SELECT min(sent) FROM results)),
		             extract(epoch FROM max(done - sent)), 100 * (1 - sum(rows) / sum(weight))
		      FROM results GROUP BY date_bin('200 ms', sent, 'epoch') ORDER BY 1) TO '$directory/$controller'
		SQL
	my $r = row("SELECT *, (SELECT sum(weight) FROM results) / $sent - 1 AS error FROM dsqos_stats");
	return [
		$controller, percent($r->{missed} / $r->{processed}), percent($r->{shed} / $sent),
		sprintf('%.2f s', $r->{latency_max_ms} / 1000), percent(abs $r->{error}, 2) ];
}

table([ 'Controller', 'Late', 'Shed', 'Worst latency', 'Error of the weighted count' ], map { run($_) } qw(off predictive));

make_path('results');
output_of(spawn('gnuplot', '-e', <<~"PLOT" =~ tr/\n/ /r));
	set terminal pngcairo size 900,460 font 'sans,11'; set output 'results/timeline.png';
	set multiplot; set lmargin 9; set xrange [0:$SECONDS]; set grid; set key top left;
	set origin 0,0.33; set size 1,0.67; set ylabel 'latency, s'; set format x '';
	plot '$directory/off' using 1:2 with lines lw 2 lc '#c0392b' title 'controller off',
	     '$directory/predictive' using 1:2 with lines lw 2 lc '#1f77b4' title 'controller on',
	     1 with lines dt 2 lc 'black' title 'deadline';
	set origin 0,0; set size 1,0.36; set ylabel 'shed, %'; set yrange [0:100]; set ytics 50;
	set format x '%g'; set xlabel 'seconds';
	plot '$directory/predictive' using 1:3 with filledcurves y1=0 lc '#1f77b4' notitle
	PLOT
