# Throughput into the rollup while a REPEATABLE READ snapshot is held for five minutes.  The
# stream's table cannot be reused meanwhile, so this needs about 20 GB of disk.
use strict;
use warnings;

use Bench qw(:all);
use List::Util qw(max min sum);
use Rollup qw(rollup_stream verify_rollup load_scripts pgbench);

my $HELD_S = $ENV{HELD_S} // 300;
my $SLICE_S = 15;
my $NORMAL_SLICES = 3;    # before the snapshot, and again after it

start_server();
sql('CREATE EXTENSION pg_buffercache');
rollup_stream();
my ($load) = grep { $_->{name} eq '100-row INSERT' } load_scripts();
my $total = 0;

sub rows_per_s
{
	my $rows;
	my $seconds = timed(sub { $rows = pgbench($load, $SLICE_S); sql('SELECT dsqos.flush()') });

	$total += $rows;
	return $rows / $seconds;
}

sub size_mb
{
	return sql("SELECT pg_table_size('s') / 1048576");
}

my @normal = map { rows_per_s() } 1 .. $NORMAL_SLICES;
open my $holder, '|-', qw(psql -Xq -o /dev/null) or die "cannot run psql: $!\n";    ## no critic
$holder->autoflush(1);
print {$holder} "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1;\n";
wait_until("count(*) = 1 FROM pg_stat_activity WHERE state = 'idle in transaction' AND backend_xmin IS NOT NULL");

my @held = map { rows_per_s() } 1 .. $HELD_S / $SLICE_S;
my $held_mb = size_mb();
my $cached_mb = sql("SELECT count(*) / 128 FROM pg_buffercache WHERE relfilenode = pg_relation_filenode('s')");
close $holder or die "psql failed\n";
my @reclaiming = map { rows_per_s() } 1 .. 2;
my $grown_mb = size_mb() - $held_mb;
my $shrink_s = timed(sub { wait_until("pg_table_size('s') < 16 * 1048576", 600) or die "the table did not shrink\n" });
my $after_mb = size_mb();
push @normal, map { rows_per_s() } 1 .. $NORMAL_SLICES;
verify_rollup($total);

my $normal = sum(@normal) / @normal;
printf "normal: %.0f rows/s, with slices from %.2f to %.2f of that\n", $normal, min(@normal) / $normal,
  max(@normal) / $normal;
printf "held, each %d s: %s\n", $SLICE_S, join ' ', map { sprintf '%.2f', $_ / $normal } @held;
printf "the stream's table: %d MB at the end, %d MB of it in shared_buffers\n", $held_mb, $cached_mb;
printf "with the snapshot gone: %.2f and %.2f of normal, while it grew by %d MB; after %.0f s idle, %d MB\n",
  (map { $_ / $normal } @reclaiming), $grown_mb, $shrink_s, $after_mb;
target('mean throughput against normal', sum(@held) / @held / $normal, '>=', 0.8);
target('slowest slice against normal', min(@held) / $normal, '>=', 0.8);
