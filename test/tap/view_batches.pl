# The same transactions must give the same views, to the letter, however they fall into batches.
# The rows are full of ties, and of values that are equal but spelled differently.
# DSQOS_SEED chooses other queries and rows.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node create_database sql);
use RandomViews qw(pick chance some);

my $VIEWS = 70;
my $TRANSACTIONS = 60;
my $seed = $ENV{DSQOS_SEED} // 1;
srand $seed;
note "seed $seed";

my $node = start_node('main', conf => 'jit = off');
my $columns = 'id int, k int, r int, n numeric, x float8, span interval, tags int[]';
my @exact_keys = ('s.k', 's.r', 's.id % 2');
my @keys = (@exact_keys, qw(s.n s.x s.span));
my @exact_aggregates = ('count(*)', 'sum(s.n)', 'max(s.r)', 'count(DISTINCT s.r)');
my @aggregates = (@exact_aggregates, qw{min(s.n) max(s.n) min(s.x) max(s.x) max(s.span)}, 'sum(DISTINCT s.n)');

push @aggregates, ('array_agg(s.id)', q{string_agg(s.id::text, ',')}) x 2;

# Each has a column m that differs between the rows which one row of s yields.
my @of_one_stream = (
	('a s, LATERAL abs(s.k) m') x 2,
	'(SELECT *, 0 AS m FROM a) s',
	'a s JOIN labels USING (k)',
	'labels RIGHT JOIN a s ON labels.k < s.k',
	'a s, unnest(s.tags) m',
	'(SELECT *, 1 AS m FROM a WHERE r > 0 UNION ALL SELECT *, 2 FROM a WHERE k > 0) s');
my @of_joins = map { "a s JOIN (SELECT k, id AS m FROM $_) o USING (k)" } qw(a b);
my $of_union = '(SELECT *, 1 AS m FROM a UNION ALL SELECT *, 2 FROM b) s';

sub select_list
{
	my @values = @_;
	return join ', ', map { "$values[$_] AS c$_" } 0 .. $#values;
}

# Several streams have no one order, so nothing decides a group's spelling among them.
sub random_view
{
	my $kind = pick(('one') x 6, 'join', 'join', 'union');
	my $from = $kind eq 'one' ? pick(@of_one_stream) : $kind eq 'join' ? pick(@of_joins) : $of_union;
	my @own_keys = some(1, 2, $kind eq 'one' ? @keys : @exact_keys);
	my @values = some(1, 3, $kind eq 'one' ? @aggregates : @exact_aggregates);
	my $on = join ', ', some(1, 2, @keys);
	my $by = join ', ', @own_keys;
	my $latest = "SELECT DISTINCT ON ($on) " . select_list(qw(s.r s.id s.n s.x m)) . " FROM $from";
	my $select = pick(
		$latest,
		"$latest ORDER BY $on, " . pick('s.r', 's.n DESC'),
		'SELECT DISTINCT ' . select_list(@own_keys) . " FROM $from",
		'SELECT ' . select_list(qw(s.r s.n m)) . " FROM $from",
		'SELECT ' . select_list(@values) . " FROM $from",
		('SELECT ' . select_list(@values, @own_keys) . " FROM $from GROUP BY $by") x 3);
	my @windows = (", window_time => '100 h'", ', window_rows => ' . (5 + int rand 40));

	$select = pick("$select LIMIT 3", "SELECT * FROM ($select) q ORDER BY c0 LIMIT 2",
		"SELECT DISTINCT ON (c0) * FROM ($select) q")
	  if chance(0.3);
	return "\$\$$select\$\$" . ($kind eq 'join' ? pick(@windows) : $kind eq 'one' ? pick('', '', @windows) : '');
}

my $last_id = 0;

sub random_transaction
{
	my @rows = map {
		sprintf q{(%d, %d, %d, %s, '%s', '%s', '%s')}, ++$last_id, rand 3, rand 3,
		  pick(qw(1 1.0 1.00 2.0 2.00 NULL)), pick('0', '-0'), pick('1 day', '24 h'), pick('{2,1}', '{3}')
	} 1 .. pick(1, 1, 1, 4);

	return 'INSERT INTO ' . pick(qw(a a b)) . ' VALUES ' . join(', ', @rows) . ";\n";
}

my @views = map { random_view() } 1 .. $VIEWS;
my @transactions = map { random_transaction() } 1 .. $TRANSACTIONS;
my $pause = "SELECT dsqos.pause('a'), dsqos.pause('b');\n";
my $process = "SELECT dsqos.resume('b'), dsqos.resume('a'); SELECT dsqos.flush();\n";

# Returns the number of batches, and each view as text.
sub run_with_cuts
{
	my ($name, $chance_of_cut) = @_;
	my $database = create_database($node, $name);

	sql(<<~"SQL", $database);
		CREATE TABLE labels AS SELECT i % 3 AS k, i AS m FROM generate_series(1, 7) i;
		ANALYZE labels;
		SELECT dsqos.create_stream(name, '$columns', batch_timeout => '1 min') FROM unnest('{a,b}'::text[]) name;
		SELECT dsqos.create_view('counted', 'SELECT count(*) FROM a');
		@{[ map { "SELECT dsqos.create_view('v$_', $views[$_]);\n" } 0 .. $#views ]}
		$pause @{[ map { $_ . (chance($chance_of_cut) ? $process . $pause : '') } @transactions ]} $process
		SQL
	is(sql('SELECT min(message) FROM dsqos_dead_letters', $database), '', "no row fails in $name");
	return (sql(q{SELECT batches FROM dsqos_stats_queries WHERE name ~ 'counted'}, $database),
		contents($database));
}

sub contents
{
	my ($database) = @_;
	my $text = q{coalesce(string_agg(v::text, ' ' ORDER BY v::text COLLATE "C"), 'empty')};

	return [ split /\n/, sql(join('', map { "SELECT $text FROM v$_ v;\n" } 0 .. $#views), $database) ];
}

sub same_views
{
	my ($got, $expected, $name) = @_;
	my @wrong = grep { $got->[$_] ne $expected->[$_] } 0 .. $#views;

	is(scalar @wrong, 0, $name) or diag map { "$views[$_]\n  $got->[$_]\n  $expected->[$_]\n" } @wrong;
	return;
}

my ($most, $one_by_one) = run_with_cuts('one_by_one', 1);
my ($several, $random_cuts) = run_with_cuts('random_cuts', 0.25);
my ($fewest, $all_at_once) = run_with_cuts('all_at_once', 0);

# On a slow machine the worker makes cuts of its own.
ok($most > $fewest, "the rows fell into $most, $several and $fewest batches");
is(scalar(grep { $_ ne 'empty' } @$one_by_one), $VIEWS, 'every view has rows');
same_views($random_cuts, $one_by_one, 'random cuts give the same views as a batch for each transaction');
same_views($all_at_once, $one_by_one, 'so does sending everything at once');

my $dump = $node->basedir . '/dump';
sql('CREATE DATABASE restored');
$node->command_ok([ qw(pg_dump -Fc -f), $dump, 'all_at_once' ], 'dump');
$node->command_ok([ qw(pg_restore -d restored), $dump ], 'restore');
same_views(contents('restored'), $all_at_once, 'and a restore keeps them');

done_testing();
