# A window of rows goes by the order of arrival, whatever the order of processing.
use strict;
use warnings;

use Dsqos qw(start_node sql wait_for);
use Test::More;

srand(11);
my $node = start_node('main', preload => 1, conf => "dsqos.admission = off\njit = off");
my $WINDOW = 6;

# For each shape, the ids of the rows that it combines, and how.
my %shapes = (
	pair => [ 'a.id, b.id', 'a JOIN b USING (k)' ],
	filtered => [ 'a.id, b.id', 'a JOIN b ON a.k < b.k WHERE a.k = 1' ],
	three => [ 'a.id, b.id, c.id', 'a JOIN b USING (k) JOIN c USING (k)' ],
	twice => [ 'x.id, b.id, y.id', 'a x JOIN b USING (k) JOIN a y USING (k)' ],
	self => [ 'x.id, y.id', 'c x JOIN c y USING (k)' ]);

# The update filter of b drops a row whose v is that of the one before.
sql(<<'SQL');
SELECT dsqos.create_stream('a', 'id int, k int, v int', deadline => '5 ms'),
       dsqos.create_stream('b', 'id int, k int, v int', deadline => '200 ms',
                           update_column => 'v', update_delta => 1),
       dsqos.create_stream('c', 'id int, k int, v int', deadline => '30 ms');
CREATE TABLE results (shape text, ids int[]);
CREATE SCHEMA plain;
CREATE TABLE plain.sent (id int PRIMARY KEY, k int, stream text, kept bool, seen jsonb);
CREATE VIEW plain.a AS SELECT * FROM plain.sent WHERE stream = 'a';
CREATE VIEW plain.b AS SELECT * FROM plain.sent WHERE stream = 'b';
CREATE VIEW plain.c AS SELECT * FROM plain.sent WHERE stream = 'c';
SQL
sql("SELECT dsqos.create_action('$_', 'INSERT INTO results SELECT ''$_'', ARRAY[$shapes{$_}[0]] "
	  . "FROM $shapes{$_}[1]', window_rows => $WINDOW)")
  for sort keys %shapes;

my ($id, @sent, %paused) = (0);
my %count = (a => 0, b => 0, c => 0);

sub insertion
{
	my ($stream) = @_;
	my @rows;

	for (0 .. int(rand()**4 * 12))
	{
		my ($k, $n) = (int(rand 3), ++$count{$stream});
		my $kept = $stream ne 'b' || $n % 5 != 0;
		my $v = $kept ? $n : $n - 1;
		my $seen = join ', ', map { qq{"$_": $count{$_}} } keys %count;

		push @rows, sprintf('(%d, %d, %d)', ++$id, $k, $v);
		push @sent, "($id, $k, '$stream', '" . ($kept ? 't' : 'f') . "', '{$seen}')";
	}
	return "INSERT INTO $stream VALUES " . join(', ', @rows) . ';';
}

# A new worker has forgotten the filter's last row, so b is left with a row that passes next.
sub termination
{
	my $script = '';

	$script .= insertion('b') while $count{b} % 5 == 4;
	return "$script SELECT dsqos.resume('b'); SELECT dsqos.flush('b');"
	  . "SELECT pg_terminate_backend(pid, 10000) FROM dsqos_stats_controller;";
}

for my $round (1 .. 4)
{
	my @script;

	for (1 .. 60)
	{
		my @streams = qw(a b c);
		my $stream = splice @streams, rand 3, 1;
		my $draw = rand;

		if ($draw < 0.12)
		{
			push @script, 'SELECT dsqos.' . (($paused{$stream} ^= 1) ? 'pause' : 'resume') . "('$stream');";
		}
		elsif ($draw < 0.2 && !$paused{$stream})
		{
			push @script, "SELECT dsqos.flush('$stream');";
		}
		elsif ($draw < 0.4)
		{
			push @script, 'BEGIN;', insertion($stream), insertion($streams[ rand 2 ]), 'COMMIT;';
		}
		else
		{
			push @script, insertion($stream);
		}
	}
	sql(join "\n", @script, termination());
	$paused{b} = 0;
}
sql(join '', map({"SELECT dsqos.resume('$_');"} qw(a b c)), 'SELECT dsqos.flush()');
sql('INSERT INTO plain.sent VALUES ' . join(', ', @sent) . '; ANALYZE plain.sent');

