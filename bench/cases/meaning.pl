# What keep_if, fair_key, size_column and shed_key save at four times capacity, and how close
# percentiles stay.
use strict;
use warnings;

use Bench qw(:all);
use List::Util qw(max);

my $LOAD = 4;
my $RUN_S = 12;
my $DRAIN_ROWS = 30_000;
my $VISIT_ROWS = 10;
my $VISIT_S = 2;
my $SETTLED_S = 4;

# TRACE is web-requests.csv, or a directory that holds it.
my ($trace) = grep { /web-requests\.csv$/ && -f } map { ($_, "$_/web-requests.csv") } $ENV{TRACE} // ();
my @lines;

# From 0 to 1, and the same for row n whenever it is asked for.
sub uniform
{
	my ($salt) = @_;

	return "((hashint8extended(n, $salt) & 1073741823) + 0.5)::float8 / 1073741824";
}

sub rows_between
{
	my ($case, $from, $to) = @_;

	return "SELECT n, ($case->{k})::int AS k, ($case->{x})::float8 AS x FROM generate_series(($from)::bigint, $to) n";
}

sub create_case
{
	my ($case) = @_;

	clean_slate();
	for my $stream (@{ $case->{streams} })
	{
		costly_stream($stream, 'max_loss => 0.99');
		sql("ALTER TABLE $stream ADD COLUMN x float8");
		sql("SELECT dsqos.alter_stream('$stream', $case->{options})") if $case->{options};
	}
	sql("SELECT dsqos.create_view('estimate', \$\$$case->{view}\$\$ @{[ $case->{view_options} // '' ]})");
	return;
}

sub insert
{
	my ($case, $from, $to) = @_;

	return join '',
	  map { "INSERT INTO $_ (n, k, x, sent) SELECT *, now() FROM (@{[ rows_between($case, $from, $to) ]}) r;" }
	  @{ $case->{streams} };
}

# Rows a second for each stream, with the case's own queries and nothing shed.
sub drain_rate
{
	my ($case) = @_;

	create_case($case);
	sql('SELECT dsqos.pause(stream) FROM dsqos_stats;' . insert($case, 0, $DRAIN_ROWS - 1));
	return $DRAIN_ROWS / timed('SELECT dsqos.resume(stream) FROM dsqos_stats; SELECT dsqos.flush()');
}

# Leaves the results in the view "estimate", and every row that was sent in the view "truth".
sub overload
{
	my ($name, %case) = @_;

	$case{streams} //= ['s'];
	configure(controller => 'off');
	sql('SET bench.step = 1000');
	my $capacity = max map { drain_rate(\%case) } 1 .. 3;
	my $step = $VISIT_ROWS * int($LOAD * $capacity / 100 / $VISIT_ROWS);

	configure(admission => 'off');
	create_case(\%case);
	sql("SET bench.step = $step");
	my $seconds = timed(<<~"SQL");
		DO \$\$ DECLARE started timestamptz := clock_timestamp(); BEGIN
		    FOR tick IN 1 .. $RUN_S * 100 LOOP
		        @{[ insert(\%case, "(tick - 1) * $step", "tick * $step - 1") ]}
		        COMMIT;
		        PERFORM pg_sleep_until(started + tick * interval '10 ms');
		    END LOOP;
		END \$\$;
		SELECT dsqos.flush()
		SQL
	sql('CREATE UNLOGGED TABLE truth AS ' . rows_between(\%case, 0, $RUN_S * 100 * $step - 1) . '; ANALYZE truth');

	my $r = row(<<~'SQL');
		SELECT avg(processed) AS processed, sum(missed) / sum(processed) AS late, sum(processed) / sum(arrived) AS kept
		FROM dsqos_stats
		SQL
	my $used = $r->{processed} / $seconds / $capacity;

	push @lines, [ $name, sprintf('%.0f', $capacity), percent(1 - $r->{kept}), percent($r->{late}, 2), percent($used) ];
	target("$name, late share", $r->{late}, '<=', 0.001);
	target("$name, share of capacity processed", $used, '>=', 0.85);
	return $r;
}

sub check_coverage
{
	my ($what, $covered) = @_;

	target("$what, distance from 95% of the @{[ percent($covered) ]} within two standard errors",
		abs($covered - 0.95), '<=', 0.02);
	return;
}

