# Expiry and trimming go in bounded steps, keep up with the batches, and say when they cannot.
use strict;
use warnings;

use Test::More;
use PostgreSQL::Test::Utils;
use Dsqos qw(start_node sql differences session wait_for);
use Operator qw(wait_for_finding finding never_crashed);

my $node = start_node('main', conf => 'autovacuum = off');

sub stored_in
{
	my ($query, $suffix) = @_;

	return sql(<<~"SQL");
		SELECT format('dsqos_store.query_%s_%s', id, '@{[ $suffix // 'results' ]}')
		FROM dsqos.query_names() WHERE name = '$query'
		SQL
}

# Groups of many distinct values

my $VALUES = 60_000;
my %selects = (
	by_key => 'SELECT site, day, count(DISTINCT visitor) FROM %s GROUP BY site, day',
	by_touch => 'SELECT site, count(DISTINCT visitor), count(*) AS n FROM %s GROUP BY site',
	by_latest => 'SELECT count(DISTINCT visitor), max(day) AS day FROM %s');
my @views = sort keys %selects;
my @holders;

sql("SELECT dsqos.create_stream('visits_$_', 'site text, day timestamptz, visitor int')") for @views;
sql('CREATE TABLE later (site text, day timestamptz, visitor int)');
for my $view (@views)
{
	my $column = $view eq 'by_touch' ? '' : ", retain_column => 'day'";

	sql(<<~"SQL");
		SELECT dsqos.create_view('$view', '@{[ sprintf $selects{$view}, "visits_$view" ]}', retain => '10 days' $column);
		INSERT INTO visits_$view SELECT NULL, now() - interval '2 days', i FROM generate_series(1, $VALUES) i;
		SELECT dsqos.flush();
		SQL

	# The value that is deleted last is locked, which holds the removal half done.
	my $table = stored_in($view);
	my $argument = sql(
		"SELECT attname FROM pg_attribute WHERE attrelid = '$table'::regclass AND attname LIKE 'argument%'");
	my $holder = session($node);

	sql("SELECT dsqos.alter_query('$view', retain => '9 days')");
	$holder->query_safe(<<~"SQL");
		BEGIN;
		SELECT FROM $table WHERE part = 1 ORDER BY dsqos.value_hash($argument) DESC LIMIT 1 FOR UPDATE
		SQL
	push @holders, $holder;
}

# alter_query would wait for the holders, so the catalog is changed as a restore would change it.
sub set_retain
{
	my ($view, $retain) = @_;

	sql(<<~"SQL");
		UPDATE dsqos.query SET retain = '$retain' WHERE view = '$view'::regclass;
		SELECT dsqos.resume('visits_$view');
		SQL
	return;
}

sql("UPDATE @{[ stored_in('by_touch') ]} SET touched = touched - interval '2 days' WHERE part = 0");
set_retain($_, '1 day') for @views;
for my $view (@views)
{
	my $table = stored_in($view);

	wait_for($node, "SELECT count(*) BETWEEN 2 AND $VALUES / 2 FROM $table");
	is(sql(differences("TABLE $view", sprintf $selects{$view}, 'later')),
		0, "$view: a reader sees nothing of a group that is half removed");
}
like(
	wait_for_finding($node, 'upkeep'),
	qr/query public\.by_\w+ has been behind with removing old rows for \d+ s: .*lock/,
	'health() gives the cause of an expiry that cannot go on');

sql(<<~"SQL");
	INSERT INTO later SELECT NULL, date_trunc('hour', now()), visitor FROM (
	    SELECT i FROM generate_series(1, $VALUES) i ORDER BY dsqos.value_hash(i) DESC OFFSET 1 LIMIT 500) old (visitor);
	INSERT INTO later SELECT site, day, -visitor FROM later;
	SQL
for my $view (@views)
{
	sql("INSERT INTO visits_$view TABLE later; SELECT dsqos.flush('visits_$view')");
	is(sql(differences("TABLE $view", sprintf $selects{$view}, 'later')),
		0, "$view: a group that comes back counts its new values alone, old ones included");
}

