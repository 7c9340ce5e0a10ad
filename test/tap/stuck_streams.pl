# A stream that hangs, is locked or is full holds up only itself and what feeds it.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql session wait_for);
use Operator qw(error_of worker_pid finding wait_for_finding never_crashed);

my $node = start_node('main', conf => 'dsqos.admission = off');

sub stat_of
{
	my ($stream, $columns) = @_;

	return "SELECT $columns FROM dsqos_stats WHERE stream = '$stream'::regclass";
}

sub bystander_runs
{
	my ($while) = @_;
	my $before = sql('TABLE bystander_count');

	return is(sql(q{INSERT INTO bystander VALUES (1); SELECT dsqos.flush('bystander'); TABLE bystander_count}),
		$before + 1, "another stream runs $while");
}

sql(<<'SQL');
SELECT dsqos.create_stream('bystander', 'n int');
SELECT dsqos.create_view('bystander_count', 'SELECT count(*) FROM bystander');
CREATE TABLE done (n int);

CREATE FUNCTION hang_on_three(n int) RETURNS int LANGUAGE plpgsql AS
    'BEGIN PERFORM pg_sleep(3600) WHERE n = 3; RETURN n; END';
SELECT dsqos.create_stream('hanging', 'n int', batch_timeout => '50 ms');
SELECT dsqos.create_action('hanging', 'INSERT INTO done SELECT hang_on_three(n) FROM hanging');
SQL
my $pid = worker_pid($node);

# Hangs

sql('INSERT INTO hanging SELECT generate_series(1, 5)');
like(wait_for_finding($node, 'blocked_streams'), qr/"hanging" was cancelled after batch_timeout of 50 ms/,
	'a query that hangs is cancelled');
bystander_runs('beside a hanging query');
sql(q{SELECT dsqos.flush('hanging')});
is(sql('SELECT array_agg(n) FROM done'), '{1,2,4,5}', 'the rows that do not hang are processed');
is(sql('SELECT sqlstate, payload FROM dsqos_dead_letters'), '57014|{"n": 3}', 'and the other is a dead letter');
is(worker_pid($node), $pid, 'by the same worker');

sql(<<'SQL');
TRUNCATE done;
CREATE FUNCTION deaf(n int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    LOOP
        BEGIN PERFORM pg_sleep(3600); EXCEPTION WHEN query_canceled THEN NULL; END;
    END LOOP;
END $$;
SELECT dsqos.create_stream('deaf', 'n int', batch_timeout => '50 ms');
SELECT dsqos.create_action('deaf', 'INSERT INTO done SELECT deaf(n) FROM deaf');
INSERT INTO deaf VALUES (1), (2);
SQL
like(wait_for_finding($node, 'cancellation'), qr/stream public.deaf ignores cancellation.*query_canceled/,
	'health names a query that ignores cancellation');
bystander_runs('after that');
isnt(worker_pid($node), $pid, 'in a new worker');
is(sql(stat_of('deaf', 'state, backlog')), 'blocked|2', 'the stream keeps its rows, and is backed off');
sql(q{SELECT dsqos.alter_query('deaf', 'INSERT INTO done TABLE deaf'); SELECT dsqos.flush('deaf', '20 s')});
is(sql('SELECT array_agg(n) FROM done'), '{1,2}', 'mending the query ends the wait');
is(finding($node, 'cancellation'), 'ok', 'and the finding');

# Locks.  With this batch_timeout, a worker that sat out the wait would fail the test.

sql(<<'SQL');
CREATE TABLE tally (k int PRIMARY KEY, n bigint);
INSERT INTO tally VALUES (1, 0);
SELECT dsqos.create_stream('locked', 'k int', batch_timeout => '1 h');
SELECT dsqos.create_action('tally', $$
    INSERT INTO tally SELECT k, count(*) FROM locked GROUP BY k
    ON CONFLICT (k) DO UPDATE SET n = tally.n + excluded.n$$);
SQL
my $holder = session($node);
my $tally = 0;
for my $lock ('LOCK tally', 'SELECT FROM tally FOR UPDATE')
{
	$holder->query_safe("BEGIN; $lock");
	sql('INSERT INTO locked VALUES (1)');
	like(wait_for_finding($node, 'blocked_streams'), qr/"tally" is waiting for a lock/, "health sees $lock");
	bystander_runs('beside a locked target');
	like(error_of($node, q{SELECT dsqos.flush('locked', '10 ms')}), qr/timed out.*waiting for a lock/, 'flush names it');
	$holder->query_safe('COMMIT');
	is(sql('SELECT dsqos.flush(); SELECT n FROM tally'), ++$tally, 'the row counts once afterwards');
}
is(finding($node, 'blocked_streams'), 'ok', 'nothing is blocked now');

$holder->query_safe(q{BEGIN; SELECT dsqos.pause('locked'); LOCK locked});
bystander_runs('beside an uncommitted change to a locked stream');
$holder->query_safe('ROLLBACK');

# Back-pressure

sql(<<'SQL');
SELECT dsqos.create_stream('upper', 'n int', max_backlog => 100);
SELECT dsqos.create_stream('lower', 'n int', max_backlog => 10);
SELECT dsqos.create_action('down', 'INSERT INTO lower TABLE upper');
INSERT INTO lower SELECT generate_series(1, 10);
SQL
like(finding($node, 'unread_streams'), qr/lower has no query, and 10 rows/, 'health names an unread stream');
like(finding($node, 'full_streams'), qr/lower is full, with 10 rows/, 'and a full one');
sql(q{SELECT dsqos.pause('lower'), dsqos.create_view('lowest', 'SELECT count(*), sum(n) FROM lower')});

sql("COPY upper FROM STDIN;\n" . join('', map { "$_\n" } 11 .. 1000) . "\\.\n");
like(wait_for_finding($node, 'blocked_streams'), qr/upper is blocked: .*"lower" is full/,
	'a full stream holds its upstream');
is(sql(stat_of('upper', 'backlog, failed')), '990|0', 'a COPY larger than max_backlog did not wait for itself');
bystander_runs('beside a full chain');

like(
	error_of($node, 'SET dsqos.full_timeout = 20; INSERT INTO upper VALUES (0)'),
	qr/^53400: stream "upper" is full.*990 rows are waiting.*max_backlog/s,
	'a producer gets an error in the end');
like(error_of($node, 'SET statement_timeout = 50; INSERT INTO upper VALUES (0)'), qr/^57014/, 'or can be cancelled');
like(
	error_of($node, q{SELECT dsqos.alter_stream('lower', on_full => 'error');
		SET dsqos.full_timeout = '1 h'; INSERT INTO lower VALUES (0)}),
	qr/^53400: .*the stream is paused.*dsqos.resume/s,
	'on_full => error does not wait');

$holder->query_until(qr/started/, "\\echo started\nINSERT INTO upper VALUES (1001);\n");
wait_for($node, q{SELECT count(*) = 1 FROM pg_stat_activity WHERE query ^@ 'INSERT' AND wait_event = 'Extension'});
sql(q{SELECT dsqos.resume('lower')});
$holder->query_safe('SELECT dsqos.flush()');
is(sql('TABLE lowest'), '1001|501501', 'with room again, the waiting producer and the chain go on');
is(finding($node, $_), 'ok', "$_ is content") for qw(full_streams unread_streams blocked_streams);
$holder->quit;

never_crashed($node);
done_testing();