sub keep_if
{
	overload(
		'keep_if',
		options => q{keep_if => 'k >= 500'},
		k => "CASE WHEN @{[ uniform(1) ]} < 0.02 THEN 500 ELSE 200 END",
		x => 1,
		view => 'SELECT k, count(*) AS rows, max(dsqos.weight()) AS weight FROM s GROUP BY k');
	my $errors = row('SELECT rows, weight, (SELECT count(*) FROM truth WHERE k = 500) AS sent FROM estimate WHERE k = 500');

	target("error rows lost of $errors->{sent}", $errors->{sent} - $errors->{rows}, '<=', 0);
	target("an error row's greatest weight", $errors->{weight}, '<=', 1);
	return;
}

# Tenant 0 sends 90% of the rows.  The others' rates differ widely, and are under the fair share.
sub fair_key
{
	overload(
		'fair_key',
		options => q{fair_key => '{k}'},
		k => "CASE WHEN @{[ uniform(1) ]} < 0.9 THEN 0 ELSE 1 + floor(999 * (@{[ uniform(2) ]}) ^ 2) END",
		x => 1,
		view => <<~'SQL');
			SELECT k, count(*) AS rows, sum(dsqos.weight()) AS total, dsqos.standard_error(1, dsqos.weight()) AS error
			FROM s GROUP BY k
			SQL
	my $r = row(<<~'SQL');
		SELECT sum(sent - coalesce(rows, 0)) FILTER (WHERE k > 0) AS lost, count(*) AS tenants,
		       avg((abs(total - sent) <= 2 * error)::int) AS covered, max(abs(total - sent) / error) FILTER (WHERE k = 0) AS z
		FROM (SELECT k, count(*) AS sent FROM truth GROUP BY k) t LEFT JOIN estimate USING (k)
		SQL
	target('rows lost by the tenants under the fair share', $r->{lost}, '<=', 0);
	target("share of $r->{tenants} tenants within two standard errors", $r->{covered}, '>=', 0.93);
	target("the noisy tenant's error, in standard errors", $r->{z}, '<=', 3);
	return;
}

# Each pass through the trace is a run, and k is its number.
sub size_column
{
	my %error;

	return print "size_column: skipped, as TRACE has no web-requests.csv\n" unless $trace;
	sql(<<~"SQL");
		CREATE TABLE public.requests (n int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
		    at timestamptz, visitor int, page int, status int, bytes float8);
		\\copy public.requests (at, visitor, page, status, bytes) FROM '$trace' (FORMAT csv, HEADER)
		ANALYZE public.requests
		SQL
	my $rows = sql('SELECT count(*) FROM requests');

	for my $name ('size_column', 'the same without it')
	{
		overload(
			$name,
			options => $name eq 'size_column' ? q{size_column => 'x'} : '',
			k => "n / $rows",
			x => "(SELECT array_agg(coalesce(bytes, 0) ORDER BY r.n) FROM requests r)[1 + n % $rows]",
			view => 'SELECT k, sum(x * dsqos.weight()) AS total FROM s GROUP BY k');
		$error{$name} = sql(<<~"SQL");
			SELECT sqrt(avg((total / sent - 1) ^ 2))
			FROM (SELECT k, sum(x) AS sent FROM truth GROUP BY k HAVING count(*) = $rows) t JOIN estimate USING (k)
			SQL
	}
	target(sprintf('error of total bytes, %s against %s', map { percent($_, 2) } @error{ 'size_column', 'the same without it' }),
		$error{size_column} / $error{'the same without it'}, '<=', 0.1);
	return;
}

# A visitor's rows are spread evenly over the seconds of the visit.
my $SPAN = "(current_setting('bench.step')::int * 100 * $VISIT_S)";
my $VISITOR = "n / (SELECT $SPAN) * (SELECT $SPAN / $VISIT_ROWS) + n % (SELECT $SPAN / $VISIT_ROWS)";

