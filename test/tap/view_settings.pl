# What a view computes on reading follows the settings of its creation, whoever reads it.
use strict;
use warnings;
use Test::More;
use Dsqos qw(start_node sql);

my $node = start_node('main');
my $creator = q{SET TimeZone = 'America/New_York'; SET DateStyle = 'SQL, DMY';
	SET IntervalStyle = iso_8601; SET search_path = own, public;};
my $reader = q{SET TimeZone = 'Asia/Tokyo'; SET DateStyle = 'ISO, MDY'; SET ROLE reader;};
my $days = 'FROM (SELECT k, max(at) AS last, count(*) AS n FROM src GROUP BY k) g';
my %selects = (
	formats => q{SELECT k, to_char(max(at), 'DD HH24') AS a, min(at)::text AS b, 'at ' || min(at) AS c,
		(max(at) - min(at))::text AS d, format('%s %s', 'x', max(at)) AS e, max(typed)::date AS f,
		jsonb_build_object('at', min(at)) AS g, to_json((k, min(at)))::text AS h,
		ARRAY[min(at)]::text[] AS i, xmlelement(name t, min(at))::text AS j FROM src GROUP BY k},
	times => q{SELECT date_trunc('day', min(at)) AS a, extract(hour FROM max(at)) AS b, max(at)::date AS c,
		min(at) + interval '1 day' AS d, min(at) + interval '1 h' AS e, max(at)::timestamp(0) AS f,
		localtimestamp(0) - (now() AT TIME ZONE 'UTC') < '0' AS g, localtime(2) IS NULL AS h,
		CASE min(at)::date WHEN '2030-03-09' THEN 1 END AS i FROM src},
	filtered => q{SELECT k FROM src GROUP BY k HAVING min(at) < date '2030-03-10' + 0
		OR max(at)::date IN (SELECT date '2030-03-11')},
	lazy => q{SELECT k, CASE WHEN k > 5 THEN (k || 'x')::date END AS never FROM src GROUP BY k},
	regrouped => "SELECT last::date AS day, to_char(last::date, 'Dy'), sum(n) $days GROUP BY 1",
	filled => "SELECT k, d, generate_series(d, d + '25 h', '1 day') AS e $days,
		generate_series(last - interval '2 days', last, '1 day') d",
	joined => q{SELECT d, n FROM (VALUES (timestamptz '2030-03-09'), ('2030-03-01')) days (d)
		FULL JOIN (SELECT at::date AS day, count(*) AS n FROM src GROUP BY 1) g ON day = d},
	ranked => 'SELECT k, rank() OVER (PARTITION BY at::date ORDER BY at) FROM src',
	own_function => q{SELECT label(suffix => max(typed) COLLATE "C", at => max(at)) FROM src});

sql(<<"SQL");
CREATE ROLE maker; CREATE ROLE heir; CREATE ROLE reader;
GRANT USAGE ON SCHEMA dsqos TO maker;
GRANT CREATE ON SCHEMA public TO maker, heir;
CREATE SCHEMA own;
GRANT USAGE ON SCHEMA own TO PUBLIC;
CREATE FUNCTION own.mark() RETURNS text RETURN '!';
CREATE FUNCTION own.label(at timestamptz, suffix text) RETURNS text STABLE LANGUAGE plpgsql
AS 'BEGIN RETURN at || mark() || pg_collation_for(suffix); END';
ALTER DEFAULT PRIVILEGES FOR ROLE maker REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE maker GRANT SELECT ON TABLES TO reader, heir;
SET ROLE maker;
SELECT dsqos.create_stream('src', 'k int, at timestamptz, typed text');
CREATE TABLE history AS VALUES (1, timestamptz '2030-03-10 02:00+00', '01/02/2030'),
    (1, '2030-03-10 20:00+00', '03/02/2030'), (2, '2030-03-11 03:00+00', '04/05/2030'),
    (3, '2030-03-12 01:00+00', NULL);
SQL

my @names = sort keys %selects;
sql(join '', "SET ROLE maker; $creator", map { <<"SQL" } @names);
SELECT dsqos.create_view('public.$_', \$q\$$selects{$_}\$q\$);
CREATE TABLE public.expected_$_ AS WITH src (k, at, typed) AS (TABLE history) $selects{$_};
SQL
sql('INSERT INTO src TABLE history; SELECT dsqos.flush()');

sub check
{
	my ($when, $database) = @_;
	my $rows = sub {
		my ($prefix) = @_;
		return sql(join('', $reader, map { "SELECT '$_', r::text FROM $prefix$_ r ORDER BY 2;" } @names),
			$database);
	};

	is($rows->(''), $rows->('expected_'), "another session reads the creator's results $when");
	return;
}

sub columns
{
	my ($prefix) = @_;
	return sql(join '', map { "SELECT attname, atttypid, atttypmod, attcollation FROM pg_attribute
		WHERE attrelid = '$prefix$_'::regclass AND attnum > 0 ORDER BY attnum;" } @names);
}

my $functions = q{SELECT count(*) FROM pg_proc WHERE pronamespace = 'dsqos_store'::regnamespace};
my $made = sql($functions);

check('at first');
is(columns(''), columns('expected_'), 'the columns are those of the SELECT');
like(sql('SET enable_seqscan = off; EXPLAIN SELECT * FROM formats WHERE k = 1'),
	qr/Index Cond/, 'a key is still looked up by index');

sql(join '', q{SET TimeZone = 'UTC';}, map { "SELECT dsqos.alter_query('$_', owner => 'heir');" } @names);
check('after alter_query');
is(sql("$functions AND proowner = 'heir'::regrole"), $made, 'which hands over all, and adds none');

my $dump = $node->basedir . '/dump';
sql('CREATE DATABASE restored');
$node->command_ok([ qw(pg_dump -Fc -f), $dump, 'postgres' ], 'dump');
$node->command_ok([ qw(pg_restore -d restored), $dump ], 'restore');
check('after a restore', 'restored');
$node->command_ok([ qw(pg_restore --clean --if-exists -d restored), $dump ], 'restore with --clean');
check('after a second restore', 'restored');

sql(q{DROP VIEW formats; SELECT dsqos.drop_query('times'); DROP FUNCTION own.label CASCADE;
	DROP TABLE src CASCADE}, 'restored');
is(sql($functions, 'restored'), 0, 'no way of dropping a view leaves a function behind');
sql('DROP OWNED BY heir');
is(sql($functions), 0, 'nor does DROP OWNED');

done_testing();
