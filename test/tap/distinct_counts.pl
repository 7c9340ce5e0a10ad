# Distinct counts that are kept in their groups' rows equal plain SQL's, whatever befalls the view.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql differences session wait_for);
use Operator qw(never_crashed);
use Streams qw(stored_in);

my $node = start_node('main', conf => "autovacuum = off\nclient_min_messages = error");
my $seed = $ENV{SEED} // 16;
my $draws = 0;

note "seed $seed";
sql(<<~'SQL');
	CREATE EXTENSION citext;
	CREATE TYPE mood AS ENUM ('low', 'level', 'high');
	CREATE DOMAIN small AS smallint NOT NULL;
	SQL
my $blind = sql(q{SELECT count(*) > 0 AND getdatabaseencoding() = 'UTF8' FROM pg_collation WHERE collprovider = 'i'}) eq 't';
sql($blind
	? q{CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false)}
	: 'CREATE COLLATION blind FROM "C"');

my $COLUMNS = 'k int, band int, visitor int, f float8, n numeric, t text, long text, m mood, d small, day date, u uuid';
my $BY_BAND = join ', ', map { "count(DISTINCT visitor) FILTER (WHERE band = $_) AS band_$_" } 0 .. 2;
my %selects = (
	bands => "SELECT k, count(*) AS n, count(DISTINCT visitor) AS visitors, $BY_BAND FROM %s GROUP BY k",
	types => 'SELECT k, '
	  . join(', ', map { "count(DISTINCT $_) AS c" . $draws++ } qw(f n t t::citext long m d day u ARRAY[f]), 't COLLATE blind')
	  . ' FROM %s GROUP BY k',
	whole => "SELECT $BY_BAND, avg(band) FROM %s",
	guarded => 'SELECT k, count(DISTINCT 6 / band) FILTER (WHERE band <> 0) FROM %s GROUP BY k',
	spelled => 'SELECT k::numeric / 2 AS half, k, count(DISTINCT visitor), min(n) FROM %s GROUP BY 1, 2',
	mixed => 'SELECT k, count(DISTINCT visitor) AS visitors, sum(DISTINCT band), count(DISTINCT (band, m)) AS pairs,'
	  . ' percentile_disc(0.5) WITHIN GROUP (ORDER BY d) FROM %s GROUP BY k',
	wide => 'SELECT k, '
	  . join(', ',
		(map { "count(DISTINCT d) FILTER (WHERE d > $_) AS f$_" } 1 .. 65),
		map { "count(DISTINCT d / $_) AS a$_" } 1 .. 17)
	  . ' FROM %s WHERE k = 1 GROUP BY k');

sub random_rows
{
	my ($count) = @_;
	my $pick = sub { '(ARRAY[' . join(', ', @_) . '])[1 + floor(random() * ' . (@_ + 1) . ')]' };

	return <<~"SQL";
		SELECT setseed(@{[ ($seed * 1000 + $draws++) % 99991 / 99991 ]});
		CREATE TEMP TABLE fresh AS
		SELECT nullif(floor(random() ^ 2 * 12), 5)::int AS k, @{[ $pick->(0 .. 2) ]} AS band,
		       nullif(floor(random() ^ 2 * 300) - 20, 3)::int AS visitor,
		       @{[ $pick->(map { "'$_'::float8" } qw(0 -0 NaN -NaN Infinity 1.5)) ]} AS f,
		       @{[ $pick->(qw(1.0 1.00 2 0 0.0), q{'NaN'}) ]} AS n,
		       @{[ $pick->(map { "'$_'" } qw(a A b B ab), '', 'a ') ]} AS t,
		       CASE WHEN random() < 0.03 THEN (SELECT string_agg(md5(j::text), '') FROM generate_series(i % 3, 300) j) END AS long,
		       @{[ $pick->(map { "'$_'::mood" } qw(low level high)) ]} AS m, floor(random() * 80)::small AS d,
		       date '1999-12-20' + floor(random() * 30)::int AS day, md5(floor(random() * 50)::text)::uuid AS u
		FROM generate_series(1, $count) i;
		SQL
}

