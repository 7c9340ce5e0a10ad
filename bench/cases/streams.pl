# 5,000 streams with a view on each, against 10, at the same total of 500 one-row commits a second.
use strict;
use warnings;

use Bench qw(:all);
use Rollup qw($COLUMNS rollup_of);
use Time::HiRes qw(sleep);

my $RATE = 500;
my $SECONDS = 20;
my $IDLE_S = 20;

sub add_streams
{
	my ($first, $last) = @_;

	sql(<<~"SQL");
		DO \$\$ BEGIN FOR i IN $first .. $last LOOP
		    PERFORM dsqos.create_stream('s' || i, '$COLUMNS', deadline => '2 s');
		    PERFORM dsqos.create_view('v' || i, format('@{[ rollup_of('s%s') ]}', i));
		    COMMIT;
		END LOOP; END \$\$;
		SELECT dsqos.flush()
		SQL
	return;
}

# The streams take turns.  Returns the worker's CPU time for a batch, in microseconds.
sub feed
{
	my ($streams, $rows) = @_;
	my $batches = 'SELECT sum(batches) FROM dsqos_stats_queries';
	my ($batches_before, $cpu_before) = (sql($batches), worker_cpu_s());

	sql(<<~"SQL");
		DO \$\$ DECLARE started timestamptz := clock_timestamp(); BEGIN FOR i IN 0 .. $rows - 1 LOOP
		    EXECUTE format('INSERT INTO s%s VALUES (2, 1, now())', 1 + i % $streams);
		    COMMIT;
		    PERFORM pg_sleep_until(started + i * interval '1 s' / $RATE);
		END LOOP; END \$\$;
		SELECT dsqos.flush()
		SQL
	return 1e6 * (worker_cpu_s() - $cpu_before) / (sql($batches) - $batches_before);
}

start_server('synchronous_commit = off', 'max_locks_per_transaction = 1024');
configure(admission => 'off');
add_streams(1, 10);
feed(10, 100);
my $few_us = feed(10, $RATE * $SECONDS / 2);

add_streams(11, 5000);
sql('SELECT dsqos.reset_stats()');
my $first_us = feed(5000, 5000);
my $many_us = feed(5000, $RATE * $SECONDS);
my $rows = row('SELECT sum(processed) AS processed, sum(missed) AS missed FROM dsqos_stats');
verify('rows processed', $rows->{processed}, 5000 + $RATE * $SECONDS);
verify('the last view', sql('SELECT n FROM v5000'), 1 + $RATE * $SECONDS / 5000);

sleep 5;
my $cpu_before = worker_cpu_s();
sleep $IDLE_S;
my $idle = (worker_cpu_s() - $cpu_before) / $IDLE_S;

printf "a batch: %.0f us with 10 streams, %.0f us with 5,000 (%.0f us the first time, with planning)\n",
  $few_us, $many_us, $first_us;
target('late share', $rows->{missed} / $rows->{processed}, '<=', 0.001);
target("worker's memory, MB", worker_memory_mb(), '<=', 512);
target('cost of a batch, against 10 streams', $many_us / $few_us, '<=', 2);
target('share of a core when idle', $idle, '<=', 0.01);
