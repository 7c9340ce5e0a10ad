# A row's fault, a passing fault and a broken query each get their own treatment, and
# dsqos.retry() finishes the work exactly once.
use strict;
use warnings;

use List::Util qw(max);
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;
use Dsqos qw(start_node sql session wait_for);
use Operator qw(error_of configure finding never_crashed);

my $node = start_node('main', conf => 'dsqos.admission = off');

# A stream, a table NAME_out that its action fills, and a sibling view NAME_all.
sub pipeline
{
	my ($name, $expression, $options) = @_;

	sql(<<~"SQL");
		SELECT dsqos.create_stream('$name', 'n int' @{[ $options ? ", $options" : '' ]});
		CREATE TABLE ${name}_out (place serial, n int, result int);
		SELECT dsqos.create_view('${name}_all', 'SELECT count(*) FROM $name');
		SELECT dsqos.create_action('$name',
		    'INSERT INTO ${name}_out (n, result) SELECT n, $expression FROM $name');
		SQL
	return;
}

sub feed
{
	my ($name, $from, $to) = @_;

	return sql("INSERT INTO $name SELECT generate_series($from, $to); SELECT dsqos.flush()");
}

sub results
{
	my ($name) = @_;

	return sql("SELECT count(*), count(DISTINCT n), (TABLE ${name}_all) FROM ${name}_out");
}

sub query_state
{
	my ($name) = @_;

	return sql("SELECT state, dead_letters FROM dsqos_stats_queries WHERE name = '$name'");
}

# A row's fault

pipeline('divide', '1000 / (n - 617)');
feed('divide', 1, 1000);
is(results('divide'), '999|999|1000', 'one bad row in 1,000 spares the rest, and the sibling');
is( sql('SELECT query, stream, sqlstate, message, payload FROM dsqos_dead_letters'),
	'divide|divide|22012|division by zero|{"n": 617}',
	'and is a dead letter');
is(sql('SELECT array_agg(n ORDER BY place) = array_agg(n ORDER BY n) FROM divide_out'),
	't', 'the rest keep their order');
is(sql('SELECT processed, failed FROM dsqos_stats'), '1000|1', 'it is counted');
like(finding($node, 'dead_letters'), qr/divide has 1 dead letters: division by zero.*retry/, 'health names it');
is(sql(q{SELECT dsqos.retry('divide')}), 0, 'a retry fails again');
is(query_state('divide'), 'running|1', 'and keeps the one letter');
sql(q{SELECT dsqos.alter_query('divide', 'INSERT INTO divide_out (n) TABLE divide')});
sql(q{BEGIN; SELECT dsqos.retry('divide'); ROLLBACK});
is(sql(q{SELECT dsqos.retry('divide'), dsqos.retry('divide')}), '1|0', 'a retry that was rolled back does not count');
is(results('divide'), '1000|1000|1000', 'each query has had each row once');

pipeline('many', '1 / (n % 3)');
feed('many', 1, 1500);
is(results('many'), '1000|1000|1500', 'a third of the rows may fail');
is(sql(q{SELECT dsqos.discard('many', 'many')}), 500, 'discard counts what it deletes');
is(finding($node, 'dead_letters'), 'ok', 'and health is content');

sql(<<'SQL');
SELECT dsqos.create_stream('ratios', 'n int');
SELECT dsqos.create_view('ratio_sum', 'SELECT count(*), sum(60 / n) FROM ratios');
CREATE TABLE parents (n int PRIMARY KEY);
CREATE TABLE children (n int REFERENCES parents DEFERRABLE INITIALLY DEFERRED);
INSERT INTO parents VALUES (0), (1), (3);
SELECT dsqos.create_action('children', 'INSERT INTO children TABLE ratios');
SQL
feed('ratios', 0, 3);
is(sql('TABLE ratio_sum'), '3|110', 'a view leaves out its failing row alone');
is(sql('SELECT array_agg(n) FROM children'), '{0,1,3}', 'a deferred constraint blames its row');

sql(<<'SQL');
CREATE TYPE point_of AS (x int, label text);
CREATE TABLE typed_sent (f float8, n numeric, a int[], j jsonb, t text, b bytea, at timestamptz,
                         span interval, p point_of, "Odd ""name" bool);
