# Replaying a change stream rebuilds its view, whatever the kind of view and whatever is done to it.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql differences session wait_for);
use Operator qw(error_of);

my $node = start_node('main', conf => "timezone = 'UTC'\ndsqos.admission = off\n");

sql(<<~'SQL');
	SELECT dsqos.create_stream('s', 'id int, k int, x int, note text, at timestamptz',
	    event_time => 'at', grace => '2 min', watermark => 'data', logged => true);
	SELECT dsqos.create_stream('t', 'k int, y int');
	CREATE TABLE plain (LIKE s);
	CREATE TABLE names AS SELECT k, 'name ' || k AS name FROM generate_series(0, 5) k;
	CREATE TABLE log (view text, change text, new jsonb, previous jsonb);
	CREATE SEQUENCE id
	SQL

# Each row that the log leaves in a view, and how many times.
sub replayed
{
	my ($name) = @_;

	return <<~"SQL";
		SELECT r, sum(n) FROM (
		    SELECT jsonb_strip_nulls(new), CASE change WHEN 'delete' THEN -1 ELSE 1 END
		    FROM log WHERE view = '$name' AND change <> 'close'
		    UNION ALL SELECT jsonb_strip_nulls(previous), -1 FROM log WHERE view = '$name' AND change = 'update') c (r, n)
		GROUP BY r HAVING sum(n) <> 0
		SQL
}

sub is_rebuilt
{
	my ($name, $when) = @_;
	my $now = "SELECT jsonb_strip_nulls(to_jsonb(v)), count(*) FROM $name v GROUP BY 1";

	return is(sql(differences(replayed($name), $now)), 0, "the changes rebuild $name $when");
}

# Whole rows, so that the action needs no change when the view gains a column.
sub watch
{
	my ($name, $select, $options) = @_;

	sql(<<~"SQL");
		SET client_min_messages = error;
		BEGIN;
		SELECT dsqos.create_view('$name', \$\$$select\$\$ @{[ $options ? ", $options" : '' ]});
		SELECT dsqos.create_change_stream('${name}_changes', '$name');
		INSERT INTO log SELECT '$name', 'insert', to_jsonb(v) FROM $name v;
		SELECT dsqos.create_action('log_$name', \$\$
		    INSERT INTO log SELECT '$name', dsqos_change, to_jsonb(c) - '{dsqos_change,dsqos_previous}'::text[],
		                           to_jsonb(dsqos_previous)
		    FROM ${name}_changes c\$\$);
		COMMIT
		SQL
	return;
}

my $minute = q{date_trunc('minute', at) AS minute};
my $closes = q{close_column => 'minute', close_after => '1 min'};
my $retains = q{retain => '3 min', retain_column => 'minute'};
my %views = (
	of_rows => [ 'SELECT id, note, at FROM s WHERE x > 2', q{retain => '5 min', retain_column => 'at'} ],
	latest => ['SELECT DISTINCT ON (k) k, x, note FROM s ORDER BY k, at DESC'],
	seen => ['SELECT DISTINCT k, x FROM s'],
	groups => ['SELECT k, count(*) AS n, avg(x), max(note) FROM s GROUP BY k ORDER BY 2'],
	total => ['SELECT count(*) AS n, sum(x) FROM s'],
	odd => ['SELECT k, count(*) AS n FROM s GROUP BY k HAVING count(*) % 3 > 0'],
	named => ['SELECT name, n FROM names JOIN (SELECT k, count(*) AS n FROM s GROUP BY k) g USING (k) WHERE n % 2 = 0'],
	spread => ['SELECT k, generate_series(1, count(*) % 4) AS i FROM s GROUP BY k'],
	uniques => ['SELECT k, count(DISTINCT id % 97) AS n, sum(DISTINCT x) FROM s GROUP BY k'],
	all_uniques => ['SELECT count(DISTINCT id % 97) AS n FROM s'],
	large_uniques => [ "SELECT $minute, count(DISTINCT id * 10 + i) AS n FROM s, generate_series(0, 9) i GROUP BY 1", $retains ],
	minutes => [ "SELECT $minute, k, count(DISTINCT x) AS n, avg(x) FROM s GROUP BY 1, 2", "$closes, $retains" ],
	visits => [ 'SELECT k, min(at), max(at), count(*) AS n FROM s GROUP BY k', q{session_gap => '8 s'} ],
	distinct_visits => [ 'SELECT k, min(at), max(at), count(DISTINCT x) AS n FROM s GROUP BY k', q{session_gap => '8 s'} ],
	joined => [ 'SELECT a.k, count(*) AS n, sum(a.y * b.y) FROM t a JOIN t b USING (k) GROUP BY 1', q{window_time => '1 h'} ]);

