# alter_query keeps a view's history as aggregates, columns, keys, parts and streams come and go.
# Rows are sent in phases, and the plain SQL says by "phase" which of them each column has seen.
# DSQOS_SEED chooses other rows.
use strict;
use warnings;
use PostgreSQL::Test::Utils;
use Test::More;
use Dsqos qw(start_node use_node sql differences);
use Streams qw(messages_of stored_in);

my $seed = $ENV{DSQOS_SEED} // 1;
note "seed $seed";

my $node = start_node('main', conf => "jit = off\ntimezone = UTC\nclient_min_messages = error");
my $COLUMNS = 'id int, k int, j text, x int, y numeric, secret text, at timestamptz';
my $TIMED = "event_time => 'at', grace => '0 s', watermark => 'data'";
my $phase = 0;

sql(<<~"SQL");
	SELECT dsqos.create_stream('s', '$COLUMNS'), dsqos.create_stream('timed', '$COLUMNS', $TIMED);
	SELECT dsqos.create_stream('t', 'at timestamptz, extra int, secret text, y numeric, x int, j text, k int, id int');
	SELECT dsqos.create_stream('timed_too', '$COLUMNS', $TIMED);
	CREATE TABLE plain ($COLUMNS, phase int, stream text);
	CREATE VIEW p AS SELECT * FROM plain WHERE stream = 's';
	CREATE VIEW q AS SELECT * FROM plain WHERE stream = 't';
	SQL

# A phase is two batches of 100 rows for each stream, a second apart; t's come after s's.
sub send_phase
{
	my $names = 'id, k, j, x, y, secret, at';

	$phase++;
	for my $first (map { $phase * 200 + $_ } 0, 100)
	{
		sql(<<~"SQL");
			SELECT setseed(sin($seed + $first));
			INSERT INTO plain
			SELECT id, nullif(floor(random() * 4), 3), (ARRAY['a', 'b', 'c'])[1 + floor(random() * 4)],
			       nullif(floor(random() * 30), 0), round(random()::numeric * 9, 1), 'secret' || id % 40,
			       timestamptz '2025-01-01' + id * interval '1 s', $phase, stream
			FROM generate_series($first, $first + 99) id, unnest('{s,t}'::text[]) stream;
			@{[ map { "INSERT INTO $_ ($names) SELECT $names FROM p WHERE id >= $first ORDER BY id;" } qw(s timed timed_too) ]}
			INSERT INTO t ($names) SELECT $names FROM q WHERE id >= $first ORDER BY id;
			SELECT dsqos.flush();
			SQL
	}
	return;
}

sub alter
{
	my ($view, $select, $more) = @_;

	return messages_of($node,
		"SET client_min_messages = notice; SELECT dsqos.alter_query('$view', \$\$$select\$\$@{[ $more // '' ]})");
}

# A view has one SELECT in phases 1 and 3, and another in phase 2.  Each has its plain SQL, which is
# the same over p if it is not given.
my %VIEWS;

sub migration
{
	my ($name, %view) = @_;

	$VIEWS{$name} = \%view;
	return;
}

my $NEW_KEY = 'CASE WHEN phase = 2 THEN j END';
my $LATER = 'FILTER (WHERE phase > 1)';
my $AGAIN = 'FILTER (WHERE phase <> 2 AND (phase = 3 OR (SELECT max(phase) FROM p) = 1))';
my $MEDIAN = 'percentile_disc(0.5) WITHIN GROUP (ORDER BY x)';
my %AGGREGATES = (
	states => 'count(*) AS n, sum(x) AS total, avg(y) AS mean, max(secret) AS top',
	sets => 'count(DISTINCT x) AS xs, count(DISTINCT x) FILTER (WHERE y > 5) AS high, count(DISTINCT secret) AS ss',
	marks => 'count(*) AS n, sum(DISTINCT x) AS total, count(DISTINCT y) AS ys',
	inputs => "sum(x) AS total, $MEDIAN AS median, array_agg(id ORDER BY id) AS ids");
