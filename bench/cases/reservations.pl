# Whether a reservation is kept, how much can be reserved, and the monitor's accuracy and cost.
use strict;
use warnings;

use Bench qw(:all);
use List::Util qw(sum);

my $SECONDS = $ENV{SECONDS_EACH} // 20;
my $JITTER = '25 ms';
my $MONITOR_ROWS = 300_000;

# A stream that may shed, and whose cost has been measured.
sub measured_stream
{
	clean_slate();
	costly_stream('reserved', q{deadline => '100 ms', max_loss => 0.9});
	finish_replay(start_replay('reserved', '--rate', 10_000, '--duration', 2));
	sql('SELECT dsqos.flush(); SELECT dsqos.reset_stats(); TRUNCATE results');
	return;
}

sub ask
{
	my ($function, $rate) = @_;

	return row("SELECT *, extract(epoch FROM delay_bound) * 1000 AS bound_ms
		FROM dsqos.$function('reserved', $rate, '$JITTER')");
}

# Sends the rate, beside a lossless stream of higher priority unless its rate is 0.
sub run
{
	my ($rate, $bound_ms, $rival_rate) = @_;

	costly_stream('rival', q{deadline => '100 ms', priority => 100}) if $rival_rate;
	my $rival = $rival_rate && start_replay('rival', '--rate', $rival_rate, '--duration', $SECONDS);
	my $sent = finish_replay(start_replay('reserved', '--rate', $rate, '--duration', $SECONDS))->{sent};
	my $rival_sent = $rival && finish_replay($rival)->{sent};

	sql(q{SELECT dsqos.flush('reserved')});
	my $result = row(<<~"SQL");
		SELECT *, (SELECT sum(rows) FROM results WHERE stream = 'reserved' AND done > sent + '100 ms') AS late,
		       (SELECT sum(rows) FROM results WHERE stream = 'reserved' AND done > sent + '$bound_ms ms') AS over
		FROM dsqos_stats WHERE stream = 'reserved'::regclass
		SQL
	verify('rows arrived', $result->{arrived}, $sent);
	return { %$result, sent => $sent, rival_rate => $rival_sent / $SECONDS, bound_ms => $bound_ms };
}

sub line
{
	my ($name, $run, $capacity) = @_;

	return [
		$name, map({ sprintf '%.2f', $_ / $capacity } $run->{sent} / $SECONDS, $run->{rival_rate}),
		map({ percent($run->{$_} / $run->{sent}, 3) } qw(shed missed late over)),
		map { sprintf '%.0f ms', $run->{$_} } qw(bound_ms latency_p99_ms latency_max_ms) ];
}

sub reserved_run
{
	my ($rate, $rival_rate) = @_;
	my $grant = ask('reserve', $rate);

	verify("the answer to $rate rows a second ($grant->{reason})", $grant->{granted}, 'true');
	return run($rate, $grant->{bound_ms}, $rival_rate);
}

# The worker's CPU time, in microseconds a row, for draining a backlog.
sub drain_us
{
	my ($stream, $rows, $values) = @_;

	sql("SELECT dsqos.pause('$stream'); INSERT INTO $stream SELECT $values FROM generate_series(1, $rows) i");
	my $before = worker_cpu_s();
	sql("SELECT dsqos.resume('$stream'); SELECT dsqos.flush()");
	return (worker_cpu_s() - $before) * 1e6 / $rows;
}

# The profile's h beside the query's time, and beside all of the worker's.
sub profiled
{
	my ($query, @load) = @_;
	my $worker_us = drain_us(@load);

	return row(<<~"SQL");
		SELECT '$query' AS name, $worker_us AS worker_us, cost_per_row_us AS query_us,
		       (SELECT max(pipeline_cost_us) FROM dsqos.profile('$query')) AS h
		FROM dsqos_stats_queries WHERE name = '$query'
		SQL
}

# On the cheapest kind of query, where the monitor weighs most.  The machine's speed wanders, so the
# runs are many and short, in pairs that alternate in order.  A median would hide the sampled batches.
sub monitor_cost
{
	my (%total_us, @excess_us);

	for my $pair (1 .. 40 * (rounds())[-1])
	{
		my %cost;

		for my $monitor ($pair % 2 ? qw(on off) : qw(off on))
		{
			configure(monitor => $monitor);
			$total_us{$monitor} += $cost{$monitor} = drain_us('cheap', $MONITOR_ROWS, 'i % 1000, i');
		}
		push @excess_us, $cost{on} - $cost{off};
	}
	my $mean_us = sum(@excess_us) / @excess_us;
	printf "the monitor's cost has a standard error of %s, over %d pairs\n",
	  percent(sqrt(sum(map { ($_ - $mean_us)**2 } @excess_us)) / $total_us{on}), scalar @excess_us;
	return 1 - $total_us{off} / $total_us{on};
}

start_server('dsqos.admission = off');
my $capacity = capacity();

measured_stream();
my $unreserved = run(0.3 * $capacity, 100, 5 * $capacity);
measured_stream();
my $beside = reserved_run(0.3 * $capacity, 5 * $capacity);

# The cost moves a little between two calls, so the second asks for a little less.
measured_stream();
my $offered = ask('negotiate', 100 * $capacity)->{offered_rate};
my $full = reserved_run(0.99 * $offered, 0);

table(
	[ 'Run', 'Load', "Rival's load", 'Shed', 'Late', 'Late by the sender', 'Over the bound', 'Bound', 'p99', 'Worst' ],
	line('no reservation', $unreserved, $capacity),
	line('reserved', $beside, $capacity),
	line('the rate offered', $full, $capacity));

clean_slate();
costly_stream('costly');
sql(<<~'SQL');
	SELECT dsqos.create_stream('cheap', 'k int, v float8');
	SELECT dsqos.create_view('rollup', 'SELECT k, count(*), sum(v) FROM cheap GROUP BY k')
	SQL
my @profiles =
  (profiled('costly_work', 'costly', 100_000, 'i, 1, now()'), profiled('rollup', 'cheap', 4_000_000, 'i % 1000, i'));
table([ 'Query', 'h, us', "The query's time, us a row", "The worker's CPU, us a row" ],
	map { [ $_->{name}, map { sprintf '%.3f', $_ } @$_{qw(h query_us worker_us)} ] } @profiles);

target('reserved beside 5 times capacity, late share', $beside->{missed} / $beside->{sent}, '<=', 0.001);
target('reserved beside 5 times capacity, rows shed', $beside->{shed}, '<=', 0);
target('rate offered, as a share of capacity', $offered / $capacity, '>=', 0.7);
target('at that rate, share over the delay bound', $full->{over} / $full->{sent}, '<=', 0.001);
target('at that rate, rows shed', $full->{shed}, '<=', 0);
target("error of h for $_->{name}", abs($_->{h} / $_->{query_us} - 1), '<=', 0.25) for @profiles;
target('throughput that the monitor costs', monitor_cost(), '<=', 0.03);
