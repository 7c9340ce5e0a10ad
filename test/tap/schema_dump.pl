# A schema-only dump restores to working streams and queries with empty results.
use strict;
use warnings;

use PostgreSQL::Test::Utils qw(command_ok run_command);
use Test::More;
use Dsqos qw(start_node session sql differences);
use Operator qw(error_of finding never_crashed);

my $node = start_node('main', preload => 1, conf => <<~'CONF');
	dsqos.admission = off
	client_min_messages = error
	timezone = UTC
	CONF

sql(<<'SQL');
CREATE ROLE author;
CREATE ROLE stranger;
GRANT USAGE ON SCHEMA dsqos TO author, stranger;
GRANT CREATE ON DATABASE postgres TO author;
GRANT CREATE ON SCHEMA public TO author, stranger;
SET ROLE author;
SET IntervalStyle = sql_standard;
SET extra_float_digits = -10;
CREATE SCHEMA first;
CREATE TABLE alerts (minute timestamptz, n bigint);
CREATE TABLE pairs (id int);
CREATE TABLE names (k int PRIMARY KEY, name text);
SELECT dsqos.create_stream('first.hits', 'id int, key int, t text, at timestamptz', logged => true,
    event_time => 'at', grace => '0', watermark => 'data', dedup_key => '{id}', dedup_within => '1 day 2 h');
SELECT dsqos.create_stream('replies', 'id int', channel => 'replies');
SELECT dsqos.create_stream('lossy', 'k int, t text, x float8', max_loss => 0.123456789012345, shed_key => '{k}',
    keep_if => $$t = 'it''s a=\ "b", é'$$, update_key => '{}', update_column => 'x', update_delta => 2);