# "seen" counts each stream's rows up to this one.  The last row does not push out one of its own.
for my $shape (sort keys %shapes)
{
	my ($ids, $source) = @{ $shapes{$shape} };
	my @reads = $ids =~ /(\w+)\.id/g;
	my $near = join ' AND ', map {"abs($reads[0].id - $_.id) < 150"} @reads;
	my $joiner = $source =~ /WHERE/ ? 'AND' : 'WHERE';

	is(sql(<<~"SQL"), 't|0', "$shape: the combinations are those of the order of arrival");
		SET search_path = plain, public;
		WITH expected AS (
		    SELECT ids FROM (SELECT ARRAY[$ids] AS ids, greatest($ids) AS id FROM $source $joiner $near) j
		    JOIN sent last USING (id)
		    WHERE (SELECT bool_and(r.kept AND (last.seen -> r.stream)::int - (r.seen -> r.stream)::int
		                                      < $WINDOW + (r.stream = last.stream)::int)
		           FROM sent r WHERE r.id = ANY (ids))),
		got AS (SELECT ids FROM results WHERE shape = '$shape')
		SELECT (SELECT count(*) > 100 FROM expected), count(*)
		FROM ((TABLE expected EXCEPT ALL TABLE got) UNION ALL (TABLE got EXCEPT ALL TABLE expected)) d
		SQL
}

sql(<<'SQL');
SELECT dsqos.create_stream('x', 'k int'), dsqos.create_stream('y', 'k int');
CREATE TABLE pairs (k int CONSTRAINT picky CHECK (k <> 8));
SELECT dsqos.create_action('pairs', 'INSERT INTO pairs SELECT k FROM x JOIN y USING (k)', '1 h');
INSERT INTO x SELECT generate_series(1, 10);
SELECT dsqos.flush();
SELECT dsqos.alter_query('pairs', window_rows => 4, reset => '{window_time}');
INSERT INTO y SELECT generate_series(1, 10);
SELECT dsqos.flush();
SQL
my $pairs = 'SELECT array_agg(k ORDER BY k) FROM pairs';
is(sql($pairs), '{7,9,10}', 'a window of time becomes one of rows');
sql("TRUNCATE pairs; INSERT INTO x VALUES (6), (7), (8), (9); SELECT dsqos.flush()");
is(sql($pairs), '{7,9}', 'a dead letter counts in the window, and meets nothing');
sql("TRUNCATE pairs; ALTER TABLE pairs DROP CONSTRAINT picky; SELECT dsqos.retry('pairs')");
is(sql('SELECT DISTINCT k FROM pairs'), '8', 'until it is retried');

sql(<<'SQL');
TRUNCATE pairs;
SELECT dsqos.pause('x');
INSERT INTO x VALUES (34), (35);
SELECT dsqos.backfill('pairs', 'SELECT generate_series(30, 33)', stream => 'x');
INSERT INTO y VALUES (30), (31), (32), (35);
SELECT dsqos.flush('y');
SQL
is(sql($pairs), '{32}', 'waiting rows push out backfilled ones, and hold nothing up');
sql(<<'SQL');
DELETE FROM x WHERE k = 34;
INSERT INTO x VALUES (31);
SELECT dsqos.resume('x');
SELECT dsqos.flush();
SQL
is(sql($pairs), '{31,32,35}', 'a deleted row does not keep the later ones from meeting');

sql(<<'SQL');
TRUNCATE pairs;
INSERT INTO x VALUES (20);
SELECT dsqos.flush();
ALTER TABLE x SET LOGGED;
SQL
$node->stop('immediate');
$node->start;
sql('INSERT INTO y VALUES (20); SELECT dsqos.flush()');
is(sql($pairs), '{20}', 'the window of a stream that became logged survives a crash');

done_testing();
