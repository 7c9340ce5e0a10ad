# What is stored does not depend on a client's encoding, or on OIDs that a restore changes.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql);

my $node = start_node('main', init => [ extra => [ '--encoding=UTF8', '--locale=C' ] ]);
my ($CAFE, $EURO, $KANJI) = (q{U&'caf\00e9'}, q{U&'\20ac'}, q{U&'\65e5'});

# The output and any error of a script, in a session of the given encoding.
sub under
{
	my ($encoding, $script, $database) = @_;
	my (undef, $output, $errors) = $node->psql($database // 'postgres', "SET client_encoding = $encoding; $script");

	return ($output =~ s/\A\n+//r) . $errors;
}

sql(q{CREATE DATABASE latin; ALTER DATABASE latin SET client_encoding = 'LATIN1'});
sql(q{CREATE EXTENSION dsqos; SELECT dsqos.create_stream('s', 't text', channel => 'feed')}, 'latin');
for my $text ($CAFE, $EURO)
{
	is(under('UTF8', <<~"SQL", 'latin'), 1, "a payload is stored whatever the database's client_encoding: $text");
		SELECT pg_notify('feed', json_build_object('t', $text)::text);
		SET statement_timeout = '20s';
		SELECT dsqos.flush();
		SELECT count(*) FROM s WHERE t = $text;
		SQL
}

sql(<<~"SQL");
	SELECT dsqos.create_stream('s', 't text, d int, r regclass');
	CREATE TABLE shift AS SELECT 0 AS by;
	SELECT dsqos.create_view('texts', 'SELECT array_agg(t) AS a FROM s, shift WHERE 1 / (d + by) >= 0');
	INSERT INTO s VALUES ($CAFE, 1), ($KANJI, 0);
	SELECT dsqos.flush();
	UPDATE shift SET by = 1;
	SQL
is(under('WIN1252', "SELECT a = ARRAY[$CAFE] FROM texts"), 't', 'array_agg is read in any encoding');
is(under('WIN1252', "SELECT dsqos.backfill('texts', \$\$SELECT $EURO, 1, NULL\$\$)"), 1, 'backfilled');
is(under('WIN1252', q{SELECT dsqos.retry('texts')}), 1, 'and retried');
is(under('UTF8', "SELECT a = ARRAY[$CAFE, $EURO, $KANJI] FROM texts"), 't', 'to the right state');
like(
	under('WIN1252', "SELECT dsqos.backfill('texts', \$\$SELECT 'a', -1, NULL\$\$) \\set ON_ERROR_STOP 0\n; SELECT $EURO"),
	qr/^\x80.*division by zero/s, "an error leaves the session's encoding as it was");

is(under('UTF8', <<~'SQL'), 't', 'values of regclass are stored as such');
	SELECT dsqos.create_view('oids', 'SELECT array_agg(r) AS one, array_agg(ARRAY[r]) AS many FROM s', retain => '1 h');
	SELECT dsqos.create_view('names', 'SELECT array_agg(DISTINCT r) FROM s');
	SELECT dsqos.create_view('keys', 'SELECT array_agg(r) FROM (SELECT r FROM s GROUP BY r) g');
	SELECT ok FROM dsqos.health() WHERE name = 'stored_oids';
	SQL

done_testing();
