# The dead letters of a query that alter_query has moved to another stream.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql session wait_for);

my $node = start_node('main');

sql(<<~'SQL');
	CREATE ROLE ann;
	GRANT CREATE ON SCHEMA public TO ann;
	GRANT USAGE ON SCHEMA dsqos TO ann;
	GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA dsqos TO ann;
	SELECT dsqos.create_stream('first', 'n int, note text');
	SELECT dsqos.create_stream('second', 'note text, n bigint');
	SELECT dsqos.create_stream('wider', 'n int, more int');
	CREATE TABLE seen (n int);
	GRANT SELECT ON first, second, wider TO ann;
	GRANT INSERT ON seen TO ann;
	SQL

# Gives ann's query one dead letter on "first", and then moves it.
sub strand
{
	my ($name, $stream) = @_;

	sql(<<~"SQL");
		SELECT dsqos.discard('first');
		TRUNCATE seen;
		SET ROLE ann;
		SELECT dsqos.create_action('$name', 'INSERT INTO seen SELECT 1 / (n - 7) FROM first');
		RESET ROLE;
		INSERT INTO first VALUES (7, 'a');
		SELECT dsqos.flush();
		SET ROLE ann;
		SELECT dsqos.alter_query('$name', 'INSERT INTO seen SELECT n FROM $stream');
		SQL
	return;
}

sub as_ann
{
	my ($script) = @_;
	my (undef, $output, $errors) = $node->psql('postgres', "SET ROLE ann; $script");

	return "$output $errors";
}

my $LETTERS = 'SELECT count(*) FROM dsqos_dead_letters';

strand('alike', 'second');
is(sql('SELECT dead_letters FROM dsqos_stats_queries'), 1, "the letter still counts as the query's");
is(sql(q{SELECT ok FROM dsqos.health() WHERE name = 'dead_letters'}), 'f', 'health reports it');
sql('REVOKE SELECT ON first FROM ann');
like(as_ann(q{SELECT dsqos.retry('alike')}), qr/^0 .*may not read/s, 'retry needs the right to read the old stream');
sql('GRANT SELECT (n) ON first TO ann');
like(($node->psql('postgres', q{SELECT dsqos.retry('alike')}))[2], qr/owner may not read/, "a superuser's retry does not lend it");
sql('GRANT SELECT ON first TO ann');
is(as_ann(q{SELECT dsqos.retry('alike')}), '1 ', 'and then runs it');
is(sql("SELECT max(n), ($LETTERS) FROM seen"), '7|0', 'by column name, once');

strand('unlike', 'wider');
like(as_ann(q{SELECT dsqos.retry('unlike')}), qr/^0 .*stream "first".*columns that those rows lack/s,
	'retry warns if the new stream has other columns');
is(as_ann(q{SELECT dsqos.discard('first', 'unlike')}), '1 ', "the query's owner can discard the letter");

strand('dropped', 'wider');
is(sql("SELECT dsqos.drop_query('dropped'); $LETTERS"), 0, 'drop_query deletes it');

# retry looks the query up, and then waits for the alter_query that moves it.
my ($mover, $retrier) = (session($node), session($node));
my $pid = $retrier->query_safe('SELECT pg_backend_pid()');

sql(q{SELECT dsqos.create_action('raced', 'INSERT INTO seen SELECT n FROM first')});
$mover->query_safe(q{BEGIN; SELECT dsqos.discard('first')});
$mover->query_safe(q{SELECT dsqos.alter_query('raced', 'INSERT INTO seen SELECT n FROM second')});
$retrier->query_until(qr/sent/, "\\echo sent\nBEGIN; SELECT dsqos.retry('raced');\n");
wait_for($node, "SELECT cardinality(pg_blocking_pids($pid)) > 0");
$mover->query_safe('COMMIT');
$retrier->query('SELECT 1');
like(
	($node->psql('postgres', q{SET lock_timeout = '50ms'; SELECT dsqos.discard('second')}))[2],
	qr/lock timeout/, "retry holds the batch lock of the query's new stream");
$_->quit for $mover, $retrier;

done_testing();
