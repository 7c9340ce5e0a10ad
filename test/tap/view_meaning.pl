# Views whose SELECT is easy to accept and then to keep as something slightly different.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node sql);
use Streams qw(create_costly);

my $node = start_node();
my %windows = (plain => '', timed => ", window_time => '1 h'", counted => ', window_rows => 100');

# The last line of a script's output, or its error.
sub outcome
{
	my ($script) = @_;
	my ($failed, $output, $error) = $node->psql('postgres', $script);

	return $failed ? $error : $output =~ s/.*\n//sr;
}

sql(<<~'SQL');
	SELECT dsqos.create_stream(name, 'id int, v int, at timestamptz')
	FROM unnest('{visits,ties,others,aging,numbers}'::text[]) name;
	CREATE TABLE users (id int PRIMARY KEY, name varchar(9), profile json);
	INSERT INTO users VALUES (1, 'old', '{"a": 1}');
	SQL

for my $name (sort keys %windows)
{
	for my $case ([ 'name', 'count(*)', 'new' ], [ 'profile', 'count(DISTINCT v)', '{"a": 2}' ])
	{
		my ($column, $count, $latest) = @$case;

		is(outcome(<<~"SQL"), "1|$latest|2", "$name: a group has one row, with the latest $column");
			UPDATE users SET name = 'old', profile = '{"a": 1}';
			SELECT dsqos.create_view('${name}_$column', 'SELECT u.id, u.$column, $count
			    FROM visits JOIN users u USING (id) GROUP BY u.id' $windows{$name});
			INSERT INTO visits VALUES (1, 2); SELECT dsqos.flush();
			UPDATE users SET name = 'new', profile = '{"a": 2}';
			INSERT INTO visits VALUES (1, 1); SELECT dsqos.flush();
			TABLE ${name}_$column;
			SQL
	}
	is(outcome(<<~"SQL"), '50', "$name: the newest of tied rows wins");
		SELECT dsqos.create_view('${name}_ties', 'SELECT DISTINCT ON (id) v FROM ties ORDER BY id, at' $windows{$name});
		INSERT INTO ties SELECT 1, generate_series(1, 50); SELECT dsqos.flush();
		TABLE ${name}_ties;
		SQL
}

is(outcome(<<~'SQL'), '3|6', 'the newest of tied pairs wins');
	SELECT dsqos.create_view('pairs', 'SELECT DISTINCT ON (id) t.v, o.v AS w FROM ties t JOIN others o USING (id)',
	                         window_time => '1 h');
	INSERT INTO ties SELECT 1, generate_series(1, 3);
	INSERT INTO others SELECT 1, generate_series(4, 6); SELECT dsqos.flush();
	TABLE pairs;
	SQL

my %aging = (
	'a select list' => 'SELECT at, now() - at AS age FROM aging',
	'an outer query' => 'SELECT at, current_timestamp - at AS age FROM (SELECT * FROM aging) q',
	'DISTINCT ON' => 'SELECT DISTINCT ON (id) at, now() - at AS age FROM aging ORDER BY id, at DESC',
	'a group' => 'SELECT max(at) AS at, now() - max(at) AS age FROM aging');
for my $place (sort keys %aging)
{
	is(outcome(<<~"SQL"), 't', "an age in $place is computed on reading");
		SELECT dsqos.create_view('"$place"', '$aging{$place}');
		INSERT INTO aging VALUES (1, 1, now()); SELECT dsqos.flush();
		SELECT bool_and(age = now() - at) FROM "$place";
		SQL
}
is(outcome(<<~'SQL'), 't', 'the time alone stamps a row');
	SELECT dsqos.create_view('stamped', 'SELECT id, now() AS seen FROM aging');
	INSERT INTO aging VALUES (1); SELECT dsqos.flush();
	SELECT seen < now() FROM stamped;
	SQL

sql(<<~'SQL');
	CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1';
	CREATE FUNCTION in_sql(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT twice($1)';
	CREATE FUNCTION in_plpgsql(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN twice($1); END';
	CREATE OPERATOR @# (rightarg = int, function = in_plpgsql);
	CREATE DOMAIN checked AS int CHECK (in_plpgsql(VALUE) > 0);
	SQL
for my $call ('in_sql(max(v))', 'in_plpgsql(max(v))', '@# max(v)', '(2 * max(v))::checked')
{
	is(outcome(<<~"SQL"), '8', "$call follows the view's search_path");
		SELECT dsqos.create_view('"$call"', 'SELECT $call AS result FROM numbers');
		INSERT INTO numbers VALUES (1, 4); SELECT dsqos.flush();
		SET search_path = pg_catalog;
		TABLE public."$call";
		SQL
}

create_costly($node);
is(outcome(<<~'SQL'), 't|t', 'shed rows count towards window_rows');
	SELECT dsqos.create_stream('flood', 'k int', deadline => '100 ms', max_loss => 0.75);
	SELECT dsqos.create_view('last_rows', 'SELECT k FROM flood', window_rows => 1000);
	SELECT dsqos.create_view('all_rows', 'SELECT k FROM flood WHERE costly(k) > 0');
	INSERT INTO flood SELECT generate_series(1, 100); SELECT dsqos.flush();
	INSERT INTO flood SELECT generate_series(101, 300); SELECT dsqos.flush();
	INSERT INTO flood SELECT generate_series(301, 4000); SELECT dsqos.flush();
	SELECT count(*) < 1000, array_agg(k ORDER BY k) = ARRAY(SELECT k FROM all_rows WHERE k > 3000 ORDER BY k)
	FROM last_rows;
	SQL
is(outcome(<<~'SQL'), '{20,30,40}', 'filtered rows do not');
	SELECT dsqos.create_stream('levels', 'v int', update_column => 'v', update_delta => 10);
	SELECT dsqos.create_view('last_levels', 'SELECT v FROM levels', window_rows => 3);
	INSERT INTO levels SELECT generate_series(0, 45); SELECT dsqos.flush();
	SELECT array_agg(v ORDER BY v) FROM last_levels;
	SQL

done_testing();
