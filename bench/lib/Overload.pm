# Offers load to costly streams, and measures lateness and loss.
package Overload;

use strict;
use warnings;

use Bench qw(:all);
use Exporter qw(import);
use List::Util qw(sum);

our @EXPORT_OK = qw(four_streams offer outcome);

my @DEADLINES_MS = (250, 500, 1000, 2000);

# New streams, whose cost the worker has yet to learn.  Returns their names.
sub four_streams
{
	my ($options) = @_;

	clean_slate();
	costly_stream("s$_", "deadline => '$_ ms', $options") for @DEADLINES_MS;
	sql('SELECT dsqos.flush()');
	return map { "s$_" } @DEADLINES_MS;
}

# Starts to send the rate, in equal parts, and returns the producers.
sub offer
{
	my ($streams, $rate, $seconds, $seed, @options) = @_;

	return map {
		start_replay($streams->[$_], '--rate', $rate / @$streams,
			'--duration', $seconds, '--seed', 100 * $seed + $_, @options)
	} 0 .. $#$streams;
}

# Waits for the producers and then for the last deadline.  A row still waiting by then is late.
sub outcome
{
	my ($seconds, @producers) = @_;
	my $sent = sum map { finish_replay($_)->{sent} } @producers;
	my $during = sql('SELECT sum(processed) FROM dsqos_stats');

	wait_until('sum(backlog) = 0 FROM dsqos_stats', 2.1);
	my $rows = row(<<~'SQL');
		SELECT sum(arrived) AS arrived, sum(shed) AS shed, sum(shed + expired) AS lost,
		       sum(missed + backlog) AS late, sum(processed + expired + backlog) AS due,
		       sum(processed + expired - missed) AS on_time,
		       sum(expired + backlog) + (SELECT coalesce(sum(rows), 0) FROM results r JOIN dsqos_streams s
		           ON s.stream = r.stream::regclass WHERE done > sent + deadline) AS late_by_sender
		FROM dsqos_stats
		SQL
	verify('rows arrived', $rows->{arrived}, $sent);
	return {
		offered => $sent / $seconds,
		throughput => $during / $seconds,
		late => $rows->{late} / $rows->{due},
		late_by_sender => $rows->{late_by_sender} / $rows->{due},
		shed => $rows->{shed},
		lost => $rows->{lost} / $sent,
		on_time => $rows->{on_time} / $sent,
	};
}

1;
