# lag, row_number and running aggregates equal the same SQL over a plain table, whatever the order
# of rows, their transactions and batches, and through kills, a crash, DDL and a restore.
use strict;
use warnings;

use List::Util qw(max min shuffle);
use Test::More;
use Dsqos qw(start_node sql differences);
use Operator qw(worker_pid never_crashed);

my $seed = $ENV{DSQOS_SEED} // 14;
srand $seed;
note "seed $seed";

my $node = start_node('main', conf => "timezone = 'UTC'\nclient_min_messages = error\n");
my $GRACE = 20;
my $BY_KEY = 'PARTITION BY k ORDER BY at';

# "@" is the stream.  Wherever ties could be taken in either order, id breaks them.
my %SELECTS = (
	lags => "SELECT id, lag(x) OVER w AS a, lag(note, 3, 'none' || id) OVER w AS b, lag(x, 0) OVER w AS c, at - lag(at) OVER w AS d,
		row_number() OVER w AS n FROM @ WINDOW w AS ($BY_KEY, id)",
	tied_numbers => "SELECT k, at, row_number() OVER ($BY_KEY) AS n FROM @",
	peers => "SELECT id, sum(x) OVER w AS a, count(*) OVER w AS b, avg(x) OVER w AS c, max(note) OVER w AS d,
		sum(x::numeric) FILTER (WHERE id % 3 = 0) OVER w AS e, round(stddev(x) OVER w, 6) AS f FROM @ WINDOW w AS ($BY_KEY)",
	no_key => 'SELECT id, sum(x) OVER (ORDER BY at) AS a, lag(id) OVER (ORDER BY at, id DESC) AS b FROM @',
	last_rows => "SELECT id, sum(x) OVER w AS a, min(x) OVER w AS b, avg(x::numeric) OVER w AS c, lag(x, 50) OVER w AS d,
		array_agg(x) OVER (v ROWS 3 PRECEDING) AS e, count(x) OVER (v ROWS CURRENT ROW) AS f, sum(x) OVER (v ROWS UNBOUNDED PRECEDING) AS g
		FROM @ WINDOW v AS ($BY_KEY, id), w AS (v ROWS 37 PRECEDING)",
	last_seconds => "SELECT id, sum(x::bigint) OVER w AS a, max(note) OVER w AS b, count(*) FILTER (WHERE x > 0) OVER w AS c,
		count(*) OVER (v RANGE CURRENT ROW) AS d, sum(x) OVER (v RANGE '2 s' PRECEDING) AS e
		FROM @ WINDOW v AS ($BY_KEY), w AS (v RANGE '150 s' PRECEDING)",
	own_aggregate => "SELECT id, smoothed(x) OVER ($BY_KEY, id) AS a FROM @",
	two_keys => 'SELECT id, sum(x) OVER (PARTITION BY k, x % 2 ORDER BY at) AS a FROM @ WHERE id % 5 > 0',
	where_above => "SELECT id, x FROM (SELECT id, x, lag(x) OVER ($BY_KEY, id) AS before FROM @) s WHERE x > before + 20",
	groups_above => "WITH steps AS (SELECT k, x - lag(x) OVER ($BY_KEY, id) AS step FROM @)
		SELECT k, sum(abs(step)) AS a, count(*) AS b FROM steps GROUP BY k",
	nested => "WITH known AS (SELECT id, k, x, at FROM @ WHERE x IS NOT NULL),
		marked AS (SELECT id, k, at, x < lag(x) OVER ($BY_KEY, id) AS fell FROM known)
		SELECT id, count(*) FILTER (WHERE fell) OVER ($BY_KEY) AS run FROM marked",
	looked_up => 'SELECT id, sum(x) OVER (PARTITION BY region ORDER BY at) AS a FROM @ JOIN places USING (k)',
	latest => "SELECT DISTINCT ON (k) k, sum(x) OVER ($BY_KEY) AS a FROM @ ORDER BY k, at DESC");
