# dedup_key passes each key once, through kills, crashes and a restore, and forgets it in time.
use strict;
use warnings;

use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file);
use Test::More;
use Dsqos qw(start_node sql wait_for differences);
use Streams qw(stop_worker stats_of);

my $node = start_node('main', conf => "max_prepared_transactions = 1\n");

sql(<<~'SQL');
	CREATE TABLE sent (id int);
	CREATE TABLE seen (id int);
	SELECT dsqos.create_stream('s', 'id int', logged => true, deadline => '100 ms', dedup_key => '{id}', dedup_within => '1 h');
	SELECT dsqos.create_action('copy', 'INSERT INTO seen SELECT id FROM s')
	SQL

# Each transaction repeats some of the keys of those before it.
my $script = $node->basedir . '/producer.sql';
append_to_file($script, <<~'SQL');
	WITH new AS (SELECT (txid_current() * 10 - random() * 100)::int AS id FROM generate_series(1, 20)),
	     a AS (INSERT INTO s TABLE new)
	INSERT INTO sent TABLE new;
	SQL

for my $round (1 .. 3)
{
	my $output = '';
	my $producers = IPC::Run::start(
		[ qw(pgbench --no-vacuum --client 4 --time 600 --rate 200 --random-seed 2 --file), $script, $node->connstr('postgres') ],
		'>&', \$output);

	for my $stop (sub { stop_worker($node) }, sub { $node->stop('immediate'); $node->start })
	{
		wait_for($node, 'SELECT count(*) > 300 + ' . sql('SELECT count(*) FROM seen') . ' FROM seen');
		$stop->();
	}
	$producers->kill_kill;
}
sql('SELECT dsqos.flush()');
is(sql(differences('TABLE seen', 'SELECT DISTINCT id FROM sent')), 0, 'each key passed once, through kills and crashes');
is(sql('SELECT count(*) > count(DISTINCT id) * 1.2 FROM sent'), 't', 'though many were repeated');

sql(<<~'SQL');
	CREATE TYPE colour AS ENUM ('red', 'green');
	SELECT dsqos.create_stream('k', 'a numeric, b colour, n bigint', dedup_key => '{a,b}', dedup_within => '1 h');
	SELECT dsqos.create_view('passed', 'SELECT n FROM k');
	INSERT INTO k VALUES (1.0, 'red', 1), (1.00, 'red', 2), (1, 'green', 3), (NULL, 'red', 4), (NULL, 'red', 5);
	SELECT dsqos.flush();
	ALTER TABLE k RENAME a TO amount;
	INSERT INTO k VALUES (1, 'green', 6);
	SELECT dsqos.flush()
	SQL
my $passed = q{SELECT string_agg(n::text, ' ' ORDER BY n) FROM passed};
is(sql($passed), '1 3 4 5', 'equal keys are duplicates, and those with a NULL are not');
$node->restart;
sql('SELECT dsqos.start()');
wait_for($node, q{SELECT arrived > 0 FROM dsqos_stats WHERE stream = 'k'::regclass});
is(stats_of($node, 'k', 'arrived, processed, filtered, duplicates'), '6|4|2|2', 'they are counted, over a restart');

sql(<<~'SQL');
	CREATE TYPE pair AS (x numeric, y int);
	CREATE TABLE once (n int CHECK (n <> 2));
	SELECT dsqos.create_stream('c', 'n int, a numeric[], p pair, r tstzrange, d date, e colour[]',
	    dedup_key => '{a,p,r,d,e}', dedup_within => '1 h');
	SELECT dsqos.create_action('copy_once', 'INSERT INTO once SELECT n FROM c')
	SQL

# Sends a key, with its number written as given, and returns all that have passed.
sub send_key
{
	my ($n, $number, $database) = @_;

	return sql(<<~"SQL", $database // 'postgres');
		INSERT INTO c VALUES ($n, '{$number}', '($number,1)', '[2026-01-01 00:00+00,)', '2026-02-13', '{red}');
		SELECT dsqos.flush();
		SELECT string_agg(n::text, ' ' ORDER BY n) FROM once
		SQL
}

send_key(1, '1.0');
send_key(2, '2');
sql(q{ALTER TABLE once DROP CONSTRAINT once_n_check; SELECT dsqos.retry('copy_once')});
is(send_key(3, '1.00'), '1 2', 'arrays and rows are compared by value, and a retried row is no duplicate of itself');

my $dump = $node->basedir . '/dump.sql';
$node->command_ok([ 'pg_dump', '-f', $dump, $node->connstr('postgres') ], 'dumped');
sql('CREATE DATABASE restored');
$node->command_ok([ qw(psql -Xq -v ON_ERROR_STOP=1 -f), $dump, $node->connstr('restored') ], 'restored');
is(sql("INSERT INTO k VALUES (1, 'red', 7), (2, 'red', 8); SELECT dsqos.flush(); $passed", 'restored'),
	'1 3 4 5 8', 'a restore keeps the keys');
sql(q{ALTER DATABASE restored SET DateStyle = 'SQL, DMY'; ALTER DATABASE restored SET TimeZone = 'Asia/Tokyo'});
$node->restart;
is(send_key(4, '1.0', 'restored'), '1 2', 'whatever the settings, and the OIDs of an enum');

# These two values of bigint have the same hash.
sql(<<~'SQL');
	SELECT dsqos.alter_stream('k', dedup_key => '{n}');
	INSERT INTO k (n) VALUES (1), (4294967296), (1);
	SELECT dsqos.flush()
	SQL
is(sql($passed), '1 1 3 4 5 4294967296', 'a new dedup_key starts afresh, and a hash alone makes no duplicate');

my $keys = q{SELECT count(*) FROM dsqos.passed_key WHERE stream = 'k'::regclass};
is(sql($keys), 2, 'the old keys are gone');
sql(q{SELECT dsqos.alter_stream('k', dedup_within => '100 ms'); INSERT INTO k (n) SELECT generate_series(10, 3000); SELECT dsqos.flush()});
wait_for($node, $keys, 0);
is(sql('INSERT INTO k (n) VALUES (10); SELECT dsqos.flush(); SELECT count(*) FROM passed WHERE n = 10'),
	2, 'keys are removed in time, and may pass again');

# The steps that remove one transaction's keys must not each pass those that the others removed.
my $reads = q{SELECT idx_tup_read FROM pg_stat_all_indexes WHERE indexrelname = 'passed_key_arrival'};
my $reads_before = sql($reads);
sql(q{BEGIN; SELECT txid_current(); PREPARE TRANSACTION 'old'});
sql('INSERT INTO k (n) SELECT generate_series(10000, 49999); SELECT dsqos.flush()');
wait_for($node, q{SELECT count(*) FROM dsqos.passed_key WHERE stream::text = 'k'}, 0);
stop_worker($node);
wait_for($node, "SELECT ($reads) >= $reads_before + 40000");
cmp_ok(sql($reads) - $reads_before, '<', 200_000, 'under an old snapshot, removed keys are not read again');
sql(q{COMMIT PREPARED 'old'});

sql('DROP TABLE s CASCADE');
is(sql(q{SELECT count(*) FROM dsqos.passed_key WHERE stream NOT IN ('k'::regclass, 'c')}), 0, 'a dropped stream leaves no keys');

done_testing();
