# A view's indexes are used by the planner, give what plain SQL gives, and outlast changes.
use strict;
use warnings;

use Test::More;
use PostgreSQL::Test::Utils qw(run_log);
use Dsqos qw(start_node sql differences session);
use Operator qw(error_of);

my $node = start_node('main', conf => "dsqos.admission = off\n");
my @types = qw(int2 int4 int8 numeric float4 float8 interval);
my @aggregates = ('n', map { ("sum_$_", "avg_$_", "min_$_", "max_$_") } @types);
my $select = 'SELECT k, count(*) AS n, '
  . join(', ', map { "sum(x_$_) AS sum_$_, avg(x_$_) AS avg_$_, min(x_$_) AS min_$_, max(x_$_) AS max_$_" } @types)
  . ' FROM s GROUP BY k';
my $columns = join ', ', 'k int, t text', map { "x_$_ $_" } @types;

sql(<<~"SQL");
	SET client_min_messages = error;
	CREATE ROLE heir; CREATE ROLE reader;
	GRANT USAGE ON SCHEMA dsqos TO heir, reader;
	SELECT dsqos.create_stream('s', '$columns', logged => true);
	GRANT SELECT ON s TO heir;
	CREATE TABLE plain (LIKE s);
	SELECT dsqos.create_view('wide', '$select');
	SELECT dsqos.create_view('board', 'SELECT k, sum(x_int8) AS total FROM s GROUP BY k');
	SELECT dsqos.create_view('kept', 'SELECT k, t FROM s');
	SELECT dsqos.create_view('latest', 'SELECT DISTINCT ON (k) k, x_int4 FROM s ORDER BY k, x_int4');
	SELECT dsqos.create_view('ten', 'SELECT k, avg(x_numeric) AS mean FROM s GROUP BY k ORDER BY 2 DESC LIMIT 10');
	SELECT dsqos.create_view('parts', 'SELECT * FROM (SELECT k, count(*) AS n FROM s GROUP BY k) AS a
	    JOIN (SELECT k, sum(x_int8) AS total FROM s WHERE x_int4 > 9 GROUP BY k) AS b USING (k)');
	GRANT SELECT ON board TO reader;
	SQL

# Small whole numbers, so that sums of floats are exact.
sub send_rows
{
	my ($seed, $database) = @_;

	sql(<<~"SQL", $database);
		SELECT setseed($seed / 100.0);
		WITH new AS (
		    INSERT INTO plain SELECT k, 't' || x, x, x, x, x, x, x, x * interval '1 s'
		    FROM (SELECT floor(random() * 2000) AS k, nullif(floor(random() * 500), 7) AS x
		          FROM generate_series(1, 3000)) AS drawn RETURNING *)
		INSERT INTO s TABLE new;
		SELECT dsqos.flush()
		SQL
	return;
}

sub uses
{
	my ($index, $query, $database) = @_;

	return like(sql("EXPLAIN $query", $database), qr/Index .*_index_$index\b/, "$index serves $query");
}

sub check_board
{
	my ($when, $view, $column, $database) = @_;
	my $top = "SELECT $column FROM $view ORDER BY $column DESC NULLS LAST LIMIT 10";

	uses('by_total', $top, $database);
	return is(sql($top, $database),
		sql('SELECT sum(x_int8) FROM plain GROUP BY k ORDER BY 1 DESC NULLS LAST LIMIT 10', $database),
		"the top ten is right $when");
}

send_rows(1);
sql(join ';', map { "SELECT dsqos.create_index('by_$_', 'wide', '$_')" } @aggregates[ 0 .. 14 ]);
sql(join ';', map { "SELECT dsqos.create_index('by_$_', 'wide', '$_ DESC')" } @aggregates[ 15 .. $#aggregates ]);
sql(<<~'SQL');
	SELECT dsqos.create_index('by_total', 'board', 'total DESC NULLS LAST');
	SELECT dsqos.create_index('by_text', 'kept', 't, k DESC');
	SELECT dsqos.create_index('by_part', 'parts', 'total');
	SELECT dsqos.create_index('by_least', 'latest', 'x_int4');
	SELECT dsqos.create_index('by_mean', 'ten', 'mean DESC')
	SQL
send_rows(2);
sql('ANALYZE');

my $plain = $select =~ s/FROM s/FROM plain/r;
for my $column (@aggregates)
{
	uses("by_$column", "SELECT * FROM wide ORDER BY $column LIMIT 10");
	is( sql(
			differences(map { "SELECT $column FROM $_ ORDER BY $column LIMIT 50" } 'wide', "($plain) AS p")
		),
		0,
		"the least of $column are right");
}
uses('by_avg_int8', 'SELECT * FROM wide WHERE avg_int8 > 495');
uses('by_text', q{SELECT * FROM kept WHERE t = 't5'});
uses('by_least', 'SELECT * FROM latest WHERE x_int4 = 5');
uses('by_part', 'SELECT * FROM parts WHERE total = 500');
uses('by_mean', 'SELECT * FROM ten');
check_board('at first', 'board', 'total');
is(sql('SET ROLE reader; SELECT count(*) FROM (SELECT * FROM board ORDER BY total DESC NULLS LAST LIMIT 3) AS t'),
	3, 'a reader needs no more rights');
sql(q{SELECT dsqos.drop_query('wide')});

# Refusals.
sql(<<~'SQL');
	SET client_min_messages = error;
	SELECT dsqos.create_view('sliding', 'SELECT k, count(*) AS n FROM s GROUP BY k', window_time => '1 h');
	SELECT dsqos.create_view('odd', $$SELECT k, count(*) + 1 AS more, stddev(x_int4) FROM s GROUP BY k$$);
	SELECT dsqos.create_view('uniques', 'SELECT k, sum(DISTINCT x_int4) AS n FROM s GROUP BY k');
	SELECT dsqos.create_view('documents', 'SELECT to_json(k) AS j FROM s');
	SQL
for my $case (
	[ q{'i', 'sliding', 'n'}, qr/0A000.*view slides.*Index its keys/s ],
	[ q{'i', 'uniques', 'n'}, qr/0A000.*DISTINCT aggregate.*Index its keys/s ],
	[ q{'i', 'odd', 'more'}, qr/column "more" of view "odd".*computed when the view is read/s ],
	[ q{'i', 'odd', 'stddev'}, qr/aggregate is finished when/ ],
	[ q{'i', 'parts', 'n, total'}, qr/stored apart/ ],
	[ q{'i', 'ten', 'k'}, qr/LIMIT applies before/ ],
	[ q{'i', 'documents', 'j'}, qr/Type json has no order/ ],
	[ q{'i', 'board', 'nothing'}, qr/42703/ ],
	[ q{'i', 'plain', 'k'}, qr/42809/ ],
	[ q{'by_total', 'kept', 'k'}, qr/42710/ ],
	[ q{repeat('i', 41), 'kept', 'k'}, qr/42622/ ],
	map { [ "'i', 'board', '$_'", qr/42601.*HINT:  List the view's columns/s ] }
	('', 'k + 1', '1', 'k LIMIT 1', 'k; DROP TABLE plain', 'k) --', 'board.k', 'k USING <'))
{
	like(error_of($node, "SELECT dsqos.create_index($case->[0])"), $case->[1], "refused: $case->[0]");
}
is(error_of($node, "SELECT dsqos.create_index('${_}_key', '$_', 'k')"), 'no error', "the keys of $_ can be indexed")
  for qw(sliding uniques);
like(error_of($node, "SET ROLE reader; SELECT dsqos.$_"), qr/42501.*must be owner/, "a reader cannot $_")
  for q{create_index('i', 'board', 'k')}, q{drop_index('by_total')};
like(error_of($node, q{SELECT dsqos.drop_index('i')}), qr/42704/, 'an unknown index cannot be dropped');

my $quoted = q{"A ""b""; c'"};
sql(qq{SELECT dsqos.create_index(\$\$$quoted\$\$, 'board', '"k"')});
like(sql(q{SELECT dsqos.explain('board')}), qr/Index \Q$quoted\E on k$/m, 'any name will do');
sql(qq{SELECT dsqos.drop_index(\$\$public.$quoted\$\$)});

sql(q{BEGIN; SELECT dsqos.drop_index('by_total'); SELECT dsqos.create_index('i', 'board', 'k'); ROLLBACK});
is(sql(q{SELECT * FROM dsqos.explain('board') AS line WHERE line ~ 'Index'}),
	'  Index by_total on total DESC NULLS LAST', 'a rollback undoes both');

# Rows arrive, and the worker wants them, while indexes come and go.
my $other = session($node);
for my $round (1 .. 6)
{
	$other->query_safe('BEGIN; SELECT count(*) FROM board');
	$other->query_safe($round % 2 ? q{SELECT dsqos.create_index('i', 'board', 'total')} : q{SELECT dsqos.drop_index('i')});
	sql('WITH new AS (INSERT INTO plain SELECT * FROM plain LIMIT 500 RETURNING *) INSERT INTO s TABLE new');
	$other->query_safe('COMMIT');
}
$other->quit;
sql('SELECT dsqos.flush()');
check_board('after changes under load', 'board', 'total');

# Changes of definition.
sql(q{SELECT dsqos.alter_query('board', 'SELECT count(*) AS n, k, sum(x_int8) AS points FROM s GROUP BY k')});
check_board('when its column moves and is renamed', 'board', 'points');
sql(<<~'SQL');
	ALTER VIEW board RENAME points TO score;
	ALTER VIEW board RENAME TO scores;
	ALTER VIEW scores OWNER TO heir;
	SET ROLE heir;
	SELECT dsqos.alter_query('scores', results => 'reset');
	RESET ROLE;
	TRUNCATE plain
	SQL
send_rows(3);
check_board('after renames, a new owner and a reset', 'scores', 'score');

sql(q{SELECT dsqos.alter_query('parts', results => 'reset')});
like(sql(q{SELECT dsqos.explain('parts')}), qr/Index by_part on total/, 'so does one on a second part');

my $dump = $node->basedir . '/dump.sql';
ok(run_log([ 'pg_dump', '-f', $dump, $node->connstr('postgres') ]), 'dumped');
sql('CREATE DATABASE restored');
ok(run_log([ 'psql', '-Xq', '-vON_ERROR_STOP=1', '-f', $dump, $node->connstr('restored') ]), 'restored');
send_rows(4, 'restored');
sql(q{SELECT dsqos.alter_query('scores', retain => '1 day')}, 'restored');
check_board('after a restore', 'scores', 'score', 'restored');
sql('DROP DATABASE restored WITH (FORCE)');

my (undef, undef, $warning) = $node->psql('postgres',
	q{SELECT dsqos.alter_query('scores', 'SELECT k, count(*) FROM s GROUP BY k', results => 'reset')});
like($warning, qr/WARNING:  index "by_total" of view "scores" is dropped.*"score"/s, 'an index goes with its column');

# A value that no btree can hold.
my $long = q{(SELECT string_agg(md5(i::text), '') FROM generate_series(1, 500) AS i)};
sql("INSERT INTO s (k, t) VALUES (-1, 'short'), (-2, $long), (-3, 'short'); SELECT dsqos.flush()");
is(sql('SELECT k FROM kept WHERE k < 0 ORDER BY k'), "-3\n-1", 'a long value holds up no other row');
is(sql('SELECT count(*) FROM latest WHERE k < 0'), 3, 'nor any other view');
sql(q{SELECT dsqos.drop_index('by_text'); SELECT dsqos.retry('kept')});
is(sql("SELECT k FROM kept WHERE t = $long"), -2, 'and is kept until it can be retried');
like(error_of($node, q{SELECT dsqos.create_index('by_text', 'kept', 't')}),
	qr/54000: view "kept" holds a value that is too long/, 'one that is stored already refuses the index');

done_testing();
