# DDL, policies and settings that would quietly break a stream are refused or reported.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql);
use Operator qw(configure error_of finding);

my $node = start_node('main', conf => "dsqos.admission = off\nwal_level = logical");

sub messages
{
	my ($script) = @_;

	return ($node->psql('postgres', $script, on_error_stop => 0))[2];
}

sql(<<'SQL');
SELECT dsqos.create_stream('s', 'id int PRIMARY KEY, v int', logged => true);
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE RETURN 2 * $1;
SELECT dsqos.create_view('total', 'SELECT count(*) AS n, sum(twice(v)) FROM s');
CREATE TABLE plain (id int, v int);
CREATE TABLE parted (id int, v int) PARTITION BY LIST (id);
CREATE TABLE part PARTITION OF parted FOR VALUES IN (1);
SELECT dsqos.create_action('copy', 'INSERT INTO plain SELECT id, s.v FROM s JOIN parted USING (id)');
CREATE TABLE streams (id int PRIMARY KEY, v int) PARTITION BY LIST (id);
CREATE TABLE one PARTITION OF streams FOR VALUES IN (1);
SELECT dsqos.attach_stream('one');
CREATE VIEW over_streams AS TABLE streams;
SQL

my $replace = 'CREATE OR REPLACE VIEW total AS SELECT 1::int8 AS n, 1::int8 AS sum';
for (
	[ 'DROP INDEX s_dsqos', 'stream "s" needs it' ],
	[ 'CREATE INDEX ON s USING dsqos ((true)) WHERE v > 0; DROP INDEX s_dsqos', 'needs it' ],
	[ 'DROP TRIGGER dsqos_rows_changed ON s', 'needs its trigger' ],
	[ $replace, 'continuous view "total".*alter_query' ],
	[ 'CREATE OR REPLACE RULE "_RETURN" AS ON SELECT TO total DO INSTEAD SELECT 1::int8 n, 1::int8 sum', 'alter_query' ],
	[ 'ALTER TABLE dsqos_store.query_1_results RENAME TO x', 'part of a query' ],
	[ 'CREATE OR REPLACE FUNCTION dsqos_store.query_1() RETURNS void BEGIN ATOMIC END', 'part of a query' ],
	[ 'CREATE TABLE f (id int REFERENCES s)', 'cannot refer to stream "s"' ],
	[ 'CREATE SCHEMA x CREATE TABLE f (id int REFERENCES s)', 'cannot refer to stream "s"' ],
	[ 'ALTER TABLE plain ADD FOREIGN KEY (id) REFERENCES streams', 'cannot refer to stream "one"' ],
	[ q{SELECT dsqos.create_stream('f', 'id int PRIMARY KEY, up int REFERENCES f')}, 'a foreign key refers' ],
	[ q{CREATE TABLE f (id int PRIMARY KEY, up int REFERENCES f); SELECT dsqos.attach_stream('f')}, 'a foreign key refers' ],
	[ q{CREATE TABLE p (id int PRIMARY KEY REFERENCES p) PARTITION BY LIST (id); ALTER TABLE p ADD v int;
		ALTER TABLE p ATTACH PARTITION s DEFAULT}, 'to which a foreign key refers' ],
	[ 'CREATE TABLE c () INHERITS (s)', 'cannot inherit' ],
	[ q{SELECT dsqos.create_view('j', 'SELECT count(*) FROM s JOIN streams USING (id)')}, 'through its parent' ],
	[ q{SELECT dsqos.create_action('j', 'SELECT 1 FROM s JOIN over_streams USING (id)')}, 'through its parent' ],
	[ q{SELECT dsqos.attach_stream('part')}, 'query copy reads' ],
	[ 'ALTER TABLE parted ATTACH PARTITION s FOR VALUES IN (2)', 'query copy reads' ],
	[ 'ALTER TABLE s DROP v', '^2BP01.*continuous view total depends' ],
	[ 'ALTER TABLE s ALTER v TYPE text', '^0A000.*continuous view total depends' ],
	[ 'ALTER TABLE s ALTER v TYPE int8', '^42883.*continuous view total: function twice.bigint.*alter_query' ],
	[ 'DROP FUNCTION twice', 'continuous view total depends' ],
	[ 'DROP TABLE plain', 'action copy depends' ])
{
	like(error_of($node, "BEGIN; $_->[0]; ROLLBACK"), qr/$_->[1]/s, "refused: $_->[0]");
}
is(error_of($node, 'REINDEX TABLE CONCURRENTLY s'), 'no error', 'a concurrent REINDEX passes');
is( sql(q{ALTER TABLE s DISABLE TRIGGER ALL; SELECT tgenabled FROM pg_trigger WHERE tgrelid = 's'::regclass}),
	'A', 'the trigger stays enabled');