sub feed
{
	my ($count, $database) = @_;

	sql(random_rows($count) . 'INSERT INTO plain TABLE fresh; INSERT INTO s TABLE fresh; SELECT dsqos.flush()', $database);
	return;
}

sub check
{
	my ($when, $database) = @_;
	my @views = sort keys %selects;
	my @wrong = split /\n/, sql(join(';', map { differences("TABLE $_", sprintf $selects{$_}, 'plain') } @views), $database);

	is_deeply({ map { $views[$_] => $wrong[$_] } 0 .. $#views }, { map { $_ => 0 } @views }, $when);
	return;
}

# The tables of a view's values.
sub sets_of
{
	my ($view) = @_;
	my $prefix = stored_in($view, '') =~ s/.*\.//r;

	return split /\n/, sql(<<~"SQL");
		SELECT oid::regclass FROM pg_class
		WHERE relkind = 'r' AND starts_with(relname, '$prefix') AND relname ~ 'values' ORDER BY relname
		SQL
}

sub values_in
{
	my ($view) = @_;

	return 'SELECT ' . join ' + ', map { "(SELECT count(value) FROM $_)" } sets_of($view);
}

sql(join ';', "CREATE TABLE plain ($COLUMNS)", "SELECT dsqos.create_stream('s', '$COLUMNS')",
	map { "SELECT dsqos.create_view('$_', \$\$@{[ sprintf $selects{$_}, 's' ]}\$\$)" } sort keys %selects);
sql(<<~'SQL');
	SELECT dsqos.create_index('most', 'bands', 'visitors DESC');
	CREATE TABLE moves (k int, visitors bigint, kind text);
	SELECT dsqos.create_change_stream('band_changes', 'bands');
	SELECT dsqos.create_action('note', 'INSERT INTO moves SELECT k, visitors - coalesce((dsqos_previous).visitors, 0), dsqos_change FROM band_changes');
	SQL
check('empty views');
feed($_) for 1, 7, 400, 30, 1500;
check('after batches of several sizes');
is(sql(values_in('bands')), sql('SELECT count(DISTINCT (k, visitor)) FROM plain WHERE visitor IS NOT NULL'),
	'a value is stored once for all of its counts');
is(sql('SELECT dsqos.flush();' . differences('SELECT k, sum(visitors) FROM moves GROUP BY k', 'SELECT k, visitors FROM bands')),
	0, "a change stream's steps add up to the counts");
like(sql('SET enable_seqscan = off; EXPLAIN SELECT * FROM bands ORDER BY visitors DESC LIMIT 1'),
	qr/index_most/, 'an index serves a distinct count');

sql(random_rows(300) . <<~'SQL');
	UPDATE fresh SET k = k + 6, visitor = visitor + 100;
	BEGIN;
	SELECT dsqos.backfill('bands', 'TABLE fresh');
	ROLLBACK;
	INSERT INTO plain TABLE fresh; INSERT INTO s TABLE fresh; SELECT dsqos.flush()
	SQL
check('values that were rolled back count when they come again');

sql('DELETE FROM plain WHERE k IN (0, 1) OR k IS NULL;'
	  . join ';', map { "DELETE FROM $_ WHERE k IN (0, 1) OR k IS NULL" } grep { $_ ne 'whole' } keys %selects);
sql(q{DELETE FROM whole; SELECT dsqos.backfill('whole', 'TABLE plain')});
check('after DELETE');
is(sql(values_in('guarded')), sql('SELECT sum(count) FROM guarded'), "which takes the groups' values");
feed(500);
check('deleted groups start afresh');

is(sql(q{SELECT bool_and(complete) FROM dsqos.erase('s', 'visitor', '-20') WHERE place LIKE 'view%'}),
	't', 'erasing a value is complete');
sql('UPDATE plain SET visitor = NULL WHERE visitor = -20');
check('and lowers each count that had it');
feed(500);
check('an erased value counts when it comes again');

$node->stop('immediate');
$node->start;
sql('SELECT dsqos.start()');
feed(200);
check('after a crash');

# Sets, counts and parts trade places, and what is added covers later rows only.
{
	my $alter = sub { sql("SELECT dsqos.alter_query('moving', \$\$@{[ sprintf $_[0], ('s') x $_[1] ]}\$\$)") };
	my $low = 'count(DISTINCT visitor) FILTER (WHERE band = 0)';
	my $other = 'SELECT k, count(DISTINCT u) AS us FROM %s GROUP BY k';

	sql(<<~"SQL");
		SELECT dsqos.create_view('moving', 'SELECT k, count(DISTINCT visitor) AS a, $low AS b, count(DISTINCT t) AS c FROM s GROUP BY k');
		SELECT dsqos.backfill('moving', 'TABLE plain');
		CREATE TABLE earlier AS TABLE plain;
		CREATE VIEW aged AS SELECT *, false AS late FROM earlier UNION ALL SELECT *, true FROM (TABLE plain EXCEPT ALL TABLE earlier) r
		SQL

	my $grown = "SELECT k, count(DISTINCT t) AS c, count(DISTINCT visitor) FILTER (WHERE band = 1 AND LATE) AS e, $low AS b,"
	  . ' count(DISTINCT day) FILTER (WHERE LATE) AS f, sum(DISTINCT band) FILTER (WHERE LATE) AS g, count(DISTINCT visitor) AS a'
	  . ' FROM %s GROUP BY k';
	my $both = "SELECT x.*, us FROM ($other) o RIGHT JOIN ($grown) x USING (k)";

	$alter->($grown =~ s/LATE/true/gr, 1);
	$alter->($both =~ s/LATE/true/gr, 2);
	feed($_) for 300, 300;
	is(sql(differences('TABLE moving', sprintf $both, 'aged WHERE late', 'aged')), 0, 'alter_query keeps the values');
	sql(q{SELECT dsqos.alter_query('moving', 'SELECT count(DISTINCT m) FROM s', results => 'reset')});
	is(scalar(my @sets = sets_of('moving')), 1, 'and a reset drops their tables');
}

sql(<<~'SQL');
	SELECT dsqos.create_stream('odd', 'k int, v int, f float8, who name, m mood');
	SELECT dsqos.create_view('zeros', 'SELECT k, count(DISTINCT f) FROM odd GROUP BY k');
	SELECT dsqos.create_view('names', 'SELECT count(DISTINCT who COLLATE blind) AS a, count(DISTINCT ARRAY[who] COLLATE blind) AS b FROM odd');
	SELECT dsqos.create_view('moods', 'SELECT count(DISTINCT ARRAY[m]) FROM odd');
	SELECT dsqos.create_view('aliased', 'SELECT count(DISTINCT x) AS a FROM (SELECT v AS x, v AS y FROM odd) r');
	CREATE TABLE odd_rows (LIKE odd);
	INSERT INTO odd_rows VALUES (1, 1, 1, 'ann', 'low'), (2, 2, 0, 'Ann', 'low'), (2, 3, '-0', 'bo', 'high');
	INSERT INTO odd SELECT * FROM odd_rows WHERE k = 1; SELECT dsqos.flush();
	INSERT INTO odd SELECT * FROM odd_rows WHERE k = 2; SELECT dsqos.flush();
	SQL
is(sql(differences('TABLE zeros', 'SELECT k, count(DISTINCT f) FROM odd_rows GROUP BY k')),
	0, "a new group's two zeros are one value, although their hash is that of null");
is(sql('TABLE names'), sql('SELECT count(DISTINCT who COLLATE blind), count(DISTINCT ARRAY[who] COLLATE blind) FROM odd_rows'),
	'names are compared by their collation');
is(sql('TABLE moods') . '|' . (() = sets_of('moods')), '2|0', 'a type that might have lacked a hash function has no set');
like(
	(   $node->psql('postgres', <<~'SQL'))[2],
		SELECT dsqos.alter_query('aliased',
		    'SELECT count(DISTINCT y) FILTER (WHERE y > 1) AS b, count(DISTINCT x) AS a FROM (SELECT v AS x, v AS y FROM odd) r')
		SQL
	qr/would lose its values/, 'a count is not parted from its set');

# every_other() is true at every other call, so a second call for one row would show.
sql(<<~'SQL');
	CREATE SEQUENCE alone; CREATE SEQUENCE shared;
	CREATE FUNCTION every_other(calls regclass) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN nextval(calls) % 2 = 0; END';
	CREATE FUNCTION nonzero(v int) RETURNS bool LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN v <> 0; END';
	SELECT dsqos.create_stream('fickle', 'v int');
	SELECT dsqos.create_view('halves', $$
	    SELECT count(DISTINCT v + 1) FILTER (WHERE every_other('alone')) AS a, count(DISTINCT v) FILTER (WHERE every_other('shared')) AS b,
	           count(DISTINCT v) FILTER (WHERE v < 0) AS c, count(DISTINCT 1000 / v) FILTER (WHERE nonzero(v)) AS d
	    FROM fickle$$);
	INSERT INTO fickle SELECT generate_series(0, 49); SELECT dsqos.flush();
	ALTER FUNCTION nonzero VOLATILE;
	INSERT INTO fickle SELECT generate_series(-49, 0); SELECT dsqos.flush();
	SQL
is(sql('SELECT a, b, c, d FROM halves'), sql('SELECT 50, 50, 49, count(DISTINCT 1000 / v) FROM generate_series(-49, 49) v WHERE v <> 0'),
	'a volatile FILTER is asked once, and a function may become volatile');

# The second row yields values of 40 and 80 MB, and the room for them doubles.
sql(<<~'SQL');
	SELECT dsqos.create_stream('bulky', 'kb int', batch_timeout => '1 min');
	SELECT dsqos.create_view('bulk', $$SELECT count(DISTINCT repeat(repeat('x', 1000), i * kb)) FROM bulky, generate_series(1, 2) i$$);
	INSERT INTO bulky VALUES (1), (40000);
	SELECT dsqos.flush();
	SQL
like(sql(q{SELECT (TABLE bulk), message FROM dsqos_dead_letters WHERE query = 'bulk'}),
	qr/^2\|too many values for count\(DISTINCT\)/, "a batch's values take bounded memory");

# A row that fails rolls its batch back, after other groups have stored their values.
sql(<<~'SQL');
	SELECT dsqos.create_stream('risky', 'k int, v int, span interval');
	SELECT dsqos.create_view('spans', 'SELECT k, count(DISTINCT v), sum(span) FROM risky GROUP BY k');
	INSERT INTO risky SELECT k, 0, '2000000000 days' FROM generate_series(1, 20) k;
	SELECT dsqos.flush();
	INSERT INTO risky SELECT i % 40, i, CASE i WHEN 407 THEN interval '2000000000 days' END FROM generate_series(1, 800) i;
	SELECT dsqos.flush();
	SQL
is(sql('SELECT sum(count) FROM spans'), 20 + 799, 'only the failing row is left out');

# More values than go at once, in one batch's state too.
my $VALUES = 60_000;
my $TIMED = 'SELECT date_trunc(\'hour\', at) AS hour, count(DISTINCT v) AS vs, count(DISTINCT v::text) FILTER (WHERE v %% 50 = 0) AS texts FROM %s GROUP BY 1';
sql(<<~"SQL");
	SELECT dsqos.create_stream('timed', 'at timestamptz, n int', event_time => 'at', grace => '1 s');
	SELECT dsqos.create_view('hours', \$\$@{[ sprintf $TIMED, 'timed, generate_series(1, n) v, generate_series(1, 2)' ]}\$\$,
	    close_column => 'hour', close_after => '1 h');
	INSERT INTO timed VALUES ('2020-01-01 10:00Z', $VALUES), ('2020-01-01 15:00Z', 100);
	SELECT dsqos.flush();
	SQL
wait_for($node, values_in('hours'), 102);
is(sql('SELECT vs, texts FROM hours ORDER BY hour'), "$VALUES|@{[ $VALUES / 50 ]}\n100|2",
	"closing frees a group's values, and keeps its counts");

sql(<<~"SQL");
	SELECT dsqos.create_stream('visits', 'site int, at timestamptz, v int');
	SELECT dsqos.create_view('recent', 'SELECT site, count(DISTINCT v), max(at) AS at FROM visits GROUP BY site',
	    retain => '10 days', retain_column => 'at');
	SELECT dsqos.create_view('recent_mixed', 'SELECT site, count(DISTINCT v), sum(DISTINCT v % 3), max(at) AS at FROM visits GROUP BY site',
	    retain => '10 days', retain_column => 'at');
	INSERT INTO visits SELECT CASE WHEN v > 10 THEN 1 ELSE 2 END, now() - interval '2 days', v FROM generate_series(1, 20000) v;
	SELECT dsqos.flush();
	INSERT INTO visits SELECT CASE WHEN v > 10 THEN 3 ELSE 4 END, now() - interval '20 days', v FROM generate_series(1, 1000) v;
	SELECT dsqos.flush();
	INSERT INTO visits VALUES (5, now() - interval '20 days', 1);
	SELECT dsqos.flush();
	SQL
is(sql(values_in('recent')), 20_000, 'a group that comes too late stores no values');
wait_for($node, values_in('recent_mixed'), 20_000);
is(sql('SELECT site, count FROM recent_mixed ORDER BY 1; SELECT sum(errors) FROM dsqos_stats_queries WHERE name ~ \'^recent\''),
	"1|19990\n2|10\n0", 'and beside another DISTINCT aggregate, it leaves none');

# A locked value holds the removal half done.  alter_query would wait for it.
my $holder = session($node);
$holder->query_safe("BEGIN; SELECT FROM @{[ sets_of('recent') ]} WHERE value = 20000 FOR UPDATE");
sql(q{UPDATE dsqos.query SET retain = '1 day' WHERE view = 'recent'::regclass; SELECT dsqos.resume('visits')});
wait_for($node, values_in('recent') . ' < 15000');
is(sql('SELECT count(*) FROM recent WHERE site = 1'), 0, 'an expired group is gone before its values are');
sql(q{INSERT INTO visits SELECT 1, now(), v FROM generate_series(19901, 20000) v; SELECT dsqos.flush('visits')});
is(sql('SELECT count FROM recent WHERE site = 1'), 100, 'and starts afresh meanwhile');

my $dump = $node->basedir . '/dump';
$node->command_ok([ qw(pg_dump -Fc -f), $dump, $node->connstr('postgres') ], 'the dump is made');
$holder->quit;
sql('CREATE DATABASE restored');
$node->command_ok([ qw(pg_restore -j 2 -d), $node->connstr('restored'), $dump ], 'and restored');
sql('SELECT dsqos.start()', 'restored');
for my $database (qw(postgres restored))
{
	wait_for($node, values_in('recent'), 100, $database);
	is(sql('SELECT site, count FROM recent', $database), '1|100', "$database: the removal leaves the new values");
}
feed(600, 'restored');
check('restored values are still known', 'restored');

like(
	($node->psql('postgres', q{SELECT dsqos.gather_value('\x01020304', 1, 1)}))[2],
	qr/only be called as part of an aggregate/,
	'a made-up state is refused');

never_crashed($node);
done_testing();
