# Failing rows that are large, or whose text is: kept, renamed, dumped, restored and retried.
use strict;
use warnings;

use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;
use Dsqos qw(start_node sql);

my $node = start_node('main');
my $NUMBERS = q{array_fill(1e131071, '{8500}')};

# Each is a type, a value, and a condition that its retried copy v must meet besides being equal.
my %CASES = (
	bytes => [ 'bytea', 'convert_to(repeat((SELECT string_agg(md5(i::text), $$$$) FROM generate_series(1, 4000) i), 470), $$SQL_ASCII$$)' ],
	document => [ 'jsonb', q{('[' || repeat('1e131071, ', 8499) || '-1.25e131070]')::jsonb} ],
	numbers => [ 'numeric[]', "$NUMBERS || '{NULL, NaN, -Infinity, 12345e-16383, 0e-16383, 1.50}'", 'scale(v[8506]) = 2' ],
	nested => [ 'box_of[]', "ARRAY[ROW('a \"b\"', $NUMBERS)::box_of, NULL]" ],
	ranges => [ 'nummultirange', q{(SELECT range_agg(numrange((2 * i || 'e131000')::numeric, (2 * i + 1 || 'e131000')::numeric)) FROM generate_series(1, 4500) i)} ],
	small => [
		'mixed',
		q{ROW('{"a": [1.0, 1e30, {}, [], null, true, "\n"], "b": {"c": -0.00}}', '"s"', '[2:3]={1.10,NULL}', '{(,1.0],[2,)}', 'empty')::mixed},
		'v::text = original::text'
	]);
my @names = sort keys %CASES;

sql(<<~'SQL');
	CREATE TYPE box_of AS (label text, gone int, numbers numeric[]);
	ALTER TYPE box_of DROP ATTRIBUTE gone;
	CREATE TYPE mixed AS (document jsonb, scalar jsonb, numbers numeric[], ranges nummultirange, range numrange);
	CREATE TABLE divisor AS SELECT 0 AS d;
	SQL

# Writing the largest letter outlasts batch_timeout, so its SQLSTATE may be that of a time-out.
for my $name (@names)
{
	my ($type, $value) = @{ $CASES{$name} };

	sql(<<~"SQL");
		SELECT dsqos.create_stream('$name', 'n int, old_name $type', batch_timeout => '200 ms');
		CREATE TABLE ${name}_out (n int, v $type);
		SELECT dsqos.create_action('${name}_copy',
		    'INSERT INTO ${name}_out SELECT n / (n - 1 + d), old_name FROM $name, divisor');
		INSERT INTO $name VALUES (1, $value), (2, NULL);
		SQL
	$node->psql('postgres', "SET statement_timeout = '90s'; SELECT dsqos.flush('$name')");
	is( sql(<<~"SQL"), '1|1', "$name: the row is a dead letter, and the next goes on");
		SELECT count(*), (SELECT count(*) FROM ${name}_out)
		FROM dsqos_dead_letters WHERE stream = '$name'::regclass
		SQL
	$node->psql('postgres', "SELECT dsqos.pause('$name'); ALTER TABLE $name RENAME old_name TO v");
}
unlike(slurp_file($node->logfile), qr/FATAL/, 'no worker was ended');
is( sql(q{SELECT max(octet_length(payload)) < 2e6 FROM dsqos_dead_letters WHERE stream <> 'bytes'::regclass}),
	't', 'numbers are not spelled out');

my $dump = $node->basedir . '/dump';

$node->command_ok([ 'pg_dump', '-Fc', '-Z0', '-f', $dump, 'postgres' ], 'dump');
sql('CREATE DATABASE restored');
$node->command_ok([ 'pg_restore', '--exit-on-error', '-d', 'restored', $dump ], 'restore');
sql('UPDATE divisor SET d = 1', 'restored');
for my $name (@names)
{
	my (undef, $value, $condition) = @{ $CASES{$name} };

	$condition //= 'true';
	is(sql(<<~"SQL", 'restored'), "1\nt", "$name: retry gives the value back");
		SELECT dsqos.retry('${name}_copy');
		SELECT v = original AND $condition FROM ${name}_out, (SELECT $value AS original) o WHERE n = 1;
		SQL
}

done_testing();