my @ACTIONS = grep { !/groups_above|latest/ } sort keys %SELECTS;

sub over
{
	my ($name, $table) = @_;

	return $SELECTS{$name} =~ s/@/$table/r;
}

sql(<<~'SQL');
	SELECT dsqos.create_stream('s', 'spare int, id int, k int, x int, note text, at timestamptz',
		event_time => 'at', grace => '20 s', watermark => 'data', logged => true);
	CREATE TABLE plain (id int, k int, x int, note text, at timestamptz);
	CREATE TABLE places AS SELECT k, 'r' || k % 2 AS region FROM generate_series(1, 4) k;
	CREATE FUNCTION smooth(numeric, int) RETURNS numeric LANGUAGE sql IMMUTABLE STRICT RETURN round($1 * 0.75 + $2 * 0.25, 4);
	CREATE AGGREGATE smoothed(int) (sfunc = smooth, stype = numeric, initcond = 0)
	SQL
sql("SELECT dsqos.create_view('$_', \$\$@{[ over($_, 's') ]}\$\$)") for sort keys %SELECTS;
sql(<<~"SQL") for @ACTIONS;
	CREATE TABLE ${_}_out AS @{[ over($_, 'plain') ]};
	SELECT dsqos.create_action('${_}_action', \$\$INSERT INTO ${_}_out @{[ over($_, 's') ]}\$\$)
	SQL

# A key that has been quiet for window_time starts again: in plain SQL, each spell is a partition.
my $FORGETFUL = "SELECT id, lag(x, 2) OVER w AS a, row_number() OVER w AS n, sum(x) OVER w AS b, max(x) OVER (w ROWS 9 PRECEDING) AS c";
my $SPELLS = "SELECT *, count(*) FILTER (WHERE gap >= '3 s') OVER ($BY_KEY, id) AS spell
	FROM (SELECT *, at - lag(at) OVER ($BY_KEY, id) AS gap FROM plain) gaps";
sql("SELECT dsqos.create_view('forgetful', \$\$$FORGETFUL FROM s WINDOW w AS ($BY_KEY, id)\$\$, window_time => '3 s')");

my ($id, $now, $latest, $watermark, $stragglers) = (0, 1000, 0, 0, 0);
my $late_share = 0.05;

sub at
{
	my ($seconds) = @_;

	return defined $seconds ? "timestamptz '2020-01-01' + interval '$seconds s'" : 'NULL::timestamptz';
}

