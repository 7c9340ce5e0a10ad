# Each of many generated views must equal its SELECT over a plain table of the same
# rows, however they fell into batches, after a dump and restore, and while rows expire.
# DSQOS_SEED chooses other queries and rows.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(time);
use Dsqos qw(start_node create_database sql differences with_enough_time);
use RandomViews qw($COLUMNS $SETUP random_select random_keyed_select random_row);

my $VIEWS = 150;
my $EXPIRING_VIEWS = 12;    # of each kind
my $seed = $ENV{DSQOS_SEED} // 1;
srand $seed;
note "seed $seed";

my $node = start_node('main', conf => 'jit = off');
$node->safe_psql(
	'postgres', "$SETUP
	SELECT dsqos.create_stream('arrivals', '$COLUMNS', batch_timeout => '1 min');
	CREATE TABLE history ($COLUMNS)");

# The view vN of a stream, and as its reference the ordinary view rN of a source.
sub view_pair
{
	my ($number, $select, $option, $stream, $source) = @_;

	return {
		label => "$select$option",
		differences => differences("TABLE v$number", "TABLE r$number"),
		sql => "SELECT dsqos.create_view('v$number', \$\$@{[ $select =~ s/%S/$stream/gr ]}\$\$$option);"
		  . "CREATE VIEW r$number AS @{[ $select =~ s/%S/$source/gr ]};\n"
	};
}

# An hour's window outlasts the test.
sub create_view
{
	my ($number) = @_;
	my $select = random_select();
	my $rows = 1 + int rand 60;
	my ($option, $source) = ('', 'history');

	($option, $source) = (", window_time => '1 h'", 'history') if $number % 7 == 1;
	($option, $source) = (", retain => '1 h'",      'history') if $number % 7 == 2;
	($option, $source) = (", window_rows => $rows", "(TABLE history ORDER BY id DESC LIMIT $rows)")
	  if $number % 7 == 3;
	return view_pair($number, $select, $option, 'arrivals', $source);
}

my @views = map { create_view($_) } 0 .. $VIEWS - 1;
$node->safe_psql('postgres', join '', map { $_->{sql} } @views);

sub check_views
{
	my ($database, $when) = @_;
	my @counts = split /\n/,
	  $node->safe_psql($database, join ";\n", map { $_->{differences} } @views);

	is_deeply([ map { $views[$_]{label} } grep { $counts[$_] ne '0' } 0 .. $#views ],
		[], "every view equals its SELECT $when");
	is($node->safe_psql($database, 'SELECT min(message) FROM dsqos_dead_letters'),
		'', "no row has failed $when");
	return;
}

my $last_id = 0;

sub random_rows
{
	my ($count) = @_;

	return join ', ', map { random_row(++$last_id) } 1 .. $count;
}

sub feed
{
	my ($database, @sizes) = @_;
	my $script = '';

	for my $size (@sizes)
	{
		my $rows = random_rows($size);

		$script .= "WITH new AS (INSERT INTO history VALUES $rows RETURNING *) "
		  . "INSERT INTO arrivals SELECT * FROM new; SELECT dsqos.flush();\n";
	}
	$node->safe_psql($database, $script);
	return;
}

is( $node->safe_psql(
		'postgres', <<~'SQL'),
		WITH columns AS (
			SELECT relname, attnum, attname, atttypid, atttypmod, attcollation
			FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relname ~ '^[vr]\d+$')
		SELECT count(*) FROM (
			SELECT FROM columns
			GROUP BY substr(relname, 2), attnum, attname, atttypid, atttypmod, attcollation
			HAVING count(*) <> 2) unpaired
		SQL
	0,
	'the views have the columns of ordinary views');

check_views('postgres', 'before any row');
feed('postgres', 1, 1, 2);
check_views('postgres', 'after a few rows');
feed('postgres', map { 1 + int(rand()**2 * 80) } 1 .. 12);
check_views('postgres', 'after many');

my $dump = $node->basedir . '/dump';
$node->safe_psql('postgres', 'CREATE DATABASE restored');
$node->command_ok([ qw(pg_dump -Fc -f), $dump, 'postgres' ], 'dump');
$node->command_ok([ qw(pg_restore -j 2 -d restored), $dump ], 'parallel restore');
feed('restored', 30, 5);
check_views('restored', 'after a restore and more rows');

# Windows slide over a stream that gets new rows in every round.  Retention gets some rows once,
# with the time of sending, and others again in every round, with a time far ahead.  Only those stay.
sub create_expiring_views
{
	my ($database, $span) = @_;
	my $window = "(SELECT * FROM slid WHERE at_arrival > statement_timestamp() - interval '$span s')";
	my $number = 0;
	my (@sliding, @retaining);

	for (1 .. $EXPIRING_VIEWS)
	{
		push @sliding, view_pair($number++, random_select(), ", window_time => '$span s'", 'sliding', $window);
		push @retaining,
		  view_pair($number++, random_keyed_select('s.due', 0), ", retain => '$span s'", 'retaining', 'stayed'),
		  view_pair($number++, random_keyed_select('s.due', 1),
			", retain => '$span s', retain_column => 'c0'", 'retaining', 'stayed');
	}
	sql(<<~"SQL" . join('', map { $_->{sql} } @sliding, @retaining), $database);
		$SETUP
		SELECT dsqos.create_stream('sliding', '$COLUMNS', batch_timeout => '1 min');
		SELECT dsqos.create_stream('retaining', '$COLUMNS, due timestamptz', batch_timeout => '1 min');
		CREATE TABLE slid ($COLUMNS, at_arrival timestamptz);
		SELECT dsqos.create_action('note', 'INSERT INTO slid SELECT *, dsqos.arrival_time() FROM sliding');
		CREATE TABLE once ($COLUMNS);
		CREATE TABLE again ($COLUMNS);
		CREATE TABLE stayed ($COLUMNS, due timestamptz);
		INSERT INTO once VALUES @{[ random_rows(40) ]};
		INSERT INTO again VALUES @{[ random_rows(15) ]};
		SQL
	return (\@sliding, \@retaining);
}

# The labels of the views that differ, and whether each of the conditions holds.  One statement
# has one time.  Its snapshot is older, so that no row which is in a window then has been removed.
sub compare
{
	my ($database, $views, @conditions) = @_;
	my $columns = join ', ', (map { "($_->{differences})" } @$views), map { "($_)::int" } @conditions;
	my @values = split /\|/, sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT; SELECT $columns", $database);

	return ([ map { $_->{label} } grep { shift(@values) ne '0' } @$views ], @values);
}

sub expire_in_part
{
	my ($span) = @_;
	my $database = create_database($node, "span_$span");
	my ($sliding, $retaining) = create_expiring_views($database, $span);
	my $age = 'extract(epoch FROM statement_timestamp() - at_arrival)';
	my ($partial_windows, $previous_start) = (0, time);
	my $give_up = time + $span + $PostgreSQL::Test::Utils::timeout_default;
	my (%wrong_windows, $at_first, $at_last);

	sql('INSERT INTO retaining SELECT *, now() FROM once', $database);
	while (($partial_windows < 5 || @$at_last) && time < $give_up)
	{
		my $start = time;

		sql(<<~"SQL", $database);
			INSERT INTO sliding VALUES @{[ random_rows(1 + int rand 15) ]};
			WITH new AS (INSERT INTO stayed SELECT *, '2999-01-01' FROM again RETURNING *)
			INSERT INTO retaining TABLE new;
			SELECT dsqos.flush();
			SQL

		# A group's row may stay for 1/100 of the window more.
		my ($wrong, $undecided, $partial) = compare(
			$database, $sliding,
			"SELECT bool_or($age BETWEEN $span AND $span * 1.01) FROM slid",
			"SELECT min($age) < $span AND max($age) > $span * 1.25 FROM slid");
		($at_last) = compare($database, $retaining);
		return if time - $previous_start >= $span;

		$previous_start = $start;
		$at_first //= $at_last;
		next if $undecided;
		$partial_windows += $partial;
		$wrong_windows{$_} = 1 for @$wrong;
	}
	note "the span was $span s";
	cmp_ok($partial_windows, '>=', 5, 'windows were compared when some rows had left and others had not');
	is_deeply([ sort keys %wrong_windows ], [], 'every window equalled its SELECT over the rows in it');
	cmp_ok(scalar @$at_first, '>', $EXPIRING_VIEWS, 'most retaining views began with rows that were to go');
	is_deeply($at_last, [], 'each came to equal its SELECT over the rows that stay');
	is(sql('SELECT min(message) FROM dsqos_dead_letters', $database), '', 'no row has failed while others expired');
	return 1;
}

with_enough_time(\&expire_in_part);

done_testing();