my %WINDOWS = (
	all => [ '', 'p' ],
	kept => [ ", retain => '1 h'", 'p' ],
	hour => [ ", window_time => '1 h'", 'p' ],
	rows => [ ', window_rows => 333', '(SELECT * FROM p ORDER BY id DESC LIMIT 333) p' ]);

for my $kind (keys %AGGREGATES)
{
	for my $window (keys %WINDOWS)
	{
		my ($options, $from) = @{ $WINDOWS{$window} };
		my $list = $kind eq 'states' && $window eq 'rows' ? 'count(*) AS n, sum(x) AS total, avg(y) AS mean' : $AGGREGATES{$kind};

		migration("key_${kind}_$window", options => $options,
			down => [ "SELECT k, $list FROM s GROUP BY k", "SELECT k, $list FROM $from GROUP BY k" ],
			up => [ "SELECT j, k, $list FROM s GROUP BY j, k", "SELECT $NEW_KEY, k, $list FROM $from GROUP BY 1, 2" ]);
	}
}
for my $window (keys %WINDOWS)
{
	my ($options, $from) = @{ $WINDOWS{$window} };
	my %swaps = (
		state => [ 'min(y)', 'max(x)' ],
		set => [ 'count(DISTINCT secret)', 'count(DISTINCT j)' ],
		mark => [ 'sum(DISTINCT y)', 'avg(DISTINCT x)' ],
		input => [ 'mode() WITHIN GROUP (ORDER BY secret)', $MEDIAN ]);

	for my $kind (keys %swaps)
	{
		my ($old, $new) = @{ $swaps{$kind} };
		my $stays = $kind eq 'state' ? 'sum(x), avg(y)' : 'sum(x), count(DISTINCT x)';

		migration("swap_${kind}_$window", options => $options,
			down => [ "SELECT k, $old AS a, $stays FROM s GROUP BY k", "SELECT k, $old $AGAIN, $stays FROM $from GROUP BY k" ],
			up => [ "SELECT $new AS b, k, $stays FROM s GROUP BY k", "SELECT $new $LATER, k, $stays FROM $from GROUP BY k" ]);
	}
}
migration('first_key',
	down => ["SELECT $AGGREGATES{sets}, $AGGREGATES{states} FROM s"],
	up => [
		"SELECT j, $AGGREGATES{sets}, $AGGREGATES{states} FROM s GROUP BY j",
		"SELECT $NEW_KEY, $AGGREGATES{sets}, $AGGREGATES{states} FROM p GROUP BY 1" ]);
migration('shared_set',
	down => [
		'SELECT count(DISTINCT secret) AS a, count(DISTINCT secret) FILTER (WHERE id % 40 < 5) AS b FROM s',
		"SELECT count(DISTINCT secret) $AGAIN, count(DISTINCT secret) FILTER (WHERE id % 40 < 5) FROM p" ],
	up => ['SELECT count(DISTINCT secret) FILTER (WHERE id % 40 < 5) AS b FROM s']);
migration('rollup',
	down => ['SELECT k, count(*), count(DISTINCT x) AS xs FROM s GROUP BY ROLLUP (k)'],
	up => [
		'SELECT k, j, count(*), count(DISTINCT x) AS xs FROM s GROUP BY ROLLUP (k, j)',
		"SELECT k, $NEW_KEY, count(*), count(DISTINCT x) FROM p GROUP BY ROLLUP (1, 2)" ]);
migration('columns',
	down => [ 'SELECT id, secret, x FROM s', 'SELECT id, CASE WHEN phase = (SELECT max(phase) FROM p) THEN secret END, x FROM p' ],
	up => [ 'SELECT j, x, id FROM s', "SELECT $NEW_KEY, x, id FROM p" ]);
migration('pairs',
	down => ['SELECT DISTINCT k, x FROM s'],
	up => [ 'SELECT DISTINCT k, j, x FROM s', "SELECT DISTINCT k, $NEW_KEY, x FROM p" ]);
