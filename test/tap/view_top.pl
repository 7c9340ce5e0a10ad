# Top-N views equal the same SQL over a plain table, and store only their top rows where they can.
# The plain SQL has ", id DESC" in the place of "~": a tie goes to the later row.
# DSQOS_SEED chooses other rows and batches.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node use_node sql differences session wait_for);
use RandomViews qw(pick chance);
use Streams qw(messages_of stored_in stop_worker);

my $seed = $ENV{DSQOS_SEED} // 1;
srand $seed;
note "seed $seed";

my $node = start_node('main', conf => 'jit = off');
my $COLUMNS = 'id int, k int, x int, n numeric, long text, at timestamptz';
my $BY_X = 'PARTITION BY k ORDER BY x DESC~';

sub numbered
{
	my ($window, $condition, $more) = @_;

	return "SELECT * FROM (SELECT *, row_number() OVER ($window) AS place@{[ $more // '' ]} FROM @) r WHERE $condition";
}

sub ranked
{
	my ($window, $condition) = @_;

	return "SELECT * FROM (SELECT *, rank() OVER ($window) AS place FROM @) r WHERE $condition";
}

# Each has its SELECT; a SELECT of the rows that it should store, if those are not its own; and options.
my $THREE = numbered($BY_X, 'place <= 3');
my %BOUNDED = (
	at_most => [$THREE],
	less => [ numbered($BY_X, 'place < 4') ],
	reversed => [ numbered($BY_X, '4::bigint > place') ],
	first_one => [ numbered('PARTITION BY k ORDER BY x NULLS FIRST, n DESC~', 'place = 1') ],
	third => [ numbered($BY_X, 'place = 3'), $THREE ],
	in_range => [ numbered($BY_X, 'place BETWEEN 2 AND 3'), $THREE ],
	in_list => [ numbered($BY_X, 'place IN (3, 1, NULL)'), $THREE ],
	either => [ numbered($BY_X, 'place = 1 OR place = 3'), $THREE ],
	among => [ numbered($BY_X, 'id % 2 = 0 AND place <= 1 + 2 AND place < 9'), $THREE ],
	nested => [ "SELECT id, p FROM (SELECT id, place::int AS p FROM (@{[ numbered($BY_X, 'true') ]}) a) b WHERE p <= 3" ],
	padded => [ "SELECT l.k, r.id FROM labels l LEFT JOIN (@{[ numbered($BY_X, 'true') ]}) r ON r.k = l.k AND place <= 3", $THREE ],
	twice => [ "WITH r AS (@{[ numbered($BY_X, 'true') ]}) SELECT a.id, b.id AS other FROM r a JOIN r b USING (k) WHERE a.place = 1 AND b.place = 3", $THREE ],
	no_key => [ numbered('ORDER BY x~', 'place <= 20') ],
	latest => [ numbered('PARTITION BY k ORDER BY id DESC', 'place <= 4') ],
	long_key => [ numbered('PARTITION BY long, k ORDER BY x~', 'place <= 2') ],
	long_order => [ numbered('PARTITION BY k ORDER BY long DESC NULLS LAST, x~', 'place <= 5') ],
	spelled_key => [ numbered('PARTITION BY n ORDER BY x~', 'place <= 2') ],
	by_rank => [ ranked('PARTITION BY k ORDER BY x DESC NULLS LAST', 'place <= 3') ],
	rising_rank => [ ranked('PARTITION BY k % 2 ORDER BY id / 25 DESC', 'place <= 7') ],
	limited => ['SELECT * FROM @ ORDER BY x DESC~ LIMIT 7'],
	skipped => [ 'SELECT id FROM @ WHERE k > 0 ORDER BY x + k~ LIMIT 4 OFFSET 3', 'SELECT generate_series(1, 7)' ],
	with_ties => ['SELECT id FROM @ ORDER BY id / 9 DESC FETCH FIRST 5 ROWS WITH TIES'],
	summed => [ 'SELECT sum(id) FROM (SELECT id FROM @ ORDER BY x~ LIMIT 6) t', 'SELECT generate_series(1, 6)' ],
	board => ['SELECT id, rank() OVER (ORDER BY x) FROM @ ORDER BY x~ LIMIT 6'],
	labelled => ['SELECT id, label FROM @ JOIN labels USING (k) ORDER BY x~ LIMIT 9'],
	by_day => [ numbered('PARTITION BY at ORDER BY x~', 'place <= 2'), undef, ", retain => '9 years', retain_column => 'at'" ]);
