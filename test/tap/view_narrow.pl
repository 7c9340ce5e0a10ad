# alter_query drops a view's last columns while change streams and other views read it.
use strict;
use warnings;
use Test::More;
use Dsqos qw(start_node use_node sql differences);
use Operator qw(error_of never_crashed);

my $CONF = "dsqos.admission = off\nclient_min_messages = error\ntimezone = UTC";
my $node = start_node('main', conf => $CONF);
my $SELECT = "SELECT date_trunc('minute', at) AS minute, k, sum(x) AS total%s FROM %s GROUP BY 1, 2";
my $rounds = 0;

sub alter
{
	my ($more) = @_;

	return sprintf "SET ROLE ann; SELECT dsqos.alter_query('v', \$\$$SELECT\$\$);", $more, 's';
}

# Each round updates the groups of the one before, or closes them.
sub send_round
{
	$rounds++;
	sql(<<~"SQL");
		WITH sent AS (INSERT INTO plain
		              SELECT i % 3, i * $rounds, timestamptz '2025-01-01' + $rounds * interval '30 s'
		              FROM generate_series(1, 20) i RETURNING *)
		INSERT INTO s TABLE sent;
		SELECT dsqos.flush('s');
		SQL
	return;
}

sub check
{
	my ($when) = @_;
	my $expected = sprintf $SELECT, '', 'plain';
	my $closed = "SELECT k, sum(x) FROM plain WHERE at < (SELECT date_trunc('minute', max(at)) FROM plain) GROUP BY k";

	send_round() for 1, 2;
	sql('SELECT dsqos.flush()');
	is(sql(differences('SELECT minute, k, total FROM v', $expected)), 0, "the view $when");
	is(sql(differences('TABLE deltas', 'SELECT k, sum(x) FROM plain GROUP BY k')), 0, "its changes $when");
	ok($node->poll_query_until('postgres', 'SELECT (' . differences('TABLE above', $closed) . ') = 0'), "the view on it $when");
	return;
}

sql(<<~"SQL");
	CREATE ROLE ann; CREATE ROLE bob;
	GRANT USAGE ON SCHEMA dsqos TO ann, bob; GRANT CREATE ON SCHEMA public TO ann, bob;
	CREATE TABLE plain (k int, x int, at timestamptz);
	SET ROLE ann;
	SELECT dsqos.create_stream('s', 'k int, x int, at timestamptz', event_time => 'at', grace => '0 s', watermark => 'data');
	SELECT dsqos.create_view('v', \$\$@{[ sprintf $SELECT, ', min(x) AS least', 's' ]}\$\$,
	                         close_column => 'minute', close_after => '1 min');
	SELECT dsqos.create_change_stream('changes', 'v', '{insert,update,delete}');
	SELECT dsqos.create_view('deltas', 'SELECT k, sum(total - coalesce((dsqos_previous).total, 0)) FROM changes GROUP BY k');
	GRANT SELECT ON v TO bob;
	SET ROLE bob;
	SELECT dsqos.create_view('above', 'SELECT k, sum(total) FROM v GROUP BY k');
	SQL
my $pause = 'SELECT dsqos.%s(stream) FROM dsqos.stream WHERE changes_of IS NOT NULL';

check('at first');
sql(alter(', min(x) AS least, max(x) AS most') . 'GRANT SELECT (most) ON v TO pg_monitor');
sql(sprintf $pause, 'pause');
send_round() for 1 .. 3;

my $waiting = sql('SELECT count(*) FROM changes');

sql('BEGIN;' . alter('') . 'ROLLBACK');
is(sql('SELECT count(most) FROM changes'), $waiting, 'dropping rolls back');
sql(alter(''));
is(sql('SELECT count(*) FROM changes'), $waiting, 'dropping columns is no change, and loses none');
is(sql("SELECT string_agg(attname, ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'changes'::regclass AND attnum > 0 AND NOT attisdropped"),
	'minute k total dsqos_change dsqos_previous', 'the change stream loses them');