my $dump = $node->basedir . '/half_removed.sql';
$node->command_ok([ 'pg_dump', '-f', $dump, $node->connstr('postgres') ], 'the dump is made');
sql('CREATE DATABASE restored');
$node->command_ok([ qw(psql -Xq -v ON_ERROR_STOP=1 -f), $dump, $node->connstr('restored') ], 'and restored');
$node->safe_psql('restored', 'SELECT dsqos.start()');
$_->quit for @holders;

for my $database (qw(postgres restored))
{
	for my $view (@views)
	{
		wait_for($node, "SELECT count(*) FROM @{[ stored_in($view) ]}", 1 + 1000, $database);
		is($node->safe_psql($database, differences("TABLE $view", sprintf $selects{$view}, 'later')),
			0, "$view in $database: the removal ends, and leaves the new values");
	}
}
wait_for($node, "SELECT ok FROM dsqos.health() WHERE name = 'upkeep'");

# Under an old snapshot, each step starts where the last ended, even among rows of one time.

my $BURST = 120_000;
my $reader = session($node);

sql(<<~'SQL');
	SELECT dsqos.create_stream('wide', 'filler text');
	SELECT dsqos.create_view('kept', $$SELECT filler, date_trunc('day', dsqos.arrival_time()) AS day FROM wide$$,
	    retain => '10 days', retain_column => 'day');
	SQL
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
sql(<<~"SQL");
	INSERT INTO wide SELECT repeat('x', 500) FROM generate_series(1, $BURST);
	SELECT dsqos.flush();
	SELECT dsqos.alter_query('kept', retain => '1 us');
	SQL
my $kept = stored_in('kept');
wait_for($node, "SELECT n_tup_del FROM pg_stat_all_tables WHERE relid = '$kept'::regclass", $BURST);
cmp_ok(sql("SELECT heap_blks_hit + heap_blks_read FROM pg_statio_all_tables WHERE relid = '$kept'::regclass"),
	'<', 3 * $BURST, 'a page is read to insert and to delete each row, and dead rows are not read again');
$reader->quit;

# A worker that never runs out of rows still removes them as fast as it stores them.

my $BACKLOG = 600_000;

sql(<<~"SQL");
	SELECT dsqos.create_stream('flood', 'n int', deadline => '1 h');
	SELECT dsqos.create_view('brief', 'TABLE flood', retain => '10 ms');
	CREATE TABLE peak AS SELECT 0::bigint AS stored;
	SELECT dsqos.pause('flood');
	INSERT INTO flood SELECT generate_series(1, $BACKLOG);
	SELECT dsqos.create_action('at_the_end', \$\$
	    UPDATE peak SET stored = (SELECT count(*) FROM brief) WHERE EXISTS (SELECT FROM flood WHERE n = $BACKLOG)\$\$);
	SELECT dsqos.resume('flood');
	SELECT dsqos.flush();
	SQL
cmp_ok(sql('TABLE peak'), '<', $BACKLOG / 2, 'most of a long backlog has expired by its last batch');

sql(<<~'SQL');
	SELECT dsqos.create_stream('quiet', 'n int');
	SELECT dsqos.create_view('loaded', 'TABLE quiet', retain => '100 ms');
	SELECT dsqos.flush();
	SQL
is(sql("SELECT dsqos.backfill('loaded', 'SELECT 1')"), 1, 'a row is backfilled into an idle view');
wait_for($node, 'SELECT count(*) FROM loaded', 0);

# A join's window runs empty and fills again, with its dead rows vacuumed or held by a snapshot.

sql(<<~'SQL');
	SELECT dsqos.create_stream('a', 'n int'), dsqos.create_stream('b', 'n int');
	SELECT dsqos.create_view('pairs', 'SELECT count(*) FROM a JOIN b USING (n)', window_time => '200 ms');
	SQL
my $window = stored_in('pairs', 'window_0_0');
for my $round (1 .. 4)
{
	if ($round == 3)
	{
		$reader = session($node);
		$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
	}
	sql(<<~'SQL');
		BEGIN;
		INSERT INTO a SELECT generate_series(1, 3000);
		INSERT INTO b SELECT generate_series(1, 3000);
		COMMIT;
		SELECT dsqos.flush();
		SQL
	wait_for($node, "SELECT count(*) FROM $window", 0);
	is(sql("VACUUM $window; TABLE pairs"), 3000 * $round, "round $round: all rows met, and were then trimmed");
}
$reader->quit;

never_crashed($node);
done_testing();
