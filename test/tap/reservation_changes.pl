# Negotiations, profiles and reservations, as the streams and queries under them change.
use strict;
use warnings;

use Dsqos qw(start_node sql session wait_for);
use Streams qw(messages_of);
use Test::More;

my $node = start_node('main', conf => 'dsqos.admission = off');

sub feed
{
	my ($stream, $rows) = @_;

	return sql("INSERT INTO $stream SELECT generate_series(1, $rows); SELECT dsqos.flush()");
}

sub reservation_comes_to
{
	my ($condition, $name) = @_;

	return ok($node->poll_query_until('postgres', "SELECT $condition FROM dsqos_stats_reservations"), $name);
}

sql(<<'SQL');
SELECT dsqos.create_stream(name, 'n int', deadline => '10 s', batch_timeout => '1 min')
FROM unnest('{a,below}'::text[]) name;
SELECT dsqos.create_action('a_on', 'INSERT INTO below SELECT n FROM a');
SELECT dsqos.create_action('below_on', 'SELECT count(*) FROM below');
SQL
feed('a', 20000);

my $refusal = q{SELECT reason FROM dsqos.negotiate('a', 1, '0')};
for my $stream (qw(a below))
{
	for my $change (qq{create_action('extra', 'SELECT min(n) FROM $stream')},
		qq{alter_query('extra', 'SELECT max(n) FROM $stream')})
	{
		like(sql("BEGIN; SELECT dsqos.$change; $refusal; COMMIT"),
			qr/no measured cost yet .*"$stream"/, "$change voids the cost");
		feed('a', 100);
		is(sql($refusal), q{}, 'until rows have run');
	}
	sql(q{SELECT dsqos.drop_query('extra')});
	is(sql($refusal), q{}, 'the queries that are left have their profiles');
}

# A row sleeps for 2 ms, so no more than 500 a second can run, whatever the machine.
feed('a', 20000);
sql(q{SELECT dsqos.create_action('slow', 'SELECT pg_sleep(count(*) * 0.002) FROM a')});
for my $rows (400, 20)
{
	feed('a', $rows);
	cmp_ok(sql(q{SELECT offered_rate FROM dsqos.negotiate('a', 1e6, '0')}),
		'<', 500, "a new query's cost counts after $rows rows");
}

my $profiled = q{SELECT string_agg(DISTINCT stream::text, ' ') FROM dsqos.profile('slow')};
sql(q{BEGIN; SELECT dsqos.alter_query('slow', 'SELECT FROM a'); ROLLBACK});
is(sql($profiled), 'a', 'a change that is rolled back leaves the profile');
sql(q{SELECT dsqos.alter_query('slow', 'SELECT count(*) FROM below')});
is(sql($profiled), q{}, 'an altered query has none');
feed('a', 20000);
is(sql($profiled), 'below', 'and then only that of its new SQL');

sql(q{SELECT dsqos.reserve('a', 1, '1 s'); SELECT dsqos.alter_stream('a', deadline => '2 s')});
reservation_comes_to(q{steady AND delay_bound <= '2 s'}, 'a new deadline applies before the first row');
$node->restart;
sql('SELECT dsqos.start()');
reservation_comes_to(q{steady AND delay_bound <= '2 s'}, 'and after a restart, with no cost known');

feed('a', 20000);
sql(q{SELECT dsqos.reserve('a', 0.001, '0', paced => true); INSERT INTO a SELECT generate_series(1, 1e5)});
like(messages_of($node, q{SELECT dsqos.flush('a', '100 ms')}), qr/timed out.*paces them/, 'flush names pacing');
sql(q{SELECT dsqos.release('a'); SELECT dsqos.flush()});

my $share = sql(q{SELECT cpu_share FROM dsqos.reserve('a', 50000, '0') WHERE granted});
$node->restart;
feed('a', 1) for 1 .. 3;
reservation_comes_to("steady AND rate < 10 AND claimed_share <= $share",
	'lone rows after a restart are not taken for the cost of all');
sql(q{SELECT dsqos.release('a')});

my ($reserver, $dropper) = (session($node), session($node));
is($reserver->query_safe(q{BEGIN; SELECT granted FROM dsqos.reserve('a', 1, '0')}), 't', 'a grant is pending');
$dropper->query_until(qr/started/, "SET client_min_messages = error;\n\\echo started\nDROP TABLE below CASCADE;\n");
wait_for($node, q{SELECT to_regclass('below') IS NULL OR EXISTS (SELECT FROM pg_locks WHERE NOT granted)});
$reserver->query_safe('COMMIT');
$dropper->query_safe('SELECT');
is(sql('SELECT stage FROM dsqos.reservation_stage'), 'a', 'a stream dropped meanwhile leaves the chain');
$_->quit for $reserver, $dropper;

done_testing();