watch($_, @{ $views{$_} }) for sort keys %views;

sub send_rows
{
	my ($round) = @_;

	sql(<<~"SQL");
		SELECT setseed($round / 100.0);
		WITH new AS (
		    INSERT INTO plain
		    SELECT nextval('id'), nullif(floor(random() * 8), 7), floor(random() * 10),
		           CASE WHEN random() < 0.05 THEN (SELECT string_agg(md5(i || '-' || j), '') FROM generate_series(1, 400) j) END,
		           timestamptz '2024-01-01' + $round * interval '1 min' + random() * interval '2 min'
		    FROM generate_series(1, 60) i RETURNING *)
		INSERT INTO s TABLE new;
		INSERT INTO t SELECT floor(random() * 5), floor(random() * 10) FROM generate_series(1, 10);
		SELECT dsqos.flush()
		SQL
	return;
}

send_rows($_) for 1 .. 12;
is_rebuilt($_, 'as rows come') for sort keys %views;
is(sql(q{SELECT string_agg(DISTINCT change, ',') FROM log WHERE view = 'odd'}),
	'delete,insert,update', 'a group enters and leaves by HAVING');
is(sql(q{SELECT string_agg(DISTINCT change, ',') FROM log WHERE view = 'visits'}),
	'close,delete,insert,update', 'sessions merge and close');
is(sql(q{SELECT count(*) FROM log WHERE new = previous OR (previous IS NULL) = (change = 'update')}),
	0, 'an update changes something, and only it has a previous row');

sql(q{SELECT dsqos.advance_watermark('s', '2024-01-02'); SELECT dsqos.flush()});
is_rebuilt($_, 'once all has closed or expired') for qw(of_rows minutes large_uniques visits distinct_visits);
is( sql(differences(
		q{SELECT new FROM log WHERE view = 'minutes' AND change = 'close'},
		"SELECT to_jsonb(p) FROM (@{[ $views{minutes}[0] =~ s/FROM s/FROM plain/r ]}) p")),
	0,
	'each group closes once, with what plain SQL gives');
is(sql(differences("SELECT new FROM log WHERE view = '$_' AND change = 'close'", "SELECT to_jsonb(v) FROM $_ v")),
	0, "each of $_ closes once")
  for qw(visits distinct_visits);
is( sql(q{SELECT string_agg(stream || ' ' || event_time, ',' ORDER BY stream::text) FROM dsqos_streams
          WHERE changes_of IS NOT NULL AND event_time IS NOT NULL}),
	'distinct_visits_changes max,minutes_changes minute,of_rows_changes at,visits_changes max',
	'a column is the event_time where the watermark holds for it');
is(sql(q{SELECT dsqos.watermark('minutes_changes'), dsqos.watermark('visits_changes')}),
	'2024-01-01 23:56:00+00|2024-01-01 23:59:52+00', 'the watermark is held back');

# A backfill is one batch, and a join of a stream with itself meets each group in two terms.
sql(q{SELECT dsqos.pause('joined_changes'); SELECT dsqos.backfill('joined', 'SELECT i % 7, i FROM generate_series(1, 70) i')});
is(sql(q{SELECT count(*), count(DISTINCT k), count(*) FILTER (WHERE dsqos_change = 'insert') FROM joined_changes}),
	'7|7|2', 'a group changes once in a batch');
sql(q{SELECT dsqos.resume('joined_changes'); SELECT dsqos.flush()});
is_rebuilt('joined', 'after a backfill');

