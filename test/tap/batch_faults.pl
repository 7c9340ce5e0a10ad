# Faults outside a batch's queries end in a dead letter, and batches that cost too much are split.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql has_extension session wait_for);
use Operator qw(error_of worker_pid never_crashed);

my $node = start_node('main', conf => 'dsqos.admission = off');

sub drains
{
	my ($stream, $name) = @_;
	my $error = error_of($node, "SELECT dsqos.flush('$stream', '30 s')");

	sql("SELECT dsqos.pause('$stream')") if $error ne 'no error';
	return is($error, 'no error', $name);
}

sub letters
{
	my ($stream) = @_;

	return sql(<<~"SQL");
		SELECT string_agg(concat_ws(' ', query, sqlstate, payload::jsonb ->> 'n'), ', ' ORDER BY query::text, payload::jsonb ->> 'n')
		FROM dsqos_dead_letters WHERE stream = '$stream'::regclass
		SQL
}

sql(<<'SQL');
CREATE TABLE seen (total bigint);
SELECT dsqos.create_stream('ordered', 'n int');
CREATE FUNCTION running_total() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (TABLE total); END';
SELECT dsqos.create_action('look', 'INSERT INTO seen SELECT running_total() FROM ordered');
SELECT dsqos.create_view('total', 'SELECT sum(n) FROM ordered');
INSERT INTO ordered VALUES (5);
SELECT dsqos.flush();
INSERT INTO ordered VALUES (2);
SELECT dsqos.flush();
SQL
is(sql('SELECT array_agg(total) FROM seen'), '{5,7}', 'an action sees its batch in a view that was created later');
my $pid = worker_pid($node);

# Taking and sieving

sql(<<'SQL');
CREATE TABLE done (n int);
SELECT dsqos.create_stream('huge', 'n int, body bytea', batch_timeout => '20 ms');
ALTER TABLE huge ALTER body SET STORAGE EXTERNAL;
SELECT dsqos.create_action('huge', 'INSERT INTO done SELECT n FROM huge');
INSERT INTO huge VALUES (1, ''), (2, convert_to(repeat('x', 60000000), 'UTF8')), (3, '');
SQL
drains('huge', 'a row that takes too long to read does not block its stream');
is(sql(q{SELECT dsqos.retry('huge') \g /dev/null
	SELECT array_agg(n ORDER BY n) FROM done}), '{1,2,3}', 'and is not lost');

sql(<<'SQL');
CREATE FUNCTION touchy_hash(p point) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN 6 / p[0]::int; END';
CREATE OPERATOR CLASS touchy DEFAULT FOR TYPE point USING hash AS OPERATOR 1 ~=, FUNCTION 1 touchy_hash(point);
SELECT dsqos.create_stream('sieved', 'n int, k point', update_key => '{k}', update_interval => '1 h');
SELECT dsqos.create_view('sieved_sum', 'SELECT sum(n) FROM sieved');
INSERT INTO sieved SELECT n, point(n - 2, 0) FROM generate_series(1, 4) n;
SQL
drains('sieved', 'nor does a row that the update thresholds fail on');
is(sql('TABLE sieved_sum') . ', ' . letters('sieved'), '8, sieved_sum 22012 2', 'it alone is a dead letter');

sql(<<'SQL');
CREATE FUNCTION hang_on_two(n int) RETURNS int LANGUAGE plpgsql AS
    'BEGIN PERFORM pg_sleep(3600) WHERE n = 2; RETURN n; END';
SELECT dsqos.create_stream('hanging', 'n int', batch_timeout => '50 ms');
SELECT dsqos.create_action(name, 'SELECT hang_on_two(n) FROM hanging') FROM unnest('{one,other}'::text[]) name;
INSERT INTO hanging VALUES (2);
SQL
drains('hanging', 'nor a row on which two queries hang');
is(letters('hanging'), 'one 57014 2, other 57014 2', 'it is a dead letter of each');

# Committing

