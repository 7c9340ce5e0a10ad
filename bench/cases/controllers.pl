# Every controller under steady and bursty overload, on four streams with deadlines from 250 ms to 2 s.
use strict;
use warnings;

use Bench qw(:all);
use File::Basename qw(basename);
use List::Util qw(max);
use Overload qw(four_streams offer outcome);

my $SECONDS = 6;
my @CONTROLLERS = qw(predictive pi static off);
my $SOFT = 'max_loss => 0.95';
my $HARD = q{max_loss => 1, on_miss => 'drop'};

# TRACE is a file, or a directory of them.
my $trace = $ENV{TRACE} // '';
my @traces = grep { -f } $trace, glob "$trace/*.csv $trace/*.csv.gz";
my @workloads = (
	(map { { name => 'Poisson', load => $_, options => $SOFT, replay => [] } } 1.4, 2, 5),
	{ name => 'b-model', load => 1.4, options => $HARD, replay => [qw(--model bmodel)] },
	map { { name => basename($_), load => 1.4, options => $HARD, replay => [ '--fit', '--trace', $_ ] } }
	  $trace ? @traces : ());

start_server();
my (@lines, @targets);

for my $workload (@workloads)
{
	my $capacity = capacity();
	my (%runs, %result);

	for my $round (rounds())
	{
		for my $controller (@CONTROLLERS)
		{
			configure(controller => $controller, admission => 'off');
			my @streams = four_streams($workload->{options});
			push @{ $runs{$controller} }, outcome($SECONDS,
				offer(\@streams, $workload->{load} * $capacity, $SECONDS, $round, @{ $workload->{replay} }));
		}
	}
	clean_slate();
	for my $controller (@CONTROLLERS)
	{
		my $r = $result{$controller} = medians(@{ $runs{$controller} });

		push @lines, [
			$workload->{name}, sprintf('%.2f', $r->{offered} / $capacity), $controller,
			percent($r->{late}, 2), percent($r->{late_by_sender}, 2), percent($r->{lost}),
			percent($r->{on_time}), percent($r->{throughput} / $capacity, 0) ];
	}

	my ($ours, $label) = ($result{predictive}, "$workload->{name} at $workload->{load}");
	my $best = max map { $result{$_}{on_time} } grep { $_ ne 'predictive' } @CONTROLLERS;
	push @targets, [ "$label, late share", $ours->{late}, '<=', 0.001 ],
	  $workload->{options} eq $SOFT
	  ? [ "$label, share of capacity processed", $ours->{throughput} / $capacity, '>=', 0.9 ]
	  : [ "$label, rows on time against the best other", $ours->{on_time} / $best, '>=', 0.9 ];
}

table([ 'Arrivals', 'Load', 'Controller', 'Late', "Late by the sender's clock", 'Lost', 'On time', 'Of capacity' ], @lines);
target(@$_) for @targets;
