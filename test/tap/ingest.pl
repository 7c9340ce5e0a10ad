# dsqos.ingest(): the caller's transaction and rights, rejections, and a full stream.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node session wait_for);
use Streams qw(messages_of stats_of);

my $node = start_node('main');
sub sql { my ($text) = @_; return $node->safe_psql('postgres', $text); }
sub letters { return sql('SELECT count(*) FROM dsqos_dead_letters'); }

sql(<<~'SQL');
	CREATE TABLE seen (n int, who name, body text);
	SELECT dsqos.create_stream('s', 'n int CHECK (n > 0), who name DEFAULT current_user, body text');
	SELECT dsqos.create_action('copy', 'INSERT INTO seen SELECT * FROM s');
	CREATE ROLE app;
	GRANT USAGE ON SCHEMA dsqos TO app;
	SQL

my $mixed = <<~'SQL';
	SELECT dsqos.ingest('s', ARRAY['{"n": 1}', 'nonsense', '[{"n": 2}, {"N": "3"}]', NULL,
	    '[{"n": 4}, {"n": -4}]', json_build_object('n', 5, 'body', repeat('x', 100000))::text]);
	SQL
is(sql("BEGIN; $mixed ROLLBACK; BEGIN; SAVEPOINT a; $mixed ROLLBACK TO a; COMMIT"),
	"4\n4", 'ingest returns the rows stored');
is(stats_of($node, 's', 'arrived, rejected') . '|' . letters(), '0|0|0', 'a rollback leaves nothing');
sql("$mixed SELECT dsqos.flush()");
is(sql('SELECT array_agg(n), max(length(body)) FROM seen'), '{1,2,3,5}|100000', 'good payloads go in');
is(stats_of($node, 's', 'arrived, rejected'), '4|3', 'and bad ones are counted');
is(sql('SELECT array_agg(sqlstate ORDER BY id) FROM dsqos_dead_letters'),
	'{22P02,22023,23514}', 'and kept');

like(
	messages_of($node, q{SET ROLE app; SELECT dsqos.ingest('s', '{nonsense}')}),
	qr/permission denied for stream s/,
	'it needs INSERT');
sql('GRANT INSERT (n) ON s TO app');
like(
	messages_of($node, q{SET ROLE app; SELECT dsqos.ingest('s', ARRAY['{"body": "x"}'])}),
	qr/permission denied for table s/,
	'on each column given');
sql(<<~'SQL');
	GRANT INSERT ON s TO app;
	ALTER TABLE s ENABLE ROW LEVEL SECURITY;
	CREATE POLICY small ON s TO app WITH CHECK (n < 10);
	SQL
like(
	messages_of($node, q{SET ROLE app; SELECT dsqos.ingest('s', ARRAY['{"n": 10}'])}),
	qr/violates row-level security/,
	'row security applies');
sql(q{CREATE SCHEMA shut; SELECT dsqos.create_stream('shut.t', 'n int'); GRANT INSERT ON shut.t TO app});
like(
	messages_of($node, q{SET ROLE app; SELECT dsqos.ingest(oid, ARRAY['{"n": 1}']) FROM pg_class WHERE relname = 't'}),
	qr/permission denied for schema shut/,
	'and so do the rights on the schema');
is(letters(), 3, 'none of which is a rejection');
sql(q{SET ROLE app; SELECT dsqos.ingest('s', ARRAY['{"n": 9}']); RESET ROLE; SELECT dsqos.flush()});
is(sql('SELECT who FROM seen WHERE n = 9'), 'app', 'defaults are the caller\'s');

is(sql(<<~'SQL'), "0\n54000|65536", 'a payload past the limit is rejected, and its start is kept');
	SELECT dsqos.ingest('s', ARRAY[json_build_object('body', repeat('x', 17000000))::text]);
	SELECT sqlstate, length(payload) FROM dsqos_dead_letters ORDER BY id DESC LIMIT 1;
	SQL

my $flood = q{SELECT dsqos.ingest('s', array_fill('?'::text, ARRAY[1200]))};
my $other = session($node);
sql($flood);
is(letters(), 1000, 'dead letters keep their bound');
$other->query_safe("BEGIN; $flood");
sql("SET lock_timeout = '5 s'; $flood");
$other->query_safe('COMMIT');
sql(q{SELECT dsqos.ingest('s', '{?}')});
is(stats_of($node, 's', 'rejected') . '|' . letters(), '3605|1000', 'two callers trim without waiting');

