# Each of many generated views must equal its SELECT over a plain table of the same
# rows, however they fell into batches, and again after a dump and restore.
# DSQOS_SEED chooses other queries and rows.
use strict;
use warnings;
use Test::More;
use Dsqos qw(start_node differences);
use RandomViews qw($COLUMNS $SETUP random_select random_row);

my $VIEWS = 150;
my $seed = $ENV{DSQOS_SEED} // 1;
srand $seed;
note "seed $seed";

my $node = start_node('main', conf => 'jit = off');
$node->safe_psql(
	'postgres', "$SETUP
	SELECT dsqos.create_stream('arrivals', '$COLUMNS', batch_timeout => '1 min');
	CREATE TABLE history ($COLUMNS)");

# The reference is an ordinary view.  An hour's window covers the whole test.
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

	return {
		label => "$select$option",
		sql => "SELECT dsqos.create_view('v$number', \$\$@{[ $select =~ s/%S/arrivals/gr ]}\$\$$option);"
		  . "CREATE VIEW r$number AS @{[ $select =~ s/%S/$source/gr ]};\n"
	};
}

my @views = map { create_view($_) } 0 .. $VIEWS - 1;
$node->safe_psql('postgres', join '', map { $_->{sql} } @views);

sub check_views
{
	my ($database, $when) = @_;
	my @counts = split /\n/,
	  $node->safe_psql($database, join ";\n", map { differences("TABLE v$_", "TABLE r$_") } 0 .. $#views);

	is_deeply([ map { $views[$_]{label} } grep { $counts[$_] ne '0' } 0 .. $#views ],
		[], "every view equals its SELECT $when");
	is($node->safe_psql($database, 'SELECT min(message) FROM dsqos_dead_letters'),
		'', "no row has failed $when");
	return;
}

my $last_id = 0;

sub feed
{
	my ($database, @sizes) = @_;
	my $script = '';

	for my $size (@sizes)
	{
		my $rows = join ', ', map { random_row(++$last_id) } 1 .. $size;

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

done_testing();