migration('best',
	down => ['SELECT DISTINCT ON (k) k, y, id FROM s ORDER BY k, y, id'],
	up => [
		'SELECT DISTINCT ON (k, j) k, j, y, id FROM s ORDER BY k, j, y, id',
		"SELECT DISTINCT ON (1, 2) k, $NEW_KEY, y, id FROM p ORDER BY 1, 2, y, id" ]);
migration('shown_key',
	down => ['SELECT DISTINCT ON (k) k, j, id FROM s ORDER BY k, id DESC'],
	up => [
		'SELECT DISTINCT ON (k, j) k, j, id FROM s ORDER BY k, j, id DESC',
		'SELECT DISTINCT ON (k, j) k, j, id FROM p
		 WHERE phase = 2 OR id IN (SELECT max(id) FROM p WHERE phase = 1 GROUP BY k) ORDER BY k, j, id DESC' ]);
migration('top',
	down => ['SELECT id, y FROM s ORDER BY y, id LIMIT 5'],
	up => [ 'SELECT j, id, y FROM s ORDER BY y, id LIMIT 5', "SELECT $NEW_KEY, id, y FROM p ORDER BY y, id LIMIT 5" ]);
migration('parts',
	down => ['SELECT k, count(*) AS n, (SELECT sum(x) FROM s) AS total FROM s GROUP BY k'],
	up => [
		'SELECT (SELECT count(DISTINCT secret) FROM t) AS ts, k, count(*) AS n, (SELECT sum(x) FROM s) AS total FROM s GROUP BY k',
		'SELECT (SELECT count(DISTINCT secret) FROM q WHERE phase = 2), k, count(*), (SELECT sum(x) FROM p) FROM p GROUP BY k' ]);

my $FIRST_TWO = 'SELECT * FROM (SELECT %s, id, row_number() OVER (PARTITION BY %s ORDER BY y, id) AS place FROM %s) r WHERE place <= 2';
my $MOVED = "(SELECT * FROM plain WHERE (stream = 't') = (phase = 2)) p";
my $ADDED = "(SELECT * FROM plain WHERE stream = 's' OR phase = 2) p";
my $BOTH = '(SELECT id, k, x, y, secret FROM s UNION ALL SELECT id, k, x, y, secret FROM t) u';
my %OVER_STREAMS = (
	groups => "SELECT k, $AGGREGATES{states}, $AGGREGATES{sets} FROM @ GROUP BY k",
	rows => 'SELECT id, x FROM @',
	best => 'SELECT DISTINCT ON (k) k, y, id, x FROM @ ORDER BY k, y, id, x',
	top => 'SELECT id, y, x FROM @ ORDER BY y, id, x LIMIT 7');

while (my ($kind, $select) = each %OVER_STREAMS)
{
	my $over = sub { $select =~ s/@/$_[0]/r };

	migration("moved_$kind", down => [ $over->('s'), $over->($MOVED) ], up => [ $over->('t'), $over->($MOVED) ]);
	migration("added_$kind", down => [ $over->('s'), $over->($ADDED) ], up => [ $over->($BOTH), $over->($ADDED) ]);
}
migration('newest_wins',
	down => [ 'SELECT DISTINCT ON (k) k, id / 200 AS phase FROM s', 'SELECT k, max(phase) FROM p GROUP BY k' ],
	up => [ "SELECT DISTINCT ON (k) k, id / 200 AS phase FROM $BOTH", 'SELECT k, max(phase) FROM p GROUP BY k' ]);
migration('joined', options => ", window_time => '1 h'",
	down => ['SELECT s.k, count(*), sum(t.x) FROM s JOIN t USING (id) GROUP BY 1', 'SELECT p.k, count(*), sum(q.x) FROM p JOIN q USING (id) GROUP BY 1'],
	up => [
		'SELECT s.k, t.j, count(*), sum(t.x) FROM s JOIN t USING (id) GROUP BY 1, 2',
		'SELECT p.k, CASE WHEN p.phase = 2 THEN q.j END, count(*), sum(q.x) FROM p JOIN q USING (id) GROUP BY 1, 2' ]);

my $SPAN = "date_bin('50 s', at, '2025-01-01') AS span";
my $CLOSES = ", close_column => 'span', close_after => '50 s'";
my $CLOSED = 'count(DISTINCT (x, k)) AS pairs, count(DISTINCT x) AS xs, ' . "$MEDIAN AS median";

migration('closing_key', options => $CLOSES,
	down => ["SELECT $SPAN, $AGGREGATES{states} FROM timed GROUP BY 1"],
	up => [ "SELECT $SPAN, j, $AGGREGATES{states} FROM timed GROUP BY 1, 2", "SELECT $SPAN, $NEW_KEY, $AGGREGATES{states} FROM p GROUP BY 1, 2" ]);
migration('closing_drop', options => $CLOSES,
	down => [
		"SELECT $SPAN, mode() WITHIN GROUP (ORDER BY secret), $CLOSED FROM timed GROUP BY 1",
		"SELECT $SPAN, mode() WITHIN GROUP (ORDER BY secret) $AGAIN, $CLOSED FROM p GROUP BY 1" ],
	up => ["SELECT $SPAN, $CLOSED FROM timed GROUP BY 1"]);
migration('closing_moved', options => $CLOSES,
	down => ["SELECT $SPAN, $CLOSED FROM timed GROUP BY 1"],
	up => ["SELECT $SPAN, $CLOSED FROM timed_too GROUP BY 1"]);
migration('sessions', options => ", session_gap => '1 h'",
	down => [ 'SELECT k, count(DISTINCT secret) AS a, count(DISTINCT x) AS b FROM timed GROUP BY k', "SELECT k, count(DISTINCT secret) $AGAIN, count(DISTINCT x) FROM p GROUP BY k" ],
	up => ['SELECT k, count(DISTINCT x) AS b FROM timed GROUP BY k']);

sub check_all
{
	my ($step, $when) = @_;
	my @names = sort keys %VIEWS;
	my @results = split /\n/, sql(
		join ';',
		map {
			my ($select, $plain) = @{ $VIEWS{$_}{$step} };
			differences("TABLE v_$_", $plain // $select =~ s/FROM (s|timed\w*)\b/FROM p/gr)
		} @names);

	is($results[$_], 0, "$names[$_] $when") for 0 .. $#names;
	return;
}

sub alter_all
{
	my ($step) = @_;

	is(messages_of($node, join ';', map { "SELECT dsqos.alter_query('v_$_', \$\$$VIEWS{$_}{$step}[0]\$\$)" } sort keys %VIEWS),
		'', "every view migrates $step");
	return;
}

sub stored_rows
{
	my ($view, $condition, $suffix) = @_;

	return sql("SELECT count(*) FROM @{[ stored_in($view, $suffix) ]} r WHERE $condition");
}

sub tables_of
{
	my ($view) = @_;

	return sql(<<~"SQL");
		SELECT string_agg(regexp_replace(tablename, '^query_\\d+_', ''), ' ' ORDER BY tablename)
		FROM pg_tables WHERE starts_with(schemaname || '.' || tablename, '@{[ stored_in($view, '') ]}')
		SQL
}

sql(join ';', map { "SELECT dsqos.create_view('v_$_', \$\$$VIEWS{$_}{down}[0]\$\$@{[ $VIEWS{$_}{options} // '' ]})" } sort keys %VIEWS);

# A view is given the first layout while the catalog has no column to record another.
my $OLD = 'count(*) AS n, count(DISTINCT x) AS xs, avg(y)';

migration('first_layout',
	down => [ "SELECT k, count(DISTINCT secret) AS a, $OLD FROM s GROUP BY k", "SELECT k, count(DISTINCT secret) $AGAIN, $OLD FROM p GROUP BY k" ],
	up => [ "SELECT k, j, $OLD FROM s GROUP BY k, j", "SELECT k, $NEW_KEY, $OLD FROM p GROUP BY 1, 2" ]);
sql(<<~"SQL");
	BEGIN;
	ALTER TABLE dsqos.query RENAME layout TO unknown;
	SELECT dsqos.create_view('v_first_layout', '$VIEWS{first_layout}{down}[0]');
	ALTER TABLE dsqos.query RENAME unknown TO layout;
	UPDATE dsqos.query SET layout = 1 WHERE view = 'v_first_layout'::regclass;
	COMMIT;
	SELECT dsqos.create_index('by_mean', 'v_key_states_all', 'mean');
	SELECT dsqos.create_view('lags', 'SELECT id, lag(x) OVER w AS a, lag(k) OVER w AS b FROM timed WINDOW w AS (ORDER BY at)');
	SELECT dsqos.create_view('visits', 'SELECT k, count(*) FROM timed GROUP BY k', session_gap => '1 h');
	SELECT dsqos.create_view('closed', \$\$SELECT $SPAN, j, $CLOSED FROM timed GROUP BY 1, 2\$\$$CLOSES);
	SELECT dsqos.create_view('leaders', '@{[ sprintf $FIRST_TWO, 'k', 'k', 's' ]}');
	SELECT dsqos.create_view('ratio', 'SELECT k, sum(x) AS total FROM s GROUP BY k');
	SELECT dsqos.create_view('told', 'SELECT k, count(*) FROM s GROUP BY k, j');
	SELECT dsqos.create_change_stream('told_changes', 'told');
	SELECT dsqos.create_view('told_sum', \$\$
	    SELECT k, sum(CASE dsqos_change WHEN 'delete' THEN -count ELSE count - coalesce((dsqos_previous).count, 0) END)
	    FROM told_changes GROUP BY k\$\$);
	SQL
send_phase();
alter_all('up');
is(stored_rows('v_swap_mark_all', 'part = 1'), 0, 'a dropped DISTINCT aggregate leaves no values');
is(stored_rows('v_swap_input_hour', "r::text ~ 'secret'"), 0, 'nor one that needs the rows its inputs');
is(stored_rows('v_first_layout', 'part = 1'), sql('SELECT count(DISTINCT (k, x)) FROM p'), 'nor one of the first layout');
is(tables_of('v_swap_set_all'), 'results values_2 values_5', 'a dropped count leaves no set');
is(stored_rows('v_shared_set', 'value IS NOT NULL', 'values_1'), 5, 'nor its values in a set that stays');
is(sql("CHECKPOINT; SELECT position('secret' IN pg_read_binary_file(pg_relation_filepath('@{[ stored_in('v_columns') ]}')))"),
	0, 'a dropped column leaves nothing in the file');

like(alter('lags', 'SELECT id, lag(k) OVER (ORDER BY at) AS c FROM timed'), qr/\A(?!.*ERROR)/s, 'a running function is dropped');
is(sql(differences('TABLE lags', 'SELECT * FROM (SELECT id, lag(k) OVER (ORDER BY at) FROM p) l WHERE id <= (SELECT max(id) FROM lags)')),
	0, 'and the other keeps its own values');

my $BY_TWO = 'SELECT k, j, count(*) FROM timed GROUP BY k, j';
my $BY_ONE = 'SELECT k, count(*) FROM timed GROUP BY k';

is(alter('visits', $BY_TWO) . alter('visits', $BY_ONE) . alter('visits', $BY_TWO), '', 'sessions lose a key that no row has had');
is(alter('leaders', sprintf $FIRST_TWO, 'k, j', 'k, j', 's'), '', 'a top-N gains a key');
is(alter('told', 'SELECT k, count(*) FROM s GROUP BY k'), '', 'groups merge under a change stream');
like(alter('told', 'SELECT count(*) FROM s GROUP BY k'), qr/while its changes are read/, 'which needs its columns');

# Expired groups, long values, and an owner who is no superuser.
sql(<<~'SQL');
	CREATE ROLE keeper;
	SELECT dsqos.create_stream('big', 'k int, j int, v text, at timestamptz');
	GRANT SELECT ON big TO keeper;
	GRANT CREATE ON SCHEMA public TO keeper;
	GRANT USAGE ON SCHEMA dsqos TO keeper;
	CREATE TABLE big_rows AS
	SELECT i % 2 AS k, i % 3 AS j, (SELECT string_agg(md5(i % 7 || ' ' || n), '') FROM generate_series(1, 300) n) AS v, now() AS at
	FROM generate_series(1, 30) i;
	SET ROLE keeper;
	SELECT dsqos.create_view('long', 'SELECT k, j, max(at) AS at, max(v), count(DISTINCT v) AS n, min(DISTINCT v || k), sum(DISTINCT length(v)) FROM big GROUP BY k, j',
	    retain => '1 h', retain_column => 'at');
	RESET ROLE;
	INSERT INTO big TABLE big_rows;
	SELECT dsqos.flush();
	BEGIN;
	SELECT dsqos.backfill('long', $$SELECT 0, 9, repeat('x', i), now() - interval '2 h' FROM generate_series(1, 600) i$$);
	SET LOCAL ROLE keeper;
	SELECT dsqos.alter_query('long', 'SELECT k, max(at) AS at, max(v), count(DISTINCT v) AS n, sum(DISTINCT length(v)) FROM big GROUP BY k');
	COMMIT;
	INSERT INTO big TABLE big_rows;
	SELECT dsqos.flush();
	SQL
is(sql(differences('TABLE long', 'SELECT k, max(at), max(v), count(DISTINCT v), sum(DISTINCT length(v)) FROM big_rows GROUP BY k')),
	0, 'long values are merged, and those of an expired group are not');

# Spans
my $MIXES = qr/NOTICE:.*column "mean" of view "ratio" mixes aggregates that cover different spans/;

like(alter('ratio', 'SELECT k, sum(x) AS total, sum(x) / count(y) AS mean FROM s GROUP BY k'),
	qr/$MIXES.*sum\(\) covers rows from the view's start, and its count\(\) rows since 2/s, 'a kept and an added aggregate are mixed');
is(alter('ratio', 'SELECT k, sum(x) AS total, count(y) AS n, max(x) - min(x) AS width FROM s GROUP BY k'), '',
	'side by side, or added together, they are not');
like(alter('ratio', 'SELECT k, total, a / n AS mean FROM (SELECT k, sum(x) AS total, max(x) AS a, count(y) AS n FROM s GROUP BY k) g'),
	qr/\A.*?$MIXES(?!.*NOTICE)/s, 'two earlier changes are told apart, through a subquery and a copied table');
like(alter('ratio', 'SELECT k, sum(x) AS total FROM s GROUP BY k HAVING sum(x) > count(y)'),
	qr/an expression of view "ratio" mixes/, 'a condition mixes them too');
like(alter('ratio', 'SELECT k, sum(x) AS total, sum(x) / (SELECT sum(x) FROM s) AS mean FROM s GROUP BY k'), $MIXES, 'and so does a new part');
sql("SELECT dsqos.create_view('unused', 'SELECT sum(x) FROM s')");
is(alter('unused', 'SELECT sum(x) / count(*) AS mean FROM s'), '', 'an empty view has one span');

send_phase();
check_all('up', 'after the migration');
is(sql(differences('TABLE told_sum', 'SELECT k, count(*) FROM p GROUP BY k')), 0, 'the changes add up through a merge');
is(sql(differences('TABLE leaders', sprintf $FIRST_TWO, 'k, later', 'k, later', "(SELECT *, $NEW_KEY AS later FROM p) p")),
	0, 'the old top rows are those of a null key');

# Refusals
sql("CREATE DOMAIN required AS text NOT NULL; CREATE DOMAIN usual AS text DEFAULT 'usual'");
for (
	[ 'leaders', sprintf($FIRST_TWO, 'k', 'k', 's'), qr/top rows of its values cannot be merged/ ],
	[ 'visits', $BY_ONE, qr/sessions of its values cannot be merged/ ],
	[ 'closed', "SELECT $SPAN, $CLOSED FROM timed GROUP BY 1", qr/closed groups no longer have the values/ ],
	[ 'v_key_marks_hour', "SELECT j, k, $AGGREGATES{marks} FROM timed GROUP BY j, k", qr/event_time/ ],
	[ 'v_moved_rows', 'SELECT id, x + 1 AS x FROM t', qr/Column "x" would change, and lose its history/ ],
	[ 'v_moved_rows', 'SELECT j FROM t', qr/None of its stored columns/ ],
	[ 'v_pairs', 'SELECT DISTINCT k, upper(j), x FROM s', qr/A key would change/ ],
	[ 'v_pairs', 'SELECT DISTINCT k, j, x, secret::required FROM s', qr/does not allow null/ ],
	[ 'v_moved_rows', 'SELECT id, secret::required FROM t', qr/does not allow null/ ],
	[ 'v_best', 'SELECT DISTINCT ON (k, j) k, j, y FROM s ORDER BY k, j, y', qr/order of its DISTINCT ON/ ],
	[ 'v_key_sets_all', "SELECT j, k, $AGGREGATES{sets} FROM s GROUP BY ROLLUP (j, k)", qr/stored in another way/ ])
{
	like(alter(@$_[ 0, 1 ]), $_->[2], "refused: $_->[1]");
}
sql(<<~'SQL');
	SELECT dsqos.create_view('recent', 'SELECT count(*) FROM s', window_time => '10 s');
	SELECT dsqos.alter_query('recent', 'SELECT count(*) FROM timed', results => 'reset');
	SQL
is(sql("SELECT by_event_time FROM dsqos.query WHERE view = 'recent'::regclass"), 't', "a reset view takes its new stream's time");
is(alter('closed', "SELECT $SPAN, count(*) FROM timed GROUP BY 1"), '', 'closed groups merge without those aggregates');
alter('unused', 'SELECT j::usual, count(*) FROM s GROUP BY 1');
is(sql('SELECT count FROM unused WHERE j IS NULL'), 200, "an added key is null despite its domain's default");

sql("BEGIN; SELECT dsqos.alter_query('v_key_sets_all', 'SELECT count(DISTINCT x) FROM s'); ROLLBACK");
is(sql(differences('TABLE v_key_sets_all', $VIEWS{key_sets_all}{up}[1])), 0, 'a merge rolls back');
alter_all('down');
is(tables_of('v_parts'), 'part1_results results', 'a dropped part leaves no table');
is(stored_rows('v_key_sets_all', 'value IS NOT NULL', 'values_2'), sql('SELECT count(DISTINCT (k, x)) FROM p WHERE x IS NOT NULL'),
	'merged groups have each value once');
is(stored_rows('v_key_marks_all', 'part = 1'), sql('SELECT count(DISTINCT (k, x)) FROM p'), 'in their own table too');
is(sql("SELECT count(*) FROM pg_indexes WHERE indexname ~ '_index_by_mean'"), 1, 'an index follows the rows');
is(sql("SELECT count(*) FROM pg_class WHERE relname ~ '^query_.*(retired|moving)'"), 0, 'no old table is left');
send_phase();
check_all('down', 'after its undoing');

my $restored = start_node('restored', extension => 0, conf => "jit = off\ntimezone = UTC");
my $dump = $node->basedir . '/dump.sql';

$node->command_ok([ 'pg_dump', '-f', $dump, 'postgres' ], 'the views are dumped');
$node->stop;
$restored->safe_psql('postgres', 'CREATE ROLE keeper');
$restored->command_ok([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-1', '-f', $dump, 'postgres' ], 'and restored');
use_node($node = $restored);
check_all('down', 'after a restore');
like(messages_of($node, "SELECT dsqos.alter_query(name, sql) FROM dsqos_queries WHERE name = 'ratio'"), $MIXES, 'which keeps the spans');

done_testing();
