# Rows late and lost on a simulated worker with wildly varying costs, and with many streams.
# It needs no server, and its figures do not depend on the machine.
use strict;
use warnings;

use Bench qw(:all);
use List::Util qw(max sum);

my $VARYING = '--cost-error 4 --row-cost 100 --duration 10s';
my $MANY = '--load 2 --duration 25s --warm-up 15s';

# A name, the seeds, the options, and the mean share that the core of 0.1.0 loses on those seeds.
my @CASES = (
	[ 'Varying cost, four streams, load 1.5', 16, "$VARYING --load 0.7", 0.276 ],
	[ 'Varying cost, four streams, load 4.2', 16, "$VARYING --load 2", 0.734 ],
	[ 'Varying cost, one of 250 ms, load 2.1', 16, "$VARYING --load 1 --streams 1 --deadline 250ms", 0.521 ],
	[ 'Varying cost, one of 1 s, load 2.1', 16, "$VARYING --load 1 --streams 1 --deadline 1s", 0.488 ],
	[ '500 streams of 1 s', 3, "$MANY --streams 500 --deadline 1s", 0.526 ],
	[ '500 streams of 250 ms to 2 s', 3, "$MANY --streams 500", 0.545 ],
	[ '2,000 streams of 1 s', 3, "$MANY --streams 2000 --deadline 1s", 0.622 ],
	[ '2,000 streams of 250 ms to 2 s', 3, "$MANY --streams 2000", 0.717 ]);

sub simulate
{
	my ($options, $seed) = @_;
	my ($names, $values) = split /\n/, output_of(spawn($ENV{DSQOS}, 'simulate', split(/ /, $options), '--seed', $seed));
	my %summary;

	@summary{ split /,/, $names } = split /,/, $values;
	return \%summary;
}

sub measure
{
	my ($name, $seeds, $options, $lost_before) = @_;
	my @runs = map { simulate($options, $_) } 1 .. $seeds;
	my $lost = sum(map { $_->{lost_share} } @runs) / @runs;

	return { name => $name, late => max(map { $_->{late_share} } @runs), lost => $lost, lost_before => $lost_before };
}

my @results = map { measure(@$_) } @CASES;

table([ 'Case', 'Late, worst seed', 'Lost', 'Lost by 0.1.0' ],
	map { [ $_->{name}, percent($_->{late}, 2), percent($_->{lost}), percent($_->{lost_before}) ] } @results);
for my $result (@results)
{
	target("$result->{name}: late, %", 100 * $result->{late}, '<=', 0.1);
	target("$result->{name}: points more lost", 100 * ($result->{lost} - $result->{lost_before}), '<=', 3);
}
