# The predictive controller when there is no need to shed, when cost jumps, and when overload ends.
use strict;
use warnings;

use Bench qw(:all);
use Overload qw(four_streams offer outcome);
use Time::HiRes qw(sleep time);

my $OPTIONS = 'max_loss => 0.95';

start_server();
my $capacity = capacity();
configure(admission => 'off');

# How long a counter goes on growing, watched for so many seconds.
sub grows_for
{
	my ($counter, $seconds) = @_;
	my $read = "SELECT sum($counter) FROM dsqos_stats";
	my ($started, $value, $last) = (time, sql($read), 0);

	while (time < $started + $seconds)
	{
		sleep 0.02;
		my $now = sql($read);
		($value, $last) = ($now, time - $started) if $now != $value;
	}
	return $last;
}

sub below_capacity
{
	my ($round) = @_;
	my @streams = four_streams($OPTIONS);

	return outcome(6, offer(\@streams, 0.8 * $capacity, 6, $round))->{shed};
}

# One commit brings 60% of what the worker can do within the deadline.
sub burst_that_fits
{
	my $rows = int(0.6 * $capacity);

	four_streams($OPTIONS);
	sql("INSERT INTO s1000 SELECT i, 1, now() FROM generate_series(1, $rows) i; SELECT dsqos.flush()");
	return sql('SELECT sum(shed) FROM dsqos_stats');
}

sub cost_triples
{
	my ($round) = @_;
	my @streams = four_streams($OPTIONS);
	my @producers = offer(\@streams, 0.8 * $capacity, 6, $round);

	sleep 2;
	sql("UPDATE cost SET filler = repeat(filler, 3)");
	my $seconds = grows_for('missed', 3.9);
	outcome(6, @producers);
	return $seconds;
}

sub overload_ends
{
	my ($round) = @_;
	my @streams = four_streams($OPTIONS);
	my @lasting = offer(\@streams, 0.5 * $capacity, 7, $round);

	finish_replay($_) for offer(\@streams, 1.5 * $capacity, 4, $round + 10);
	my $seconds = grows_for('shed', 2.9);
	finish_replay($_) for @lasting;
	return $seconds;
}

target('rows shed at 0.8 of capacity', median(map { below_capacity($_) } rounds()), '<=', 0);
target('rows shed of a burst that fits', median(map { burst_that_fits() } rounds()), '<=', 0);
target('seconds of lateness after cost triples', median(map { cost_triples($_) } rounds()), '<=', 1);
target('seconds of shedding after overload ends', median(map { overload_ends($_) } rounds()), '<=', 1);
