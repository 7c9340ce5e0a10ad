# dsqos.process() gives, inside a transaction, what the worker gives after a commit.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node session wait_for);
use Streams qw(messages_of stats_of);

my $node = start_node('main', conf => "timezone = UTC\nmax_prepared_transactions = 1\nstatement_timeout = 30s");
sub sql { my ($text) = @_; return $node->safe_psql('postgres', $text) =~ s/^\n+//mgr; }

my $pipeline = <<~'SQL';
	SET client_min_messages = error;
	DO $do$ BEGIN
	PERFORM dsqos.create_stream(name, 'id int, k int, v int, at timestamptz',
	    event_time => 'at', grace => '5 s', watermark => 'data', dedup_key => '{id}', dedup_within => '1 h')
	FROM unnest('{placed,paid}'::text[]) name;
	PERFORM dsqos.create_view('minutes', $$SELECT date_trunc('minute', at) AS minute, k, sum(v) AS v
	    FROM placed GROUP BY 1, 2$$, close_column => 'minute', close_after => '1 min');
	PERFORM dsqos.create_view('hours', $$SELECT date_trunc('hour', minute) AS hour, sum(v) AS v
	    FROM minutes GROUP BY 1$$, close_column => 'hour', close_after => '1 h');
	PERFORM dsqos.create_change_stream('closed', 'minutes', '{close}');
	CREATE TABLE alerts (minute timestamptz, k int, v bigint);
	PERFORM dsqos.create_action('alert', 'INSERT INTO alerts SELECT minute, k, v FROM closed');
	PERFORM dsqos.create_view('spells', 'SELECT k, min(at), count(*) FROM placed GROUP BY k', session_gap => '40 s');
	PERFORM dsqos.create_view('steps', 'SELECT id, v - lag(v) OVER (PARTITION BY k ORDER BY at) AS step FROM placed',
	    window_time => '1 day');
	CREATE TABLE unpaid (id int);
	PERFORM dsqos.create_action('remind', $$INSERT INTO unpaid SELECT id FROM placed o
	    WHERE NOT EXISTS (SELECT FROM paid p WHERE p.id = o.id)$$, window_time => '10 min');
	PERFORM dsqos.create_view('latest', 'SELECT sum(v) FROM placed', window_rows => 7);
	PERFORM dsqos.create_view('pairs', 'SELECT count(*) FROM placed JOIN paid USING (id)', window_rows => 1000);
	END $do$;
	SQL
my $results = join ' UNION ALL ',
  map { "SELECT '$_', count(*), md5(string_agg(t::text, '' ORDER BY t::text)) FROM $_ t" }
  qw(minutes hours alerts spells steps unpaid latest pairs);
my $counters = <<~'SQL';
	SELECT array_agg((arrived, processed, filtered, removed, backlog) ORDER BY stream::text)
	FROM dsqos_stats WHERE stream::text IN ('placed', 'paid', 'closed');
	SELECT array_agg((rows_in, stragglers) ORDER BY rows_in, stragglers) FROM dsqos_stats_queries;
	SELECT dsqos.watermark('placed'), dsqos.watermark('paid');
	SQL

sub rows
{
	my ($from, $to) = @_;
	return <<~"SQL";
		INSERT INTO placed SELECT n, n % 3, n * n % 17, timestamptz '2025-03-01' + (n * 20 - n % 4 * 3) * interval '1 s'
		FROM generate_series($from, $to) n;
		INSERT INTO paid SELECT n, 0, 0, timestamptz '2025-03-01' + n * interval '20 s'
		FROM generate_series($from, $to) n WHERE n % 5 > 0;
		SQL
}
my @steps = (
	rows(1, 100), rows(90, 200),
	q{INSERT INTO placed VALUES (0, 1, 1, '2025-03-01');},
	q{SELECT dsqos.advance_watermark(s, '2025-03-02') FROM unnest('{placed,paid}'::regclass[]) s;});

sub fresh_pipeline
{
	sql('DROP EXTENSION dsqos CASCADE; DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE EXTENSION dsqos');
	return sql($pipeline);
}

my $processed = join '', map { "$_ SELECT dsqos.process(); $results;" } @steps;
my $in_one = sql("BEGIN; $pipeline $processed ROLLBACK");
sql($pipeline);
my $untouched = sql("SELECT dsqos.flush(); $results; $counters");
my $rolled_back = sql("BEGIN; $processed ROLLBACK; BEGIN; SAVEPOINT a; $processed ROLLBACK TO a; $processed ROLLBACK");
is(sql("SELECT dsqos.flush(); $results; $counters"), $untouched, 'a rollback leaves nothing');

my $by_worker = sql(join '', map { "BEGIN; $_ COMMIT; SELECT dsqos.flush(); $results;" } @steps);
my $final = sql("$results; $counters");
is(sql('SELECT count(*) FROM unpaid'), 200 / 5, 'the worker finds each absence');
is($in_one, $by_worker, 'process() agrees with it at each step, on a pipeline made in the transaction');
is($rolled_back, join("\n", ($by_worker) x 3), 'and on one that exists, after rollbacks too');

fresh_pipeline();
sql("BEGIN; $processed COMMIT; SELECT dsqos.flush()");
is(sql("$results; $counters"), $final, 'after a commit, results and counters are the worker\'s');

fresh_pipeline();
sql(<<~"SQL");
	$steps[0] SELECT dsqos.flush();
	BEGIN; $steps[1] SAVEPOINT a; SELECT dsqos.process(); ROLLBACK TO a; SELECT dsqos.process(); $steps[2] COMMIT;
	SELECT dsqos.flush();
	$steps[3] SELECT dsqos.flush();
	SQL
is(sql("$results; $counters"), $final, 'the worker and process() can take turns');

fresh_pipeline();
sql("BEGIN; $steps[0] SELECT dsqos.process(); PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'; SELECT dsqos.flush()");
is(stats_of($node, 'placed', 'arrived, processed, watermark'), '100|100|2025-03-01 00:33:15+00', 'a prepared transaction counts');

sql(<<~'SQL');
	SELECT dsqos.create_stream('s', 'n int, body text', max_loss => 0.9, deadline => '1 h');
	SELECT dsqos.create_view('total', 'SELECT count(*), sum(100 / n) AS sum, sum(length(body)) AS bytes FROM s');
	SELECT dsqos.pause('s');
	INSERT INTO s VALUES (1);
	SQL
like(messages_of($node, 'BEGIN; INSERT INTO s VALUES (1); SELECT dsqos.process()'), qr/"s" is paused/, 'a paused stream warns');
is(sql(<<~'SQL'), "120001|120050|320000\n1", 'updates, deletes, large values and many batches; others\' rows stay');
	BEGIN;
	SELECT dsqos.resume('s');
	INSERT INTO s VALUES (4), (5);
	UPDATE s SET n = 2, body = (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 10000) g) WHERE n = 4;
	DELETE FROM s WHERE n = 5;
	INSERT INTO s SELECT 100 FROM generate_series(1, 120000);
	SELECT dsqos.process();
	TABLE total;
	SELECT n FROM s;
	COMMIT;
	SQL
