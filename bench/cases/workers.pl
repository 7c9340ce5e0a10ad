# Draining four costly streams with one worker and with two.  All start on worker 0.
use strict;
use warnings;

use Bench qw(:all);

my $ROWS = 60_000;
my @STREAMS = map { "s$_" } 1 .. 4;

sub drain_s
{
	my ($workers) = @_;

	configure(workers => $workers, controller => 'off', admission => 'off');
	clean_slate();
	costly_stream($_) for @STREAMS;
	wait_until("count(*) = $workers FROM dsqos_stats_controller");
	sql("SELECT dsqos.pause('$_'); INSERT INTO $_ SELECT i, 1, now() FROM generate_series(1, $ROWS) i") for @STREAMS;
	my $seconds = timed('SELECT dsqos.resume(stream) FROM dsqos_streams; SELECT dsqos.flush()');
	verify('rows processed', sql('SELECT sum(rows) FROM results'), $ROWS * @STREAMS);
	return $seconds;
}

start_server();
target('speed of two workers against one', median(map { drain_s(1) / drain_s(2) } rounds()), '>=', 1.7);
