# The library works on catalog tables and signatures that differ from those it was built with.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node wait_for);
use Operator qw(error_of never_crashed);

my $node = start_node('main');
my $run = sub { return $node->safe_psql('postgres', shift) };
my @tables = qw(stream query query_source dead_letter reservation reservation_stage crash_marker);

$run->(<<~'SQL');
	CREATE ROLE app;
	GRANT USAGE ON SCHEMA dsqos TO app;
	GRANT CREATE ON SCHEMA public TO app;
	GRANT EXECUTE ON FUNCTION dsqos.reserve TO app;
	CREATE FUNCTION as_owner(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
		IF current_user = 'app' THEN RAISE 'an index expression ran as app'; END IF;
		RETURN n;
	END $$;
	SQL
$run->(<<~"SQL") for @tables;
	ALTER TABLE dsqos.$_ ADD gone text, ADD n int NOT NULL DEFAULT 7, ADD serial int GENERATED ALWAYS AS IDENTITY,
		ADD twice int GENERATED ALWAYS AS (n * 2) STORED, ADD note text;
	ALTER TABLE dsqos.$_ DROP gone;
	CREATE INDEX ${_}_expression ON dsqos.$_ (as_owner(n));
	CREATE INDEX ON dsqos.$_ (n) WHERE note IS NULL;
	CREATE INDEX ON dsqos.$_ USING hash (n);
	CREATE INDEX ON dsqos.$_ USING gin ((ARRAY[n]));
	CREATE INDEX ON dsqos.$_ USING brin (n);
	SQL

# Columns move to the end, those of scan keys among them.
$run->(<<~'SQL');
	CREATE INDEX ON dsqos.dead_letter (lower(message));
	ALTER TABLE dsqos.query_source DROP stream, ADD stream regclass NOT NULL;
	ALTER TABLE dsqos.query_source ADD PRIMARY KEY (stream, query_id);
	ALTER TABLE dsqos.stream RENAME deadline TO old_deadline;
	ALTER TABLE dsqos.stream ALTER old_deadline DROP NOT NULL, ADD deadline interval NOT NULL;
	SQL

$run->(<<~'SQL');
	SET ROLE app;
	SELECT dsqos.create_stream('s', 'v int', deadline => '3 s');
	SELECT dsqos.create_view('total', 'SELECT sum(100 / v) FROM s');
	INSERT INTO s SELECT generate_series(0, 50);
	SELECT dsqos.flush();
	INSERT INTO s SELECT generate_series(1, 50);
	SELECT dsqos.flush();
	SQL
is($run->('TABLE total'), $run->('SELECT 2 * sum(100 / v) FROM generate_series(1, 50) v'), 'a view runs');
is($run->('SELECT deadline, old_deadline FROM dsqos.stream'), '00:00:03|', 'an option goes to its moved column');
wait_for($node, <<~'SQL');
	WITH measured AS (INSERT INTO s SELECT generate_series(1, 1000))
	SELECT granted FROM dsqos.reserve('s', 1, '10 ms')
	SQL

for my $table (@tables)
{
	is($run->("SELECT DISTINCT n, twice, note, serial > 0 FROM dsqos.$table"),
		'7|14||t', "$table: unknown columns take their defaults");
	is($run->("SET enable_seqscan = off; SELECT count(*) FROM dsqos.$table WHERE as_owner(n) = 7"),
		$run->("SELECT count(note IS NULL) FROM dsqos.$table"), "$table: an expression index has every row");
}

$run->(<<~'SQL');
	UPDATE dsqos.stream SET n = 8, note = 'mine';
	UPDATE dsqos.query SET n = 8, note = 'mine';
	SET ROLE app;
	SELECT dsqos.alter_stream('s', priority => 2);
	SELECT dsqos.alter_query('total', 'SELECT sum(100 / greatest(v, 1)) FROM s', results => 'reset');
	SQL
is($run->("SELECT n, twice, note FROM dsqos.$_"), '8|16|mine', "$_: an update keeps unknown columns")
  for qw(stream query);
is($run->("SELECT dsqos.retry('total')"), 1, 'a dead letter is found again');

# Options and the layout, on a catalog that lacks their columns.
$run->(<<~'SQL');
	ALTER TABLE dsqos.stream RENAME loss_step TO old_loss_step;
	ALTER TABLE dsqos.stream ALTER old_loss_step DROP NOT NULL;
	SQL
like(error_of($node, "SELECT dsqos.alter_stream('s', loss_step => 0.5)"),
	qr/^55000.*"loss_step".*ALTER EXTENSION dsqos UPDATE/s, 'an option with no column is refused');
is($run->('SELECT layout FROM dsqos.query'), 2, 'a query records its layout');
is($run->(<<~'SQL'), 3, 'streams and views are made and changed without those columns');
	ALTER TABLE dsqos.query DROP layout;
	SELECT dsqos.create_stream('t', 'v int') \gset
	SELECT dsqos.create_view('counted', 'SELECT count(*) FROM t') \gset
	SELECT dsqos.alter_query('counted', results => 'reset') \gset
	INSERT INTO t VALUES (1), (2), (3);
	SELECT dsqos.flush() \gset
	TABLE counted;
	SQL

like(error_of($node, 'BEGIN; ALTER TABLE dsqos.query ADD layout text; TABLE dsqos_queries'),
	qr/^42804.*"layout".*has type text, but dsqos expects integer/, 'a column of another type is an error');
like(error_of($node, 'BEGIN; ALTER TABLE dsqos.query RENAME sources TO other; TABLE dsqos_queries'),
	qr/^55000.*has no column "sources"/, 'so is the lack of a column that has no default');
like(error_of($node, <<~'SQL'), qr/^23502.*"needed"/, 'an added NOT NULL is enforced');
	BEGIN;
	ALTER TABLE dsqos.stream ADD needed int NOT NULL DEFAULT 1;
	ALTER TABLE dsqos.stream ALTER needed DROP DEFAULT;
	SELECT dsqos.create_stream('u', 'v int');
	SQL

is($run->(<<~'SQL'), '5|0.25|00:00:01', 'arguments are bound by name, and a missing one changes nothing');
	CREATE FUNCTION other_alter(stream regclass, priority float8, max_loss float8) RETURNS void
	LANGUAGE c AS 'dsqos', 'dsqos_alter_stream';
	SET client_min_messages = error;
	SELECT other_alter('t', 5, 0.25) \gset
	SELECT priority, max_loss, deadline FROM dsqos.stream WHERE stream = 't'::regclass;
	SQL

$run->('DROP TABLE s, t CASCADE');
is($run->("SELECT count(*) FROM dsqos.$_"), 0, "$_: a drop removes its rows") for grep { !/crash/ } @tables;
never_crashed($node);
done_testing();
