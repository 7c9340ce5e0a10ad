# Sliding views and retain: rows leave on time, with nothing arriving, and then all is quiet.
use strict;
use warnings;
use Test::More;
use Dsqos qw(start_node sql wait_for);

my $node = start_node('main', conf => 'autovacuum = off');

sub stored_rows
{
	my ($view) = @_;
	my $id = sql("SELECT id FROM dsqos.query WHERE view = '$view'::regclass");
	return "SELECT count(*) FROM dsqos_store.query_${id}_results";
}

sql(<<'SQL');
SELECT dsqos.create_stream('s', 'k int, at timestamptz');
SELECT dsqos.create_view('sliding_rows', 'SELECT k FROM s', window_time => '2 s');
SELECT dsqos.create_view('sliding_sum', 'SELECT count(*), avg(k), count(DISTINCT k) AS kinds FROM s',
                         window_time => '2 s');
SELECT dsqos.create_view('sliding_keys', 'SELECT DISTINCT k FROM s', window_time => '2 s');
SELECT dsqos.create_view('untouched', 'SELECT k, count(DISTINCT at) FROM s GROUP BY k',
                         retain => '2 s');
SELECT dsqos.create_view('untouched_rows', 'SELECT k FROM s', retain => '2 s');
SELECT dsqos.create_view('last_three', 'SELECT k, dsqos.arrival_time() FROM s WHERE k < 4',
                         window_rows => 3);
SQL

is( sql(<<~'SQL'), "4|2.5|4|4|4\n2,3|t", 'new rows are inside every window');
	INSERT INTO s SELECT generate_series(1, 4), now();
	SELECT dsqos.flush();
	SELECT count, avg::float8, kinds, (SELECT count(*) FROM sliding_rows),
	       (SELECT count(*) FROM untouched) FROM sliding_sum;
	SELECT string_agg(k::text, ',' ORDER BY k), every(arrival_time > now() - interval '1 min')
	FROM last_three;
	SQL

# The first poll that finds a view empty must come after the rows' time was up.
my $arrived = sql('SELECT min(arrival_time) FROM last_three');
for my $view (qw(untouched untouched_rows sliding_rows sliding_keys sliding_sum))
{
	wait_for($node, stored_rows($view), 0);
	is(sql("SELECT now() >= timestamptz '$arrived' + interval '2 s'"), 't', "$view empties in time");
}
is(sql('TABLE sliding_sum'), '0||0', 'an empty window has the aggregates of no rows');

# A group that is written all along outlasts one that is not.
sql('INSERT INTO s VALUES (1, now()), (2, now()); SELECT dsqos.flush()');
wait_for($node,
	'WITH more AS (INSERT INTO s VALUES (1, now())) SELECT count(*) = 0 FROM untouched WHERE k = 2');
is(sql('SELECT count > 2 FROM untouched WHERE k = 1'), 't', 'retain keeps a group that is touched');

sql(<<'SQL');
SELECT dsqos.drop_stream('s', cascade => true);
SELECT dsqos.create_stream('events', 'k int, at timestamptz');
SELECT dsqos.create_view('by_time', 'SELECT at, count(DISTINCT k) FROM events GROUP BY at',
                         retain => '1 h', retain_column => 'at');
SELECT dsqos.create_view('last_seen', 'SELECT k, count(*), max(at) AS seen FROM events GROUP BY k',
                         retain => '1 h', retain_column => 'seen');
SELECT dsqos.create_view('days', 'SELECT k, at::date AS day FROM events',
                         retain => '30 days', retain_column => 'day');
INSERT INTO events VALUES (1, now() + interval '1 day'), (2, now() - interval '60 days'), (3, NULL);
SELECT dsqos.flush();
CREATE TABLE edge AS SELECT now() - interval '59 min 58 s' AS at;
INSERT INTO events SELECT 4, at FROM edge;
SELECT dsqos.flush();
SQL

my $keys = q{SELECT string_agg(k::text, ',' ORDER BY k) FROM};
is(sql("$keys last_seen"), '1,3,4', 'a row past the horizon is not stored, whatever came before');
is(sql("$keys days"), '1,3,4', 'a date is a time too');
wait_for($node, "$keys last_seen", '1,3');
wait_for($node, 'SELECT count(*) FROM by_time', 2);
sql('INSERT INTO events SELECT 4, at FROM edge; SELECT dsqos.flush()');
is(sql("$keys last_seen"), '1,3', 'a late row does not bring its group back');
is(sql(stored_rows('by_time')), 4, 'and leaves no distinct value behind');

# Nothing is due for a day now.
my $activity = 'SELECT pg_snapshot_xmax(pg_current_snapshot())';
my $before = sql($activity);
my $soon = sql(q{SELECT now() + interval '1.5 s'});
wait_for($node, "SELECT now() > '$soon'");
is(sql($activity), $before, 'with nothing due, upkeep takes no transaction ID');

done_testing();