my %UNBOUNDED = (
	counted => numbered($BY_X, 'place <= 3', ', count(*) OVER (PARTITION BY k)'),
	other_order => numbered($BY_X, 'place <= 3', ', rank() OVER (ORDER BY id)'),
	or_else => numbered('ORDER BY id', 'place <= 3 OR x = 1'),
	beyond => numbered('ORDER BY id', 'place > 3'),
	not_in => numbered('ORDER BY id', 'place NOT IN (1, 2)'),
	preserved => "SELECT r.id, label FROM (@{[ numbered('ORDER BY id', 'true') ]}) r LEFT JOIN labels l ON l.k = r.k AND place <= 3",
	totalled => "SELECT * FROM (SELECT place, count(*) OVER () FROM (@{[ numbered('ORDER BY id', 'true') ]}) a) b WHERE place <= 3",
	by_table => numbered('ORDER BY id', 'place <= (SELECT count(*) FROM labels)'),
	aging => 'SELECT id FROM @ ORDER BY now() - at, id LIMIT 3',
	too_many => 'SELECT id FROM @ ORDER BY x~ LIMIT 10001');

sub over
{
	my ($select, $from) = @_;

	return $select =~ s/@/$from/gr =~ s/~/$from =~ m{plain} ? ', id DESC' : ''/ger;
}

sub create_view
{
	my ($name, $select, $options) = @_;

	return "SELECT dsqos.create_view('$name', \$\$$select\$\$@{[ $options // '' ]});\n";
}

sub same_rows
{
	my ($view, $select, $when) = @_;

	return is(sql(differences("TABLE $view", $select)), 0, "$view $when");
}

sub count_stored
{
	my ($view) = @_;

	return sql('SELECT count(*) FROM ' . stored_in($view));
}

my $last_id = 0;

# "long" does not compress, and so fits neither a btree nor a page.
sub send_rows
{
	my ($transactions, @streams) = @_;
	my $script = '';

	for (1 .. $transactions)
	{
		my $rows = join ', ', map {
			sprintf "(%d, %s, %s, %s, noise(%s), current_date - %d)", ++$last_id, pick(0 .. 3, 'NULL'),
			  chance(0.03) ? 'NULL' : int rand 12, pick(qw(1 1.0 2.00 2 NULL)), pick(1, 2, ('NULL') x 4), rand 3
		} 1 .. pick(1, 1, 3, 25);
		my $stream = pick(@streams);

		$script .= "INSERT INTO $stream VALUES $rows; INSERT INTO plain_$stream VALUES $rows;\n";
		$script .= "SELECT dsqos.flush();\n" if chance(0.5);
	}
	return sql("$script SELECT dsqos.flush()");
}

sql(<<~"SQL");
	CREATE TABLE labels AS SELECT k, 'label ' || k AS label FROM generate_series(1, 5) k;
	CREATE FUNCTION noise(seed int) RETURNS text STRICT
	    RETURN (SELECT string_agg(md5(seed || ' ' || i), '') FROM generate_series(1, 300) i);
	SELECT dsqos.create_stream(name, '$COLUMNS') FROM unnest('{s,a,b}'::text[]) name;
	CREATE TABLE plain_s ($COLUMNS); CREATE TABLE plain_a ($COLUMNS); CREATE TABLE plain_b ($COLUMNS);
	SQL
is(messages_of($node, join '', map { create_view($_, over($BOUNDED{$_}[0], 's'), $BOUNDED{$_}[2]) } sort keys %BOUNDED),
	'', 'bounded views get no warning');
like(messages_of($node, create_view($_, over($UNBOUNDED{$_}, 's'))), qr/will grow with every row/, "$_ warns")
  for sort keys %UNBOUNDED;

my $SHARED = 'SELECT * FROM (SELECT id, row_number() OVER w AS place, rank() OVER w, dense_rank() OVER w FROM s
	WINDOW w AS (PARTITION BY k ORDER BY x DESC)) r WHERE place <= 5';

sql(    create_view('shared', $SHARED)
	  . create_view('unordered', over(numbered('PARTITION BY k', 'place = 1'), 's'))
	  . create_view('last_rows', over($THREE, 's'), ', window_rows => 60')
	  . create_view('last_hours', over($THREE, 's'), ", window_time => '9 h'")
	  . create_view('retained', over($THREE, 's'), ", retain => '9 h'"));