SKIP:
{
	skip 'postgres_fdw is not installed', 10 unless has_extension($node, 'postgres_fdw');
	my ($host, $port) = ($node->host, $node->port);

	sql(<<~"SQL");
		CREATE EXTENSION postgres_fdw;
		CREATE SERVER here FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '$host', port '$port', dbname 'postgres');
		CREATE USER MAPPING FOR CURRENT_USER SERVER here;
		SQL
	sql(<<~'SQL');
		CREATE TABLE lax (n int);
		CREATE TABLE picky (n int UNIQUE DEFERRABLE INITIALLY DEFERRED);
		CREATE FOREIGN TABLE far_lax (n int) SERVER here OPTIONS (table_name 'lax');
		CREATE FOREIGN TABLE far_picky (n int) SERVER here OPTIONS (table_name 'picky');
		SELECT dsqos.create_stream('sent', 'n int');
		SELECT dsqos.create_view('sent_count', 'SELECT count(*) FROM sent');
		SELECT dsqos.create_action('to_lax', 'INSERT INTO far_lax TABLE sent');
		SELECT dsqos.create_action('to_picky', 'INSERT INTO far_picky TABLE sent');
		INSERT INTO sent VALUES (1), (2), (2), (3);
		SQL
	drains('sent', 'a row that fails at commit does not block its stream');
	is(sql('SELECT array_agg(n ORDER BY n) FROM picky'), '{1,2,3}', 'the other rows arrive');
	is(letters('sent'), 'to_picky 23505 2', 'it is a dead letter of the query at fault');
	is(sql('SELECT count(*), (TABLE sent_count) FROM lax'), '4|4', 'and the other queries have it once');

	# The remote commit waits for an advisory lock until the test lets it go.
	sql(<<~'SQL');
		CREATE TABLE slow (n int);
		CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS
		    'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
		CREATE CONSTRAINT TRIGGER dawdle AFTER INSERT ON slow INITIALLY DEFERRED
		    FOR EACH ROW WHEN (new.n = 1) EXECUTE FUNCTION dawdle();
		CREATE FOREIGN TABLE far_slow (n int) SERVER here OPTIONS (table_name 'slow');
		SELECT dsqos.create_stream('waiting', 'n int', batch_timeout => '500 ms');
		SELECT dsqos.create_view('waiting_count', 'SELECT count(*) FROM waiting');
		SELECT dsqos.create_action('to_slow', 'INSERT INTO far_slow TABLE waiting');
		SQL
	is( error_of($node, q{SELECT pg_advisory_lock(1);
			BEGIN; INSERT INTO waiting VALUES (1); COMMIT;
			SELECT dsqos.flush('waiting', '15 s')}),
		'no error', 'the worker does not wait for a remote commit that hangs');
	is(letters('waiting'), 'to_slow 08007 1', 'the row is a dead letter that says its fate is unknown');
	sql('INSERT INTO waiting VALUES (2)');
	drains('waiting', 'the stream goes on');
	is(sql('BEGIN; LOCK slow; SELECT array_agg(n ORDER BY n), (TABLE waiting_count) FROM slow; COMMIT'),
		'{1,2}|2', 'and the remote write is not repeated');

	my $holder = session($node);

	$holder->query_safe('SELECT pg_advisory_lock(1)');
	sql("SELECT dsqos.discard('waiting'); SELECT dsqos.alter_stream('waiting', batch_timeout => '2 s')");
	sql('INSERT INTO waiting VALUES (1)');
	wait_for($node, "SELECT state = 'blocked' FROM dsqos_stats WHERE stream = 'waiting'::regclass");
	sql("SELECT dsqos.alter_stream('waiting', batch_timeout => '1 min')");
	$holder->quit;
	drains('waiting', 'a stream is altered before such a row is set aside');
	is(sql('BEGIN; LOCK slow; SELECT array_agg(n ORDER BY n) FROM slow; COMMIT'), '{1,1,2}', 'and does not send it again');
}

# The engine has seen only rows that meet nothing when 200 arrive that meet 20,000 each.

sql(<<'SQL');
SELECT dsqos.create_stream('urgent', 'n int', deadline => '100 ms');
SELECT dsqos.create_view('urgent_count', 'SELECT count(*) FROM urgent');
CREATE TABLE yields (pairs bigint);
SELECT dsqos.create_stream(name, 'k int', deadline => '1 min', batch_timeout => '1 h') FROM unnest('{a,b}'::text[]) name;
SELECT dsqos.create_action('pairs', 'INSERT INTO yields SELECT count(*) FROM a JOIN b USING (k)', window_time => '1 h');
INSERT INTO a SELECT 0 FROM generate_series(1, 20000);
SELECT dsqos.flush('a');
INSERT INTO b SELECT generate_series(1, 20000);
SELECT dsqos.flush('b');
INSERT INTO b SELECT 0 FROM generate_series(1, 200);
SELECT dsqos.flush('b', '2 min');
SQL
is(sql('SELECT sum(pairs) FROM yields'), 200 * 20_000, 'a hot key yields each pair once');
cmp_ok(sql('SELECT max(pairs) FROM yields'), '<=', 100 * 20_000, 'in several batches');
is(sql(q{SELECT sum(errors) FROM dsqos_stats_queries WHERE name::text = 'pairs'}), 0, 'with no error');

is(worker_pid($node), $pid, 'one worker did all this');
never_crashed($node);
done_testing();
