# DDL on streams and targets while producers and the worker run, committed and rolled back.
use strict;
use warnings;

use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file);
use Test::More;
use Dsqos qw(start_node sql wait_for);
use Operator qw(error_of finding never_crashed);

my $node = start_node('main', conf => "dsqos.admission = off\ndeadlock_timeout = 100ms");

# Producers reach the stream through a view, which follows it wherever it goes.
my $pipeline = <<'SQL';
CREATE TABLE ledger (id bigserial);
CREATE TABLE target (id bigint PRIMARY KEY, n int);
SELECT dsqos.create_stream('s', 'id bigint, n int, spare int', deadline => '100 ms');
CREATE VIEW inlet AS SELECT id, n FROM s;
SELECT dsqos.create_action('copy', 'INSERT INTO target SELECT id, n FROM s');
SELECT dsqos.create_view('total', 'SELECT count(*), sum(id) FROM s');
SQL
sql("CREATE SCHEMA elsewhere; $pipeline");
my $script = $node->basedir . '/load.sql';
append_to_file($script, <<'SQL');
WITH new AS (INSERT INTO ledger SELECT FROM generate_series(1, 20) RETURNING id)
INSERT INTO inlet SELECT id, 1 FROM new;
SQL

sub start_load
{
	return IPC::Run::start(
		[ qw(pgbench -n -c 2 -R 300 -T 600 -M prepared --max-tries 0 -f), $script, $node->connstr('postgres') ],
		'>' => '/dev/null', '2>' => \*STDERR);
}

sub stop_load
{
	my ($load) = @_;

	$load->kill_kill;
	wait_for($node, q{SELECT count(*) = 0 FROM pg_stat_activity WHERE application_name = 'pgbench'});
	return sql('SELECT dsqos.flush()');
}

# Waits until a row that is sent from now on has been processed.
sub still_flows
{
	sql(<<~'SQL');
		DO $$
		DECLARE
		    mark bigint := nextval('ledger_id_seq');
		BEGIN
		    FOR i IN 1 .. 60000 LOOP
		        IF EXISTS (SELECT FROM ledger WHERE id > mark) THEN RETURN; END IF;
		        PERFORM pg_sleep(0.002);
		    END LOOP;
		    RAISE 'the producers have stopped';
		END $$;
		SELECT dsqos.flush();
		SQL
	return;
}

# A producer and the DDL may take two locks in opposite orders, as with any view.
sub ddl
{
	my ($text) = @_;
	my $error;

	do { $error = error_of($node, $text) } while ($error =~ /^40P01/);
	is($error, 'no error', $text);
	return still_flows();
}

my @harmless = (
	'ALTER TABLE s ADD COLUMN added text',
	'ALTER TABLE s ADD COLUMN rewritten float8 DEFAULT random()',
	'ALTER TABLE s ALTER spare TYPE bigint',
	'ALTER TABLE s DROP COLUMN spare',
	'ALTER TABLE s RENAME n TO m',
	'ALTER TABLE s SET LOGGED',
	'CREATE INDEX ON s (id)',
	'ALTER TABLE s SET SCHEMA elsewhere',
	'ALTER TABLE elsewhere.s RENAME TO t',
	'ALTER SCHEMA elsewhere RENAME TO moved',
	'ALTER TABLE moved.t SET UNLOGGED',
	'ALTER TABLE target ADD COLUMN added float8 DEFAULT random()',
	'ALTER TABLE target RENAME n TO m',
	'ALTER TABLE target SET SCHEMA moved',
	'ALTER VIEW total SET SCHEMA moved',
	q{SELECT dsqos.alter_query('copy', 'INSERT INTO moved.target SELECT id FROM moved.t WHERE m > 0')});

my $load = start_load();
ddl("BEGIN; $_; ROLLBACK")
  for 'TRUNCATE s', 'TRUNCATE target', 'DELETE FROM s', 'DROP TABLE s CASCADE', 'DROP TABLE target CASCADE',
  'DROP VIEW total', 'DROP EXTENSION dsqos CASCADE', join '; ', @harmless;
ddl($_)
  for @harmless, 'VACUUM FULL moved.t', 'VACUUM FULL moved.target', 'VACUUM (FREEZE, ANALYZE) moved.t',
  'CLUSTER moved.t USING s_id_idx', 'REINDEX TABLE CONCURRENTLY moved.t', 'VACUUM FULL';
stop_load($load);

my $sent = sql('SELECT count(*), sum(id) FROM ledger');
my $accounts = 'SELECT arrived, processed, removed, backlog, failed FROM dsqos_stats';
my ($rows) = split /\|/, $sent;
is(sql('SELECT count(*), sum(id) FROM moved.target'), $sent, 'the action had every row once');
is(sql('TABLE moved.total'), $sent, 'and so had the view');
is(sql($accounts), "$rows|$rows|0|0|0", 'the counters agree');

$load = start_load();
ddl($_) for ('TRUNCATE moved.t', 'TRUNCATE moved.target') x 3;
ddl('DROP TABLE moved.target CASCADE');
stop_load($load);
is( sql('SELECT processed + removed, processed FROM dsqos_stats'),
	sql('SELECT count(*), (SELECT count FROM moved.total) FROM ledger'),
	'the rows that TRUNCATE took are counted as removed');
is(sql('SELECT name FROM dsqos_queries'), 'moved.total', 'an action goes with its target');
like(error_of($node, 'ALTER TABLE moved.t DROP COLUMN id'), qr/^2BP01/, 'a column in use cannot be dropped');

sql('SET check_function_bodies = off; DROP INDEX moved.s_dsqos');
like(finding($node, 'arrival_index'), qr/moved.t has lost its dsqos index/, 'health misses the index');
sql(q{SELECT dsqos.attach_stream('moved.t', if_not_exists => true)});
is(finding($node, 'arrival_index'), 'ok', 'and its hint puts it back');

my $leftovers = <<'SQL';
SELECT (SELECT count(*) FROM dsqos.stream) + (SELECT count(*) FROM dsqos.query)
     + (SELECT count(*) FROM dsqos.query_source) + (SELECT count(*) FROM dsqos.dead_letter)
     + (SELECT count(*) FROM pg_depend WHERE refobjid = 'dsqos_store'::regnamespace)
SQL
for my $drop ('DROP SCHEMA moved CASCADE', 'DROP EXTENSION dsqos CASCADE; CREATE EXTENSION dsqos',
	'BEGIN; DROP EXTENSION dsqos CASCADE; CREATE EXTENSION dsqos; COMMIT')
{
	my $error;

	$load = start_load();
	still_flows();
	do { $error = error_of($node, $drop) } while ($error =~ /^40P01/);
	is($error, 'no error', $drop);
	stop_load($load);
	is(sql($leftovers), 0, 'it leaves nothing behind');
	sql("DROP TABLE IF EXISTS s, ledger, target CASCADE; $pipeline");
	is(sql("INSERT INTO s VALUES (7, 1); SELECT dsqos.flush(); TABLE total; $accounts"),
		"1|7\n1|1|0|0|0", 'and a new stream works');
}

sql('DROP EXTENSION dsqos CASCADE');
wait_for($node, q{SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'dsqos worker'});
is(sql('INSERT INTO s VALUES (8, 1); SELECT id FROM s'), 8, 'without dsqos the worker leaves, and a stream is a table');

never_crashed($node);
done_testing();
