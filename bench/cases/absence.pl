# Orders that are never paid, found with shed_key at four times capacity.
use strict;
use warnings;

use Bench qw(:all);
use List::Util qw(max);

my $LOAD = 4;
my $TICKS = 1500;
my $PAID_AFTER_TICKS = 30;
my $DRAIN_TICKS = 200;
my $DRAIN_STEP = 100;
my $START = q{timestamptz '2020-01-01 00:00+00'};
my $UNPAID = 'hashint8(n) % 10 = 0';

sub create_streams
{
	clean_slate();
	costly_stream($_, q{max_loss => 0.99, shed_key => '{n}', event_time => 'sent', grace => '0', watermark => 'data'})
	  for qw(orders payments);
	sql(<<~'SQL');
		SELECT dsqos.create_view('unpaid', $$
		    SELECT n, dsqos.weight() AS weight FROM orders o
		    WHERE NOT EXISTS (SELECT FROM payments p WHERE p.n = o.n)$$, window_time => '1 s')
		SQL
	return;
}

# Each tick of 10 ms has so many orders, and the payments of an earlier tick's.
sub send_ticks
{
	my ($ticks, $step, $pace) = @_;

	return <<~"SQL";
		DO \$\$ DECLARE started timestamptz := clock_timestamp(); BEGIN
		    FOR tick IN 0 .. $ticks + $PAID_AFTER_TICKS - 1 LOOP
		        INSERT INTO orders SELECT n, 0, $START + tick * interval '10 ms'
		        FROM generate_series(tick * $step, (tick + 1) * $step - 1) n WHERE tick < $ticks;
		        INSERT INTO payments SELECT n, 0, $START + tick * interval '10 ms'
		        FROM generate_series((tick - $PAID_AFTER_TICKS) * $step, (tick - $PAID_AFTER_TICKS + 1) * $step - 1) n
		        WHERE n >= 0 AND NOT $UNPAID;
		        COMMIT;
		        PERFORM pg_sleep_until(started + tick * interval '$pace');
		    END LOOP;
		END \$\$
		SQL
}

sub finish
{
	return sql("SELECT dsqos.advance_watermark(stream, $START + '1 day') FROM dsqos_streams; SELECT dsqos.flush()");
}

sub truly_unpaid
{
	my ($orders) = @_;

	return sql("SELECT count(*) FROM generate_series(0, $orders - 1) n WHERE $UNPAID");
}

# Orders a second, with their payments and nothing shed.
sub drain_rate
{
	my $orders = $DRAIN_TICKS * $DRAIN_STEP;

	create_streams();
	sql('SELECT dsqos.pause(stream) FROM dsqos_streams;' . send_ticks($DRAIN_TICKS, $DRAIN_STEP, '0'));
	my $seconds = timed(sub { sql('SELECT dsqos.resume(stream) FROM dsqos_streams'); finish() });

	verify('the absences with nothing shed', sql('SELECT sum(weight) FROM unpaid'), truly_unpaid($orders));
	return $orders / $seconds;
}

start_server();
configure(controller => 'off');
my $capacity = max map { drain_rate() } 1 .. 3;
my $step = int($LOAD * $capacity / 100);

configure(admission => 'off');
create_streams();
my $seconds = timed(send_ticks($TICKS, $step, '10 ms'));

finish();
my $truth = truly_unpaid($TICKS * $step);
my $stats = row('SELECT sum(shed) / sum(arrived) AS shed, sum(missed) / sum(processed) AS late FROM dsqos_stats');
my $r = row(<<~"SQL");
	SELECT count(*) AS reported, count(*) FILTER (WHERE NOT $UNPAID) AS wrong, count(*) - count(DISTINCT n) AS repeated,
	       sum(weight) AS total, dsqos.standard_error(1, weight) AS error
	FROM unpaid
	SQL

printf "capacity: %.0f orders/s; %s shed, %s late; %d absences reported, which stand for %.0f of %d\n", $capacity,
  percent($stats->{shed}), percent($stats->{late}, 2), @$r{qw(reported total)}, $truth;
verify('the number of false absences', $r->{wrong}, 0);
verify('the number of repeated absences', $r->{repeated}, 0);
target('the load achieved', $TICKS * $step / $seconds / $capacity, '>=', 0.95 * $LOAD);
target("error of the weighted count, @{[ percent($r->{total} / $truth - 1, 2) ]}, in standard errors",
	abs($r->{total} - $truth) / max($r->{error}, 1), '<=', 3);
