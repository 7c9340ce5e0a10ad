# A lossless stream beside an overloaded one, with the PI controller and with none.
use strict;
use warnings;

use Bench qw(:all);
use Time::HiRes qw(sleep);

my $SETTLE_S = 10;
my $MEASURE_S = 10;
my $LOSSLESS_LOAD = 0.05;

sub counters
{
	my ($stream) = @_;

	return row("SELECT * FROM dsqos_stats WHERE stream = '$stream'::regclass");
}

sub run
{
	my ($controller, $load, $capacity) = @_;
	my $seconds = $SETTLE_S + $MEASURE_S;

	configure(controller => $controller, adaptor => 'uniform', admission => 'off');
	clean_slate();
	costly_stream('bulk', q{deadline => '1 s', max_loss => 0.9});
	costly_stream('alerts', q{deadline => '250 ms'});
	my $bulk = start_replay('bulk', '--rate', ($load - $LOSSLESS_LOAD) * $capacity, '--duration', $seconds);
	my $alerts = start_replay('alerts', '--rate', $LOSSLESS_LOAD * $capacity, '--duration', $seconds);

	sleep $SETTLE_S;
	my @before = map { counters($_) } qw(bulk alerts);
	my ($bulk_sent, $alerts_sent);
	my $elapsed = timed(sub { ($bulk_sent, $alerts_sent) = map { finish_replay($_)->{sent} } $bulk, $alerts });
	my @after = map { counters($_) } qw(bulk alerts);
	my $change = sub { $after[ $_[0] ]{ $_[1] } - $before[ $_[0] ]{ $_[1] } };

	sql("SELECT dsqos.flush('alerts')");
	sql('SELECT dsqos.flush()') if $controller ne 'off';
	my $weight = sql("SELECT sum(weight) FROM results WHERE stream = 'bulk'");
	return {
		load => ($bulk_sent + $alerts_sent) / $seconds / $capacity,
		late => $change->(0, 'missed') / $change->(0, 'processed'),
		processed => ($change->(0, 'processed') + $change->(1, 'processed')) / $elapsed / $capacity,
		shed => $change->(0, 'shed') / $change->(0, 'arrived'),
		weight_error => abs($weight / $bulk_sent - 1),
		alerts_late => counters('alerts')->{missed} / $alerts_sent,
		alerts_lost => $alerts_sent - sql("SELECT sum(rows) FROM results WHERE stream = 'alerts'"),
	};
}

start_server();
my $capacity = capacity();
my (@lines, @targets);

for my $load (1.4, 2)
{
	my %result = map { $_ => run($_, $load, $capacity) } qw(pi off);

	for my $controller (qw(pi off))
	{
		my $r = $result{$controller};

		push @lines, [
			sprintf('%.2f', $r->{load}), $controller, percent($r->{late}, 2), percent($r->{shed}),
			percent($r->{processed}, 0), percent($r->{alerts_late}, 2), $r->{alerts_lost} ];
		push @targets, [ "$controller at $load, lossless rows lost", $r->{alerts_lost}, '<=', 0 ],
		  [ "$controller at $load, lossless late share", $r->{alerts_late}, '<=', 0.02 ];
	}
	push @targets, [ "pi at $load, late share", $result{pi}{late}, '<=', 0.02 ],
	  [ "pi at $load, share of capacity processed", $result{pi}{processed}, '>=', 0.75 ],
	  [ "pi at $load, error of the summed weights", $result{pi}{weight_error}, '<=', 0.01 ],
	  [ "off at $load, late share", $result{off}{late}, '>=', 0.5 ];
}

table([ 'Load', 'Controller', 'Late', 'Shed', 'Of capacity', 'Lossless: late', 'Lossless: lost' ], @lines);
target(@$_) for @targets;