sql(alter(', max(x::text) AS label'));
is(sql('SELECT count(label) + count((dsqos_previous).label) FROM changes'), 0, 'a later column does not get their values');
sql(sprintf $pause, 'resume');
check('with rows that waited through it');

sql("SELECT dsqos.create_view('labels', 'SELECT max(label) FROM v')");
check('with a new column');
like(error_of($node, alter('')), qr/Query labels uses column "label"/, 'a column in use stays');
sql("SELECT dsqos.drop_query('labels')");

for (
	[ 'SELECT max(label) FROM changes', 'column "label"' ],
	[ 'SELECT max((dsqos_previous).label) FROM changes', 'column "label"' ],
	[ 'SELECT max(dsqos_previous::text) FROM changes', 'whole rows' ],
	[ 'SELECT max(c::text) FROM changes c', 'whole rows' ],
	[ 'SELECT sum(total) FROM v JOIN plain USING (k)', 'a JOIN' ],
	[ 'SELECT sum(total) FROM s JOIN v USING (k)', 'as a table' ])
{
	like(error_of($node, "BEGIN; SELECT dsqos.create_view('other', '$_->[0]');" . alter('')), qr/Query other uses .*$_->[1]/, "refused under $_->[0]");
}
for ('CREATE VIEW other AS SELECT k FROM v', 'CREATE TABLE other (rows v[])', 'CREATE TABLE other (change changes)')
{
	like(error_of($node, "BEGIN; $_;" . alter('')), qr/dependency of .*other/, "refused after $_");
}
like(error_of($node, <<~'SQL'), qr/"at" is the time of continuous view reader/, 'the time of the changes stays');
	BEGIN;
	SELECT dsqos.create_view('timed', 'SELECT k, at FROM s');
	SELECT dsqos.create_view('reader', 'SELECT count(k) FROM timed');
	SELECT dsqos.alter_query('timed', 'SELECT k FROM s');
	SQL

sql("SELECT dsqos.create_view('failing', 'SELECT sum(1 / (k - k)) FROM changes')");
check('beside a failing query');
like(error_of($node, alter('')), qr/failing has dead letters/, 'dead letters keep their fields');
sql("SELECT dsqos.drop_query('failing');" . alter(''));
sql('ALTER TABLE s ALTER k TYPE bigint');
check('after widening');

sql(<<~'SQL');
	SELECT dsqos.create_stream('words', 'word text');
	SELECT dsqos.create_view('counts', 'SELECT word, count(*) FROM words GROUP BY word');
	SELECT dsqos.create_change_stream('updates', 'counts', '{update}');
	CREATE TABLE seen (word text CONSTRAINT never CHECK (false));
	SELECT dsqos.create_action('note', 'INSERT INTO seen SELECT (dsqos_previous).word FROM updates');
	SQL
sql(q{INSERT INTO words VALUES ('a,"b\",c)'); SELECT dsqos.flush()}) for 1, 2;
sql(<<~'SQL');
	SELECT dsqos.alter_query('counts', 'SELECT word, count(*), min(word), max(word) FROM words GROUP BY word');
	ALTER TABLE seen DROP CONSTRAINT never;
	SELECT dsqos.retry('note');
	SQL
is(sql('TABLE seen'), 'a,"b\",c)', 'a dead change is retried after its view has gained columns');
never_crashed($node);

for my $what ('--no-comments', '--schema-only')
{
	my $copy = start_node("copy$what", extension => 0, conf => $CONF);
	my $dump = $node->basedir . '/dump.sql';

	$node->command_ok([ 'pg_dump', $what, '-f', $dump, 'postgres' ], "a dump with $what");
	$node->stop;
	$copy->safe_psql('postgres', 'CREATE ROLE ann; CREATE ROLE bob');
	$copy->command_ok([ 'psql', '-Xq', '-v', 'ON_ERROR_STOP=1', '-1', '-f', $dump, 'postgres' ], 'is restored');
	use_node($node = $copy);
	check("after a dump with $what");
}

done_testing();