sql(<<~'SQL');
	SELECT dsqos.create_stream('tight', 'n int', max_backlog => 2, on_full => 'error');
	INSERT INTO tight VALUES (1), (2);
	SQL
like(
	messages_of($node, q{SELECT dsqos.ingest('tight', ARRAY['{"n": 3}'])}),
	qr/stream "tight" is full/,
	'a full stream pushes back');
is(stats_of($node, 'tight', 'rejected'), 0, 'and rejects nothing');

sql(<<~'SQL');
	SELECT dsqos.create_stream('broken', 'id int GENERATED ALWAYS AS IDENTITY (MAXVALUE 2), n int UNIQUE DEFERRABLE INITIALLY DEFERRED');
	CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO no_such VALUES (1); END';
	SQL
my $twice = q{SELECT dsqos.ingest('broken', array_fill('{"n": 1}'::text, ARRAY[2]))};
like(messages_of($node, "BEGIN; CREATE TRIGGER audit BEFORE INSERT ON broken EXECUTE FUNCTION audit(); $twice"),
	qr/"no_such" does not exist/, 'a broken trigger is an error, and costs no payload');
like(messages_of($node, $twice), qr/duplicate key/, 'a deferred constraint fails the commit');
like(messages_of($node, $twice), qr/reached maximum value/, 'a sequence at its end is an error');
is(sql("ALTER TABLE broken ALTER id SET NO MAXVALUE; BEGIN; SET CONSTRAINTS ALL IMMEDIATE; $twice"), 1, 'an immediate constraint rejects');

# A trigger makes a stream take every payload by INSERT, which the bulk path must equal.
sql(<<~'SQL');
	SELECT dsqos.create_stream(name, $$case_no int UNIQUE, i int, b bigint NOT NULL DEFAULT 7, gone int, f float8, r float4,
	    d numeric(6, 2), n numeric, t text, v varchar(3), yes bool, at timestamptz, local timestamp, day date,
	    span interval, j jsonb, list int[], device_id int CHECK (device_id <> 1)$$)
	FROM unnest('{bulk,plain}'::text[]) name;
	ALTER TABLE bulk DROP gone;
	ALTER TABLE plain DROP gone;
	CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
	CREATE TRIGGER pass BEFORE INSERT ON plain FOR EACH ROW EXECUTE FUNCTION pass();
	CREATE TABLE cases AS
	SELECT format('{"case_no": %s, "%s": %s}', row_number() OVER (), key, value) AS payload
	FROM unnest('{i,b,f,r,d,n,t,v,yes,at,local,day,span,j,list,deviceId,unknown}'::text[]) key,
	    unnest(ARRAY['1', '-0', '-0.0', '7.0', '-1.50', '1e3', '1E-2', '1e400', '3000000000', '1700000000.25',
	        '"1700000000123"', '20240131', '"2024-01-31T10:00:00+02:00"', '"\u00e9\t"', '"\u0000"', '""', '"NaN"',
	        'true', 'null', '[1]', '{"a": 1}', '01', '1,', '1} x', '2, "I": 3', '2, "i": 3']) value
	UNION ALL VALUES ('{"case_no": 1}');
	SELECT count(dsqos.ingest('bulk', ARRAY[payload])), count(dsqos.ingest('plain', ARRAY[payload])) FROM cases;
	SQL
my %outcome = map { $_ => sql(<<~"SQL") } qw(bulk plain);
	SELECT s FROM $_ s ORDER BY case_no;
	SELECT sqlstate, payload FROM dsqos_dead_letters WHERE stream = '$_'::regclass ORDER BY id;
	SQL
is_deeply([ split /\n/, $outcome{bulk} ], [ split /\n/, $outcome{plain} ], 'rows stored in bulk are those of an INSERT');
is(scalar(split /\n/, $outcome{bulk}), sql('SELECT count(*) FROM cases'), 'and each payload is a row or a dead letter');

sql(<<~'SQL');
	CREATE TABLE parent (id serial, n int) PARTITION BY RANGE (n);
	CREATE TABLE part PARTITION OF parent FOR VALUES FROM (0) TO (5000);
	SELECT dsqos.attach_stream('part');
	SELECT dsqos.ingest('part', array_agg(format('{"n": %s}', CASE WHEN n % 700 = 0 THEN -n ELSE n END)))
	FROM generate_series(1, 3000) n;
	SQL
is(sql('SELECT array_agg(n ORDER BY id) FROM part'),
	sql('SELECT array_agg(n) FROM generate_series(1, 3000) n WHERE n % 700 > 0'),
	'a partition keeps its bounds, and rows their order');

done_testing();
