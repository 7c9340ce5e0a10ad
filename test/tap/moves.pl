# Streams move between workers under a load that shifts, while dsqos.workers changes and workers
# are terminated.  Each producer numbers its rows, and writes them to an ordinary table too.
# SEED=n in the environment chooses other steps, and STEPS=n more of them.
use strict;
use warnings;

use IPC::Run;
use List::Util qw(shuffle);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Test::More;
use Dsqos qw(start_node sql differences wait_for);
use Operator qw(configure never_crashed);

my $STREAMS = 6;
my $seed = $ENV{SEED} // 1;
my $node = start_node('main', conf => <<~'CONF');
	dsqos.workers = 3
	dsqos.control_period = 20ms
	dsqos.admission = off
	CONF

# Each stream feeds "merged".  s0 and s1 get the same rows and are joined, and s2 has a channel.
sql(<<~'SQL');
	CREATE SEQUENCE ids;
	CREATE TABLE sent (stream int, producer int, id bigint);
	CREATE TABLE seen (stream int, producer int, id bigint, place bigserial);
	CREATE TABLE costs (stream int, row_s float8);
	SELECT dsqos.create_stream('merged', 'id bigint', deadline => '200 ms');
	SELECT dsqos.create_view('merged_totals', 'SELECT id % 10, count(*), sum(id) FROM merged GROUP BY 1');
	SQL
sql(<<~"SQL") for 0 .. $STREAMS - 1;
	INSERT INTO costs VALUES ($_, 0);
	SELECT dsqos.create_stream('s$_', 'producer int, id bigint', logged => $_ % 2 = 1,
	                           deadline => '200 ms', channel => CASE WHEN $_ = 2 THEN 'feed' END);
	SELECT dsqos.create_action('see_$_',
	    'INSERT INTO seen SELECT $_, producer, id FROM s$_');
	SELECT dsqos.create_action('merge_$_', 'INSERT INTO merged SELECT id FROM s$_');
	SELECT dsqos.create_action('linger_$_',
	    'SELECT pg_sleep(count(*) * (SELECT row_s FROM costs WHERE stream = $_)) FROM s$_');
	SELECT dsqos.create_view('totals_$_', 'SELECT id % 10, count(*), sum(id) FROM s$_ GROUP BY 1');
	SQL
sql(<<~'SQL');
	SELECT dsqos.create_view('pairs_by_time', 'SELECT count(*), sum(id) FROM s0 JOIN s1 USING (id)',
	                         window_time => '1 h');
	SELECT dsqos.create_view('pairs_by_rows', 'SELECT count(*), sum(id) FROM s0 JOIN s1 USING (id)',
	                         window_rows => 1000000);
	CREATE FUNCTION send(stream int, producer int, how_many int) RETURNS void LANGUAGE plpgsql AS $$
	DECLARE
	    ids bigint[] := ARRAY(SELECT nextval('ids') FROM generate_series(1, how_many));
	BEGIN
	    FOREACH stream IN ARRAY CASE WHEN stream < 2 THEN '{0,1}' ELSE ARRAY[stream] END LOOP
	        EXECUTE format('INSERT INTO s%s SELECT $1, unnest($2)', stream) USING producer, ids;
	        INSERT INTO sent SELECT stream, producer, unnest(ids);
	    END LOOP;
	END $$;
	SQL

my $script = $node->basedir . '/producer.sql';
append_to_file($script, <<~"SQL");
	\\set stream random(1, $STREAMS - 1)
	\\set rows random(1, 10)
	\\set fate random(1, 10)
	BEGIN;
	SELECT send(:stream, :client_id, :rows);
	\\if :fate = 1
	ROLLBACK;
	\\else
	COMMIT;
	\\endif
	SQL
my $producers = IPC::Run::start(
	[
		qw(env PGAPPNAME=producer pgbench --no-vacuum --client 3 --time 3600 --rate 200),
		"--random-seed=$seed", "--file=$script", $node->connstr('postgres')
	],
	'>' => '/dev/null',
	'2>' => '/dev/null');

my $workers = 3;
my $early_flushes = 0;

sub set_workers
{
	my ($count) = @_;

	$workers = $count;
	configure($node, 'dsqos.workers', $count);
	return;
}

