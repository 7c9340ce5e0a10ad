# Draining a waiting backlog into the rollup, against one serial GROUP BY over the same rows.
use strict;
use warnings;

use Bench qw(:all);
use List::Util qw(max min);
use Rollup qw(rollup_of rows_query rollup_stream verify_rollup);

my $ROWS = 3_000_000;

sub run
{
	my ($rows) = @_;

	clean_slate();
	rollup_stream("max_backlog => 100000000");
	replace_worker();
	sql("ALTER TABLE s SET (autovacuum_enabled = off); SELECT dsqos.pause('s')");
	sql('INSERT INTO s ' . rows_query($ROWS)) for 1 .. $rows / $ROWS;
	sql("ANALYZE s; CREATE TABLE expected AS @{[ rollup_of('s') ]}");
	my $group_by_s = min map { timed("SELECT count(*), sum(n), sum(total), max(latest) FROM (@{[ rollup_of('s') ]}) r") } 1, 2;

	my $watcher = spawn('sh', '-c', 'while [ ! -e "$2" ]; do grep RssAnon "/proc/$1/status"; sleep 0.1; done',
		'sh', sql('SELECT pid FROM dsqos_stats_controller'), scratch() . '/drained');
	my $drain_s = timed("SELECT dsqos.resume('s'); SELECT dsqos.flush()");
	sql("COPY (SELECT) TO '@{[ scratch() ]}/drained'");
	my $memory_mb = max(output_of($watcher) =~ /(\d+) kB/g) / 1024;
	unlink scratch() . '/drained';

	verify_rollup($rows);
	verify('the number of wrong groups', sql('SELECT count(*) FROM (TABLE expected EXCEPT TABLE rollup) r'), 0);
	return { group_by_s => $group_by_s, drain_s => $drain_s, ratio => $drain_s / $group_by_s, memory_mb => $memory_mb };
}

start_server('shared_buffers = 4GB', 'max_parallel_workers_per_gather = 0', 'jit = off');
my (@small, @large);
for (rounds())
{
	push @small, run($ROWS);
	push @large, run(10 * $ROWS);
}
my ($small, $large) = (medians(@small), medians(@large));

table([ 'Rows', 'GROUP BY', 'Drain', 'Ratio', "Worker's peak memory" ],
	map { [ $_->[0], split /;/, sprintf '%.2f s;%.2f s;%.2f;%.0f MB', @{ $_->[1] }{qw(group_by_s drain_s ratio memory_mb)} ] }
	  [ '3 million', $small ], [ '30 million', $large ]);
target('drain against GROUP BY', $small->{ratio}, '<=', 2);
target('time for ten times the rows', $large->{drain_s} / $small->{drain_s}, '<=', 11);
target('memory for ten times the rows', $large->{memory_mb} / $small->{memory_mb}, '<=', 1.2);
