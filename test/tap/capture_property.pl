# A view of a signed capture equals its SELECT over the table, after concurrent random writes.
use strict;
use warnings;

use Test::More;
use PostgreSQL::Test::Utils qw(append_to_file);
use Dsqos qw(start_node sql differences wait_for);
use Operator qw(never_crashed);

my $SEED = $ENV{SEED} // 1;
my $node = start_node('main', conf => "dsqos.admission = off\ndeadlock_timeout = 20ms");

my $INSERT = 'INSERT INTO t SELECT :id + i, (:k + i) % 30, :x + i FROM generate_series(1, 10) i ON CONFLICT DO NOTHING;';
my $UPDATE = 'UPDATE t SET x = x + :x WHERE id BETWEEN :id AND :id + 20;';
my $MOVE = 'UPDATE t SET k = (k + :k) % 30 WHERE id BETWEEN :id AND :id + 20;';
my $DELETE = 'DELETE FROM t WHERE id BETWEEN :id AND :id + 10;';

# A weight, and a transaction.
my @WRITES = (
	[ 60, $INSERT ], [ 20, $UPDATE ], [ 20, $MOVE ], [ 20, $DELETE ],
	[ 10, "BEGIN; $INSERT $MOVE $DELETE ROLLBACK;" ],
	[ 10, "BEGIN; $INSERT SAVEPOINT a; $DELETE $MOVE ROLLBACK TO a; $UPDATE COMMIT;" ],
	[ 10, "BEGIN ISOLATION LEVEL REPEATABLE READ; $UPDATE $INSERT COMMIT;" ],
	[ 1, "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_sleep(0.002); TRUNCATE t; $INSERT COMMIT;" ],
	[ 2, "BEGIN; TRUNCATE t; $INSERT ROLLBACK;" ]);
my @PARTITION_WRITES = (
	[ 10, 'INSERT INTO t0 VALUES (:id, :k % 10, :x);' ],
	[ 2, 'TRUNCATE t1;' ],
	[   2, 'BEGIN; LOCK t; ALTER TABLE t DETACH PARTITION t1; UPDATE t1 SET x = x + 1;'
		  . 'ALTER TABLE t ATTACH PARTITION t1 FOR VALUES FROM (10) TO (20); COMMIT;' ],
	[ 1, 'BEGIN; LOCK t; DROP TABLE t2; CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (20) TO (30); COMMIT;' ]);

my $scripts = 0;

sub script_option
{
	my ($weight, $statements) = @_;
	my $file = $node->basedir . '/script' . $scripts++;

	append_to_file($file, "\\set id random(0, 500)\n\\set k random(0, 29)\n\\set x random(-99, 99)\n" . $statements =~ s/;/;\n/gr);
	return "--file=$file\@$weight";
}

sub check
{
	my ($name, $table, @writes) = @_;
	my @command = (qw(pgbench -n -c 4 -t 150), "--random-seed=$SEED", map({ script_option(@$_) } @writes), $node->connstr('postgres'));

	sql("DROP TABLE IF EXISTS s, t CASCADE; $table");

	# The capture begins while the writers are at work.
	my $writers = IPC::Run::start(\@command, '>', \my $report, '2>', \my $output);

	wait_for($node, 'SELECT EXISTS (SELECT FROM t)');
	sql(<<~'SQL');
		SET deadlock_timeout = '1 s';
		BEGIN;
		SELECT dsqos.capture('s', 't', signed => true);
		SELECT dsqos.create_view('v', $$ SELECT k, sum(dsqos_sign) AS n, sum(x * dsqos_sign) AS total FROM s GROUP BY k $$);
		SELECT dsqos.create_view('each_row', $$ SELECT id, k, x, sum(dsqos_sign) AS n FROM s GROUP BY 1, 2, 3 $$);
		SELECT dsqos.backfill('v', 'TABLE t'), dsqos.backfill('each_row', 'TABLE t');
		COMMIT;
		SQL
	ok($writers->finish, "$name: the writers finish") or diag($output);
	for my $round ('under way', 'afterwards')
	{
		ok(IPC::Run::run(\@command, '>', \$report, '2>', \$output), "$name: and again") or diag($output) if $round eq 'afterwards';
		sql('SELECT dsqos.flush()');
		is(sql(differences('SELECT * FROM v WHERE (n, total) <> (0, 0)', 'SELECT k, count(*), sum(x) FROM t GROUP BY k')),
			0, "$name, writes $round: the totals (seed $SEED)");
		is(sql(differences('SELECT * FROM each_row WHERE n <> 0', 'SELECT id, k, x, count(*) FROM t GROUP BY 1, 2, 3')),
			0, "$name, writes $round: each row");
	}
	cmp_ok(sql('SELECT count(*) FROM each_row WHERE n = 0'), '>', 100, "$name: many rows came and went");
	return;
}

check('plain', 'CREATE TABLE t (id int PRIMARY KEY, k int, x int)', @WRITES);
check('partitioned', <<~'SQL', @WRITES, @PARTITION_WRITES);
	CREATE TABLE t (id int, k int, x int) PARTITION BY RANGE (k);
	CREATE TABLE t0 PARTITION OF t FOR VALUES FROM (0) TO (10);
	CREATE TABLE t1 (x int, k int, id int);
	ALTER TABLE t ATTACH PARTITION t1 FOR VALUES FROM (10) TO (20);
	CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (20) TO (30);
	SQL

never_crashed($node);
done_testing();