# Three costly streams of one worker need more than it has, so some must leave it.
sub shift_load
{
	my @costly = (shuffle 2 .. $STREAMS - 1)[ 0 .. 2 ];

	set_workers(1);
	wait_for($node, 'SELECT max(worker) FROM dsqos_stats', 0);
	sql('UPDATE costs SET row_s = CASE WHEN stream IN (' . join(', ', @costly) . ') THEN 0.002 ELSE 0.0002 END');
	set_workers(2 + int rand 3);
	wait_for($node, 'SELECT max(worker) > 0 FROM dsqos_stats');
	return;
}

# A payload is safe from the death of worker 0 only once it is stored, so each is flushed.
sub notify_and_flush
{
	$early_flushes += sql(<<~'SQL') =~ s/\s//gr;
		WITH new AS (INSERT INTO sent VALUES (2, -1, nextval('ids')) RETURNING producer, id)
		SELECT pg_notify('feed', to_json(new)::text) FROM new;
		CREATE TEMP TABLE before AS TABLE sent;
		SELECT dsqos.flush();
		SELECT (SELECT count(*) FROM (TABLE before EXCEPT ALL SELECT stream, producer, id FROM seen) s) +
		       ((SELECT sum(count) FROM merged_totals) < (SELECT count(*) FROM before))::int
		SQL
	return;
}

sub terminate
{
	my ($worker) = @_;

	sql("SELECT pg_terminate_backend(pid, 60000) FROM dsqos_stats_controller WHERE worker = $worker");
	return;
}

sub join_for_a_while
{
	my ($one, $other) = shuffle 1 .. $STREAMS - 1;

	sql("SELECT dsqos.create_view('brief', 'SELECT count(*) FROM s$one JOIN s$other USING (id)', window_rows => 10)");
	wait_for($node, "SELECT count(DISTINCT worker) FROM dsqos_stats WHERE stream::text IN ('s$one', 's$other')", 1);
	sql('DROP VIEW brief');
	return;
}

# A stream that has just moved is the one whose old or new worker is terminated.
my @kinds = (
	sub { shift_load(); terminate(0) },
	sub { shift_load(); terminate('(SELECT max(worker) FROM dsqos_stats)') },
	sub { shift_load(); set_workers(1); terminate(int rand 2) },
	sub { shift_load(); join_for_a_while() },
	sub { shift_load(); sql('VACUUM FULL s' . int rand $STREAMS) },
	sub { set_workers(1 + int rand 4); terminate(int rand $workers) });
my @deck;

srand $seed;
for (1 .. $ENV{STEPS} // 12)
{
	@deck = shuffle @kinds if !@deck;
	(pop @deck)->();
	sql('UPDATE costs SET row_s = 0; SELECT dsqos.start()');
	notify_and_flush();
}

my $producing = q{SELECT count(*) FROM pg_stat_activity WHERE application_name = 'producer'};
is(sql($producing), 3, 'the producers ran to the end');
$producers->kill_kill;
wait_for($node, $producing, 0);
sql('SELECT dsqos.flush()');

is(sql(differences('SELECT stream, producer, id FROM seen', 'TABLE sent')), 0, 'each row and payload was processed once');
is($early_flushes, 0, 'flush never returned early');
is(sql(<<~'SQL'), 0, "each producer's rows kept their order");
	SELECT count(*) FILTER (WHERE id < before)
	FROM (SELECT id, lag(id) OVER (PARTITION BY stream, producer ORDER BY place) AS before FROM seen) s
	SQL
is(sql(differences("TABLE totals_$_", "SELECT id % 10, count(*), sum(id) FROM sent WHERE stream = $_ GROUP BY 1")),
	0, "the view of s$_ is exact")
  for 0 .. $STREAMS - 1;
is(sql(differences('TABLE merged_totals', 'SELECT id % 10, count(*), sum(id) FROM sent GROUP BY 1')),
	0, 'so is the view at the end of the chains');
is(sql(differences("TABLE $_", 'SELECT count(*), sum(id) FROM sent WHERE stream = 0')), 0, "so is the join $_")
  for qw(pairs_by_time pairs_by_rows);
is( sql(differences(
		q{SELECT stream::text, arrived, processed, backlog + removed + failed FROM dsqos_stats},
		q{SELECT coalesce('s' || stream, 'merged'), count(*), count(*), 0 FROM sent GROUP BY ROLLUP (stream)})),
	0,
	'the counters agree');
unlike(slurp_file($node->logfile), qr/WARNING|dsqos could not/, 'the log is clean');
never_crashed($node);

done_testing();