INSERT INTO typed_sent VALUES
    (0.1 + 1e-16, 1.500, '[2:3]={1,NULL}', '{"a": [null]}', e'"\\\n', '\x00ff', '2001-02-03 04:05:06.7',
     '-1 day +2 s', (1, 'a,"b'), true),
    ('-0', 'NaN', '{}', 'null', 'null', '', 'infinity', NULL, (NULL, NULL), NULL),
    (1e308, 1e-30, NULL, '"text"', '', NULL, NULL, '1 mon', NULL, false);
CREATE TABLE typed_out (LIKE typed_sent, CONSTRAINT shut CHECK (false));
SELECT dsqos.create_stream('typed', 'LIKE typed_sent');
SELECT dsqos.create_action('typed', 'INSERT INTO typed_out TABLE typed');
INSERT INTO typed TABLE typed_sent;
SELECT dsqos.flush();
ALTER TABLE typed_out DROP CONSTRAINT shut;
ALTER TABLE typed RENAME f TO g;
SET DateStyle = 'SQL, DMY';
SET IntervalStyle = sql_standard;
SELECT dsqos.retry('typed');
SQL
is(sql('TABLE typed_out'), sql('TABLE typed_sent'), 'values come back from dead letters as they were');

# A failing try lasts at least a millisecond, so a slow machine makes fewer in a batch, never more.
sql(<<'SQL');
CREATE FUNCTION slow_to_fail(n int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    IF n < 0 THEN
        RAISE LOG 'a try in transaction %', pg_current_xact_id();
        PERFORM pg_sleep(0.001);
        RAISE 'a bad row';
    END IF;
    RETURN n;
END $$;
SELECT dsqos.create_stream('urgent', 'n int', deadline => '8 ms');
SELECT dsqos.create_view('urgent_count', 'SELECT count(*) FROM urgent');
SQL
pipeline('hopeless', 'slow_to_fail(n)');
feed('hopeless', 1, 20000);
feed('hopeless', -200, -1);
is(query_state('hopeless'), 'running|200', 'every row may fail');
my %tries;
$tries{$_}++ for slurp_file($node->logfile) =~ /a try in transaction (\d+)/g;
cmp_ok(max(values %tries), '<=', 8, "and the search for them yields to another stream's deadline");
sql(q{SELECT dsqos.drop_stream('hopeless', cascade => true), dsqos.drop_stream('urgent', cascade => true)});

# Passing faults

sql(<<'SQL');
CREATE TABLE fault (code text);
CREATE FUNCTION maybe_fail(n int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (TABLE fault) THEN
        RAISE 'a fault' USING ERRCODE = (TABLE fault);
    END IF;
    RETURN n;
END $$;
SQL
pipeline('passing', 'maybe_fail(n)');
my $sent = 0;
for my $fault (qw(deadlock_detected serialization_failure disk_full lock_not_available))
{
	my $errors = sql(q{SELECT errors FROM dsqos_stats_queries WHERE name = 'passing'});

	sql("INSERT INTO fault VALUES ('$fault'); INSERT INTO passing SELECT generate_series($sent + 1, $sent + 100)");
	wait_for($node, "SELECT errors >= $errors + 2 FROM dsqos_stats_queries WHERE name = 'passing'");
	is(results('passing'), "$sent|$sent|$sent", "$fault rolls the batch back");
	like(finding($node, 'blocked_streams'), qr/passing is blocked: query "passing"/, 'health says so');
	sql('DELETE FROM fault; SELECT dsqos.flush()');
	$sent += 100;
	is(results('passing'), "$sent|$sent|$sent", 'and it is tried again');
}
is(query_state('passing'), 'running|0', 'no row was blamed');

configure($node, 'work_mem', '64kB');
configure($node, 'temp_file_limit', '0');
pipeline('spilling', 'n + 0 * count(*) OVER ()');
feed('spilling', 1, 20000);
configure($node, 'temp_file_limit', '-1');
is(results('spilling'), '20000|20000|20000', 'a batch that exceeds temp_file_limit is made smaller');

# Broken queries

sql(<<'SQL');
CREATE TABLE rates AS SELECT 1 AS rate;
CREATE SEQUENCE calls;
CREATE FUNCTION rated(n int) RETURNS int LANGUAGE plpgsql AS
    $$BEGIN PERFORM nextval('calls'); RETURN n * (SELECT rate FROM rates); END$$;
SQL
pipeline('broken', 'rated(n)');
sql('ALTER TABLE rates RENAME TO gone');
feed('broken', 1, 5000);
is(query_state('broken'), 'failed|5000', 'a broken query is marked failed, and its rows are kept');
cmp_ok(sql('SELECT last_value FROM calls'), '<', 250, 'without being tried one by one');
is(results('broken'), '0|0|5000', 'its sibling goes on');
like(finding($node, 'failed_queries'), qr/broken .*"rates" does not exist.*retry/, 'health gives the cause');
is(sql(q{SELECT stream FROM dsqos_stats_events WHERE kind = 'query_failed'}), 'broken', 'it is an event');
like(error_of($node, q{SELECT dsqos.retry('broken')}), qr/^42P01: query "broken" still fails/, 'retry says if it still fails');

$node->restart;
feed('broken', 5001, 6000);
is(query_state('broken'), 'failed|6000', 'it stays failed over a restart');

sql('ALTER TABLE gone RENAME TO rates');
my ($one, $other) = (session($node), session($node));
is($one->query_safe(q{BEGIN; SELECT dsqos.retry('broken')}), 6000, 'once it is mended, retry runs the rows');
$other->query_until(qr/started/, "\\echo started\nSELECT dsqos.retry('broken') AS retried \\gset\n");
wait_for($node, 'SELECT count(*) = 1 FROM pg_locks WHERE NOT granted');
sql('INSERT INTO broken SELECT generate_series(6001, 7000)');
$one->query_safe('COMMIT');
is($other->query_safe('\echo :retried'), 0, 'a second retry at the same time finds none');
sql('SELECT dsqos.flush()');
is(results('broken'), '7000|7000|7000', 'each row took effect once');
is(query_state('broken'), 'running|0', 'and the query runs again');

# Rows that all name one missing table look like a broken query.
pipeline('mistaken', q{(CASE WHEN n <= 10 THEN $$missing$$ ELSE $$rates$$ END)::regclass::int});
feed('mistaken', 1, 30);
is(query_state('mistaken'), 'failed|30', 'a run of such rows fails the query');
is(sql(q{SELECT dsqos.retry('mistaken')}), 20, 'but retry gets past them');
is(query_state('mistaken'), 'running|10', 'and the query runs again');

# The caller's old snapshot must not hide what the worker has merged since.
sql(q{SELECT dsqos.create_stream('stale', 'n int');
	SELECT dsqos.create_view('stale_sum', 'SELECT sum(maybe_fail(n)) FROM stale');
	INSERT INTO fault VALUES ('data_exception')});
feed('stale', 1, 1);
sql('DELETE FROM fault');
feed('stale', 10, 10);
$one->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
feed('stale', 100, 100);
$one->query(q{SELECT dsqos.retry('stale_sum'); COMMIT});
sql(q{SELECT dsqos.retry('stale_sum')});
is(sql('TABLE stale_sum'), 111, 'a retry under an old snapshot loses nothing');
$_->quit for $one, $other;

# The bounds

configure($node, 'dsqos.max_dead_letters', 100);
sql('ALTER TABLE rates RENAME TO gone; INSERT INTO broken SELECT generate_series(7001, 7500)');
like(error_of($node, q{SELECT dsqos.flush('broken')}), qr/is held.*max_dead_letters/, 'flush names the bound');
is( sql(q{SELECT state, backlog FROM dsqos_stats WHERE stream = 'broken'::regclass}),
	'held|400', 'at the bound on dead letters the stream holds its rows');
like(finding($node, 'dead_letters'), qr/stream public.broken is held/, 'health says so');
sql(q{SELECT dsqos.discard('broken')});
wait_for($node, q{SELECT state, backlog FROM dsqos_stats WHERE stream = 'broken'::regclass}, 'held|300');
sql(q{ALTER TABLE gone RENAME TO rates; SELECT dsqos.retry('broken'); SELECT dsqos.flush()});
is(results('broken'), '7400|7400|7500', 'discard and retry each let it go on');

configure($node, 'dsqos.max_rejected_payloads', 150);
pipeline('heard', 'n', q{channel => 'heard'});
sql(q{SELECT pg_notify('heard', 'bad ' || i) FROM generate_series(1, 400) i;
	NOTIFY heard, '{"n": 1}'; SELECT dsqos.flush()});
is( sql(q{SELECT count(*), min(payload) FROM dsqos_dead_letters WHERE stream = 'heard'::regclass}),
	'150|bad 251', 'only the latest bad payloads are kept');
is(sql(q{SELECT state, rejected, processed FROM dsqos_stats WHERE stream = 'heard'::regclass}),
	'running|400|1', 'and they never hold the stream');

never_crashed($node);
done_testing();