# alter_query
sql(q{SELECT dsqos.alter_query('odd', 'SELECT k, count(*) AS n FROM s GROUP BY k HAVING count(*) % 3 <> 1'); SELECT dsqos.flush()});
is_rebuilt('odd', 'after a new HAVING');
sql(q{SELECT dsqos.alter_query(name, results => 'reset') FROM unnest('{groups,total}'::text[]) name; SELECT dsqos.flush()});
is_rebuilt($_, 'after a reset') for qw(groups total);
my $logged = sql('SELECT count(*) FROM log');
sql(q{SELECT dsqos.alter_query('odd', 'SELECT k, count(*) AS n, max(x) FROM s GROUP BY k HAVING count(*) % 3 <> 1'); SELECT dsqos.flush()});
is(sql('SELECT count(*) FROM log'), $logged, 'a new column alone is no change');
sql('ALTER VIEW latest RENAME x TO value; ALTER VIEW latest RENAME value TO x');
send_rows($_) for 13 .. 15;
is_rebuilt($_, 'afterwards') for qw(odd groups total latest);

# A full change stream holds its view's rows back, and loses none.
sql(q{SELECT dsqos.pause('total_changes')});
send_rows(16);
sql(q{SELECT dsqos.alter_stream('total_changes', max_backlog => 1)});
sql('WITH new AS (INSERT INTO plain VALUES (0, 0, 1) RETURNING *) INSERT INTO s TABLE new');
wait_for($node, q{SELECT cause LIKE '%"total_changes" is full%' FROM dsqos_stats WHERE stream = 's'::regclass});
sql(q{SELECT dsqos.alter_stream('total_changes', max_backlog => 1000); SELECT dsqos.resume('total_changes'); SELECT dsqos.flush()});
is(sql('SELECT n FROM total'), 4 * 60 + 1, 'a full change stream loses no row');
is_rebuilt('total', 'after its stream was full');

# A row whose change cannot be computed is a dead letter, and retry emits the change.
sql('CREATE TABLE divisor AS SELECT 0 AS d');
watch('risky', 'SELECT k, sum(y) / (SELECT CASE k WHEN 100 THEN d ELSE 1 END FROM divisor) AS q FROM t GROUP BY k');
sql('INSERT INTO t VALUES (1, 1), (100, 6), (2, 2); SELECT dsqos.flush()');
is(sql(q{SELECT count(*) FROM dsqos_dead_letters WHERE query = 'risky'}), 1, 'a failing row is set aside');
sql(q{UPDATE divisor SET d = 2; SELECT dsqos.retry('risky'); SELECT dsqos.flush()});
is(sql('SELECT sum(q) FROM risky'), 6, 'and retried');
is_rebuilt('risky', 'after a retry');

# Under an old snapshot, on a stream that may shed, and with retain by the clock.
my $old = session($node);
$old->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM plain');
sql(<<~'SQL');
	CREATE DOMAIN word AS text COLLATE "C" NOT NULL;
	SELECT dsqos.create_stream('u', 'w word, x numeric(6, 2)', max_loss => 0.9)
	SQL
watch('weighted', 'SELECT w, sum(x * dsqos.weight()) AS x, count(DISTINCT x), max(x) FROM u GROUP BY w');
sql(q{SELECT dsqos.alter_query('weighted', retain => '1 s')});
sql("INSERT INTO u SELECT i % 2500, i % 7 FROM generate_series(1, 5000) i; SELECT dsqos.flush()") for 1 .. 2;
wait_for($node, 'SELECT count(*) = 0 FROM weighted');
sql('SELECT dsqos.flush()');
is_rebuilt('weighted', 'when the clock has expired it');
cmp_ok(sql(q{SELECT count(*) FROM log WHERE view = 'weighted' AND change = 'delete'}), '>', 0, 'by deletes');
$old->quit;
sql('DROP TABLE u CASCADE');

my %refused = (
	'LIMIT' => q{'SELECT k, count(*) FROM t GROUP BY k ORDER BY 2 LIMIT 3'},
	'window function' => q{'SELECT k, rank() OVER (ORDER BY count(*)) FROM t GROUP BY k'},
	'second aggregation' => q{'SELECT max(n) FROM (SELECT count(*) AS n FROM t GROUP BY k) g'},
	'outer join' => q{'SELECT * FROM names LEFT JOIN (SELECT k, count(*) FROM t GROUP BY k) g USING (k)'},
	'slides' => q{'SELECT count(*) FROM t', window_time => '1 min'});
