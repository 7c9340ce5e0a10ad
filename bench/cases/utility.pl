# The utility that each adaptor loses with equal loads of priority 1 and 10, at 1.4 times capacity.
use strict;
use warnings;

use Bench qw(:all);
use Overload qw(offer outcome);

my $SECONDS = 8;

start_server();
my $capacity = capacity();

# With equal steps, the share kept makes up half of a stream's utility.
sub run
{
	my ($adaptor, $round) = @_;

	configure(adaptor => $adaptor, admission => 'off');
	clean_slate();
	costly_stream('minor', 'max_loss => 0.95, priority => 1');
	costly_stream('major', 'max_loss => 0.95, priority => 10');
	my $late = outcome($SECONDS, offer([qw(minor major)], 1.4 * $capacity, $SECONDS, $round))->{late};
	return row(<<~"SQL");
		SELECT sum(priority * 0.5 * shed / arrived) AS lost, $late AS late,
		       sum(shed::float8 / arrived) FILTER (WHERE priority = 1) AS minor,
		       sum(shed::float8 / arrived) FILTER (WHERE priority = 10) AS major
		FROM dsqos_stats
		SQL
}

my %runs;
for my $round (rounds())
{
	push @{ $runs{$_} }, run($_, $round) for qw(utility uniform);
}
my %r = map { $_ => medians(@{ $runs{$_} }) } keys %runs;

table([ 'Adaptor', 'Late', 'Shed at priority 1', 'Shed at priority 10', 'Utility lost, of 11' ],
	map { [ $_, percent($r{$_}{late}, 2), percent($r{$_}{minor}), percent($r{$_}{major}), sprintf '%.2f', $r{$_}{lost} ] }
	  qw(utility uniform));
target('utility lost, against uniform', $r{utility}{lost} / $r{uniform}{lost}, '<=', 0.5);