sql(q{DROP TABLE streams CASCADE});    # pg_restore --clean cannot drop the key of a partition
sql("SET check_function_bodies = off; CREATE TABLE f (id int REFERENCES s); CREATE TABLE c () INHERITS (s); $replace");
my $dump = $node->basedir . '/dump';
$node->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'what is refused is dumped');
sql('CREATE DATABASE copied');
$node->command_ok([ qw(pg_restore -e -d copied), $dump ], 'and restored');
$node->command_ok([ qw(pg_restore -e --clean --if-exists -d copied), $dump ], 'with --clean too');
like(finding($node, 'definitions', 'copied'), qr/foreign key.*inherits.*total was replaced/, 'and reported');
sql(q{DROP TABLE f, c; SELECT dsqos.alter_query('total', sql => 'SELECT count(*) AS n, sum(twice(v)) FROM s')});
is(finding($node, 'definitions'), 'ok', 'the hint mends it');

sql(<<'SQL');
CREATE ROLE app;
GRANT USAGE ON SCHEMA dsqos TO app;
GRANT CREATE ON SCHEMA public TO app;
SELECT dsqos.create_stream('t', 'tenant text');
ALTER TABLE t OWNER TO app, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY p ON t USING (tenant = current_setting('app.tenant', true));
SQL
like(messages(q{SET ROLE app; SELECT dsqos.create_view('seen', 'SELECT count(*) FROM t')}),
	qr/WARNING:  row security may hide every row/, 'a policy on a setting is warned of');
my $send = q{INSERT INTO t VALUES ('a'), ('b'); SELECT dsqos.flush('t'); TABLE seen};
sql($send);
is(sql(q{SELECT to_json(q) ->> 'hidden' FROM dsqos_stats_queries q WHERE name = 'seen'}), 2, 'hidden rows are counted');
like(finding($node, 'hidden_rows'), qr/last 2 rows from query public.seen/, 'and reported');
sql('ALTER DATABASE postgres OWNER TO app; CREATE POLICY o ON t TO pg_database_owner USING (true)');
is(sql($send), 2, "the database's owner sees rows");
is(finding($node, 'hidden_rows'), 'ok', 'which clears the finding');
sql('ALTER DATABASE postgres OWNER TO CURRENT_USER');
is(sql($send), 2, 'its former owner sees no more');

like(messages('CREATE PUBLICATION p FOR ALL TABLES'), qr/WARNING:  publication p/, 'publishing our tables warns');
like(messages(q{SELECT dsqos.create_stream('u', 'n int')}), qr/WARNING:  publication p/, 'as does a new stream');
like(finding($node, 'publications'), qr/publication p includes/, 'and health');
sql('BEGIN; DROP PUBLICATION p; CREATE PUBLICATION p FOR TABLE plain; COMMIT');
is(finding($node, 'publications'), 'ok', 'until it names other tables');
like(messages('ALTER PUBLICATION p ADD TABLE dsqos_store.query_1_results'), qr/WARNING:  publication p/, 'one of ours warns');
like(finding($node, 'publications'), qr/publication p includes/, 'and is reported');
sql('CREATE DATABASE published');
like(($node->psql('published', 'CREATE PUBLICATION p FOR ALL TABLES; CREATE EXTENSION dsqos'))[2],
	qr/WARNING:  a publication FOR ALL TABLES/, 'CREATE EXTENSION warns in time');

is(finding($node, 'autovacuum'), 'ok', 'autovacuum is on');
sql('ALTER TABLE t SET (toast.autovacuum_enabled = off); ALTER TABLE dsqos_store.query_1_results SET (autovacuum_enabled = 0)');
like(finding($node, 'autovacuum'), qr/of query public.total.*stream public.t/, 'tables without it are reported');
for my $setting (qw(track_counts autovacuum))
{
	configure($node, $setting, 'off');
	like(finding($node, 'autovacuum'), qr/$setting is off, so/, "so is $setting = off");
}

done_testing();
