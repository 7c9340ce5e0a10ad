# Half of a join's rows have one key.  Bursts of them meet a window that is full of it.
use strict;
use warnings;

use Bench qw(:all);
use Neighbour qw(start_neighbour finish_neighbour);

my $WINDOW_ROWS = 40_000;
my $COLD_ROWS = 20_000;
my $BURST_ROWS = 800;
my $BURSTS = 3;
my $RUN_S = 30;

# Odd rows have key 0, and each even row has a key of its own.
sub half_hot
{
	my ($stream, $rows) = @_;

	return "INSERT INTO $stream SELECT CASE WHEN i % 2 = 0 THEN i ELSE 0 END FROM generate_series(1, $rows) i";
}

start_server();
sql(<<~'SQL');
	SELECT dsqos.create_stream('shown', 'k int', deadline => '10 s');
	SELECT dsqos.create_stream('clicked', 'k int', deadline => '10 s');
	SELECT dsqos.create_view('pairs', 'SELECT count(*) FROM shown JOIN clicked USING (k)', window_time => '1 h')
	SQL
sql(half_hot('shown', $WINDOW_ROWS));
sql('SELECT dsqos.flush()');

my $neighbour = start_neighbour($RUN_S);

wait_until('(SELECT count(*) > 0 FROM neighbour_delays)');
my $bursts_s = timed(
	sub {
		for (1 .. $BURSTS)
		{
			# Rows that meet nothing, so that each burst finds the stream's rows thought cheap.
			sql("INSERT INTO clicked SELECT -i FROM generate_series(1, $COLD_ROWS) i");
			sql("SELECT dsqos.flush('clicked', '1 min')");
			sql(half_hot('clicked', $BURST_ROWS));
			sql("SELECT dsqos.flush('clicked', '1 min')");
		}
	});
my $pairs = $BURSTS * ($BURST_ROWS / 2) * ($WINDOW_ROWS / 2 + 1);

finish_neighbour($neighbour);
verify('the pairs', sql('TABLE pairs'), $pairs);
printf "%d pairs in %.1f s\n", $pairs, $bursts_s;
target("the bursts' share of the neighbour's run", $bursts_s / $RUN_S, '<=', 1);