sql('SELECT dsqos.flush()');
is(sql('SELECT count FROM total') . '|' . stats_of($node, 's', 'arrived, processed, backlog'),
	'120002|120002|120002|0', 'each row counts once');

sql(<<~'SQL');
	CREATE TABLE known (n int PRIMARY KEY);
	INSERT INTO known VALUES (1), (2), (3);
	SELECT dsqos.create_stream('keyed', 'k int UNIQUE, n int REFERENCES known DEFERRABLE');
	SELECT dsqos.create_view('keyed_total', 'SELECT count(*), sum(n) FROM keyed');
	CREATE FUNCTION at_once() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM dsqos.process(); RETURN NULL; END';
	SQL
my ($in_table, $in_view) = split /\n/, sql(<<~'SQL');
	BEGIN;
	SET CONSTRAINTS ALL DEFERRED;
	INSERT INTO keyed SELECT k, 1 FROM generate_series(1, 1000) k;
	INSERT INTO keyed SELECT k, 2 FROM generate_series(501, 1500) k ON CONFLICT (k) DO UPDATE SET n = 2;
	UPDATE keyed SET k = -k, n = 3 WHERE k % 3 = 0;
	SAVEPOINT a; UPDATE keyed SET n = 1; ROLLBACK TO a;
	DELETE FROM keyed WHERE k % 7 = 0;
	SELECT count(*), sum(n) FROM keyed;
	SELECT dsqos.process();
	TABLE keyed_total;
	SQL
is($in_view, $in_table, 'rows that an update has moved to another page');
like(messages_of($node, 'BEGIN; SET CONSTRAINTS ALL DEFERRED; INSERT INTO keyed VALUES (1, 9); SELECT dsqos.process(); COMMIT'),
	qr/violates foreign key/, 'a row does not escape a deferred check');
like(messages_of($node, <<~'SQL'), qr/pending trigger events/, 'nor one at the end of its statement');
	BEGIN;
	CREATE TRIGGER at_once AFTER INSERT ON keyed FOR EACH ROW EXECUTE FUNCTION at_once();
	INSERT INTO keyed VALUES (1, 1), (2, 9);
	SQL

for my $case ([ 'TRUNCATE s', 1 ], [ 'ALTER TABLE s ADD r float8 DEFAULT random()', 3 ])
{
	my ($statement, $rows) = @$case;
	is(sql("BEGIN; INSERT INTO s VALUES (1), (2); $statement; INSERT INTO s VALUES (3); SELECT dsqos.process(); SELECT count - 120002 FROM total"),
		$rows, "after $statement");
}

