# A waiting flush holds no snapshot, unless something could still read with it.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node session wait_for);

my $node = start_node('main');
$node->safe_psql('postgres', <<~'SQL');
	SELECT dsqos.create_stream('s', 'n int');
	CREATE TABLE target (n int);
	CREATE TABLE other (n int);
	SELECT dsqos.create_action('copy', 'INSERT INTO target SELECT n FROM s');
	SQL
my $locker = session($node);
my $flusher = session($node);
my $pid = $flusher->query_safe('SELECT pg_backend_pid()');

sub holds_snapshot
{
	my ($statement) = @_;

	$locker->query_safe('BEGIN; LOCK target');
	$node->safe_psql('postgres', 'INSERT INTO s VALUES (1)');
	$flusher->query_until(qr/started/, "\\echo started\n$statement;\n");

	my $waiting = "FROM pg_stat_activity WHERE pid = $pid AND wait_event_type = 'Extension'";
	my $held = '';
	wait_for($node, "SELECT count(*) = 1 $waiting");
	$held = $node->safe_psql('postgres', "SELECT backend_xmin IS NOT NULL $waiting") until $held;

	$locker->query_safe('COMMIT');
	$flusher->query_safe('SELECT 1');
	return $held;
}

is(holds_snapshot('SELECT dsqos.flush()'), 'f', 'a flush on its own lets go');
is(holds_snapshot('SELECT dsqos.flush(), count(*) FROM other'), 't', 'one beside a table does not');
is(holds_snapshot('DO $$ DECLARE r record; BEGIN FOR r IN SELECT dsqos.flush() LOOP END LOOP; END $$'),
	't', 'nor one in a block of code');
is(holds_snapshot('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT dsqos.flush(); COMMIT'),
	't', 'nor one in a transaction');
is($node->safe_psql('postgres', 'SELECT count(*) FROM target'), 4, 'each flush saw its row through');

$_->quit for $locker, $flusher;
done_testing();
