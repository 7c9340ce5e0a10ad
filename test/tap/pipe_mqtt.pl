# "mosquitto_sub | dsqos pipe" carries a broker's messages into a view while they come.
use strict;
use warnings;

use Daemons qw(find_program start_mosquitto wait_for_log);
use Dsqos qw(start_node sql differences wait_for client);
use DsqosClient qw(use_node);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Streams qw(stats_of);
use Test::More;

plan skip_all => 'Mosquitto is not installed' if grep { !find_program($_) } qw(mosquitto mosquitto_sub mosquitto_pub);

my $node = start_node();
my $broker = start_mosquitto();
my @broker = ('-h', $broker->{host}, '-p', $broker->{port}, '-q', 1);
my $totals = 'SELECT sensor, count(*) AS n, sum(value) AS total FROM readings GROUP BY sensor';
my $count = 600;
my ($out, $err) = ('', '');

use_node($node);
sql(<<~"SQL");
	SELECT dsqos.create_stream('readings', 'sensor text, value int');
	SELECT dsqos.create_view('totals', '$totals');
	CREATE SCHEMA plain;
	CREATE TABLE plain.readings AS SELECT 's' || i % 7 AS sensor, i AS value FROM generate_series(1, $count) i;
	SQL

# The subscriber ends by itself, after the readings, the bad message and the last one.
my $pipeline = IPC::Run::start([ 'mosquitto_sub', @broker, '-t', 'sensors/#', '-C', $count + 2 ], '<', \undef,
	'|', [ client(), qw(pipe readings) ], '>', \$out, '2>', \$err,
	IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default));
wait_for_log($broker, qr{sensors/#});

sub publish
{
	my ($how, $bytes) = @_;

	IPC::Run::run([ 'mosquitto_pub', @broker, '-t', 'sensors/hall', $how ], '<', \$bytes,
		IPC::Run::timeout($PostgreSQL::Test::Utils::timeout_default))
	  or die "could not publish\n";
	return;
}

publish('--stdin-file', "\xFF\0binary");
publish('--stdin-line', sql('SELECT to_json(r) FROM plain.readings r') . "\n");
wait_for($node, "SELECT sum(n) = $count FROM totals");
is(sql(differences('TABLE totals', $totals =~ s/readings/plain.readings/r)), 0, 'the view is current while the feed is open');
is(stats_of($node, 'readings', 'rejected'), 1, 'a binary message is rejected');

publish('--stdin-file', '[{"sensor": "last", "value": 1}, {"sensor": "last", "value": 2}]');
$pipeline->finish;
is_deeply([ $pipeline->full_results ], [ 0, 0 ], 'the pipe ends with its producer') or diag($err);
is(sql(q{SELECT dsqos.flush(); SELECT total FROM totals WHERE sensor = 'last'}), 3, '... having committed the last message');

done_testing();
