# Users delete, update, lock and vacuum waiting rows while producers and the worker run.
# Every row must be processed or deleted, never both, and counted once.
use strict;
use warnings;

use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node);
use Streams qw(stats_of);

my $node = start_node('main');
my %scripts = (
	'insert@12' => 'SELECT send(:rows)',
	'insert_and_update@6' =>
	  "BEGIN; SELECT send(1) AS id \\gset\nUPDATE s SET pad = repeat('x', :rows) WHERE id = :id; COMMIT",
	'delete@2' => <<~'SQL',
		WITH d AS (DELETE FROM s WHERE id IN (SELECT some_rows(:rows)) RETURNING id)
		INSERT INTO deleted TABLE d
		SQL
	'update@2' => "UPDATE s SET pad = repeat('y', :rows) WHERE id IN (SELECT some_rows(:rows))",
	'undo@1' => 'BEGIN; DELETE FROM s WHERE id IN (SELECT some_rows(:rows)); ROLLBACK',
	'vacuum@1' => 'VACUUM (SKIP_LOCKED, TRUNCATE off) s',);
my @files;

for my $name (sort keys %scripts)
{
	my $path = $node->basedir . "/$name";

	append_to_file($path =~ s/@\d+$//r,
		"\\set rows random(1, 200)\n" . ($scripts{$name} =~ s/; /;\n/gr) . ";\n");
	push @files, '--file', $path;
}

# With ballast, the table is too large to be recounted in one step.
for my $case ([ 'unlogged', 'false', 0 ], [ 'logged', 'true', 0 ], [ 'large', 'false', 1200 ])
{
	my ($name, $logged, $ballast_pages) = @$case;

	$node->safe_psql('postgres', <<~"SQL");
		SET client_min_messages = warning;
		DROP TABLE IF EXISTS s, sent, seen, deleted CASCADE;
		CREATE TABLE sent (id serial);
		CREATE TABLE seen (id int);
		CREATE TABLE deleted (id int);
		SELECT dsqos.create_stream('s', 'id int, pad text', logged => $logged);
		ALTER TABLE s ALTER pad SET STORAGE plain;
		SELECT dsqos.create_action('copy', 'INSERT INTO seen SELECT id FROM s');
		SELECT dsqos.create_action('linger', 'SELECT pg_sleep(0.005), count(*) FROM s');
		CREATE OR REPLACE FUNCTION send(how_many int, pad text = '') RETURNS int LANGUAGE sql AS \$\$
		    WITH new AS (INSERT INTO sent SELECT FROM generate_series(1, how_many) RETURNING id)
		    INSERT INTO s SELECT id, pad FROM new RETURNING id
		\$\$;
		CREATE OR REPLACE FUNCTION some_rows(n int) RETURNS SETOF int LANGUAGE sql AS \$\$
		    SELECT id FROM s WHERE id % 200 = n - 1 FOR UPDATE SKIP LOCKED
		\$\$;
		SELECT dsqos.pause('s'), send($ballast_pages * 8, repeat('z', 960)) WHERE $ballast_pages > 0;
		SQL
	$node->command_ok(
		[   qw(pgbench --no-vacuum --client 6 --random-seed 3 --transactions),
			$ballast_pages ? 250 : 100,
			@files, 'postgres' ],
		"$name: the users' statements succeed");
	$node->safe_psql('postgres', "SELECT dsqos.resume('s'); SELECT dsqos.flush()");

	is($node->safe_psql('postgres', <<~'SQL'), '0|t', "$name: each row was processed or deleted");
		SELECT count(*) FILTER (WHERE fates <> 1), EXISTS (TABLE deleted)
		FROM (SELECT count(f.id) AS fates
		      FROM sent LEFT JOIN (TABLE seen UNION ALL TABLE deleted) f USING (id) GROUP BY id) r
		SQL
	is( stats_of($node, 's', 'arrived, processed, removed, backlog'),
		$node->safe_psql(
			'postgres',
			'SELECT (SELECT count(*) FROM sent), (SELECT count(*) FROM seen), count(*), 0 FROM deleted'
		),
		"$name: and counted once");
}

done_testing();
