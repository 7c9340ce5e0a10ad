# The stated limits, and that memory and space stay bounded below them.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql session wait_for);
use Operator qw(error_of worker_pid worker_memory_mb finding wait_for_finding never_crashed);

my $node = start_node('main', conf => "dsqos.admission = off\nautovacuum = off");

# A memory checker keeps what is freed.
my $measurable = !$ENV{CHECK};

# Memory

sql(<<'SQL');
CREATE TABLE tally (n bigint);
INSERT INTO tally VALUES (0);
CREATE FUNCTION pass_on(n int) RETURNS int LANGUAGE plpgsql AS
    'BEGIN PERFORM repeat(n::text, 100); RETURN n - 1; END';
SELECT dsqos.create_stream('ticks', 'n int', deadline => '1 ms');
SELECT dsqos.create_view('tick_count', 'SELECT count(pass_on(n)) FROM ticks');
SELECT dsqos.create_action('tally', 'UPDATE tally SET n = n + (SELECT count(pass_on(n)) FROM ticks)');
SELECT dsqos.create_action('sometimes', 'SELECT 1 / (n % 20) FROM ticks');
CREATE PROCEDURE tick(batches int) LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 1 .. batches LOOP
        INSERT INTO ticks VALUES (i);
        COMMIT;
        PERFORM dsqos.flush('ticks');
    END LOOP;
END $$;
CALL tick(300);
SQL
my $pid = worker_pid($node);
my $warm_mb = worker_memory_mb($pid);
sql('CALL tick(2000)');
is(sql('SELECT * FROM tick_count, tally'), '2300|2300', 'thousands of batches went through PL/pgSQL');
cmp_ok(worker_memory_mb($pid) - $warm_mb, '<', 0.25, "the worker's memory is flat") if $measurable;

# The query itself reads the worker's memory, while the batch is in it.
sql(<<'SQL');
CREATE TABLE peaks (rows bigint, bytes bigint, memory_mb int);
SELECT dsqos.create_stream('held', 'body text', deadline => '1 h', batch_timeout => '1 min');
ALTER TABLE held ALTER body SET STORAGE EXTERNAL;
SELECT dsqos.create_action('peaks', $$
    INSERT INTO peaks SELECT count(*), sum(octet_length(body)),
        substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\s+(\d+)')::int / 1024 FROM held$$);
SQL
for my $case ([ 1_000_000, 10 ], [ 150, 1_000_000 ])
{
	my ($rows, $bytes) = @$case;

	sql(<<~"SQL");
		TRUNCATE peaks;
		SELECT dsqos.pause('held');
		INSERT INTO held SELECT repeat('x', $bytes) FROM generate_series(1, $rows);
		SELECT dsqos.resume('held');
		SELECT dsqos.flush();
		SQL
	is(sql('SELECT sum(rows), sum(bytes) FROM peaks'), "$rows|" . $rows * $bytes, "$rows rows of $bytes bytes drain");
	cmp_ok(sql('SELECT max(memory_mb) FROM peaks'), '<', 80, 'in bounded memory') if $measurable;
}

# Space

my $small = q{SELECT pg_relation_size('held') <= 2 ^ 20};
wait_for($node, $small);
my $reader = session($node);
my $reader_pid = $reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_backend_pid()');
sql(q{INSERT INTO held SELECT repeat('x', 100) FROM generate_series(1, 20000); SELECT dsqos.flush();} x 5);
like(
	wait_for_finding($node, 'old_snapshot'),
	qr/keeps 1\d MB of stream public.held .*process $reader_pid\b/,
	'health names the snapshot that holds space');
$reader->quit;
wait_for($node, $small);
is(finding($node, 'old_snapshot'), 'ok', 'the space comes back when it ends, with no VACUUM');

# Limits

my $row_of = sub { "INSERT INTO held VALUES (repeat('x', $_[0] * 1024 * 1024))" };
like(error_of($node, $row_of->(65)), qr/^54000: a row is too large for stream "held"/, 'a row of 65 MB is refused');
sql('TRUNCATE peaks; ' . $row_of->(63) . '; SELECT dsqos.flush()');
is(sql('SELECT bytes >> 20 FROM peaks'), 63, 'one of 63 MB is processed');

sql(<<'SQL');
SELECT dsqos.create_stream('documents', 'body jsonb', channel => 'documents');
SELECT pg_notify('documents', '{"body": ' || repeat('[', depth - 1) || repeat(']', depth - 1) || '}')
FROM unnest('{100, 101, 3900}'::int[]) depth;
SELECT dsqos.flush();
SQL
is( sql(q{SELECT (SELECT count(*) FROM documents), count(*), max(message)
		FROM dsqos_dead_letters WHERE query IS NULL}),
	'1|2|the payload is nested more than 100 deep',
	'JSON may nest 100 deep');

sql(q{SELECT dsqos.create_stream('link_' || i, 'n int') FROM generate_series(1, 33) i;
	SELECT dsqos.create_action('step_' || i, format('INSERT INTO link_%s TABLE link_%s', i + 1, i))
	FROM generate_series(1, 31) i});
like(error_of($node, q{SELECT dsqos.create_action('step', 'INSERT INTO link_33 TABLE link_32')}),
	qr/^54000: a chain can have at most 32/, 'a chain of 33 streams is refused');

sql(q{SELECT dsqos.create_action('reader_' || i, 'TABLE link_32') FROM generate_series(1, 256) i});
like(error_of($node, q{SELECT dsqos.create_action('reader', 'TABLE link_32')}),
	qr/^54000: .*256/, 'so is a 257th query on a stream');
is( sql(q{INSERT INTO link_1 VALUES (1); SELECT dsqos.flush('link_1');
		SELECT sum(rows_in) FROM dsqos_stats_queries WHERE name ^@ 'reader'}),
	256, 'at both limits a row gets through');

# Making so many takes minutes, so catalog rows stand in for them.
like(error_of($node, <<'SQL'), qr/^54000: a database can have at most 20000 streams/, 'the streams are limited');
BEGIN;
INSERT INTO dsqos.stream
SELECT (jsonb_populate_record(s, jsonb_build_object('stream', (4e9 + i)::text))).*
FROM dsqos.stream s, generate_series(1, 20000 - (SELECT count(*) FROM dsqos.stream)) i
WHERE stream = 'held'::regclass;
SELECT dsqos.create_stream('one_more', 'n int');
SQL
like(error_of($node, <<'SQL'), qr/^54000: a database can have at most 50000 queries/, 'and the queries');
BEGIN;
INSERT INTO dsqos.query (id, schema_name, query_name, sql, settings, sources, targets)
SELECT nextval('dsqos.query_id'), 'public', 'filler_' || i, '', '{}', '{}', '{}'
FROM generate_series(1, 50000 - (SELECT count(*) FROM dsqos.query)) i;
SELECT dsqos.create_action('one_more', 'TABLE held');
SQL

is(worker_pid($node), $pid, 'one worker did all this');
never_crashed($node);
done_testing();
