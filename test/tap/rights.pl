# What ordinary roles can and cannot do, and whose rights the worker uses.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node);
use Operator qw(error_of never_crashed);

my $node = start_node('main', conf => 'dsqos.admission = off');

sub as
{
	my ($role, $text) = @_;

	return $node->safe_psql('postgres', "SET SESSION AUTHORIZATION $role; $text") =~ s/\A[\s|]+//r;
}

sub refused
{
	my ($role, $text) = @_;

	return like(error_of($node, "SET SESSION AUTHORIZATION $role; $text"), qr/^42501/, "$role cannot: $text");
}

$node->safe_psql('postgres', <<'SQL');
CREATE ROLE admin SUPERUSER;
CREATE ROLE keeper; CREATE ROLE analyst; CREATE ROLE stranger; CREATE ROLE sender; CREATE ROLE heir;
CREATE ROLE watcher IN ROLE pg_monitor;
GRANT USAGE ON SCHEMA dsqos TO keeper, analyst, stranger, heir;
GRANT CREATE ON SCHEMA public TO keeper, analyst, stranger;
SQL
as('keeper', <<'SQL');
SELECT dsqos.create_stream('sales', 'region text, n int, stored_by name DEFAULT current_user', channel => 'sales');
CREATE TABLE audit (what text, who name);
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN INSERT INTO public.audit VALUES (TG_TABLE_NAME, current_user); RETURN NEW; END';
CREATE TRIGGER audit BEFORE INSERT ON sales FOR EACH ROW EXECUTE FUNCTION audit();
CREATE TABLE shares (share int, stored_by name, run_by name DEFAULT current_user);
CREATE CONSTRAINT TRIGGER audit AFTER INSERT ON shares INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION audit();
SELECT dsqos.create_action('shares', 'INSERT INTO shares SELECT 100 / n, stored_by FROM sales');
SELECT dsqos.create_view('sales_count', 'SELECT count(*) FROM sales');
GRANT INSERT ON sales, audit TO sender;
NOTIFY sales, '[{"n": 1}, {"n": 0}]';
SELECT dsqos.flush();
SQL

is(as('keeper', 'TABLE shares'), '100|keeper|keeper', "a payload's and a target's defaults run as their owner");
is(as('keeper', 'SELECT DISTINCT * FROM audit ORDER BY 1'), "sales|keeper\nshares|keeper", 'so do their triggers');

refused('stranger', $_)
  for 'TABLE sales', 'INSERT INTO sales VALUES (NULL, 1)', 'TABLE sales_count',
  'TABLE dsqos.dead_letter', 'TABLE dsqos.query', 'DELETE FROM dsqos.stream',
  map { "SELECT dsqos.$_" } q{create_view('mine', 'SELECT count(*) FROM sales')},
  q{create_action('mine', 'SELECT n FROM sales')}, q{pause('sales')}, q{resume('sales')},
  q{alter_stream('sales', max_loss => 1)}, q{drop_stream('sales', true)}, q{attach_stream('audit')},
  q{flush('sales')}, q{retry('shares')}, q{discard('sales')}, q{discard('sales', 'shares')},
  q{drop_query('shares')}, q{alter_query('shares', owner => 'stranger')}, q{profile('shares')},
  q{backfill('sales_count', 'SELECT NULL, 1, NULL')};

my $visible = 'SELECT ' . join ', ',
  map { "(SELECT count(*) FROM dsqos_$_)" } qw(streams stats queries stats_queries dead_letters);
is(as('keeper', $visible), '1|1|2|2|1', 'the owner sees everything');
is(as('stranger', $visible), '0|0|0|0|0', 'a stranger sees nothing');
is(as('stranger', q{SELECT count(*) FROM dsqos_stats_events WHERE stream IS NOT NULL}), 0, 'nor its events');
is(as('stranger', q{SELECT count(*) FROM dsqos.health() WHERE detail ~ 'sales|shares'}), 0, 'nor its health');
is(as('watcher', $visible), '1|1|2|2|0', 'pg_monitor sees statistics, but no rows');
is(as('sender', $visible), '1|1|0|0|0', 'a producer sees the state of its stream');
as('stranger', 'SELECT dsqos.reset_stats()');
is(as('watcher', 'SELECT processed FROM dsqos_stats'), 2, "a stranger's reset leaves the counters");

as('sender', q{INSERT INTO sales VALUES ('north', 5)});
is(as('keeper', 'SELECT dsqos.flush(); TABLE sales_count'), 3, 'a producer needs only INSERT');
refused('sender', 'SELECT dsqos.flush()');

# Row security

as('keeper', <<'SQL');
ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
CREATE POLICY north ON sales TO analyst USING (region = 'north');
CREATE TABLE small (n int);
ALTER TABLE small ENABLE ROW LEVEL SECURITY;
CREATE POLICY small ON small USING (n < 10);
GRANT SELECT ON sales TO analyst;
GRANT INSERT ON small TO analyst;
SQL
as('analyst', <<'SQL');
SELECT dsqos.create_view('regions', 'SELECT region, count(*) FROM sales GROUP BY 1');
SELECT dsqos.create_action('small', 'INSERT INTO small SELECT n FROM sales');
SQL
as('keeper', <<'SQL');
INSERT INTO sales SELECT region, n FROM unnest('{north,south}'::text[]) region, generate_series(20, 9, -1) n;
SELECT dsqos.flush();
SQL
is(as('analyst', 'TABLE regions'), 'north|12', "a stream's row security hides rows from a view");
is(as('keeper', 'TABLE small'), 9, "a target's row security refuses rows");
is(as('analyst', q{SELECT state, dead_letters FROM dsqos_stats_queries WHERE name = 'small'}),
	'running|11', 'one by one');
