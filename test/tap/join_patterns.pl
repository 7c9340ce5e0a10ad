# Joins by event time, and outer, semi, anti and as-of joins, against the same SQL over plain tables.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql wait_for differences);
use Operator qw(worker_pid);

my $seed = $ENV{DSQOS_SEED} // 14;
srand($seed);
note("seed $seed");

my $node = start_node('main', conf => "timezone = 'UTC'\n");
my $GRACE = 10;

# NEAR stands for the window: nothing in the query, and its condition over the plain tables.
my $PAIR = 'SELECT a.id AS x, b.id AS y';
my $ROW = 'SELECT a.id AS x, a.v AS y';
my $LATEST = 'b.at <= a.at NEAR ORDER BY b.at DESC TIE LIMIT 1';
my %QUERIES = (
	inner_join => "$PAIR FROM A a JOIN B b ON a.k = b.k NEAR",
	left_join => "$PAIR FROM A a LEFT JOIN B b ON a.k = b.k AND a.v > 1 AND b.v < 4 NEAR",
	right_join => "$PAIR FROM A a RIGHT JOIN B b ON a.k = b.k NEAR WHERE b.v <> 2 AND a.v IS DISTINCT FROM 3",
	full_join => "$PAIR FROM A a FULL JOIN B b ON a.k = b.k AND a.v = b.v NEAR",
	full_self => "$PAIR FROM A a FULL JOIN A b ON a.k = b.v AND a.id <> b.id NEAR",
	no_key => "$PAIR FROM A a LEFT JOIN B b ON a.k > b.k + 5 NEAR",
	unpaid => "$PAIR FROM A a LEFT JOIN B b ON a.k = b.k AND b.at >= a.at NEAR WHERE b.id IS NULL",
	nested => "WITH b AS (SELECT id, k + 1 AS k, at, 1 AS one FROM B JOIN odd USING (v)) "
	  . "SELECT a.id AS x, b.id + one AS y FROM A a JOIN odd USING (v) LEFT JOIN b ON a.k = b.k NEAR",
	lateral_join => "$PAIR FROM A a LEFT JOIN LATERAL (SELECT id FROM B b WHERE b.k = a.k NEAR) b ON true",
	semi => "$ROW FROM A a WHERE a.v > 0 AND EXISTS (SELECT FROM B b WHERE b.k = a.k AND b.v <> a.v NEAR)",
	semi_self => "$ROW FROM A a WHERE EXISTS (SELECT 1 FROM A b WHERE b.k = a.k AND b.v >= a.v + a.id % 2 NEAR LIMIT 1)",
	semi_in => "$ROW FROM A a WHERE (k, v) IN (SELECT DISTINCT k, v FROM B b WHERE true NEAR)",
	anti => "$ROW FROM A a WHERE NOT EXISTS (SELECT * FROM B b WHERE b.k = a.k AND b.v > 0 NEAR) AND a.v < 4",
	anti_self => "$ROW FROM A a WHERE NOT EXISTS (SELECT FROM A b WHERE b.k = a.k AND b.at > a.at NEAR)",
	as_of => "$PAIR FROM A a LEFT JOIN LATERAL (SELECT id FROM B b WHERE b.k = a.k AND $LATEST) b ON true",
	as_of_inner => "$PAIR FROM A a, LATERAL (SELECT id, v FROM B b WHERE b.k = a.k AND $LATEST) b WHERE b.v > 1",
	as_of_self => "$PAIR FROM A a LEFT JOIN LATERAL (SELECT * FROM A b WHERE b.v <> a.v AND $LATEST) b ON b.k > 3",
	weighed => 'SELECT a.k AS x, sum(WEIGHT)::int + count(b.id) AS y FROM A a LEFT JOIN B b ON a.k = b.k NEAR GROUP BY 1');

sub written
{
	my ($text, %words) = @_;

	return $text =~ s/\b(A|B|NEAR|TIE|WEIGHT)\b/$words{$1}/gr;
}

sql(<<~"SQL");
	CREATE TABLE odd AS SELECT generate_series(1, 5, 2) AS v;
	CREATE TABLE sent (stream text, txn int, id int, k int, v int, at timestamptz);
	SELECT dsqos.create_stream(name, 'id int, k int, v int, at timestamptz', logged => true,
		event_time => 'at', grace => '$GRACE s', watermark => 'data', deadline => '20 ms')
	FROM unnest('{sa,sb}'::text[]) name
	SQL
for my $name (sort keys %QUERIES)
{
	my $text = written($QUERIES{$name}, A => 'sa', B => 'sb', NEAR => '', TIE => '', WEIGHT => 'dsqos.weight()');

	sql("SELECT dsqos.create_view('$name', \$\$$text\$\$, window_time => '4 s')");
	sql(<<~"SQL") if $name ne 'weighed';
		CREATE TABLE ${name}_out (x int, y int);
		SELECT dsqos.create_action('${name}_action', \$\$INSERT INTO ${name}_out $text\$\$, window_time => '4 s')
		SQL
}

my ($id, $txn, $clock) = (0, 0, 0);

# One transaction, with rows up to so many seconds old.
sub transaction
{
	my ($oldest, $stream) = @_;
	my @rows;

	$stream //= rand() < 0.5 ? 'sa' : 'sb';
	$clock += int(rand(4));
	for (0 .. rand(rand() < 0.1 ? 40 : 5))
	{
		my @values = map { rand() < 0.08 ? 'NULL' : int(rand($_)) } 9, 5;
		my $seconds = $clock - int(rand($oldest + 1));
		my $at = $oldest > $GRACE && rand() < 0.05 ? 'NULL' : 1_600_000_000 + $seconds;

		push @rows, sprintf('(%d, %s::int, %s::int, to_timestamp(%s))', ++$id, @values, $at);
	}
	$txn++;
	return "BEGIN; INSERT INTO $stream VALUES @{[ join ', ', @rows ]};"
	  . "INSERT INTO sent SELECT '$stream', $txn, * FROM (VALUES @{[ join ', ', @rows ]}) r; COMMIT;\n";
}

