# Expiry and trimming go in bounded steps, and keep up with the batches.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql session wait_for);
use Operator qw(never_crashed);
use Streams qw(stored_in);

my $node = start_node('main', conf => 'autovacuum = off');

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