sub check_all
{
	my ($when) = @_;
	my %selects = (
		%UNBOUNDED,
		(map { $_ => $BOUNDED{$_}[0] } keys %BOUNDED),
		shared => $SHARED =~ s/FROM s/FROM @/r =~ s/OVER w AS place/OVER ($BY_X) AS place/r,
		unordered => numbered('PARTITION BY k ORDER BY id DESC', 'place = 1'),
		last_rows => $THREE =~ s/@/(SELECT * FROM @ ORDER BY id DESC LIMIT 60) w/r,
		last_hours => $THREE,
		retained => $THREE);
	my $wrong = join '', map { "SELECT '$_' WHERE (@{[ differences(qq{TABLE $_}, over($selects{$_}, 'plain_s')) ]}) > 0;" }
	  sort keys %selects;
	my %tables = split /[|\n]/, sql(q{SELECT name, format('dsqos_store.query_%s_results', id) FROM dsqos.query_names()});
	my $swollen = join '', map {
		"SELECT '$_' FROM $tables{$_} HAVING count(*) <> (SELECT count(*) FROM (@{[ over($BOUNDED{$_}[1] // $BOUNDED{$_}[0], 'plain_s') ]}) q);"
	} sort keys %BOUNDED;

	is(sql('SELECT min(message) FROM dsqos_dead_letters'), '', "no row fails $when");
	is(sql($wrong), '', "every view equals plain SQL $when");
	is(sql($swollen), '', "the bounded ones store their top rows and no more $when");
	return;
}

send_rows(6, 's');
check_all('while keys have room');
send_rows(25, 's');
check_all('once they are full');

my $reader = session($node);
$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ');
my $seen = $reader->query_safe('SELECT id FROM latest ORDER BY id');
send_rows(15, 's');
stop_worker($node);
send_rows(5, 's');
check_all('under an old snapshot, with a new worker');
is($reader->query_safe('SELECT id FROM latest ORDER BY id'), $seen, 'the old snapshot keeps its rows');
$reader->quit;

$node->stop('immediate');
$node->start;
send_rows(5, 's');
check_all('after a crash');

my $dump = $node->basedir . '/dump';
my $restored = start_node('restored', extension => 0, conf => 'jit = off');
$node->command_ok([ qw(pg_dump -Fc -f), $dump, 'postgres' ], 'dump');
$restored->command_ok([ qw(pg_restore -d postgres), $dump ], 'restore');
$node->stop;
use_node($node = $restored);
check_all('after a restore');
send_rows(10, 's');
check_all('and with more rows');

sub alter
{
	my ($view, $select, $more) = @_;

	return messages_of($node, "SELECT dsqos.alter_query('$view', \$\$@{[ over($select, 's') ]}\$\$@{[ $more // '' ]})");
}

my $TWO = numbered($BY_X, 'place <= 2');
like(alter('at_most', numbered($BY_X, 'place <= 4')), qr/kept only its top 3.*reset/s, 'a larger N cannot keep');
like(alter('at_most', $THREE, ", retain => '1 h'"), qr/kept only its top 3/, 'nor can a retain that needs every row');
like(alter('at_most', ranked('PARTITION BY k ORDER BY x DESC', 'place <= 3')), qr/cannot keep/, 'nor ties');
like(alter('at_most', numbered('PARTITION BY k ORDER BY x', 'place <= 3')), qr/cannot keep/, 'nor another order');
is(alter('at_most', $TWO), '', 'a smaller N can');
is(alter('less', $THREE =~ s/AS place/AS place, 0 AS added/r), '', 'and so can a new column');
is(alter('reversed', numbered($BY_X, 'place <= 4'), ", results => 'reset'"), '', 'a reset allows a larger N');
my $reset_at = $last_id;
send_rows(10, 's');
same_rows('at_most', over($TWO, 'plain_s'), 'after N was lowered');
is(sql(differences('SELECT id, place FROM less', "SELECT id, place FROM (@{[ over($THREE, 'plain_s') ]}) t")),
	0, 'less after a column was added');
same_rows('reversed', over(numbered($BY_X, 'place <= 4'), "(SELECT * FROM plain_s WHERE id > $reset_at) p"), 'after the reset');

