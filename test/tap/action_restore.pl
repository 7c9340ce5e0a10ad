# Every kind of action, and a join's windows, come through a dump and restore.  Concurrent
# creations cannot make a cycle.
use strict;
use warnings;

use Dsqos qw(start_node session wait_for);
use Operator qw(error_of);
use Test::More;

my $node = start_node('main', conf => 'dsqos.admission = off');

$node->safe_psql('postgres', <<'SQL');
CREATE ROLE author;
GRANT USAGE ON SCHEMA dsqos TO author;
GRANT CREATE ON SCHEMA public TO author;
SET ROLE author;
CREATE TYPE color AS ENUM ('red', 'green');
SELECT dsqos.create_stream('a', 'gone int, k int, c color, v varchar(9)');
SELECT dsqos.create_stream('b', 'c color, v text');
CREATE TABLE by_column (k int PRIMARY KEY, n float8);
CREATE TABLE upserted (k int PRIMARY KEY, updated text);
CREATE TABLE marked (k int, inserted varchar(3), updated int[], spare int);
CREATE TABLE by_constraint (k int PRIMARY KEY, n float8);
CREATE TABLE merged (k int, n float8);
CREATE TABLE moved (k int);
CREATE TABLE log (k int);
CREATE TABLE pairs (k int, b jsonb);
SELECT dsqos.create_action('by_column', $$
    INSERT INTO by_column SELECT k, dsqos.weight() FROM a
    ON CONFLICT (k) DO UPDATE SET n = by_column.n + EXCLUDED.n$$);
SELECT dsqos.create_action('by_constraint', $$
    INSERT INTO by_constraint SELECT k, dsqos.weight() FROM a
    ON CONFLICT ON CONSTRAINT by_constraint_pkey DO UPDATE SET n = by_constraint.n + 1$$);
SELECT dsqos.create_action('merged', $$
    MERGE INTO merged USING a ON a.k = merged.k
    WHEN MATCHED THEN UPDATE SET n = n + dsqos.weight()
    WHEN NOT MATCHED THEN INSERT VALUES (a.k, 1)$$);
SELECT dsqos.create_action('upserted', $$
    WITH u AS (INSERT INTO upserted (k) SELECT k FROM a ON CONFLICT (k) DO UPDATE SET updated = 'y')
    SELECT$$);
SELECT dsqos.create_action('marked', $$
    MERGE INTO marked USING a ON a.k = marked.k
    WHEN MATCHED THEN UPDATE SET updated = '{1}'
    WHEN NOT MATCHED THEN INSERT (k, inserted) VALUES (a.k, 'y')$$);
SELECT dsqos.create_action('moved', $$
    WITH m AS (INSERT INTO moved SELECT k FROM a RETURNING k) INSERT INTO log TABLE m$$);
SELECT dsqos.create_action('pairs', $$
    INSERT INTO pairs SELECT k, to_jsonb(b) FROM a JOIN b ON a.c = b.c AND a.v = b.v$$,
    window_rows => 5);
INSERT INTO a VALUES (0, 1, 'green', 'x');
INSERT INTO b VALUES ('red', 'y');
SELECT dsqos.flush();
ALTER TABLE a DROP COLUMN gone;
ALTER TABLE a RENAME k TO renamed;
ALTER TABLE b ADD COLUMN added int;
SQL

my $dump = $node->basedir . '/dump';
$node->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'dump');
$node->safe_psql('postgres', 'CREATE DATABASE restored');
$node->command_ok([ 'pg_restore', '--exit-on-error', '-j2', '-d', 'restored', $dump ], 'restore');

for my $database (qw(postgres restored))
{
	$node->safe_psql($database, <<~'SQL');
		INSERT INTO b VALUES ('green', 'x', 7);
		INSERT INTO a VALUES (1, 'red', 'y');
		SELECT dsqos.flush();
		SQL
	is($node->safe_psql($database, "TABLE $_"), '1|2', "$_ runs in $database")
	  for qw(by_column by_constraint merged);
	is($node->safe_psql($database, 'TABLE log'), "1\n1", "moved runs in $database");
	is( $node->safe_psql($database, q{SELECT k, b ->> 'c', b -> 'added' FROM pairs ORDER BY 2}),
		"1|green|7\n1|red|null",
		"new rows meet the old windows in $database");
	is( $node->safe_psql($database, <<~'SQL'), 2, "by their indexes in $database");
		SELECT count(*) FROM dsqos.profile('pairs') WHERE operator LIKE 'Index Scan%'
		SQL
	like(error_of($node, "ALTER TABLE $_", $database), qr/^(?:2BP01|0A000): .*because action /s, "$database refuses ALTER TABLE $_")
	  for 'upserted DROP updated', 'marked DROP inserted', 'marked DROP updated', 'marked ALTER inserted TYPE name';
	is(error_of($node, 'ALTER TABLE marked DROP spare', $database),
		'no error', 'but drops a column that no query assigns');
}

$node->safe_psql('postgres',
	q{SELECT dsqos.create_stream('x', 'k int'), dsqos.create_stream('y', 'k int')});
my $one = session($node);
my $other = session($node);
$one->query_safe(q{BEGIN; SELECT dsqos.create_action('there', 'INSERT INTO y TABLE x')});
$other->query_until(
	qr/started/xms, <<'SQL');
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT 'started';
SELECT dsqos.create_action('back', 'INSERT INTO x TABLE y');
SQL
wait_for($node, q{SELECT count(*) = 1 FROM pg_locks WHERE locktype = 'object' AND NOT granted});
$one->query_safe('COMMIT');
like($other->query('\echo :LAST_ERROR_SQLSTATE'), qr/42P19/xms, 'the second half of a cycle is refused');
$one->quit;
$other->quit;

done_testing();