is(as('analyst', 'SELECT count(*) FROM dsqos_dead_letters'), 0, 'dead letters do not get round it');
refused('analyst', q{SELECT dsqos.pause('sales')});

as('keeper', q{REVOKE SELECT ON sales FROM analyst; INSERT INTO sales VALUES ('north', 1); SELECT dsqos.flush()});
is(as('analyst', q{SELECT state, last_error FROM dsqos_stats_queries WHERE name = 'regions'}),
	'failed|permission denied for table sales', 'a revoked right stops a running query');
refused('analyst', q{SELECT dsqos.retry('regions')});
refused('admin', q{SELECT dsqos.retry('regions')});
as('keeper', 'GRANT SELECT ON sales TO analyst');
is(as('analyst', q{SELECT dsqos.retry('regions'); TABLE regions}), "1\nnorth|13", 'and a new grant mends it');

# Owners come and go

like(error_of($node, 'DROP ROLE analyst'), qr/^2BP01/, "a query's owner cannot be dropped");
as('admin', 'DROP OWNED BY analyst; DROP ROLE analyst; REASSIGN OWNED BY keeper TO heir');
is(as('admin', 'SELECT name, owner FROM dsqos_queries ORDER BY 1'),
	"sales_count|heir\nshares|heir", 'DROP OWNED drops queries, and REASSIGN OWNED moves them');
as('admin', 'TRUNCATE shares; DROP OWNED BY keeper; DROP ROLE keeper');
my $payload = q{NOTIFY sales, '{"n": 4}'; SELECT dsqos.flush(); SELECT DISTINCT * FROM shares};
is(as('heir', $payload), '25|heir|heir', 'the worker follows');
$node->restart;
is(as('heir', "SELECT dsqos.start(); TRUNCATE shares; $payload"), '25|heir|heir', 'after a restart too');

# Names

as('admin', <<'SQL');
CREATE ROLE "The ""Owner""";
CREATE SCHEMA "My; Schema" AUTHORIZATION "The ""Owner""";
GRANT USAGE ON SCHEMA dsqos TO "The ""Owner""";
SQL
is(as('"The ""Owner"""', <<'SQL'), "it's; --|7\n7|7", 'odd names work everywhere, and values stay data');
SET search_path = "My; Schema";
\o /dev/null
SELECT dsqos.create_stream('"Select ""a"".b''"', '"from" text, "A ""b""" int, "%s $1" float8 DEFAULT 1',
    channel => 'Odd "Channel"', update_key => '{from}', update_column => 'A "b"', update_delta => 1,
    weight_column => '%s $1');
CREATE TABLE "table" ("order" int CONSTRAINT "Not Yet" CHECK (false), "Group" int);
SELECT dsqos.create_view('"User''s View"',
    $$SELECT "from", sum("A ""b""") AS "Sum; " FROM "Select ""a"".b'" GROUP BY 1$$, retain => '1 h');
SELECT dsqos.create_action('"My; Schema"."where"', $$
    INSERT INTO "table" SELECT l."A ""b""", r."A ""b"""
    FROM "Select ""a"".b'" l JOIN "Select ""a"".b'" r USING ("from")$$, window_rows => 5);
SELECT pg_notify('Odd "Channel"', $${"from": "it's; --", "A \"b\"": 7}$$);
SELECT dsqos.flush();
ALTER TABLE "table" DROP CONSTRAINT "Not Yet";
ALTER TABLE "Select ""a"".b'" RENAME "A ""b""" TO "c'd";
SELECT dsqos.retry(name) FROM public.dsqos_queries;
\o
TABLE "User's View";
TABLE "table";
SELECT dsqos.drop_stream(stream, cascade => true) FROM public.dsqos_streams \g /dev/null
SQL
like(error_of($node, qq{SELECT dsqos.create_stream('s', '$_')}), qr/^42601/, "not a column list: $_")
  for 'n int); CREATE TABLE other (n int', 'n int) INHERITS (audit';

is(as('admin', <<'SQL'), '{meant}', 'a later function of the same name is not called');
\o /dev/null
CREATE SCHEMA earlier;
SET search_path = earlier, public;
CREATE FUNCTION public.label(bigint) RETURNS text RETURN 'meant';
SELECT dsqos.create_stream('labelled', 'n int');
SELECT dsqos.create_view('labels', 'SELECT array_agg(DISTINCT label(n)) FROM labelled');
CREATE FUNCTION earlier.label(bigint) RETURNS text RETURN 'earlier';
CREATE FUNCTION public.label(int) RETURNS text RETURN 'closer';
INSERT INTO labelled VALUES (1);
SELECT dsqos.flush();
\o
TABLE labels;
SQL

never_crashed($node);
done_testing();
