# Kills the worker, a producer and the whole server under load, and restarts cleanly.
# SEED=n in the environment chooses other moments.
use strict;
use warnings;

use Test::More;
use Chaos;
use Dsqos qw(sql wait_for);
use Operator qw(configure);

my $chaos = Chaos->new(seed => $ENV{SEED} // 1, rate => 300);
my $node = $chaos->node;
my $counters = <<'SQL';
SELECT stream, arrived, processed, failed, missed, latency_max_ms FROM dsqos_stats ORDER BY 1;
SELECT name, batches, rows_in, errors, last_error FROM dsqos_stats_queries ORDER BY 1;
SQL
my $crashes = q{SELECT count(*) FROM dsqos_stats_events WHERE kind = 'crash'};

$chaos->kill_something(0.4) for 1 .. 10;
$chaos->check;

my $before = sql($counters);
$node->restart;
is(sql($counters), $before, 'the counters survive a clean restart');
is(sql($crashes), 0, 'which is not taken for a crash');

# A worker saves the counters whenever it leaves, not only when the server stops.
for my $workers (2, 1)
{
	configure($node, 'dsqos.workers', $workers);
	wait_for($node, 'SELECT count(*) FROM dsqos_stats_controller', $workers);
	sql(q{SELECT pg_terminate_backend(pid) FROM dsqos_stats_controller WHERE worker = 1});
}
sql(q{SELECT dsqos.pause('orders'), dsqos.pause('clicks');
	INSERT INTO orders VALUES (1, 1), (1, 2); INSERT INTO clicks VALUES (1, 1)});
$node->stop('immediate');
$node->start;
is( sql(q{SELECT stream, arrived, backlog FROM dsqos_stats WHERE state = 'paused' ORDER BY 1}),
	"orders|2|2\nclicks|0|0",
	'a crash keeps only logged rows, and sets arrived to the backlog');
is(sql($crashes), 1, 'and is an event, though a worker had left cleanly');

done_testing();
