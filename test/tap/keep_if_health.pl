# A stream whose keep_if spares more than the worker can do, or has stopped working, says so.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql wait_for);
use Operator qw(finding never_crashed);
use Streams qw(create_costly stats_of);

my $node = start_node('main', conf => "dsqos.admission = off\n");
my $check = q{FROM dsqos.health() WHERE name = 'keep_if'};

create_costly($node);
sql(<<~'SQL');
	CREATE FUNCTION matters(n int) RETURNS boolean LANGUAGE sql RETURN n % 2 = 0;
	SELECT dsqos.create_stream('s', 'n int', deadline => '100 ms', max_loss => 0.9, keep_if => 'matters(n)');
	SELECT dsqos.create_view('spared', 'SELECT count(*) FILTER (WHERE matters(n)) FROM s WHERE costly(n) > 0')
	SQL
is(finding($node, 'keep_if'), 'ok', 'an idle stream is healthy');

# Each look at health() comes with more spared rows than fit until the next.
sql('CREATE TABLE said (detail text, hint text); CREATE SEQUENCE sent');
wait_for($node, <<~"SQL");
	WITH more AS (INSERT INTO s SELECT nextval('sent') FROM generate_series(1, 4000)),
	     seen AS (INSERT INTO said SELECT detail, hint $check AND NOT ok RETURNING 1)
	SELECT count(*) > 0 FROM seen
	SQL
like(sql('TABLE said'), qr/stream public\.s is late.*keep_if.*\|.*narrow keep_if/,
	'health() names the stream that its spared rows make late, and the way out');
wait_for($node, q{SELECT count(*) > 0 FROM dsqos_stats_events WHERE kind = 'late' AND detail ~ 'keep_if'});

sql(q{SELECT dsqos.flush(timeout => '2 min')});
is(sql('TABLE spared'), sql('SELECT last_value / 2 FROM sent'), 'every spared row arrived');
is(stats_of($node, 's', 'missed > 0, shed > 0'), 't|t', 'late, while others were shed');
wait_for($node, "SELECT ok $check");

sql('ALTER FUNCTION matters RENAME TO mattered');
like(finding($node, 'keep_if'), qr/public\.s can shed nothing.*matters.*does not exist/, 'a keep_if that fails is reported');
sql(q{SELECT dsqos.alter_stream('s', keep_if => 'mattered(n)')});
is(finding($node, 'keep_if'), 'ok', 'until it is given again');

never_crashed($node);
done_testing();
