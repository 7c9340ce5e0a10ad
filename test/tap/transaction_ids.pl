# A batch takes one transaction ID, and is repeated with subtransactions only after an error.
use strict;
use warnings;

use Test::More;
use PostgreSQL::Test::Utils qw(slurp_file);
use Dsqos qw(start_node sql wait_for);
use Operator qw(never_crashed);
use Streams qw(create_costly);

my $node = start_node('main', conf => "autovacuum = off\ndsqos.admission = off");

sub next_id
{
	return sql('SELECT pg_snapshot_xmax(pg_current_snapshot())');
}

# Sends each value as a batch of its own, and returns the IDs taken besides the producer's.
sub ids_for
{
	my (@values) = @_;
	my $before = next_id();

	sql(join '', map { "INSERT INTO s VALUES ($_); SELECT dsqos.flush();" } @values);
	return next_id() - $before - @values;
}

sql(<<'SQL');
CREATE TABLE shares (share int);
CREATE SEQUENCE runs;
SELECT dsqos.create_stream(name, 'n int') FROM unnest('{s,downstream}'::text[]) name;
SELECT dsqos.create_view('v' || i, format('SELECT count(*), sum(n + %s) FROM s', i)) FROM generate_series(1, 10) i;
SELECT dsqos.create_action('counted', $$INSERT INTO downstream SELECT n FROM s WHERE nextval('runs') > 0$$);
SELECT dsqos.create_action('divide', 'INSERT INTO shares SELECT 6 / n FROM s');
SELECT dsqos.create_view('passed_on', 'SELECT count(*) FROM downstream');
SELECT dsqos.pause('downstream');
SQL
ids_for(1);
is(ids_for((1) x 5), 5, 'a batch with ten views and two actions takes one ID');

ids_for(0);
is(sql('SELECT last_value FROM runs'), 8, 'a failing row repeats its batch');
ids_for(0, 1, 0, 1, 0);
is(sql('SELECT last_value FROM runs'), 13, 'but those that follow it do not');
is(ids_for((1) x 64), 128, 'only the query that failed has a subtransaction');
is(ids_for((1) x 5), 5, 'and not for ever');

sql(q{SELECT dsqos.resume('downstream'); SELECT dsqos.flush()});
is(sql('SELECT a.count, b.count, (SELECT count(*) FROM shares) FROM v1 a, passed_on b'),
	'81|81|77', 'each row took effect once');
is( sql(<<~'SQL'), 'counted 81 0, divide 81 4', 'and is counted once');
	SELECT string_agg(concat_ws(' ', name, rows_in, errors), ', ' ORDER BY name::text)
	FROM dsqos_stats_queries WHERE name::text IN ('counted', 'divide')
	SQL
is(sql(q{SELECT count(*) FROM dsqos_stats_events WHERE kind = 'rolled_back'}), 0, 'the first try is no event');

# Held rows

sql(<<'SQL');
CREATE TABLE steps (step int, whole_transaction bool);
SELECT dsqos.create_stream('timed', 'n int, at timestamptz DEFAULT clock_timestamp()', event_time => 'at', grace => '1 s');
SELECT dsqos.create_action('steps', $$
    INSERT INTO steps SELECT 6 / (n - lag(n) OVER (ORDER BY at)) FROM timed$$, window_time => '1 h');
CREATE FUNCTION note_id() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN UPDATE steps SET whole_transaction = xmin = pg_current_xact_id()::xid WHERE whole_transaction IS NULL; RETURN NULL; END';
CREATE TRIGGER note_id AFTER INSERT ON steps EXECUTE FUNCTION note_id();
INSERT INTO timed VALUES (1), (2);
SELECT dsqos.advance_watermark('timed', clock_timestamp());
SQL
wait_for($node, 'SELECT count(*) = 2 FROM steps');
is(sql('SELECT bool_and(whole_transaction) FROM steps'), 't', 'held rows are released without a subtransaction');
sql(q{INSERT INTO timed VALUES (2), (5); SELECT dsqos.advance_watermark('timed', clock_timestamp())});
wait_for($node, 'SELECT count(*) = 3 FROM steps');
is(sql(q{SELECT sum(step), (SELECT count(*) FROM dsqos_dead_letters WHERE query::text = 'steps') FROM steps}),
	'8|1', 'and one that fails is found');

# Shedding.  The log is what a rollback does not undo.

create_costly($node);
sql(<<'SQL');
CREATE FUNCTION log_rows(digest text, weight float8) RETURNS int LANGUAGE plpgsql AS
    $$BEGIN RAISE LOG 'kept % with weight %', digest, weight; RETURN 1; END$$;
SELECT dsqos.create_stream('shed', 'n int', deadline => '1 s', max_loss => 0.95);
SELECT dsqos.create_action('shed_first', $$
    INSERT INTO shares SELECT log_rows(md5(array_agg(n)::text), max(dsqos.weight())) FROM shed WHERE costly(n) >= 0$$);
SELECT dsqos.create_action('shed_second', 'INSERT INTO shares SELECT 1 / (n / 400 - 25) FROM shed');
INSERT INTO shed SELECT generate_series(1, 40000);
SELECT dsqos.flush(timeout => '2 min');
SQL
my %runs;
$runs{$_}++ for slurp_file($node->logfile) =~ /kept (\w+ with weight [\d.]+)/g;
ok((grep { $runs{$_} > 1 && !/weight 1$/ } keys %runs), 'a batch that is repeated sheds the same rows');

never_crashed($node);
done_testing();
