# What running functions refuse and warn of, and what becomes of held rows when their query fails.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql differences wait_for);
use Operator qw(error_of never_crashed);
use Streams qw(messages_of stored_in);

my $node = start_node('main', conf => "timezone = 'UTC'\n");
my $SUM = 'sum(x) OVER (PARTITION BY k ORDER BY at)';
my $T = q{timestamptz '2020-01-01'};

sub stream
{
	my ($name, $more) = @_;

	sql("SELECT dsqos.create_stream('$name', 'k int, x int, at timestamptz', event_time => 'at', grace => '1 h', watermark => 'data' @{[ $more // '' ]})");
	return;
}

# A stream, and an action that writes one expression of each row to a table.
sub action
{
	my ($name, $expression, $more) = @_;

	stream($name, $more);
	sql(<<~"SQL");
		CREATE TABLE ${name}_out (x int, value bigint);
		SELECT dsqos.create_action('${name}_action', \$\$INSERT INTO ${name}_out SELECT x, $expression FROM $name\$\$, window_time => '1 day')
		SQL
	return;
}

sub release
{
	my ($name) = @_;

	sql("SELECT dsqos.advance_watermark('$name', $T + interval '2 h')");
	return;
}

sub output
{
	my ($name) = @_;

	return sql("SELECT string_agg(x || ':' || value, ' ' ORDER BY x) FROM ${name}_out");
}

sub letters
{
	my ($name) = @_;

	return "SELECT string_agg(payload::json->>'x', ' ' ORDER BY payload::json->>'x') FROM dsqos_dead_letters WHERE query = '${name}_action'";
}

stream('s');
like(messages_of($node, "SELECT dsqos.create_view('v', 'SELECT $SUM FROM s', retain => '1 day')"), qr/will grow with its keys/, 'state that is never forgotten is warned of');
is(messages_of($node, "CREATE TABLE t (n bigint); SELECT dsqos.create_action('a', 'INSERT INTO t SELECT $SUM FROM s', window_time => '1 h')"),
	'', 'an action with window_time draws no warning');
like(error_of($node, "SELECT dsqos.create_view('w', 'SELECT $SUM FROM s', window_rows => 5)"), qr/both window_rows and window functions/, 'window_rows is refused');
like(error_of($node, "SELECT dsqos.alter_stream('s', max_loss => 0.5)"), qr/may lose rows/, 'the stream cannot start to shed rows');
like(error_of($node, "SELECT dsqos.alter_stream('s', max_loss => 0.5, shed_key => '{x}')"), qr/may lose rows/, 'nor by another key');
is(error_of($node, "SELECT dsqos.alter_stream('s', max_loss => 0.5, shed_key => '{k}')"), 'no error', 'but it can by the partition key');
like(error_of($node, "SELECT dsqos.create_view('w', 'SELECT $SUM, lag(x) OVER (ORDER BY at) FROM s')"), qr/may lose rows/, 'which every window must have');
like(error_of($node, "SELECT dsqos.alter_query('a', sql => 'INSERT INTO t SELECT x FROM s', reset => '{window_time}')"),
	qr/cannot keep the rows that it holds/, 'alter_query does not drop held rows unasked');
like(messages_of($node, "SELECT dsqos.alter_query('a', sql => 'INSERT INTO t SELECT lag(x) OVER (PARTITION BY k ORDER BY at) FROM s')"),
	qr/starts with no past rows/, 'and says when state starts again');
is(error_of($node, "SELECT dsqos.alter_query('a', sql => 'INSERT INTO t SELECT x FROM s', reset => '{window_time}', results => 'reset')"),
	'no error', 'a reset allows any statement');
like(error_of($node, 'SELECT dsqos.running_value(0, 1, 1)'), qr/not for use in SQL/, 'the internal function refuses a user');

