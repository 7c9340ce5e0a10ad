# Channels under load, locks and a worker that is terminated.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node session wait_for);
use Streams qw(stop_worker messages_of stats_of);

my $node = start_node('main');

$node->safe_psql('postgres', <<~'SQL');
	CREATE TABLE seen (n int, body text, place serial);
	SELECT dsqos.create_stream('s', 'n int, body text', channel => 'feed');
	SELECT dsqos.create_action('copy', 'INSERT INTO seen SELECT * FROM s');
	SELECT dsqos.create_stream('other', 'n int', channel => 'other');
	SELECT dsqos.create_view('others', 'SELECT count(*) FROM other');

	-- Every hundredth is near the longest that NOTIFY takes.
	CREATE FUNCTION body(n int) RETURNS text LANGUAGE sql
	RETURN repeat(md5(n::text), CASE WHEN n % 100 = 0 THEN 248 ELSE n % 5 END) || E'"\\\n';
	CREATE FUNCTION send(n int) RETURNS void LANGUAGE sql
	RETURN pg_notify('feed', json_build_object('n', n, 'body', body(n))::text);

	SELECT count(send(n)) FROM generate_series(1, 5000) n;
	DO $$ BEGIN
	    FOR n IN 5001..10000 LOOP
	        PERFORM send(-n);
	        ROLLBACK;
	        PERFORM send(n);
	        COMMIT;
	    END LOOP;
	END $$;
	SELECT dsqos.flush();
	SQL
is($node->safe_psql('postgres', <<~'SQL'), '10000|10000', '10,000 arrive whole and in order');
	SELECT count(*), count(*) FILTER (WHERE n = rank AND body = body(n))
	FROM (SELECT *, row_number() OVER (ORDER BY place) AS rank FROM seen) s
	SQL
is(stats_of($node, 's', 'arrived, processed, rejected'), '10000|10000|0', 'and are counted');

my $locker = session($node);

sub block_a_payload
{
	$locker->query_safe('BEGIN; LOCK s IN SHARE MODE');
	$node->safe_psql('postgres',
		q{SELECT send(1); NOTIFY other, '{"n": 1}'; SELECT dsqos.flush('other')});
	return;
}

block_a_payload();
is($node->safe_psql('postgres', 'TABLE others'), 1, 'a locked stream holds up no other channel');
like(
	messages_of($node, "SELECT dsqos.flush('s', '100 ms')"),
	qr/flush timed out/,
	'flush waits for its payloads');
$locker->query_safe("COMMIT; SELECT dsqos.flush('s')");
is(stats_of($node, 's', 'processed'), 10_001, 'which are stored once the lock is gone');

block_a_payload();
stop_worker($node);
$locker->query_safe('COMMIT');
is(messages_of($node, "SELECT dsqos.flush('s', '10 s')"),
	'', 'flush does not wait for payloads that went with a worker');
$node->safe_psql('postgres', 'SELECT send(2); SELECT dsqos.flush()');
is(stats_of($node, 's', 'processed'), 10_002, 'the next worker listens');
$locker->quit;

$node->safe_psql('postgres', <<~'SQL');
	SELECT dsqos.create_stream('slow', 'n int CHECK (pg_sleep(n) IS NOT NULL)',
	                           channel => 'slow', batch_timeout => '100 ms');
	SELECT dsqos.create_view('slow_rows', 'SELECT count(*) FROM slow');
	SELECT pg_notify('slow', p) FROM unnest('{"{\"n\": 0}", "{\"n\": 600}", "{\"N\": 0}"}'::text[]) p;
	SQL
is(messages_of($node, "SELECT dsqos.flush('slow', '15 s')"),
	'', 'a payload that always times out does not block its channel');
is( $node->safe_psql(
		'postgres', 'SELECT sqlstate, payload, count FROM dsqos_dead_letters, slow_rows'),
	'57014|{"n": 600}|2',
	'it becomes a dead letter');

done_testing();
