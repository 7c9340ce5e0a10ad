# The worker's CPU for a row of views that keep much state, against one run of the same SELECT.
# CASES chooses some of them.
use strict;
use warnings;

use Bench qw(:all);
use List::Util qw(min uniq);

my $ROWS = 2_000_000;
my $WINDOW_ROWS = 100_000;
my $COLUMNS = 'n int, k int, wide_k int, visitor int, kind int, v float8, at timestamptz';

sub rollup_by
{
	my ($key) = @_;

	return "SELECT $key, count(*) AS n, sum(v) AS total, max(at) AS latest FROM s GROUP BY $key";
}

# Each case has its views, of which the first is the SELECT to compare with.
my %CASES = (
	thousand => { name => 'Count, sum and max for 1,000 keys', views => [ rollup_by('k') ], target => 1 },
	million => { name => 'The same for a million keys', views => [ rollup_by('wide_k') ], target => 3.5 },
	distinct => {
		name => 'count(DISTINCT) of 200,000 values in 1,000 groups',
		views => ['SELECT k, count(DISTINCT visitor) AS n FROM s GROUP BY k'],
		read_against => 'SELECT k, count(visitor) AS n FROM s GROUP BY k',
	},
	window => {
		name => 'avg over a window of 100,000 rows',
		views => ['SELECT avg(v) FROM s'],
		options => ", window_rows => $WINDOW_ROWS",
		covers => "n > $ROWS - $WINDOW_ROWS",
		batch_rows => 10_000,    # so that every row enters the window
		target => 10,
	},
	filtered => {
		name => 'Fifty views, each of one value of a column',
		views => [ map { "SELECT count(*) AS n, sum(v) AS total FROM s WHERE kind = $_" } 0 .. 49 ],
		target => 10,
	});
my @ALL = qw(thousand million distinct window filtered ids);

# Whole values of v make its sums the same in any order.
sub load_plain_table
{
	sql(<<~"SQL");
		CREATE SCHEMA plain;
		CREATE UNLOGGED TABLE plain.s ($COLUMNS);
		SELECT setseed(0.5);
		INSERT INTO plain.s
		SELECT i, floor(random() * 1000), i::bigint * 611953 % 1000000, floor(random() * 200000),
		       floor(random() * 50), floor(random() * 1000), '2030-01-01'::timestamptz + i * interval '1 ms'
		FROM generate_series(1, $ROWS) i;
		CREATE INDEX ON plain.s USING brin (n);
		VACUUM (FREEZE, ANALYZE) plain.s
		SQL
	return;
}

sub create_views
{
	my ($options, @selects) = @_;

	clean_slate();
	sql("SELECT dsqos.create_stream('s', '$COLUMNS')");
	sql("SELECT dsqos.create_view('v$_', \$\$$selects[$_]\$\$$options)") for 0 .. $#selects;
	return;
}

sub worker_s
{
	my ($case) = @_;
	my $step = $case->{batch_rows} // $ROWS;

	create_views($case->{options} // '', @{ $case->{views} });
	replace_worker();
	sql('SELECT dsqos.flush(); CHECKPOINT');

	my $before_s = worker_cpu_s();
	sql("INSERT INTO s SELECT * FROM plain.s WHERE n > $_ * $step AND n <= ($_ + 1) * $step; SELECT dsqos.flush(timeout => '1 h')")
	  for 0 .. $ROWS / $step - 1;
	return worker_cpu_s() - $before_s;
}

# The least of three runs, with the result thrown away.
sub select_s
{
	my ($select) = @_;

	return min map {
		my $before_s = session_cpu_s();
		sql('DO $$ BEGIN PERFORM r FROM (' . ($select =~ s/FROM s\b/FROM plain.s/r) . ') r; END $$');
		session_cpu_s() - $before_s;
	} 1 .. 3;
}

sub verify_view
{
	my ($view, $select, $covers) = @_;
	my $expected = $select =~ s/FROM s\b/FROM (SELECT * FROM plain.s WHERE $covers) s/r;

	verify("the number of wrong rows in $view", sql(<<~"SQL"), 0);
		WITH e AS ($expected)
		SELECT count(*) FROM ((TABLE e EXCEPT ALL TABLE $view) UNION ALL (TABLE $view EXCEPT ALL TABLE e)) r
		SQL
	return;
}

sub read_s
{
	my ($view) = @_;

	return median(map { timed("SELECT count(k), sum(n) FROM $view") } 1 .. 21);
}

sub measure
{
	my ($case) = @_;
	my @views = @{ $case->{views} };
	my %result = (worker_us => 1e6 * worker_s($case) / $ROWS, mb => worker_memory_mb());

	$result{select_us} = 1e6 * select_s($views[0]) / $ROWS;
	$result{ratio} = $result{worker_us} / $result{select_us};
	verify_view("v$_", $views[$_], $case->{covers} // 'true') for 0 .. $#views;
	if ($case->{read_against})
	{
		$result{read_ms} = 1000 * read_s('v0');
		worker_s({ views => [ $case->{read_against} ] });
		$result{read_ratio} = $result{read_ms} / (1000 * read_s('v0'));
	}
	return \%result;
}

# The producer's commits take one ID each.
sub ids_for_a_batch
{
	my $batches = 200;
	my $next_id = 'SELECT pg_snapshot_xmax(pg_current_snapshot())';

	create_views('', map { "SELECT k % $_ AS k, count(*) AS n FROM s GROUP BY 1" } 1 .. 10);
	sql('SELECT dsqos.flush(); ANALYZE');

	my $before = sql($next_id);
	sql("INSERT INTO s (k) VALUES ($_); SELECT dsqos.flush()") for 1 .. $batches;
	my $ids = sql($next_id) - $before - $batches;

	verify("the rows in v$_", sql("SELECT sum(n) FROM v$_"), $batches) for 0 .. 9;
	return $ids / $batches;
}

my @chosen = uniq(($ENV{CASES} // '') =~ /[^\s,]+/g);
for my $name (@chosen)
{
	die "unknown case in CASES: $name\nChoose from: @ALL\n" unless grep { $_ eq $name } @ALL;
}
@chosen = @ALL unless @chosen;
my @timed = grep { $CASES{$_} } @chosen;

start_server('max_parallel_workers_per_gather = 0', 'jit = off');
load_plain_table() if @timed;
sql("SET work_mem = '1GB'");

my %runs;
for (rounds())
{
	push @{ $runs{$_} }, measure($CASES{$_}) for @timed;
}
my %results = map { $_ => medians(@{ $runs{$_} }) } @timed;

table([ 'Two million rows into', 'Worker', 'One SELECT', 'Ratio', "Worker's memory" ],
	map { [ $CASES{$_}{name}, split /;/, sprintf '%.2f us;%.3f us;%.2f;%.0f MB', @{ $results{$_} }{qw(worker_us select_us ratio mb)} ] }
	  @timed)
  if @timed;
target("$CASES{$_}{name}, against one SELECT", $results{$_}{ratio}, '<=', $CASES{$_}{target})
  for grep { $CASES{$_}{target} } @timed;
target(sprintf('reading distinct counts, in %.1f ms, against plain counts', $results{distinct}{read_ms}),
	$results{distinct}{read_ratio}, '<=', 3)
  if $results{distinct};
target('transaction IDs for a batch with ten views', ids_for_a_batch(), '<=', 1) if grep { $_ eq 'ids' } @chosen;
