# Sliding views and retain: rows leave on time, with nothing arriving, and then all is quiet.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time);
use Dsqos qw(start_node sql wait_for with_enough_time);
use Streams qw(let_periods_pass);

my $node = start_node('main', conf => 'autovacuum = off');

sub stored_rows
{
	my ($view) = @_;
	my $id = sql("SELECT id FROM dsqos.query WHERE view = '$view'::regclass");
	my @sets = split /\n/, sql("SELECT tablename FROM pg_tables WHERE tablename ^@ 'query_${id}_values'");

	return join ' + ', "SELECT (SELECT count(*) FROM dsqos_store.query_${id}_results)",
	  map { "(SELECT count(value) FROM dsqos_store.$_)" } @sets;
}

sub create_stream
{
	my ($name) = @_;

	return sql(<<~"SQL");
		SET client_min_messages = warning;
		SELECT dsqos.drop_stream('$name', cascade => true, if_exists => true);
		SELECT dsqos.create_stream('$name', 'k int, at timestamptz');
		SQL
}

# Watches all the views at once.  Returns, for each, the seconds from the arrival until it stored nothing.
sub seconds_until_empty
{
	my ($arrived, @views) = @_;
	my %count = map { $_ => stored_rows($_) } @views;
	my $give_up = time + $PostgreSQL::Test::Utils::timeout_default;
	my %seconds;

	while (my @left = grep { !exists $seconds{$_} } @views)
	{
		my $empty = sql(join ' UNION ALL ', map { "SELECT '$_' WHERE ($count{$_}) = 0" } @left);

		$seconds{$_} = time - $arrived for split /\n/, $empty;
		die "these never emptied: @left\n" if time > $give_up;
	}
	return %seconds;
}

sub fill_and_empty
{
	my ($span) = @_;

	create_stream('s');
	sql(<<~"SQL");
		SELECT dsqos.create_view('sliding_rows', 'SELECT k FROM s', window_time => '$span s');
		SELECT dsqos.create_view('sliding_sum', 'SELECT count(*), avg(k), count(DISTINCT k) AS kinds FROM s',
		                         window_time => '$span s');
		SELECT dsqos.create_view('sliding_keys', 'SELECT DISTINCT k FROM s', window_time => '$span s');
		SELECT dsqos.create_view('untouched', 'SELECT k, count(DISTINCT at) FROM s GROUP BY k',
		                         retain => '$span s');
		SELECT dsqos.create_view('untouched_rows', 'SELECT k FROM s', retain => '$span s');
		SELECT dsqos.create_view('last_three', 'SELECT k, dsqos.arrival_time() FROM s WHERE k < 4',
		                         window_rows => 3);
		SQL

	my $sent = time;
	my $contents = sql(<<~'SQL');
		INSERT INTO s SELECT generate_series(1, 4), now();
		SELECT dsqos.flush();
		SELECT count, avg::float8, kinds, (SELECT count(*) FROM sliding_rows), (SELECT count(*) FROM sliding_keys),
		       (SELECT count(*) FROM untouched), (SELECT count(*) FROM untouched_rows) FROM sliding_sum;
		SELECT string_agg(k::text, ',' ORDER BY k) FROM last_three;
		SQL
	my $read = time;
	return if $read - $sent > $span / 2;

	my $arrived = sql('SELECT extract(epoch FROM min(arrival_time)) FROM last_three');
	is($contents, "4|2.5|4|4|4|4|4\n2,3", 'new rows are inside every window');
	ok($sent < $arrived && $arrived < $read, 'a window of rows knows when they arrived');

	my %seconds = seconds_until_empty($arrived, qw(untouched untouched_rows sliding_rows sliding_keys sliding_sum));
	cmp_ok($seconds{$_}, '>=', $span, "$_ empties, and not before its time") for sort keys %seconds;
	is(sql('TABLE sliding_sum'), '0||0', 'an empty window has the aggregates of no rows');
	return 1;
}

