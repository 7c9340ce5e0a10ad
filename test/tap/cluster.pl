# The demo's cluster gives one server's totals, and fails loudly when a node is down.
use strict;
use warnings;

use Dsqos qw(start_node);
use Operator qw(error_of);
use Test::More;

my $coordinator = start_node('coordinator', extension => 0);
my $single = start_node('single', extension => 0);
my @nodes = map { start_node("node$_", extension => 0) } 0, 1;

$coordinator->safe_psql('postgres', '\i demo/sql/coordinator.sql');
$_->safe_psql('postgres', '\i demo/sql/node.sql') for $single, @nodes;
for my $number (0, 1)
{
	my ($host, $port) = ($nodes[$number]->host, $nodes[$number]->port);

	$coordinator->safe_psql('postgres', <<~"SQL");
		\\set number $number \\set nodes 2 \\set host $host \\set port $port
		\\i demo/sql/add_node.sql
		SQL
}

my $totals = 'SELECT status, requests, bytes, largest FROM traffic ORDER BY status';
my $rows = 'SELECT i % 997, 200 + i % 7, i * 31 % 1500 FROM generate_series(1, 20000) i';

sub insert_into_both
{
	my ($select) = @_;

	$_->safe_psql('postgres', "INSERT INTO requests $select") for $coordinator, $single;
	return;
}

sub totals_agree
{
	my ($name) = @_;

	$_->safe_psql('postgres', 'SELECT dsqos.flush()') for $single, @nodes;
	return is($coordinator->safe_psql('postgres', $totals),
		$single->safe_psql('postgres', $totals), $name);
}

insert_into_both($rows);
totals_agree("the merged totals are one server's");
is( $coordinator->safe_psql('postgres', $totals),
	$coordinator->safe_psql('postgres',
		"SELECT s, count(*), sum(b), max(b) FROM ($rows) r (c, s, b) GROUP BY s ORDER BY s"),
	'... and those of a plain GROUP BY');
is( $coordinator->safe_psql('postgres', q{SELECT nodes, arrived, processed, filtered + shed + expired + removed, backlog
	                                      FROM cluster_stats WHERE stream = 'public.requests'}),
	'2|20000|20000|0|0', 'the statistics merge');
is($coordinator->safe_psql('postgres', 'SELECT count(*) FROM node_stats WHERE processed > 8000'),
	2, 'the nodes share the rows');

$coordinator->safe_psql('postgres', "BEGIN; INSERT INTO requests $rows; ROLLBACK");
totals_agree('a rollback reaches every node');

# Some rows are still waiting on the node when it stops.
$nodes[1]->safe_psql('postgres', q{SELECT dsqos.pause('requests')});
insert_into_both($rows);
$nodes[1]->stop;
like(error_of($coordinator, $_), qr/could not connect to server "node1"/, "with a node down, this fails: $_")
  for "INSERT INTO requests $rows", $totals, 'SELECT * FROM cluster_stats';
my $client = $coordinator->safe_psql('postgres', q{
	SELECT min(i) FROM generate_series(1, 100) i
	WHERE satisfies_hash_partition('requests'::regclass, 2, 0, i)});
insert_into_both("VALUES ($client, 404, 1)");
$nodes[1]->start;
$nodes[1]->safe_psql('postgres', q{SELECT dsqos.resume('requests')});
totals_agree("the failed insert left nothing, the other node went on, and waiting rows survived");

# A node that fails during the commit cannot undo one that has already committed.
$nodes[1]->safe_psql('postgres', q{
	CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'refused'; END$$;
	CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON requests INITIALLY DEFERRED
	  FOR EACH ROW EXECUTE FUNCTION refuse()});
like(error_of($coordinator, 'INSERT INTO requests SELECT i, 999, 0 FROM generate_series(1, 100) i'),
	qr/refused/, "a node's failed commit is reported");
$_->safe_psql('postgres', 'SELECT dsqos.flush()') for @nodes;
is( $coordinator->safe_psql('postgres',
		'SELECT tableoid::regclass FROM node_traffic WHERE status = 999'),
	'node0_traffic', '... but the other node keeps its share');

done_testing();