sub visitors
{
	overload(
		'shed_key',
		options => q{shed_key => '{k}'},
		k => $VISITOR,
		x => 1,
		view => 'SELECT n, k, dsqos.weight() AS weight FROM s');

	# The load is not steady in the first visits, nor in the last, whose final rows need no shedding.
	my $r = row(<<~"SQL");
		SELECT (SELECT avg((rows = $VISIT_ROWS)::int) FROM (
		            SELECT count(*) AS rows FROM estimate
		            WHERE n / $SPAN BETWEEN $SETTLED_S / $VISIT_S AND $RUN_S / $VISIT_S - 2 GROUP BY k) v) AS whole,
		       (SELECT dsqos.count_distinct(k, weight) FROM estimate) / (SELECT count(DISTINCT k) FROM truth) AS counted
		SQL
	target('share of the visitors seen that are whole', $r->{whole}, '>=', 0.9);
	target('error of count_distinct', abs($r->{counted} - 1), '<=', 0.03);
	return;
}

sub common_key
{
	overload(
		'shed_key, one key with 30%',
		options => q{shed_key => '{k}'},
		k => "CASE WHEN @{[ uniform(1) ]} < 0.3 THEN -1 ELSE $VISITOR END",
		x => 'n % 100',
		view => <<~'SQL');
			SELECT k % 1000 AS g, sum(x * dsqos.weight()) AS total, dsqos.standard_error(x, dsqos.weight(), k) AS error
			FROM s GROUP BY 1
			SQL
	my $r = row(<<~'SQL');
		SELECT abs(sum(total) / sum(sent) - 1) AS error, abs(sum(total) - sum(sent)) / sqrt(sum(error ^ 2)) AS z,
		       avg(coalesce(abs(total - sent) <= 2 * error, false)::int) AS covered
		FROM (SELECT k % 1000 AS g, sum(x) AS sent FROM truth GROUP BY 1) t LEFT JOIN estimate USING (g)
		SQL
	target("error of the total, @{[ percent($r->{error}, 2) ]}, in standard errors", $r->{z}, '<=', 3);
	check_coverage('shed_key', $r->{covered});
	return;
}

sub join_on_key
{
	my $kept = overload(
		'shed_key, a join',
		streams => [qw(s t)],
		options => q{shed_key => '{k}'},
		k => 'n',
		x => 1,
		view => 'SELECT count(*) AS pairs, sum(dsqos.weight()) AS total FROM s JOIN t USING (k)',
		view_options => q{, window_time => '1 min'})->{kept};
	my $r = row('SELECT pairs::float8 / sent AS pairs, total / sent AS total FROM estimate, (SELECT count(*) AS sent FROM truth) t');

	target("pairs kept, @{[ percent($r->{pairs}) ]}, over rows kept, @{[ percent($kept) ]}", $r->{pairs} / $kept, '>=', 0.9);
	target("error of the join's weighted total", abs($r->{total} - 1), '<=', 0.01);
	return;
}

# How far a percentile is outside the exact ones, at the given distance in rank.
sub percentile_error
{
	my ($fraction, $slack) = @_;

	return sql(<<~"SQL");
		SELECT greatest(0, 1 - found / exact[1], found / exact[2] - 1)
		FROM (SELECT dsqos.percentile(sketch, $fraction) AS found FROM estimate) e,
		     (SELECT percentile_disc(ARRAY[$fraction - $slack, $fraction + $slack]) WITHIN GROUP (ORDER BY x) AS exact FROM truth) t
		SQL
}

sub percentiles
{
	my %case = (
		streams => ['s'],
		k => 1,
		x => "10 / sqrt(@{[ uniform(1) ]})",
		view => 'SELECT dsqos.sketch(x, dsqos.weight()) FROM s');
	my @fractions = (0.5, 0.9, 0.99, 0.999);
	my $rows = overload('percentiles', %case)->{processed};

	target('shed percentiles, error beyond two standard errors of rank',
		max(map { percentile_error($_, 2 * sqrt($_ * (1 - $_) / $rows)) } @fractions), '<=', 0.01);
	configure(controller => 'off');
	drain_rate(\%case);
	sql('CREATE TABLE truth AS ' . rows_between(\%case, 0, $DRAIN_ROWS - 1));
	target('percentiles with nothing shed, error', max(map { percentile_error($_, 0) } @fractions), '<=', 0.01);
	return;
}

start_server();
$_->() for \&keep_if, \&fair_key, \&size_column, \&visitors, \&common_key, \&join_on_key, \&percentiles;
table([ 'Case', 'Capacity, rows a second', 'Shed', 'Late', 'Share of capacity processed' ], @lines);
