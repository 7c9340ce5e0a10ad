# The CPU for a row of Nexmark's queries, against one run of the same SELECT and against Flink.
# BIDS and QUERIES choose a smaller run, and FLINK names a conda environment with apache-flink.
use strict;
use warnings;

use Bench qw(:all);
use Flink qw(start_flink flink_cpu_s stop_flink);
use List::Util qw(any reduce sum uniq);
use NexmarkQueries qw(@QUERIES %VARIANTS nexmark_stream nexmark_query);
use NexmarkRows qw(write_rows);

my %WORKER_TARGETS = (q4 => 4, q9 => 2.5, q20 => 6, q15 => 2, q16 => 4);

my $bids = length $ENV{BIDS} ? $ENV{BIDS} : 5_500_000;
my @chosen = uniq(($ENV{QUERIES} // '') =~ /[^\s,]+/g);
my $data;

sub load_plain_tables
{
	sql('CREATE SCHEMA plain');
	for my $table (sort keys %{ $data->{path} })
	{
		sql(<<~"SQL");
			CREATE UNLOGGED TABLE plain.$table (@{[ nexmark_stream($table)->{columns} ]});
			COPY plain.$table FROM '$data->{path}{$table}' (FORMAT csv);
			VACUUM (FREEZE, ANALYZE) plain.$table
			SQL
	}
	return;
}

# Sends each slice of time in one transaction, so that the streams' watermarks move together.
sub send_rows
{
	my (@streams) = @_;

	for my $slice (@{ $data->{slices} })
	{
		my @copies = map {
			my ($offset, $length) = @{ $slice->{$_} };
			"COPY $_ FROM PROGRAM 'dd if=$data->{path}{$_} skip=$offset count=$length"
			  . " bs=64K iflag=skip_bytes,count_bytes status=none' (FORMAT csv)"
		} @streams;

		sql(join ';', 'BEGIN', @copies, 'COMMIT');
	}
	sql("SELECT dsqos.advance_watermark('$_', '$data->{after}')") for @streams;
	return;
}

# The CPU seconds of the producer, the worker and the whole server, until the results are complete.
sub stream_cpu_s
{
	my ($query) = @_;
	my @streams = @{ $query->{streams} };
	my $clocks = sub { return { producer => session_cpu_s(), worker => worker_cpu_s(), all => server_cpu_s() } };

	sql(nexmark_stream($_)->{create}) for @streams;
	sql($query->{create});
	replace_worker();
	sql('SELECT dsqos.flush(); CHECKPOINT');

	my $before = $clocks->();
	send_rows(@streams);
	sql("SELECT dsqos.flush(timeout => '2 h')");
	my $after = $clocks->();

	return map { $_ => $after->{$_} - $before->{$_} } keys %$after;
}

# Leaves the result in the table "expected".
sub select_cpu_s
{
	my ($query) = @_;

	sql('SET search_path = plain');
	my $before_s = session_cpu_s();
	sql("CREATE UNLOGGED TABLE bench.expected WITH (autovacuum_enabled = off) AS $query->{select}");
	my $used_s = session_cpu_s() - $before_s;
	sql('SET search_path = bench, public');
	return $used_s;
}

sub measure
{
	my ($name) = @_;
	my $query = nexmark_query($name);
	my $rows = sum @{ $data->{rows} }{ @{ $query->{streams} } };

	clean_slate();
	my %cpu_s = stream_cpu_s($query);
	my $read_s = timed("EXPLAIN (ANALYZE, TIMING OFF) TABLE $name");
	$cpu_s{select} = select_cpu_s($query);

	my $shown = sql('SELECT count(*) FROM expected');
	die "$name has no rows to check with $bids bids: raise BIDS.\n" unless $shown;
	verify("the number of rows that $name left out", sql('SELECT sum(stragglers + errors) FROM dsqos_stats_queries'), 0);
	verify("the number of rows in $name", sql("SELECT count(*) FROM $name"), $shown);
	verify("the number of wrong rows in $name", sql("SELECT count(*) FROM (TABLE $name EXCEPT ALL TABLE expected) r"), 0);
	clean_slate();
	$cpu_s{flink} = flink_cpu_s($VARIANTS{$name} // $name) if $ENV{FLINK};

	return {
		(map { ("${_}_us" => 1e6 * $cpu_s{$_} / $rows) } keys %cpu_s),
		shown => $shown,
		read_ms => 1000 * $read_s,
		against_select => $cpu_s{worker} / $cpu_s{select},
		$ENV{FLINK} ? (against_flink => $cpu_s{all} / $cpu_s{flink}) : (),
	};
}

sub compare_with_flink
{
	my ($how, %ratio) = @_;
	my $count = keys %ratio;
	my $worst = reduce { $ratio{$a} >= $ratio{$b} ? $a : $b } keys %ratio;

	target(sprintf("all CPU against Flink's$how, geometric mean of %d of the %d queries", $count, scalar @QUERIES),
		exp(sum(map { log } values %ratio) / $count), '<=', 0.9);
	target("all CPU against Flink's$how, the worst ($worst)", $ratio{$worst}, '<=', 1.7);
	return;
}

sub report
{
	my (%results) = @_;
	my @columns = (
		[ 'Producer', producer_us => '%.2f us' ],
		[ 'Worker', worker_us => '%.2f us' ],
		[ 'Whole server', all_us => '%.2f us' ],
		[ 'One SELECT', select_us => '%.2f us' ],
		[ 'Worker / SELECT', against_select => '%.2f' ],
		$ENV{FLINK} ? ([ 'Flink', flink_us => '%.2f us' ], [ 'Server / Flink', against_flink => '%.2f' ]) : (),
		[ 'Rows in the view', shown => '%d' ],
		[ 'Reading them', read_ms => '%.1f ms' ]);

	table([ 'Query', map { $_->[0] } @columns ],
		map { my $result = $results{$_}; [ $_, map { sprintf $_->[2], $result->{ $_->[1] } } @columns ] } @chosen);
	if ($ENV{FLINK})
	{
		my %ratio = map { $_ => $results{$_}{against_flink} } @chosen;
		my @stated = grep { !$VARIANTS{$_} } @chosen;

		compare_with_flink('', %ratio{@stated}) if @stated;
		for my $variant (grep { $VARIANTS{$_} } @chosen)
		{
			my @names = ($variant, grep { $_ ne $VARIANTS{$variant} } @stated);

			compare_with_flink(" with $variant", %ratio{@names});
		}
	}
	else
	{
		print "Flink was not run: set FLINK to compare with it.\n";
	}
	target("the worker against one SELECT, $_", $results{$_}{against_select}, '<=', $WORKER_TARGETS{$_})
	  for grep { $WORKER_TARGETS{$_} } @chosen;
	return;
}

die "BIDS is \"$bids\", and must be a whole number above 0.\n" unless $bids =~ /^[1-9][0-9]*\z/;
my @known = (@QUERIES, sort keys %VARIANTS);
for my $name (@chosen)
{
	die "unknown query in QUERIES: $name\nChoose from: @known\n" unless any { $_ eq $name } @known;
}
@chosen = @known unless @chosen;

start_server('timezone = UTC', 'max_parallel_workers_per_gather = 0', 'jit = off');
print 'Flink ', start_flink($ENV{FLINK}, scratch()), "\n" if $ENV{FLINK};
$data = write_rows(scratch(), $bids);
load_plain_tables();
sql("SET work_mem = '1GB'");
print "$data->{rows}{bid} bids and $data->{rows}{auction} auctions; CPU is for each row that a query reads\n";

my %runs;
for (rounds(1))
{
	for my $name (@chosen)
	{
		push @{ $runs{$name} }, measure($name);
		print "$name equals its SELECT\n";
	}
}
stop_flink() if $ENV{FLINK};
report(map { $_ => medians(@{ $runs{$_} }) } @chosen);