# A view is given the first layout while the catalog has no column to record another.
sql(<<~"SQL");
	ALTER TABLE dsqos.query RENAME layout TO unknown;
	@{[ create_view('old', over($BOUNDED{latest}[0], 's')) ]}
	ALTER TABLE dsqos.query RENAME unknown TO layout;
	UPDATE dsqos.query SET layout = 1 WHERE view = 'old'::regclass;
	SQL
my $made_at = $last_id;
send_rows(10, 's');
sql("SELECT dsqos.alter_query('old')");
is(count_stored('old'), $last_id - $made_at, 'a view of the first layout goes on storing every row');
sql("SELECT dsqos.alter_query('old', results => 'reset')");
sql('INSERT INTO s (id) SELECT generate_series(1, 50); SELECT dsqos.flush()');
is(count_stored('old'), 4, 'until it is reset');

my $PAIRS = 'SELECT a.id, b.id AS other FROM @a a JOIN @b b USING (k) ORDER BY a.x + b.x, a.id, b.id LIMIT 8';
my $UNITED = numbered($BY_X, 'place <= 3') =~ s/@/(TABLE \@a UNION ALL TABLE \@b) u/r;
sql(create_view('pairs', over($PAIRS, ''), ", window_time => '9 h'") . create_view('united', over($UNITED, '')));
send_rows(25, 'a', 'b');
same_rows('pairs', over($PAIRS, 'plain_'), 'over a join of streams');
same_rows('united', over($UNITED, 'plain_'), 'over a UNION ALL');
is(count_stored('pairs'), 8, 'the join stores its top alone');

my $T = "timestamptz '2020-01-01 00:00Z'";
my $MINUTES = q{SELECT * FROM (SELECT id, date_trunc('minute', at) AS minute,
	row_number() OVER (PARTITION BY date_trunc('minute', at) ORDER BY x~) AS place FROM @) r WHERE place <= 2};
my $NEWEST = numbered('PARTITION BY k ORDER BY at DESC', 'place <= 3');
my $LOWEST = numbered('PARTITION BY k ORDER BY x~', 'place <= 3');
my $EARLIEST = numbered('PARTITION BY k ORDER BY at', 'place IN (1, 2)');
my $JOINED = "SELECT id FROM labels l JOIN (@{[ numbered('PARTITION BY k ORDER BY at', 'true') ]}) r
	ON r.k = l.k AND (place::int = 1 OR place = 2)";
my $RETAIN = ", retain => '100 s', retain_column => 'at'";

sql(<<~"SQL");
	SELECT dsqos.create_stream('t', 'id int, k int, x int, at timestamptz',
	                           event_time => 'at', grace => '0 s', watermark => 'data');
	CREATE TABLE plain_t AS
	SELECT i AS id, i / 22 AS k, i % 7 AS x, $T + i * interval '1 s' AS at FROM generate_series(0, 295) i;
	@{[ create_view('minutes', over($MINUTES, 't'), ", close_column => 'minute', close_after => '1 min'") ]}
	@{[ create_view('newest', over($NEWEST, 't'), $RETAIN) ]}
	@{[ create_view('lowest', over($LOWEST, 't'), $RETAIN) ]}
	@{[ create_view('joined', over($JOINED, 't')) ]}
	@{[ create_view('earliest', over($EARLIEST, 't')) ]}
	@{[ map { "INSERT INTO t SELECT * FROM plain_t WHERE id / 13 = $_ ORDER BY id; SELECT dsqos.flush();" } 0 .. 22 ]}
	SQL
same_rows('earliest', over($EARLIEST, 'plain_t'), 'in time order');
same_rows('joined', over($JOINED, 'plain_t'), 'in time order');
is(count_stored('joined'), 28, 'a bound in ON counts too');
is(count_stored('earliest'), 28, 'which stores two rows for each key');
sql("INSERT INTO t VALUES (-1, 0, -1, $T); SELECT dsqos.flush()");
same_rows('minutes', over($MINUTES, 'plain_t'), 'takes no row once it has closed');
is(count_stored('minutes'), 10, 'and stores two rows for each minute');

my $RETAINED = '(SELECT * FROM plain_t WHERE id > 195) p';
wait_for($node, differences('TABLE newest', over($NEWEST, $RETAINED)), '0');
is(count_stored('newest'), 17, 'retain by the order itself needs only the top');
wait_for($node, differences('TABLE lowest', over($LOWEST, $RETAINED)), '0');
is(count_stored('lowest'), 100, 'retain by another column needs every row');

done_testing();
