# A top-ten view over 10 million rows stores ten for each key, and reads as fast at the end as early on.
use strict;
use warnings;

use Bench qw(:all);
use List::Util qw(min);
use Neighbour qw(results_table);

my $KEYS = 1000;
my $STEP_ROWS = 1_000_000;
my $STEPS = 10;

# 10,000,019 is prime, so no two rows have the same score.
sub rows
{
	my ($from, $to) = @_;

	return "SELECT i % $KEYS AS k, i * 6180339::bigint % 10000019 AS score FROM (SELECT generate_series($from, $to)) g (i)";
}

sub top_ten
{
	my ($from) = @_;

	return "SELECT * FROM (SELECT k, score, row_number() OVER (PARTITION BY k ORDER BY score DESC) AS place
	        FROM $from) ranked WHERE place <= 10";
}

sub read_ms
{
	return min map { sql('EXPLAIN (ANALYZE, TIMING OFF) TABLE best') =~ /Execution Time: ([\d.]+)/ } 1 .. 9;
}

start_server();
configure(controller => 'off');
sql("SELECT dsqos.create_stream('s', 'k int, score bigint'); SELECT dsqos.create_view('best', '@{[ top_ten('s') ]}')");

my ($drain_s, $first_ms) = (0);
for my $step (1 .. $STEPS)
{
	sql("SELECT dsqos.pause('s'); INSERT INTO s " . rows(($step - 1) * $STEP_ROWS + 1, $step * $STEP_ROWS));
	$drain_s += timed("SELECT dsqos.resume('s'); SELECT dsqos.flush()");
	$first_ms //= read_ms();
}

my $total = $STEPS * $STEP_ROWS;
my $last_ms = read_ms();
my $checksum = 'SELECT count(*), sum(score * place) FROM';

verify('the top ten of every hundredth key', sql("$checksum best WHERE k % 100 = 0"),
	sql("$checksum (@{[ top_ten('(' . rows(1, $total) . qq{ WHERE i % 100 = 0) r}) ]}) t"));
printf "%.0f rows/s; a read takes %.1f ms after %d rows, and %.1f ms after %d\n", $total / $drain_s,
  $first_ms, $STEP_ROWS, $last_ms, $total;
target('rows stored for each key', sql('SELECT count(*) FROM ' . results_table('best')) / $KEYS, '<=', 11);
target('the time of a read at the end, over that after a tenth of the rows', $last_ms / $first_ms, '<=', 1.5);