SELECT dsqos.create_stream('asks', 'id int');
SELECT dsqos.create_view('gone', 'SELECT count(*) FROM replies');
SELECT dsqos.create_view('first.minutes', $$
    SELECT date_trunc('minute', at) AS minute, count(*) AS n, count(DISTINCT key) AS keys -- it's a "comment" \
    FROM first.hits GROUP BY 1$$, close_column => 'minute', close_after => '1 min');
SELECT dsqos.create_view('total', 'SELECT sum(n) FROM first.minutes');
SELECT dsqos.create_change_stream('closed', 'first.minutes', '{close}');
SELECT dsqos.create_action('first.alert', 'INSERT INTO alerts SELECT minute, n FROM closed');
SELECT dsqos.create_action('pair', 'INSERT INTO pairs SELECT id FROM asks JOIN replies USING (id)', '1 h');
SELECT dsqos.create_view('recent', 'SELECT count(*) FROM first.hits', window_rows => 50);
SELECT dsqos.create_view('steps', 'SELECT id, id - lag(id) OVER (ORDER BY at) AS step FROM first.hits', '1 day');
SELECT dsqos.create_view('by_key', 'SELECT key, sum(id) AS total FROM first.hits GROUP BY key');
SELECT dsqos.create_index('by_total', 'by_key', 'total DESC');

-- This one needs the primary key, so a dump puts its function after the tables' rows.
SELECT dsqos.create_view('named', 'SELECT n.k, name, count(*) FROM first.hits JOIN names n ON n.k = key GROUP BY n.k');

SELECT dsqos.drop_query('gone'), dsqos.alter_stream('replies', deadline => '3 s'),
       dsqos.alter_query('recent', 'SELECT sum(id) FROM first.hits', 'reset', window_rows => 5);
ALTER TABLE asks ALTER id TYPE bigint;
ALTER TABLE first.hits ALTER key TYPE bigint;
SELECT dsqos.create_stream('detached', 'id int');
SELECT dsqos.detach_stream('detached');
ALTER TABLE first.hits RENAME id TO number;
ALTER TABLE first.hits RENAME TO "Hits, all";
ALTER VIEW first.minutes RENAME TO per_minute;
ALTER TABLE closed RENAME TO closed_minutes;
ALTER TABLE alerts SET SCHEMA first;
ALTER SCHEMA first RENAME TO "App";

CREATE TABLE sent (LIKE "App"."Hits, all");
SELECT dsqos.capture('captured', 'sent', signed => true);
SELECT dsqos.create_view('sent_total', 'SELECT sum(number * dsqos_sign) FROM captured');
CREATE PROCEDURE send(first int) LANGUAGE sql AS $$
    INSERT INTO names SELECT k, 'name ' || k FROM generate_series(0, 2) k ON CONFLICT DO NOTHING;
    INSERT INTO sent SELECT i, i % 3, 't', timestamptz '2020-01-01' + i * interval '10 s'
    FROM generate_series(first, first + 29) i;
    INSERT INTO "App"."Hits, all" SELECT sent.* FROM sent, generate_series(1, 2) WHERE number >= first ORDER BY 1;
    INSERT INTO asks VALUES (first);
    SELECT pg_notify('replies', json_build_object('id', first)::text);
$$;
CALL send(1);
SELECT dsqos.flush();
SQL

my $definitions = <<'SQL';
SELECT to_jsonb(s) - 'paused' FROM dsqos.stream s ORDER BY stream::text;
SELECT * FROM dsqos.query ORDER BY id;
SELECT * FROM dsqos.query_source ORDER BY query_id, stream::text;
SELECT indexdef FROM pg_indexes WHERE schemaname = 'dsqos_store' ORDER BY 1;
SELECT count(*) FROM dsqos.shed_seed;
SQL
my $defined = sql($definitions);
my $minutes = q{SELECT date_trunc('minute', at) AS minute, count(*) AS n FROM sent GROUP BY 1};
my $closed = "SELECT * FROM ($minutes) m WHERE minute + interval '1 min' <= (SELECT max(at) FROM sent)";
my %expected = (
	'"App".per_minute' => q{SELECT date_trunc('minute', at), count(*), count(DISTINCT key) FROM sent GROUP BY 1},
	'"App".alerts' => $closed,
	total => "SELECT sum(n) FROM ($closed) c",
	pairs => 'SELECT number FROM sent WHERE number % 30 = 1',
	recent => 'SELECT sum(number) FROM (SELECT number FROM sent ORDER BY 1 DESC LIMIT 5) s',
	steps => 'SELECT number, number - lag(number) OVER (ORDER BY at) FROM sent WHERE at < (SELECT max(at) FROM sent)',
	sent_total => 'SELECT sum(number) FROM sent',
	by_key => 'SELECT key, sum(number) FROM sent GROUP BY 1',
	named => 'SELECT k, name, count(*) FROM sent JOIN names ON k = key GROUP BY k');

sub check
{
	my ($database, $how) = @_;
	my @results = sort keys %expected;

	is(sql($definitions, $database), $defined, "$how: the definitions");
	is( sql("SELECT dsqos.start(); CALL send(31); SELECT dsqos.flush();"
			  . join(';', map { differences("TABLE $_", $expected{$_}) } @results), $database),
		join("\n", (0) x @results), "$how: results equal plain SQL");
	is(sql(<<~'SQL', $database), 't|0', "$how: a new query gets a new number, and all is well");
		SELECT dsqos.create_view('added', 'SELECT count(*) FROM asks');
		SELECT (SELECT view = 'added'::regclass FROM dsqos.query ORDER BY id DESC LIMIT 1), count(*)
		FROM dsqos.health() WHERE NOT ok AND name NOT IN ('blocked_streams', 'stragglers');
		SELECT dsqos.drop_query('added') \g /dev/null
		SQL
	return;
}

sub restore
{
	my ($database, @options) = @_;

	return $node->command_ok([ qw(pg_restore --exit-on-error -d), $database, @options, $node->basedir . '/archive' ],
		"pg_restore @options");
}

sub schema_of
{
	my ($database, @options) = @_;

	return (run_command([ qw(pg_dump -s), @options, $node->connstr($database) ]))[0] =~ s/^\\(?:un)?restrict.*//mgr;
}

sql("CREATE DATABASE $_") for qw(plain late one rails parallel stepwise disabled whole);
command_ok([ qw(pg_dump -Fc -f), $node->basedir . '/archive', $node->connstr('postgres') ], 'a whole dump');
my $schema = schema_of('postgres');
my $copies = qr/^.*(?:"dsqos_query\.|dsqos\.rows_changed).*/m;

sql($schema, 'plain');
like($schema, qr/PRIMARY KEY.*^CREATE FUNCTION dsqos_store/ms,
	'a function comes late in the dump');
is_deeply([ schema_of('plain') =~ /$copies/g ], [ $schema =~ /$copies/g ], 'the restored schema has the same copies');
is(sql('SELECT count(*) FROM by_key', 'plain'), 0, 'results are empty');
check('plain', 'plain');

# As the jobs of a parallel restore may order it
my ($before, $function, $after) = $schema =~ /\A(.*)(^CREATE FUNCTION dsqos_store.*?OWNER TO author;)(.*)/ms;
sql($before . $after . $function, 'late');
check('late', 'with a function after the triggers');

sql('CREATE EXTENSION dsqos;' . schema_of('postgres', qw(-t lossy)), 'one');
is(sql('TABLE dsqos_streams', 'one'), sql(q{SELECT * FROM dsqos_streams WHERE stream = 'lossy'::regclass}),
	'a dump of one table brings its stream');

sql('BEGIN;' . schema_of('postgres', qw(--no-owner --no-privileges --no-comments)) . 'COMMIT', 'rails');
check('rails', 'with no owners, in one transaction');

restore(qw(parallel -s -j 4));
check('parallel', 'in parallel');
restore(qw(parallel -s --clean --if-exists));
check('parallel', '--clean');

restore(qw(stepwise -s));
restore(qw(stepwise -a));
restore(qw(disabled -s));
restore(qw(disabled -a --disable-triggers -j 2));
restore(qw(whole -j 4));
for my $database (qw(stepwise disabled whole))
{
	is(sql('TABLE dsqos.shed_seed', $database), sql('TABLE dsqos.shed_seed'), "$database: the seed is the dump's");
	check($database, $database);
}

like(error_of($node, <<~'SQL'), qr/duplicate key/, 'loaded data does not replace another query of the same number');
	INSERT INTO dsqos.query (id, schema_name, query_name, sql, settings, sources, targets)
	SELECT id, schema_name, 'other', sql, settings, sources, targets FROM dsqos.query WHERE query_name = 'pair'
	SQL

my ($producer, $owner) = map { session($node) } 1 .. 2;
$producer->query_safe(q{BEGIN; INSERT INTO asks VALUES (0)});
$owner->query_safe(q{BEGIN; SET lock_timeout = '5 s'; SELECT dsqos.alter_stream('asks', priority => 2), dsqos.pause('asks')});
is(error_of($node, q{SET lock_timeout = '5 s'; INSERT INTO asks VALUES (0)}), 'no error',
	'a change of options neither waits for a producer nor stops one');
$_->quit for $producer, $owner;
sql(q{SELECT dsqos.pause('asks')});
is(schema_of('postgres'), $schema, 'neither a rolled back change nor a pause is in the schema');

# What a role can write into the schema by hand

sub trigger
{
	my ($table, $arguments) = @_;

	return "SET check_function_bodies = off; CREATE OR REPLACE TRIGGER dsqos_rows_changed AFTER UPDATE OR DELETE
		ON $table EXECUTE FUNCTION dsqos.rows_changed($arguments)";
}

sql('GRANT TRIGGER ON sent TO stranger; GRANT USAGE ON SCHEMA dsqos_store TO author; CREATE TABLE spare (k int)');
like(error_of($node, 'SET ROLE stranger;' . trigger('sent', q{'keep_if=true'})),
	qr/must be owner/, "no definition on another's table");
like(error_of($node, q{SET ROLE author; ALTER FUNCTION dsqos_store.query_2 SET dsqos_query.view = 'sent'}),
	qr/permission denied to set parameter/, "a query's owner cannot change its copy");
sql('SET ROLE author;' . trigger('asks', q{'priority=7'}));
unlike(schema_of('postgres'), qr/priority=7/, "a stream's copy is put back");

for (
	[ q{'max_loss=2'}, qr/max_loss cannot be 2/ ],
	[ q{'stream=public.sent'}, qr/cannot contain "stream=public.sent"/ ],
	[ q{'colour'}, qr/cannot contain "colour"/ ],
	[ q{'weight_column=absent'}, qr/absent/ ],
	[ q{'changes_of=public.by_key'}, qr/not a change stream of view "by_key"/ ])
{
	like(error_of($node, trigger('spare', $_->[0])), $_->[1], "a restore refuses $_->[0]");
}

sql('SET ROLE author; CREATE TABLE own (k int);' . trigger('own', q{'priority=7'}));
like(finding($node, 'orphans'), qr/^stream public.own has no definition/, 'only a superuser restores a stream');

never_crashed($node);
done_testing();
