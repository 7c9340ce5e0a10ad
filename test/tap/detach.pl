# detach_stream() makes a stream a plain table, which can become a stream again.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql session wait_for);
use Operator qw(error_of never_crashed);

my $node = start_node('main', conf => "dsqos.admission = off\nclient_min_messages = error");

sql(<<'SQL');
CREATE ROLE stranger;
GRANT USAGE ON SCHEMA dsqos TO stranger;
SELECT dsqos.create_stream('first', 'v int'), dsqos.create_stream('s', 'v int', dedup_key => '{v}', dedup_within => '1 day');
SELECT dsqos.create_action('feed', 'INSERT INTO s SELECT v FROM first');
SELECT dsqos.create_action('fails', 'SELECT 1 / (v - 1) FROM s');
SELECT dsqos.create_view('seen', 'SELECT v FROM s'), dsqos.create_view('total', 'SELECT sum(v) FROM seen');
SELECT dsqos.create_change_stream('changes', 'total');
CREATE VIEW mine AS TABLE total;
INSERT INTO s VALUES (1), (2);
SELECT dsqos.flush();
SELECT dsqos.pause('s');
INSERT INTO s VALUES (3);
SQL

like(error_of($node, "SELECT dsqos.detach_stream('s')"), qr/^2BP01.*query fails reads it.*cascade/s, 'a query is in the way');
like(error_of($node, "SET ROLE stranger; SELECT dsqos.detach_stream('s', true)"), qr/^42501/, 'only the owner may');
like(error_of($node, "SELECT dsqos.detach_stream('mine')"), qr/not a stream/, 'only a stream');
like(error_of($node, 'SELECT dsqos.detach_stream(stream, true) FROM dsqos.stream WHERE stream::text ~ $$input$$'),
	qr/part of a query/, 'and not the input of a query');

sql("BEGIN; SELECT dsqos.detach_stream('s', true); ROLLBACK; SELECT dsqos.resume('s')");
is(sql('SELECT dsqos.flush(); TABLE mine'), 6, 'it rolls back whole');

sql("SELECT dsqos.detach_stream('changes'); INSERT INTO s VALUES (4); SELECT dsqos.flush()");
is(sql('SELECT max(sum), (TABLE total) FROM changes'), '6|10', 'a detached change stream keeps its rows, and gets no more');

my $producer = session($node);
my $detacher = session($node);

sql("DROP TABLE changes; SELECT dsqos.pause('s')");
$producer->query_safe('BEGIN; INSERT INTO s VALUES (5)');
$detacher->query_until(qr/go/, "\\echo go\nSELECT dsqos.detach_stream('s', cascade => true);\n");
wait_for($node, "SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND mode = 'AccessExclusiveLock'");
$producer->query_safe('COMMIT');
$detacher->query_safe('SELECT');
$producer->query_safe('INSERT INTO s VALUES (5); INSERT INTO first VALUES (6)');
$_->quit for $producer, $detacher;
is(sql('SELECT dsqos.flush(); SELECT array_agg(v ORDER BY v) FROM s'), '{5,5,6}', 'waiting rows stay, and writers go on');
is( sql(<<~'SQL'), '{first}|{feed}|0|0|0|0|0', 'nothing of the stream is left');
	SELECT (SELECT array_agg(stream) FROM dsqos.stream), (SELECT array_agg(name) FROM dsqos_queries),
	       (SELECT count(*) FROM dsqos.dead_letter), (SELECT count(*) FROM dsqos.passed_key),
	       (SELECT count(*) FROM pg_index WHERE indrelid = 's'::regclass),
	       (SELECT count(*) FROM pg_trigger WHERE tgrelid = 's'::regclass),
	       (SELECT count(*) FROM pg_class WHERE relnamespace = 'dsqos_store'::regnamespace)
	SQL

sql(<<'SQL');
DELETE FROM s;
SELECT dsqos.attach_stream('s'), dsqos.create_view('total', 'SELECT sum(v) FROM s');
INSERT INTO s VALUES (2), (2);
SQL
is(sql('SELECT dsqos.flush(); TABLE total'), 4, 'it can be attached again');

sql(<<'SQL');
SELECT dsqos.pause('s');
INSERT INTO s SELECT generate_series(1, 1000);
BEGIN;
SELECT dsqos.detach_stream('s', true);
DELETE FROM s;
SELECT dsqos.attach_stream('s'), dsqos.create_view('total', 'SELECT sum(v) FROM s');
INSERT INTO s VALUES (7);
COMMIT;
SQL
is(sql('SELECT dsqos.flush(); TABLE total'), 7, 'in the same transaction too');

is( sql(<<~'SQL'), '{1}|0', 'a capture stops');
	CREATE TABLE source (v int);
	SELECT FROM dsqos.capture('captured', 'source', signed => true);
	INSERT INTO source VALUES (1);
	SELECT dsqos.detach_stream('captured');
	INSERT INTO source VALUES (2);
	TRUNCATE source;
	SELECT array_agg(v), (SELECT count(*) FROM pg_trigger WHERE tgrelid = 'source'::regclass) FROM captured;
	SQL
never_crashed($node);

done_testing();
