# CASCADE reaches whatever stands on a continuous view that it drops, and nothing else does.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql);
use Operator qw(error_of never_crashed);

my $node = start_node('main', conf => "dsqos.admission = off\nclient_min_messages = error");

sql(<<'SQL');
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE RETURN $1 * 2;
CREATE SCHEMA home;
SELECT dsqos.create_stream('home.s', 'v int'), dsqos.create_stream('other', 'v int');
SELECT dsqos.create_view('seen', 'SELECT twice(v) AS v FROM home.s'), dsqos.create_view('total', 'SELECT sum(v) FROM seen');
CREATE VIEW mine AS TABLE total;
CREATE MATERIALIZED VIEW copied AS TABLE mine;
SELECT dsqos.create_view('joined', 'SELECT max(v + sum) FROM other, mine');
CREATE VIEW last AS TABLE joined;
SELECT dsqos.create_view('apart', 'SELECT sum(v) FROM other');
SQL

my $remains = <<'SQL';
SELECT (SELECT array_agg(name) FROM dsqos_queries),
       (SELECT array_agg(relname) FROM pg_class WHERE relkind IN ('v', 'm') AND relname !~ '^dsqos' AND relnamespace = 'public'::regnamespace),
       (SELECT count(DISTINCT substring(relname FROM '\d+')) FROM pg_class WHERE relnamespace = 'dsqos_store'::regnamespace)
SQL

for my $drop (
	'DROP VIEW seen CASCADE', 'DROP TABLE home.s CASCADE',
	'ALTER TABLE home.s DROP v CASCADE', 'DROP FUNCTION twice CASCADE',
	'DROP SCHEMA home CASCADE', "SELECT FROM dsqos.drop_stream('home.s', cascade => true)",
	"SELECT FROM dsqos.detach_stream('home.s', cascade => true)")
{
	is(sql("BEGIN; $drop; $remains; ROLLBACK"), '{apart}|{apart}|1', $drop);
}
like(error_of($node, $_), qr/^2BP01/, "refused: $_")
  for 'DROP VIEW seen', 'DROP VIEW seen, total', "SELECT dsqos.drop_query('total')";
is(sql('INSERT INTO home.s VALUES (2); SELECT dsqos.flush(); TABLE mine'), 4, 'a rollback keeps it all');
is(sql('DROP VIEW seen CASCADE; INSERT INTO other VALUES (3); SELECT dsqos.flush(); TABLE apart'), 3, 'other queries go on');
never_crashed($node);

done_testing();