# A group that is written all along outlasts one that is not.
sub touch_one_group
{
	my ($span) = @_;

	create_stream('s');
	sql("SELECT dsqos.create_view('counts', 'SELECT k, count(DISTINCT at) FROM s GROUP BY k', retain => '$span s')");

	my ($writes, $previous_start, $groups) = (1, time, '');
	my $give_up = time + $PostgreSQL::Test::Utils::timeout_default;

	sql('INSERT INTO s VALUES (1, now()), (2, now())');
	do
	{
		my $start = time;

		$groups = sql('INSERT INTO s VALUES (1, now()); SELECT dsqos.flush(); TABLE counts ORDER BY k');
		return if time - $previous_start >= $span;
		$previous_start = $start;
		$writes++;
	} while ($groups =~ /^2\|/m && time < $give_up);
	is($groups, "1|$writes", 'retain keeps the whole of a group that is touched, and no other');
	return 1;
}

my $keys = q{SELECT string_agg(k::text, ',' ORDER BY k) FROM};

# Row 4 is so many seconds short of the horizon.
sub send_around_horizon
{
	my ($span) = @_;

	create_stream('events');
	sql(<<~'SQL');
		SELECT dsqos.create_view('by_time', 'SELECT at, count(DISTINCT k) FROM events GROUP BY at',
		                         retain => '1 h', retain_column => 'at');
		SELECT dsqos.create_view('last_seen', 'SELECT k, count(*), max(at) AS seen FROM events GROUP BY k',
		                         retain => '1 h', retain_column => 'seen');
		SELECT dsqos.create_view('days', 'SELECT k, at::date AS day FROM events',
		                         retain => '30 days', retain_column => 'day');
		INSERT INTO events VALUES (1, now() + interval '1 day'), (2, now() - interval '60 days'), (3, NULL);
		SELECT dsqos.flush();
		SQL

	my $sent = time;
	my $edge = "to_timestamp($sent - 3600 + $span)";
	my $seen = sql("INSERT INTO events VALUES (4, $edge); SELECT dsqos.flush(); $keys last_seen");

	return time - $sent < $span ? ($edge, $seen) : ();
}

with_enough_time(\&fill_and_empty);
with_enough_time(\&touch_one_group);
sql(q{SELECT dsqos.drop_stream('s', cascade => true)});

my ($edge, $seen) = with_enough_time(\&send_around_horizon);
is($seen, '1,3,4', 'a row past the horizon is not stored, whatever came before');
is(sql("$keys days"), '1,3,4', 'a date is a time too');
wait_for($node, "$keys last_seen", '1,3');
wait_for($node, 'SELECT count(*) FROM by_time', 2);
sql("INSERT INTO events VALUES (4, $edge); SELECT dsqos.flush()");
is(sql("$keys last_seen"), '1,3', 'a late row does not bring its group back');
is(sql(stored_rows('by_time')), 4, 'and leaves no distinct value behind');

sql(<<~'SQL');
	CREATE TABLE watched (v int);
	CREATE TABLE seen (n bigint, total bigint);
	SELECT dsqos.attach_stream('watched');
	SELECT dsqos.create_view('recent', 'SELECT count(*) AS n, sum(v) AS total FROM watched', window_rows => 3);
	SELECT dsqos.create_action('watch', 'INSERT INTO seen SELECT n, total FROM watched, recent WHERE v = 10');
	INSERT INTO watched VALUES (1), (2), (3);
	SELECT dsqos.flush('watched');
	INSERT INTO watched VALUES (10);
	SELECT dsqos.flush('watched');
	SQL
is(sql('TABLE seen'), '3|15', 'a window of rows has slid before the next query of the batch reads it');

# Nothing is due for a day now.
let_periods_pass($node, 4);

my $activity = 'SELECT pg_snapshot_xmax(pg_current_snapshot())';
my $before = sql($activity);
let_periods_pass($node, 6);
is(sql($activity), $before, 'with nothing due, upkeep takes no transaction ID');

done_testing();