like(error_of($node, "SELECT dsqos.create_view('v', $refused{$_}), dsqos.create_change_stream('c', 'v'::text::regclass)"),
	qr/view "v" cannot have a change stream.*$_/s, "refused: $_")
  for sort keys %refused;

sql('CREATE ROLE ann; CREATE ROLE bob; GRANT USAGE ON SCHEMA dsqos TO PUBLIC; GRANT CREATE ON SCHEMA public TO PUBLIC; GRANT SELECT ON t, total TO PUBLIC');
for (
	[ q{SELECT dsqos.create_change_stream('c', 'plain')}, 'not a continuous view' ],
	[ q{SELECT dsqos.create_change_stream('c', 'total', '{upsert}')}, 'invalid value for changes' ],
	[ q{SELECT dsqos.create_change_stream('c', 'total', '{}')}, 'at least one kind' ],
	[ q{SELECT dsqos.create_change_stream('c', 'total', '{close}')}, 'ever closes' ],
	[ q{SELECT dsqos.create_change_stream('plain', 'total')}, 'already exists' ],
	[ q{SET ROLE ann; SELECT dsqos.create_change_stream('c', 'total')}, 'must be owner' ],
	[ q{SELECT dsqos.create_action('back', 'INSERT INTO s (x) SELECT n FROM total_changes')}, 'cycle' ],
	[ q{SELECT dsqos.alter_query('total', 'SELECT count(*) AS m FROM s', results => 'reset')}, 'cannot change the columns' ],
	[ q{SELECT dsqos.alter_query('total', window_time => '1 h', results => 'reset')}, 'change stream total_changes depends' ],
	[ q{SELECT dsqos.drop_query('total')}, 'change stream total_changes depends' ],
	[ q{DROP VIEW total}, 'change stream total_changes depends' ],
	[ q{ALTER TABLE total_changes DROP dsqos_previous}, 'has the columns of view' ],
	[ q{ALTER TABLE total_changes RENAME dsqos_change TO kind}, 'has the columns of view' ],
	[ q{SELECT dsqos.advance_watermark('total_changes', now())}, 'has the time of its view' ])
{
	like(error_of($node, $_->[0]), qr/$_->[1]/, $_->[0]);
}

sql(<<~'SQL');
	SET ROLE ann;
	SELECT dsqos.create_view('anns', 'SELECT k, sum(y) FROM t GROUP BY k');
	SELECT dsqos.create_change_stream('anns_updates', 'anns', '{update}');
	RESET ROLE;
	ALTER VIEW anns OWNER TO bob;
	INSERT INTO t VALUES (1, 1); SELECT dsqos.flush();
	INSERT INTO t VALUES (1, 2); SELECT dsqos.flush()
	SQL
is(sql('TABLE anns_updates'), '1|3|update|(1,1)', 'a stream takes only the kinds that it names');
is(sql(q{SELECT owner, logged FROM dsqos_streams WHERE changes_of = 'anns'::regclass}),
	'bob|t', "it is logged, and its view's owner's");
sql(q{SELECT dsqos.drop_stream('anns_updates'); INSERT INTO t VALUES (1, 3); SELECT dsqos.flush()});
is(sql('TABLE anns'), '1|6', 'a view outlives its change stream');

sql('SET client_min_messages = error; DROP VIEW total CASCADE');
is(sql(q{SELECT to_regclass('total_changes') IS NULL, count(*) FROM dsqos_queries WHERE name = 'log_total'}),
	't|0', 'CASCADE drops the stream and its queries');
sql(q{SET client_min_messages = error; SELECT dsqos.drop_stream('s', cascade => true); DROP TABLE t CASCADE});
is(sql('SELECT (SELECT count(*) FROM dsqos.stream), count(*) FROM dsqos.query'), '0|0', 'and so on down the chain');

done_testing();
