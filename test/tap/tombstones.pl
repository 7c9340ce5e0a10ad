# A group with many distinct values expires in steps that no reader sees.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql differences session wait_for);
use Operator qw(wait_for_finding never_crashed);
use Streams qw(stored_in);

my $node = start_node('main', conf => 'autovacuum = off');

my $VALUES = 60_000;
my %selects = (
	by_key => 'SELECT site, day, sum(DISTINCT visitor) FROM %s GROUP BY site, day',
	by_touch => 'SELECT site, sum(DISTINCT visitor), count(*) AS n FROM %s GROUP BY site',
	by_latest => 'SELECT sum(DISTINCT visitor), max(day) AS day FROM %s');
my @views = sort keys %selects;
my @holders;

sql("SELECT dsqos.create_stream('visits_$_', 'site text, day timestamptz, visitor int')") for @views;
sql('CREATE TABLE later (site text, day timestamptz, visitor int)');
for my $view (@views)
{
	my $column = $view eq 'by_touch' ? '' : ", retain_column => 'day'";

	sql(<<~"SQL");
		SELECT dsqos.create_view('$view', '@{[ sprintf $selects{$view}, "visits_$view" ]}', retain => '10 days' $column);
		INSERT INTO visits_$view SELECT NULL, now() - interval '2 days', i FROM generate_series(1, $VALUES) i;
		SELECT dsqos.flush();
		SQL

	# The value that is deleted last is locked, which holds the removal half done.
	my $table = stored_in($view);
	my $argument = sql(
		"SELECT attname FROM pg_attribute WHERE attrelid = '$table'::regclass AND attname LIKE 'argument%'");
	my $holder = session($node);

	sql("SELECT dsqos.alter_query('$view', retain => '9 days')");
	$holder->query_safe(<<~"SQL");
		BEGIN;
		SELECT FROM $table WHERE part = 1 ORDER BY dsqos.value_hash($argument) DESC LIMIT 1 FOR UPDATE
		SQL
	push @holders, $holder;
}

# alter_query would wait for the holders, so the catalog is changed as a restore would change it.
sub set_retain
{
	my ($view, $retain) = @_;

	sql(<<~"SQL");
		UPDATE dsqos.query SET retain = '$retain' WHERE view = '$view'::regclass;
		SELECT dsqos.resume('visits_$view');
		SQL
	return;
}

sql("UPDATE @{[ stored_in('by_touch') ]} SET touched = touched - interval '2 days' WHERE part = 0");
set_retain($_, '1 day') for @views;
for my $view (@views)
{
	my $table = stored_in($view);

	wait_for($node, "SELECT count(*) BETWEEN 2 AND $VALUES / 2 FROM $table");
	is(sql(differences("TABLE $view", sprintf $selects{$view}, 'later')),
		0, "$view: a reader sees nothing of a group that is half removed");
}
like(
	wait_for_finding($node, 'upkeep'),
	qr/query public\.by_\w+ has been behind with removing old rows for \d+ s: .*lock/,
	'health() gives the cause of an expiry that cannot go on');

# Each batch of late rows makes the group expire again.
for my $view (qw(by_key by_latest))
{
	my $table = stored_in($view);
	my $day = $view eq 'by_key' ? sql("SELECT min(key_2) FROM $table") : '2000-01-01';

	sql("INSERT INTO visits_$view VALUES (NULL, '$day', $VALUES + $_); SELECT dsqos.flush('visits_$view')") for 1 .. 10;
	is( sql("SELECT count(*) FROM $table WHERE part = 3"),
		$view eq 'by_key' ? 1 : 2,
		"$view: late rows do not pile up tombstones");
	is(sql(differences("TABLE $view", sprintf $selects{$view}, 'later')), 0, "$view: and a reader sees none of them");
}

sql(<<~"SQL");
	INSERT INTO later SELECT NULL, date_trunc('hour', now()), visitor FROM (
	    SELECT i FROM generate_series(1, $VALUES) i ORDER BY dsqos.value_hash(i) DESC OFFSET 1 LIMIT 500) old (visitor);
	INSERT INTO later SELECT site, day, -visitor FROM later;
	SQL
for my $view (@views)
{
	sql("INSERT INTO visits_$view TABLE later; SELECT dsqos.flush('visits_$view')");
	is(sql(differences("TABLE $view", sprintf $selects{$view}, 'later')),
		0, "$view: a group that comes back counts its new values alone, old ones included");
}

my $dump = $node->basedir . '/half_removed.sql';
$node->command_ok([ 'pg_dump', '-f', $dump, $node->connstr('postgres') ], 'the dump is made');
sql('CREATE DATABASE restored');
$node->command_ok([ qw(psql -Xq -v ON_ERROR_STOP=1 -f), $dump, $node->connstr('restored') ], 'and restored');
$node->safe_psql('restored', 'SELECT dsqos.start()');
$_->quit for @holders;

for my $database (qw(postgres restored))
{
	for my $view (@views)
	{
		wait_for($node, "SELECT count(*) FROM @{[ stored_in($view) ]}", 1 + 1000, $database);
		is($node->safe_psql($database, differences("TABLE $view", sprintf $selects{$view}, 'later')),
			0, "$view in $database: the removal ends, and leaves the new values");
	}
}
wait_for($node, "SELECT ok FROM dsqos.health() WHERE name = 'upkeep'");

# Readers match a tombstone by the key's own equality, and leave the other groups alone.

sql(<<~'SQL');
	CREATE EXTENSION citext;
	CREATE TYPE mood AS ENUM ('low', 'high');
	CREATE TYPE pair AS (a int, b int);
	CREATE DOMAIN code AS varchar(5);
	CREATE ROLE analyst;
	GRANT USAGE ON SCHEMA dsqos TO analyst;
	GRANT CREATE ON SCHEMA public TO analyst;
	SET ROLE analyst;
	SELECT dsqos.create_stream('typed', 'c citext, m mood, p pair, d code, a int[], t text COLLATE "C", n int, at timestamptz');
	SELECT dsqos.create_view('of_types', 'SELECT c, m, p, d, a, t, sum(DISTINCT n), max(at) AS at FROM typed GROUP BY 1, 2, 3, 4, 5, 6',
	    retain => '10 days', retain_column => 'at');
	INSERT INTO typed SELECT 'Old', 'low', (1, NULL)::pair, 'x', '{1}', 't', i, now() - interval '2 days' FROM generate_series(1, 20000) i;
	INSERT INTO typed VALUES ('Old', 'low', (1, 2), 'x', '{1}', 't', 1, now());
	SELECT dsqos.flush();
	SQL
my $typed = stored_in('of_types');
sql(<<~"SQL");
	UPDATE $typed SET part = 3, key_1 = 'OLD' WHERE part = 0 AND (key_3).b IS NULL;
	SQL
is(sql('SET ROLE analyst; SELECT p, sum FROM of_types'), '(1,2)|1', 'a tombstone hides its own group alone');
is(sql(<<~"SQL"), '2|1', 'removing retain first deletes what is hidden');
	BEGIN;
	SET ROLE analyst;
	SELECT dsqos.alter_query('of_types', reset => '{retain}');
	RESET ROLE;
	SELECT count(*), (SELECT count(*) FROM of_types) FROM $typed;
	COMMIT
	SQL

never_crashed($node);
done_testing();