stream('top');
sql(<<~"SQL");
	SELECT dsqos.create_view('first_two', 'SELECT x FROM (SELECT x, row_number() OVER (PARTITION BY k ORDER BY at) n FROM top) r WHERE n <= 2');
	SELECT dsqos.create_view('next_one', 'SELECT lead(x) OVER (ORDER BY at) FROM top');
	INSERT INTO top SELECT 1, i, $T + i * interval '1 s' FROM generate_series(1, 3) i;
	SELECT dsqos.flush()
	SQL
is(sql('SELECT (SELECT sum(x) FROM first_two), (SELECT sum(lead) FROM next_one)'), '3|5', 'top-N and lead wait for no watermark');

stream('once');
sql(<<~"SQL");
	CREATE TABLE firsts (x int);
	SELECT dsqos.create_action('first_of_key',
		'INSERT INTO firsts SELECT x FROM (SELECT x, row_number() OVER (PARTITION BY k ORDER BY at) n FROM once) r WHERE n = 1')
	SQL
sql("INSERT INTO once VALUES ($_ % 2, $_, $T + $_ * interval '1 s'); SELECT dsqos.flush()") for 4, 3, 1, 2, 5;
release('once');
sql('SELECT dsqos.flush()');
is(sql('SELECT array_agg(x ORDER BY x) FROM firsts'), '{1,2}', 'an action takes the first row of each key, whatever the batches');

action('bad', $SUM);
sql("ALTER TABLE bad_out ADD CONSTRAINT small CHECK (x <> 4); INSERT INTO bad SELECT 1, i, $T + i / 7 * interval '1 s' FROM generate_series(1, 7) i");
release('bad');
sql('SELECT dsqos.flush()');
is(output('bad'), '1:17 2:17 3:17 5:17 6:17 7:24', 'a failing row is left out, and its peers stay together');
is(sql(letters('bad')), '4', 'it is a dead letter');
is(sql(q{SELECT rows_in, rows_out, errors FROM dsqos_stats_queries WHERE name = 'bad_action'}), '7|6|1', 'and is counted');
sql(q{ALTER TABLE bad_out DROP CONSTRAINT small; SELECT dsqos.retry('bad_action')});
is(sql('SELECT value FROM bad_out WHERE x = 4'), 28, 'retried, it follows the rows of its key');

sql('CREATE ROLE writer');
action('broken', $SUM);
sql(<<~"SQL");
	GRANT SELECT ON broken TO writer; GRANT INSERT ON broken_out TO writer;
	SELECT dsqos.alter_query('broken_action', owner => 'writer');
	INSERT INTO broken VALUES (1, 1, $T), (1, 2, $T + interval '1 s');
	SELECT dsqos.flush();
	REVOKE INSERT ON broken_out FROM writer
	SQL
release('broken');
wait_for($node, q{SELECT EXISTS (SELECT FROM dsqos_stats_events WHERE kind = 'query_failed' AND detail LIKE '%broken_action%')});
is(sql('SELECT count(*) FROM ' . stored_in('broken_action', 'held_0')), 2, 'a broken query keeps its held rows');
sql("INSERT INTO broken VALUES (1, 4, $T + interval '3 h')");
wait_for($node, letters('broken'), '4');
sql("GRANT INSERT ON broken_out TO writer; SELECT dsqos.retry('broken_action'); SELECT dsqos.advance_watermark('broken', $T + interval '4 h'); SELECT dsqos.flush()");
is(output('broken'), '1:1 2:3 4:7', 'and loses nothing once it is mended');

sql(<<~'SQL');
	CREATE FUNCTION slow(x int) RETURNS int LANGUAGE plpgsql STABLE AS
		'BEGIN IF x = 2 THEN PERFORM pg_sleep(100); END IF; RETURN 0; END';
	CREATE FUNCTION fatal() RETURNS int LANGUAGE plpgsql AS
		'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); PERFORM pg_sleep(10); RETURN 0; END'
	SQL