sub send_rows
{
	my ($count) = @_;

	sql(join '', map { transaction($GRACE) . (rand() < 0.2 ? "SELECT dsqos.flush();\n" : '') } 1 .. $count);
	return;
}

sub finish_round
{
	$clock += 100;
	sql(<<~"SQL");
		SELECT dsqos.advance_watermark(s, to_timestamp(1600000000 + $clock)) FROM unnest('{sa,sb}'::regclass[]) s;
		INSERT INTO sent SELECT s, @{[ ++$txn ]}, NULL, NULL, NULL, to_timestamp(1600000000 + $clock + $GRACE) FROM unnest('{sa,sb}'::text[]) s;
		SELECT dsqos.flush()
		SQL
	$clock += $GRACE;
	return;
}

# A row is late if it is behind the least watermark that its query's streams had before its transaction.
sub compare
{
	my ($round) = @_;

	sql(<<~"SQL");
		DROP TABLE IF EXISTS judged;
		CREATE TABLE judged AS
		WITH marks AS (
			SELECT txn, max(max(at) FILTER (WHERE stream = 'sa')) OVER earlier - interval '$GRACE s' AS a,
				max(max(at) FILTER (WHERE stream = 'sb')) OVER earlier - interval '$GRACE s' AS b
			FROM sent GROUP BY txn WINDOW earlier AS (ORDER BY txn ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW))
		SELECT sent.*, coalesce(at < least(a, b), at IS NULL) AS late_both, coalesce(at < a, at IS NULL) AS late_self
		FROM sent JOIN marks USING (txn) WHERE id IS NOT NULL;
		ANALYZE judged
		SQL
	for my $name (sort keys %QUERIES)
	{
		my ($late, $streams) = $name =~ /self/ ? ('late_self', "'sa'") : ('late_both', "'sa', 'sb'");
		my $plain = written($QUERIES{$name} =~ s/\b([AB]) JOIN/$1 t JOIN/r,
			(map { uc($_) => "(SELECT id, k, v, at FROM judged WHERE stream = 's$_' AND NOT $late)" } qw(a b)),
			NEAR => "AND b.at BETWEEN a.at - interval '4 s' AND a.at + interval '4 s'",
			TIE => ', b.id DESC',
			WEIGHT => 1);
		my @results = ($name, $name eq 'weighed' ? () : "${name}_out");
		my $checks = join ', ', map { '(' . differences("TABLE $_", 'TABLE expected') . ')' } @results;

		is( sql(<<~"SQL"), join('|', 't', 't', (0) x @results), "$round: $name");
			CREATE TEMP TABLE expected AS $plain;
			SELECT (SELECT count(*) > 5 FROM expected),
				(SELECT count(*) FROM dsqos_stragglers WHERE query = '$name') =
				(SELECT count(*) FROM judged WHERE $late AND stream IN ($streams)), $checks
			SQL
	}
	return;
}

sql(transaction(0, 'sa') . transaction(0, 'sb') . 'SELECT dsqos.flush()');
send_rows(60);
sql(q{SELECT dsqos.pause('sb')});
sql(join '', map { transaction($GRACE) } 1 .. 30);
sql(q{SELECT dsqos.resume('sb')});
finish_round();
compare('within the grace');
is(sql('SELECT count(*) FROM dsqos_stragglers'), 0, 'none of those rows is a straggler');

sql(join '', map { transaction(3 * $GRACE) . "SELECT dsqos.flush();\n" } 1 .. 60);
finish_round();
compare('beyond the grace');
is( sql(q{SELECT stragglers > 20, stragglers = (SELECT count(*) FROM judged WHERE late_both) FROM dsqos_stats_queries WHERE name = 'anti'}),
	't|t', 'the stragglers are counted');

for (1 .. 3)
{
	my $pid = worker_pid($node);

	sql(join('', map { transaction($GRACE) } 1 .. 15) . "SELECT pg_terminate_backend($pid, 10000)");
}
sql(join '', map { transaction($GRACE) } 1 .. 20);
$node->stop('immediate');
$node->start;
send_rows(20);

sql('SELECT dsqos.flush()');
my $dump = $node->basedir . '/dump.sql';
$node->command_ok([ 'pg_dump', '-f', $dump, 'postgres' ], 'a dump is taken while rows are held');
my $restored = start_node('restored', conf => "timezone = 'UTC'\n", extension => 0);
$restored->command_ok([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', $dump, 'postgres' ], 'and restored');
$node->stop;
Dsqos::use_node($restored);
send_rows(20);
finish_round();
compare('after kills, a crash and a restore');

is(sql(<<~'SQL'), 't|0', 'old rows are freed');
	SELECT count(*) > 60, sum((xpath('//n/text()', query_to_xml('SELECT count(*) AS n FROM ' || oid::regclass, false, true, '')))[1]::text::int)
	FROM pg_class WHERE relkind = 'r' AND relname ~ '^query_\d+_(window_\d|window_gaps|held)'
	SQL
is(sql('SELECT count(*) FROM dsqos.dead_letter'), 0, 'no row failed');

done_testing();
