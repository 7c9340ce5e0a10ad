# The order in which streams run, and in which one stream's rows are taken.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node session wait_for);
use Streams qw(configure_worker hold_worker stats_of);

my $node = start_node('main', conf => "autovacuum = off\ndsqos.controller = off");

# "middle" has a shorter deadline than "early", by less than it arrives later.
$node->safe_psql('postgres', <<~'SQL');
	CREATE TABLE turns (name text, place serial);
	SELECT dsqos.create_stream('middle', 'n int', deadline => '59.9999 s');
	SELECT dsqos.create_stream('urgent', 'n int', deadline => '30 s');
	SELECT dsqos.create_stream('early', 'n int', deadline => '60 s');
	SELECT dsqos.create_action('log_' || s, format('INSERT INTO turns SELECT %L FROM %I', s, s))
	FROM unnest('{middle,urgent,early}'::text[]) s;
	SELECT dsqos.flush();
	SQL
my %expected =
  (edf => 'urgent early middle', rdm => 'urgent middle early', fifo => 'early middle urgent');
for my $scheduler (sort keys %expected)
{
	configure_worker($node, scheduler => $scheduler);
	my $holder = hold_worker($node);

	$node->safe_psql('postgres', "INSERT INTO $_ VALUES (1)") for qw(early middle urgent);
	$holder->quit;
	is($node->safe_psql('postgres', <<~'SQL'), "\n$expected{$scheduler}", "$scheduler order");
		SELECT dsqos.flush();
		WITH taken AS (DELETE FROM turns RETURNING *)
		SELECT string_agg(name, ' ' ORDER BY place) FROM taken
		SQL
}
configure_worker($node, scheduler => 'edf');

sub disorder
{
	my ($table) = @_;

	return $node->safe_psql('postgres', <<~"SQL");
		SELECT count(*), count(*) FILTER (WHERE n <= before)
		FROM (SELECT n, lag(n) OVER (ORDER BY place) AS before FROM $table) s
		SQL
}

# How often a later row lies before an earlier one in the table.
sub steps_back
{
	my ($stream) = @_;

	return $node->safe_psql('postgres', <<~"SQL");
		SELECT count(*) FILTER (WHERE ctid < before)
		FROM (SELECT ctid, lag(ctid) OVER (ORDER BY n) AS before FROM $stream) s
		SQL
}

for my $logged (qw(false true))
{
	my ($stream, $seen) = ("s_$logged", "seen_$logged");
	my $producer = session($node);
	my $send = sub {
		my ($first, $last) = @_;
		$producer->query_safe("INSERT INTO $stream SELECT generate_series($first, $last)");
	};

	$node->safe_psql('postgres', <<~"SQL");
		CREATE TABLE $seen (n int, place serial);
		SELECT dsqos.create_stream('$stream', 'n int', logged => $logged);
		SELECT dsqos.create_action('copy_$logged', 'INSERT INTO $seen SELECT n FROM $stream');
		SQL

	# The producer fills its last page, and then goes back to those that the worker has freed.
	$send->(1, 10_000);
	$node->safe_psql('postgres', 'SELECT dsqos.flush()');
	wait_for($node,
		"SELECT dead_pages < 16 FROM dsqos.stream_stats() WHERE stream = '$stream'::regclass");
	$node->safe_psql('postgres', "SELECT dsqos.pause('$stream')");
	my $size = $node->safe_psql('postgres', "SELECT pg_relation_size('$stream')");
	$send->(10_001 + $_ * 1000, 11_000 + $_ * 1000) for 0 .. 4;
	is($node->safe_psql('postgres', "SELECT pg_relation_size('$stream')"),
		$size, "logged $logged: the worker freed the space");
	cmp_ok(steps_back($stream), '>', 0, "logged $logged: the table is out of order");
	$node->safe_psql('postgres', "SELECT dsqos.resume('$stream'); SELECT dsqos.flush()");
	is(disorder($seen), '15000|0', "logged $logged: the rows are taken in order");

	# New rows fall into the gaps that deleted ones leave between older rows.
	$node->safe_psql('postgres', "TRUNCATE $seen, $stream; SELECT dsqos.pause('$stream')");
	$send->(1, 3000);
	$node->safe_psql('postgres', "DELETE FROM $stream WHERE n % 3 = 0");
	wait_for($node, "SELECT removed = 1000 FROM dsqos_stats WHERE stream = '$stream'::regclass");
	$node->safe_psql('postgres', "VACUUM (INDEX_CLEANUP on) $stream");
	$send->(3001, 6000);
	cmp_ok(steps_back($stream), '>', 0, "logged $logged: the gaps were filled");
	$node->safe_psql('postgres', "SELECT dsqos.resume('$stream'); SELECT dsqos.flush()");
	is(disorder($seen), '5000|0', "logged $logged: older rows still go first");
	is(stats_of($node, $stream, 'arrived, processed, removed, backlog'),
		'21000|20000|1000|0', "logged $logged: each is counted once");
	$producer->quit;
}

my $slow = session($node);
$node->safe_psql('postgres', 'TRUNCATE seen_false');
$slow->query_safe('BEGIN; INSERT INTO s_false VALUES (2)');
$node->safe_psql('postgres', 'INSERT INTO s_false VALUES (1); SELECT dsqos.flush()');
$slow->query_safe('COMMIT; SELECT dsqos.flush()');
is(disorder('seen_false'), '2|0', 'a row arrives when it commits, after one inserted later');
$slow->quit;

done_testing();
