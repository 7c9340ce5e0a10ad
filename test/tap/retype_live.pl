# A change of type meets producers, a crash, other owners, failed rows, closed groups and patterns.
use strict;
use warnings;

use IPC::Run;
use Test::More;
use Dsqos qw(start_node create_database sql differences wait_for);
use Operator qw(error_of never_crashed);
use PostgreSQL::Test::Utils qw(append_to_file);

my $node = start_node('main', conf => "dsqos.admission = off\nclient_min_messages = error");
my $totals = 'SELECT k, count(*), sum(v), avg(v), count(DISTINCT v) AS kinds FROM %s GROUP BY k';

sql(<<"SQL");
CREATE ROLE app;
CREATE ROLE analyst;
GRANT USAGE ON SCHEMA dsqos TO app, analyst;
GRANT CREATE ON SCHEMA public TO app, analyst;
SET ROLE app;
SELECT dsqos.create_stream('s', 'k varchar(5), v int', logged => true);
CREATE TABLE kept (k text, v int);
GRANT SELECT ON s TO analyst;
SET ROLE analyst;
SELECT dsqos.create_view('totals', '@{[ sprintf $totals, 's' ]}');
SQL

my $script = $node->basedir . '/producer.sql';

append_to_file($script, <<'SQL');
\set v random(-1000, 1000)
WITH made AS (INSERT INTO kept SELECT g % 3, :v + g FROM generate_series(1, 20) g RETURNING *) INSERT INTO s TABLE made;
SQL

my $load = IPC::Run::start([ qw(pgbench -n -c 2 -T 120 -R 300 -M prepared --random-seed 1 -f), $script, $node->connstr('postgres') ],
	'>', \my $output, '2>&1');

for my $type (qw(int8 numeric int numeric int8 int))
{
	wait_for($node, 'SELECT sum(count) > ' . sql('SELECT count(*) FROM kept') . ' FROM totals');
	sql("SET ROLE app; ALTER TABLE s ALTER v TYPE $type, ALTER k TYPE " . ($type eq 'int' ? 'varchar(5)' : 'text'));
}
$load->kill_kill;
wait_for($node, "SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'pgbench'");
unlike($output, qr/error/i, 'producers meet no error');
sql('ALTER TABLE s ALTER v TYPE int8');
$node->stop('immediate');
$node->start;
is(sql('SELECT dsqos.flush();' . differences('TABLE totals', sprintf $totals, 'kept')), 0, "another role's view is exact, under load and through a crash");
is(sql(q{SELECT relowner::regrole FROM pg_class WHERE relname = 'totals'}), 'analyst', 'and is still its own');
like(error_of($node, 'SET ROLE analyst; ALTER TABLE s ALTER v TYPE int'), qr/must be owner/, 'which cannot alter the stream');

sql(<<'SQL');
SET ROLE app;
SELECT dsqos.create_stream('words', 'k text, t text, v int');
CREATE FUNCTION lower(varchar) RETURNS text IMMUTABLE RETURN current_user;
CREATE FUNCTION half(int) RETURNS int IMMUTABLE RETURN $1 / 2;
CREATE FUNCTION half(int8) RETURNS int8 IMMUTABLE RETURN $1 / 2;
RESET ROLE;
CREATE FUNCTION glue(varchar, text) RETURNS text IMMUTABLE RETURN 'glued';
SELECT dsqos.create_view('lowered', $$SELECT lower(k), t || 'x' AS t FROM words$$),
       dsqos.create_view('halved', 'SELECT sum(half(v)) FROM words');
SET ROLE app;
CREATE OPERATOR || (leftarg = varchar, rightarg = text, function = glue);
SQL
like(error_of($node, "SET ROLE $_->[0]; ALTER TABLE words ALTER $_->[1] TYPE varchar"),
	qr/^42501.*view lowered: it would begin to call $_->[2].*role "app"/, "$_->[0] cannot make a query call a stranger's $_->[2]")
  for [qw(app k function)], [qw(NONE k function)], [qw(app t operator)];
is(sql(q{SET ROLE app; ALTER TABLE words ALTER v TYPE int8; INSERT INTO words VALUES ('A', 'b', 8e9); RESET ROLE;
         SELECT dsqos.flush(); SELECT * FROM lowered, halved}), 'a|bx|4000000000', 'a role whose code it calls already is no stranger');
sql('DROP FUNCTION public.lower, glue CASCADE');

sql(<<'SQL');
SELECT dsqos.create_stream('n', 'v int');
CREATE TABLE small (v int2);
SELECT dsqos.create_action('store', 'INSERT INTO small SELECT v FROM n');
SELECT dsqos.create_view('tenths', 'SELECT sum(v / 10), sum(v::numeric / 8) AS eighths FROM n');
INSERT INTO n VALUES (15), (100001);
SELECT dsqos.flush();
ALTER TABLE small ALTER v TYPE int;
SQL
like(($node->psql('postgres', 'RESET ALL; SET client_min_messages = warning; ALTER TABLE n ALTER v TYPE numeric'))[2],
	qr/division in continuous view tenths now keeps its fraction/, 'a division that changes its meaning is warned of');
is(sql(q{SELECT FROM dsqos.retry('store'); SELECT sum(v) FROM small}), 15 + 100001, 'a dead letter goes into a widened target');
is(sql('ALTER TABLE n ALTER v TYPE int; INSERT INTO n VALUES (1); SELECT dsqos.flush(); SELECT trim_scale(eighths) FROM tenths'),
	(15 + 100001 + 1) / 8, 'a cast survives a time in which it did nothing');