action('stuck', "$SUM + slow(x)", q{, batch_timeout => '100 ms'});
sql("INSERT INTO stuck SELECT 1, i, $T + i * interval '1 s' FROM generate_series(1, 3) i");
release('stuck');
wait_for($node, 'SELECT count(*) FROM stuck_out', 2);
is(output('stuck') . ' without ' . sql(letters('stuck')), '1:1 3:4 without 2', 'a row that always times out becomes a dead letter');

action('deadly', "$SUM + fatal()");
sql("INSERT INTO deadly VALUES (1, 1, $T)");
release('deadly');
wait_for($node, q{SELECT EXISTS (SELECT FROM dsqos_stats_events WHERE kind = 'query_failed' AND detail LIKE '%deadly_action%ended inside%')});
is(sql('SELECT count(*) FROM ' . stored_in('deadly_action', 'held_0')), 1, 'a query that ends the worker is marked failed, and keeps its row');

stream('many');
sql(<<~"SQL");
	CREATE TABLE plain AS SELECT i % 5000 AS k, i AS x, $T + i / 20000 * interval '1 min' AS at FROM generate_series(1, 50000) i;
	SELECT dsqos.create_view('minutes', 'SELECT at, sum(s) FROM (SELECT at, $SUM AS s FROM many) r GROUP BY at',
		close_column => 'at', close_after => '1 min', window_time => '1 day');
	INSERT INTO many TABLE plain
	SQL
release('many');
sql('SELECT dsqos.flush()');
is(sql(differences('TABLE minutes', "SELECT at, sum(s) FROM (SELECT at, $SUM AS s FROM plain) r GROUP BY at")),
	0, 'steps part no peers, and no group closes before its held rows have come');

stream('lookup');
sql(<<~"SQL");
	CREATE TABLE twice AS SELECT * FROM (VALUES (1), (2), (2)) v (k);
	SELECT dsqos.create_view('looked_up', 'SELECT x, $SUM FROM lookup JOIN twice USING (k)');
	INSERT INTO lookup VALUES (1, 1, $T), (2, 2, $T)
	SQL
release('lookup');
is(sql(q{SELECT dsqos.flush(); SELECT (SELECT sum(x) FROM looked_up), sqlstate FROM dsqos_dead_letters WHERE query = 'looked_up'}),
	'1|21000', 'a row that a join beneath the window repeats is a dead letter');

sql(<<~"SQL");
	CREATE TYPE mood AS ENUM ('sad', 'glad');
	SELECT dsqos.create_stream('live', 'k mood, x int, at timestamp', event_time => 'at', grace => '200 ms', deadline => '50 ms');
	SELECT dsqos.create_view('live_sums', 'SELECT $SUM, lag(dsqos.weight()) OVER (ORDER BY at) FROM live');
	INSERT INTO live VALUES ('sad', 1, localtimestamp), ('sad', 2, localtimestamp)
	SQL
wait_for($node, 'SELECT count(*) FROM live_sums', 2);
is(sql('SELECT sum(sum), sum(lag) FROM live_sums'), '6|1', 'rows come when input has stopped');

stream($_) for qw(guarded onward);
sql(<<~"SQL");
	ALTER TABLE guarded ENABLE ROW LEVEL SECURITY; CREATE POLICY odd ON guarded USING (x % 2 = 1);
	GRANT SELECT ON guarded TO writer; GRANT INSERT ON onward TO writer;
	SELECT dsqos.create_view('onward_sum', 'SELECT sum(x) FROM onward');
	SELECT dsqos.create_action('pass_on', 'INSERT INTO onward SELECT k, $SUM, at FROM guarded');
	SELECT dsqos.alter_query('pass_on', owner => 'writer');
	SELECT dsqos.backfill('pass_on', \$\$SELECT 1, 101, $T\$\$);
	INSERT INTO guarded SELECT 1, i, $T + i * interval '1 s' FROM generate_series(1, 3) i
	SQL
release('guarded');
is(sql(q{SELECT dsqos.flush('guarded'); TABLE onward_sum}), 101 + 102 + 105, 'backfill, row security and a flush down a chain apply to held rows');
never_crashed($node);

done_testing();