like(messages_of($node, 'BEGIN; INSERT INTO s VALUES (0); SELECT dsqos.process()'),
	qr/division by zero.*running query "total"/s, 'a failing query shows its error');
like(messages_of($node, <<~"SQL"), qr/division by zero.*running query "ratio"/s, 'on held rows too');
	BEGIN;
	SELECT dsqos.create_view('ratio', 'SELECT 1 / lag(v) OVER (ORDER BY at) FROM paid', window_time => '1 h');
	@{[ rows(101, 110) ]}
	SELECT dsqos.process();
	SQL
like(messages_of($node, 'BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT dsqos.process()'), qr/READ COMMITTED/, 'an old snapshot is refused');

sql(<<~'SQL');
	CREATE TABLE relay (n int);
	CREATE FUNCTION relay() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	    INSERT INTO public.countdown SELECT NEW.n - 1 WHERE NEW.n > 1; RETURN NEW; END $$;
	CREATE TRIGGER relay BEFORE INSERT ON relay FOR EACH ROW EXECUTE FUNCTION relay();
	SELECT dsqos.create_stream('countdown', 'n int');
	SELECT dsqos.create_action('pass', 'INSERT INTO relay SELECT n FROM countdown');
	SQL
is(sql('BEGIN; INSERT INTO countdown VALUES (3); SELECT dsqos.process(); SELECT array_agg(n) FROM relay'), '{3,2,1}', 'a chain through a trigger is followed');
like(messages_of($node, 'BEGIN; INSERT INTO countdown VALUES (99); SELECT dsqos.process()'), qr/after 32 rounds/, 'within a bound');

is(sql(<<~'SQL'), "{1,5,9}\n{4,4}\n2", 'streams that go by arrival, with an update filter, through ingest');
	BEGIN;
	DO $do$ BEGIN
	PERFORM dsqos.create_stream('gauge', 'v int', update_column => 'v', update_delta => 3);
	PERFORM dsqos.create_stream('marks', 'v int');
	PERFORM dsqos.create_view('passed', 'SELECT v FROM gauge');
	PERFORM dsqos.create_view('rises', 'SELECT v - lag(v) OVER (ORDER BY dsqos.arrival_time()) AS rise FROM gauge', window_time => '1 h');
	PERFORM dsqos.create_view('met', 'SELECT count(*) FROM gauge JOIN marks USING (v)', window_time => '1 h');
	PERFORM dsqos.ingest('gauge', array_agg(format('{"v": %s}', v))) FROM unnest('{1,2,5,6,9}'::int[]) v;
	INSERT INTO marks VALUES (1), (2), (9);
	PERFORM dsqos.process();
	END $do$;
	SELECT array_agg(v ORDER BY v) FROM passed;
	SELECT array_agg(rise) FROM rises WHERE rise IS NOT NULL;
	TABLE met;
	SQL

my $test = session($node);
my $before = sql('SELECT count FROM total');
$test->query_safe('BEGIN; INSERT INTO s VALUES (1); SELECT dsqos.process()');
is(sql(q{SET lock_timeout = '5 s'; INSERT INTO s VALUES (1), (1); SELECT count FROM total}), $before, 'producers and readers go on meanwhile');
$test->query_safe('SELECT dsqos.process(); ROLLBACK');
is(sql('SELECT dsqos.flush(); SELECT count FROM total'), $before + 2, 'and the worker takes their rows afterwards');

like(messages_of($node, <<~"SQL"), qr/"paid" has moved ahead of other/, 'a watermark that passes waiting rows warns');
	SELECT dsqos.pause('paid');
	INSERT INTO paid VALUES (500, 0, 0, '2025-03-02');
	BEGIN;
	SELECT dsqos.resume('paid'), dsqos.advance_watermark('paid', '2025-03-03');
	SELECT dsqos.process();
	SQL

like(messages_of($node, <<~'SQL'), qr/"paid" overtake other.*pairs/s, 'and so do rows that pass them into a window of rows');
	BEGIN;
	SELECT dsqos.resume('paid');
	INSERT INTO paid VALUES (501, 0, 0, '2025-03-01');
	SELECT dsqos.process();
	SQL

sql('CREATE ROLE app; GRANT USAGE ON SCHEMA dsqos, public TO app; GRANT INSERT ON s TO app');
my $as_app = 'SET ROLE app; BEGIN; INSERT INTO s VALUES (1); SELECT dsqos.process()';
like(messages_of($node, $as_app), qr/must be owner of stream s/, 'the caller must own the stream');
sql('ALTER TABLE s OWNER TO app');
like(messages_of($node, $as_app), qr/must be owner of query total/, 'and its queries');

done_testing();