is( sql(<<~'SQL'), 15 + 100001 + 1 + 5e9, 'a renamed column is followed');
	ALTER TABLE n RENAME v TO w;
	ALTER TABLE small ALTER v TYPE int8;
	ALTER TABLE n ALTER w TYPE int8;
	INSERT INTO n VALUES (5e9);
	SELECT dsqos.flush();
	SELECT sum(v) FROM small;
	SQL

sql(<<'SQL');
CREATE AGGREGATE mine("any") (stype = int8, sfunc = int8inc_any, combinefunc = int8pl, initcond = 0);
SELECT dsqos.create_view('own', 'SELECT mine(w) FROM n');
INSERT INTO n VALUES (1);
SELECT dsqos.flush();
SQL
like(error_of($node, 'ALTER TABLE n ALTER w TYPE numeric'), qr/view own: the state of aggregate mine.*reset/s, 'an unknown state is refused');
is(error_of($node, q{BEGIN; SELECT dsqos.alter_query('own', results => 'reset'); ALTER TABLE n ALTER w TYPE numeric; COMMIT}),
	'no error', 'and the hint works');

sql(<<'SQL');
CREATE TABLE source (k varchar(5), v int);
SELECT dsqos.capture('captured', 'source', signed => true);
SELECT dsqos.create_view('balance', 'SELECT k, sum(v * dsqos_sign) FROM captured GROUP BY k');
SELECT dsqos.create_view('known', 'SELECT sum(c.v) FROM captured c WHERE EXISTS (SELECT FROM source WHERE source.v >= c.v)');
INSERT INTO source VALUES ('a', 1), ('b', 2);
SELECT dsqos.flush();
ALTER TABLE source ALTER k TYPE varchar(20), ALTER v TYPE int8 USING v::int8, ADD note text;
INSERT INTO source VALUES ('a longer key', 5e9);
UPDATE source SET v = v + 1;
SELECT dsqos.flush();
SQL
is(sql(differences('TABLE balance', 'SELECT k, sum(v) FROM source GROUP BY k')), 0, 'a captured table is widened');

# Without the column, new views have layout 1, as those of 0.1.0 do.
my $first = 'SELECT k, stddev(v), avg(DISTINCT v), count(DISTINCT v), sum(v) FROM %s GROUP BY k';
my $send = 'WITH made AS (INSERT INTO kept SELECT g % 2, 9e18 - g FROM generate_series(1, 9) g RETURNING *) INSERT INTO s TABLE made';

sql(<<"SQL", create_database($node, 'first'));
ALTER TABLE dsqos.query DROP layout CASCADE;
SELECT dsqos.create_stream('s', 'k int, v int8'), dsqos.create_view('spread', '@{[ sprintf $first, 's' ]}');
CREATE TABLE kept (k int, v numeric);
$send;
SELECT dsqos.flush();
ALTER TABLE s ALTER k TYPE int8, ALTER v TYPE numeric;
$send;
SELECT dsqos.flush();
SQL
is(sql(differences('TABLE spread', sprintf $first, 'kept'), 'first'), 0, 'layout 1, with squares beyond 128 bits');

my %timed = (
	unpaid => [ 'SELECT o.id, o.v FROM orders o WHERE NOT EXISTS (SELECT FROM payments p WHERE p.id = o.id)', "window_time => '1 min'" ],
	quoted => [
		'SELECT o.id, p.v FROM orders o LEFT JOIN LATERAL (SELECT v FROM payments p WHERE p.id = o.id AND p.at <= o.at ORDER BY p.at DESC LIMIT 1) p ON true',
		"window_time => '1 min'" ],
	closed => [
		"SELECT date_bin('10 s', at, '2030-01-01') AS t, sum(v), array_agg(v ORDER BY id), count(DISTINCT v) FROM orders GROUP BY 1",
		"close_column => 't', close_after => '10 s'" ],
	sessions => [ 'SELECT id % 2 AS side, min(at), avg(v) FROM orders GROUP BY 1', "session_gap => '1 min'" ]);

sub send_orders
{
	my ($from, $to) = @_;

	return sql(<<~"SQL");
		WITH made AS (INSERT INTO kept_orders SELECT g, g % 5, '2030-01-01'::timestamptz + g * interval '1 s'
		              FROM generate_series($from, $to) g RETURNING *) INSERT INTO orders TABLE made;
		WITH made AS (INSERT INTO kept_payments SELECT g + g % 4 * 3 - 6, g, '2030-01-01'::timestamptz + g * interval '1 s'
		              FROM generate_series($from, $to) g WHERE g % 3 = 0 RETURNING *) INSERT INTO payments TABLE made;
		SELECT dsqos.flush();
		SQL
}

sql(<<~"SQL") for qw(orders payments);
	SELECT dsqos.create_stream('$_', 'id int, v int, at timestamptz', event_time => 'at', grace => '5 s', watermark => 'data');
	CREATE TABLE kept_$_ (LIKE $_);
	SQL
sql("SELECT dsqos.create_view('$_', \$\$$timed{$_}[0]\$\$, $timed{$_}[1])") for keys %timed;
send_orders(1, 30);
sql('ALTER TABLE orders ALTER id TYPE numeric, ALTER v TYPE int8');
send_orders(31, 60);
sql('ALTER TABLE payments ALTER id TYPE numeric, ALTER v TYPE int8');
send_orders(61, 90);
sql(q{SELECT dsqos.advance_watermark(s, '2030-01-02') FROM unnest('{orders,payments}'::regclass[]) s; SELECT dsqos.flush()});
is(sql(differences("TABLE $_", 'SELECT * FROM (' . $timed{$_}[0] =~ s/FROM (orders|payments)/FROM kept_$1/gr =~ s/array_agg\(v /array_agg(v::int8 /r . ') r')),
	0, "$_ equals plain SQL")
  for sort keys %timed;
never_crashed($node);

done_testing();
