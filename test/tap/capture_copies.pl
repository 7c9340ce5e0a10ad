# Captures in a restored database, and on a subscriber.
use strict;
use warnings;

use Test::More;
use Captures qw($CAPTURE $PARTITIONED start_over follows);
use Dsqos qw(start_node sql wait_for);
use Operator qw(never_crashed);

my $node = start_node('main', init => [ allows_streaming => 'logical' ],
	conf => "dsqos.admission = off\nsearch_path = 'app, public'");

subtest 'restores' => sub {
	start_over("$PARTITIONED $CAPTURE INSERT INTO t VALUES (1, 1); SELECT dsqos.flush();"
		  . q{SELECT dsqos.pause('s'); INSERT INTO t VALUES (11, 2)});

	my $dump = $node->basedir . '/dump';

	$node->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'dump');
	my %steps = (
		whole => [ '--single-transaction' ],
		parallel => [ '--jobs=4' ],
		in_two => [ '--schema-only', '--data-only' ],
		schema => [ '--schema-only' ]);

	for my $way (sort keys %steps)
	{
		my $database = "restored_$way";

		sql("CREATE DATABASE $database");
		$node->command_ok([ 'pg_restore', '-e', $_, '-d', $database, $dump ], "$way: $_") for @{ $steps{$way} };
		follows(q{SELECT dsqos.resume('s')}, "$way: no row is captured twice", $database);
		follows('INSERT INTO t VALUES (2, 3), (12, 4); TRUNCATE t1', "$way: the capture goes on", $database);
	}
};

# PostgreSQL 15.18 itself leaks a relation when it applies a row to a partition with an AFTER trigger.
never_crashed($node);

subtest 'logical replication' => sub {
	start_over("$PARTITIONED $CAPTURE");
	sql('CREATE DATABASE upstream');
	sql(<<~'SQL', 'upstream');
		CREATE SCHEMA app;
		CREATE TABLE t (k int, x int); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1, 1), (11, 2);
		CREATE PUBLICATION p FOR TABLE t;
		SELECT pg_create_logical_replication_slot('p', 'pgoutput');
		SQL
	sql("CREATE SUBSCRIPTION p CONNECTION \$\$@{[ $node->connstr('upstream') ]}\$\$ PUBLICATION p WITH (create_slot = false)");
	wait_for($node, 'SELECT count(*) = 2 FROM t');
	sql('TRUNCATE t; INSERT INTO t VALUES (2, 3), (3, 4), (4, 5); UPDATE t SET k = 12 WHERE k = 2;'
		  . 'UPDATE t SET x = 9 WHERE k = 4; DELETE FROM t WHERE k = 3', 'upstream');
	wait_for($node, 'SELECT sum(x) = 12 FROM t');
	follows('ALTER SUBSCRIPTION p DISABLE', 'applied rows are captured');
};

done_testing();