# Each transaction is judged by the watermark before it.
sub transaction
{
	my (@all, @on_time);

	for (0 .. int(rand(rand() < 0.3 ? 90 : 8)))
	{
		$now += rand() < 0.3 ? 1 : 0;
		my $time = rand() < 0.01 ? undef : $now - int(rand(rand() < $late_share ? 3 * $GRACE : $GRACE));
		my $key = rand() < 0.5 ? 1 : (1 .. 6, 'NULL')[ rand 7 ];
		my $x = rand() < 0.1 ? 'NULL' : int(rand 200) - 100;

		push @all, sprintf "(%d, %s, %s, 'n%d', %s)", ++$id, $key, $x, rand 1000, at($time);
		push @on_time, $all[-1] if defined $time && $time >= $watermark;
		$latest = max($latest, $time // 0);
	}
	$stragglers += @all - @on_time;
	$watermark = max($watermark, $latest - $GRACE);
	return 'BEGIN; INSERT INTO s (id, k, x, note, at) VALUES ' . join(',', shuffle @all) . ';'
	  . (@on_time ? 'INSERT INTO plain VALUES ' . join(',', @on_time) : '') . "; COMMIT;\n";
}

sub send_some
{
	my ($transactions) = @_;

	return join '', map { transaction() . (rand() < 0.2 ? "SELECT dsqos.flush();\n" : '') } 1 .. $transactions;
}

sub check
{
	my ($when, $database) = @_;
	my $passed = '(SELECT * FROM plain WHERE at < ' . at($watermark) . ') plain';
	my %checks = (
		(map { $_ => differences("TABLE $_", over($_, $passed)) } keys %SELECTS),
		(map { ("${_}_out" => differences("TABLE ${_}_out", over($_, $passed))) } @ACTIONS),
		forgetful => differences('TABLE forgetful',
			"$FORGETFUL FROM ($SPELLS) s WHERE at < @{[ at($watermark) ]} WINDOW w AS (PARTITION BY k, spell ORDER BY at, id)"));

	$node->safe_psql($database // 'postgres', 'SELECT dsqos.flush()');
	is( $node->safe_psql($database // 'postgres', join ';', map { "SELECT '$_ differs by', n FROM ($checks{$_}) d (n) WHERE n <> 0" } sort keys %checks),
		'', "every view and action equals plain SQL $when");
	return;
}

sql(send_some(60));
check('on shuffled rows');
cmp_ok($stragglers, '>', 0, 'some rows were stragglers');
is(sql('SELECT DISTINCT stragglers, errors FROM dsqos_stats_queries'), "$stragglers|0", 'each query counted them all');
is(sql(q{SELECT DISTINCT rows_out = (SELECT count(*) FROM lags) FROM dsqos_stats_queries WHERE name IN ('lags', 'lags_action')}),
	't', 'rows_out counts the released rows');

for (1 .. 3)
{
	my $pid = worker_pid($node);

	sql(send_some(5) . transaction() . "SELECT pg_terminate_backend($pid, 10000); SELECT dsqos.flush()");
}
check('after the worker was killed');

# Rows that wait through a crash are judged as one transaction, so none of these is late.
$late_share = 0;
sql(send_some(10) . transaction());
$node->stop('immediate');
$node->start;
sql(send_some(10));
check('after a crash');
$late_share = 0.05;

sql('ALTER TABLE s DROP spare, ADD more text; ALTER TABLE s RENAME x TO y; ALTER TABLE s RENAME at TO made');
sql(send_some(5) =~ s/\(id, k, x, note, at\)/(id, k, y, note, made)/gr);
check('after columns were dropped, added and renamed');
sql('ALTER TABLE s RENAME y TO x; ALTER TABLE s RENAME made TO at');

sql("SELECT dsqos.alter_query('$_', sql => \$\$@{[ over($_, 's') ]}\$\$)") for qw(lags last_seconds);
sql("SELECT dsqos.alter_query('peers_action', sql => \$\$INSERT INTO peers_out SELECT * FROM (@{[ over('peers', 's') ]}) r WHERE id > 0\$\$)");
sql(send_some(5));
check('after alter_query');

my $dump = $node->basedir . '/dump.sql';
$node->command_ok([ 'pg_dump', '-f', $dump, 'postgres' ], 'dump');
sql('CREATE DATABASE restored');
$node->command_ok([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-f', $dump, 'restored' ], 'restore');
$node->safe_psql('restored', send_some(15));
check('after a restore', 'restored');

$watermark = $now + 100;
$node->safe_psql('restored', "SELECT dsqos.advance_watermark('s', @{[ at($watermark) ]})");
check('once the watermark has passed every row', 'restored');

sub stored
{
	my ($query, $suffix) = @_;
	my $table = $node->safe_psql('restored', "SELECT 'dsqos_store.query_' || id || '_$suffix' FROM dsqos.query_names() WHERE name = '$query'");

	return $node->safe_psql('restored', "SELECT count(*) FROM $table");
}

is(stored('lags', 'held_0'), 0, 'no row is still held');
is(stored('lags', 'running_0_rows'), 7 * 3, 'each key keeps only the rows that lag can reach');
is(stored('forgetful', 'running_0_keys') + stored('forgetful', 'running_0_rows'), 0, 'quiet keys have been deleted');

never_crashed($node);

done_testing();
