# dsqos pipe stores the good lines of any input, and rejects and counts the others.
use strict;
use warnings;

use Dsqos qw(start_node sql differences);
use DsqosClient qw(use_node run_client);
use IPC::Run;
use LiveFeed qw(numbered);
use Streams qw(stats_of);
use Test::More;

my $node = start_node();

use_node($node);
sql(<<~'SQL');
	SELECT dsqos.create_stream('s', 'n int, word text');
	SELECT dsqos.pause('s');
	SQL

# Returns the run, with the rows that it stored.
sub piped
{
	my ($input, @arguments) = @_;

	sql("TRUNCATE s; SELECT dsqos.discard('s'), dsqos.reset_stats()");
	my $run = run_client(\$input, 'pipe', 's', @arguments);

	return { %{$run}, stored => sql(q{SELECT string_agg(concat(n, word), ' ' ORDER BY ctid) FROM s}) };
}

my $mark = "\xEF\xBB\xBF";
my @good = ('{"n": 1, "word": "a"}', qq({"n": 2, "word": "\xC3\xA9\xF0\x9F\x98\x80"}), '[{"n": 3}, {"n": 4}]');
my %forms = (
	'LF' => join('', map { "$_\n" } @good),
	'CRLF' => join('', map { "$_\r\n" } @good),
	'no last newline' => join("\n", @good),
	'a byte-order mark' => $mark . join("\n", @good),
	'files with marks, joined' => join('', map { "$mark$_\r\n" } @good),
	'empty lines' => "$mark\r\n" . join("\n\n \t\r\n", @good) . "\n\n ",
	'a line across reads' => join("\n", map { ' ' x 70_000 . $_ } @good));
for my $form (sort keys %forms)
{
	is_deeply([ @{ piped($forms{$form}) }{qw(status err stored lines rows rejected)} ],
		[ 0, '', "1a 2\xC3\xA9\xF0\x9F\x98\x80 3 4", 3, 4, 0 ], $form);
}
is_deeply([ @{ piped('') }{qw(status lines batches)} ], [ 0, 0, 0 ], 'no input commits nothing');
is(piped("$_\n[ ]\n")->{rejected}, 0, "an empty array beside $_ is not rejected") for @good[ 0, 2 ];

my $nested = '[{"n": 1, "word": "\\",[{\\\\", "x": [1, {"a": 2, "b": 3}]}, {"n": 2}]';
is_deeply([ @{ piped("$nested\n$nested\nbad\n[]\n[{}, 1, {}]\n") }{qw(lines rows rejected batches)} ],
	[ 5, 4, 2, 1 ], 'bad lines are counted among arrays');
is(stats_of($node, 's', 'rejected'), 2, '... once');
is(piped("$nested\n" x 50)->{rows}, 100, 'good arrays are stored');
is(sql('SELECT count(DISTINCT xmin::text) FROM s'), 1, '... together, whatever their strings and values hold');

my $limit = 16 * 1024 * 1024;
for my $case (
	[ 'broken JSON', '{"n": ', '{"n": ' ],
	[ 'a log message', '[INFO] started', '[INFO] started' ],
	[ 'a bad value', '{"n": "x"}', '{"n": "x"}' ],
	[ 'a bad value in an array', '[{"n": 7}, {"n": "x"}]', '[{"n": 7}, {"n": "x"}]' ],
	[ 'Latin-1', qq({"word": "\xE9"}), 'dsqos pipe, line 2: not valid UTF-8: {"word": "\xe9"}' ],
	[ 'half a character', "\xF0\x9F", 'dsqos pipe, line 2: not valid UTF-8: \xf0\x9f' ],
	[ 'a NUL byte', qq({"n": 7}\0), 'dsqos pipe, line 2: holds a NUL byte: {"n": 7}\x00' ],
	[ 'only a NUL byte', "\0", 'dsqos pipe, line 2: holds a NUL byte: \x00' ],
	[ 'one byte too many', '{"n": 7}' . ' ' x ($limit - 7), 'dsqos pipe, line 2: longer than 16 MB: {"n": 7}  ' ],
	[ 'an object after 17 MB', ' ' x ($limit * 17 / 16) . '{"n": 7}', 'dsqos pipe, line 2: longer than 16 MB:' ])
{
	my ($name, $line, $letter) = @{$case};
	my $run = piped(numbered(1) . "$line\n" . numbered(2));

	is_deeply([ @{$run}{qw(status stored lines rejected last_line)}, stats_of($node, 's', 'rejected') ],
		[ 0, '1 2', 3, 1, 3, 1 ], "$name is rejected and counted, and the rest go on");
	like($run->{err}, qr/warning: 1 rejected among lines .*dsqos_dead_letters/, '... with a warning');
	like(sql('SELECT payload FROM dsqos_dead_letters'), qr/^\Q$letter/, '... and a dead letter');
}
is(piped($mark . '{"n": 7}' . ' ' x ($limit - 8) . "\r\n")->{stored}, 7, 'a line of 16 MB is stored');

for my $case ([ "\xFF\xFE{\0}\0\n\0", qr/UTF-16.*iconv/ ], [ "\x1F\x8B\x08\0", qr/compressed.*gunzip/ ])
{
	my $run = piped($case->[0]);

	is_deeply([ @{$run}{qw(status stored)} ], [ 1, '' ], 'input that is not text in UTF-8 stops the run');
	like($run->{err}, $case->[1], '... with the remedy');
}
is(piped(qq({"word": "\xE9"}\n), '-d', 'client_encoding=LATIN1')->{stored}, "\xC3\xA9", 'client_encoding names another encoding');

my $run = piped(numbered(1 .. 25_000), '--tick', '1h');
is($run->{batches}, 3, 'a full batch does not wait for the tick');
is(sql(differences('SELECT n FROM s', 'SELECT generate_series(1, 25000)')), 0, '... and each line is stored once');

# Errors that are raised outside dsqos.ingest() fail the whole transaction.
sql(q{CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0});
sql(<<~'SQL', 'latin');
	CREATE EXTENSION dsqos;
	SELECT dsqos.create_stream('s', 'n int, word text');
	SELECT dsqos.pause('s');
	ALTER TABLE s ADD UNIQUE (n) DEFERRABLE INITIALLY DEFERRED;
	SQL
$run = run_client(\(numbered(1 .. 20) . qq({"word": "\xE2\x82\xAC"}\n) . numbered(21 .. 40, 5, 41 .. 50)), qw(pipe s -d latin));
is_deeply([ @{$run}{qw(status rows rejected unsent unconfirmed)} ], [ 0, 50, 2, 0, 0 ], 'lines that fail their transaction are found');
is(sql(differences('SELECT n FROM s', 'SELECT generate_series(1, 50)'), 'latin'), 0, '... and the others are stored once');
like(sql('SELECT payload FROM dsqos_dead_letters ORDER BY payload', 'latin'),
	qr/line 21: .* no equivalent .*\n.*line 42: duplicate key/, '... and the letters have the causes');

sql(<<~'SQL');
	CREATE ROLE sender LOGIN;
	GRANT USAGE ON SCHEMA dsqos TO sender;
	CREATE TABLE plain (n int);
	SELECT dsqos.create_stream('"It''s odd"', 'n int');
	GRANT INSERT ON "It's odd" TO sender;
	SQL
is(run_client(\numbered(1), 'pipe', q{"It's odd"}, qw(-U sender))->{rows}, 1, 'USAGE on the schema and INSERT are enough');
for my $case (
	[ 'missing', 3, qr/"missing" does not exist/ ],
	[ 'plain', 3, qr/not a stream/ ],
	[ 's -U sender', 3, qr/permission denied/ ],
	[ 's -d template1', 3, qr/needs dsqos 0.2.0/ ],
	[ 's -d missing', 2, qr/"missing" does not exist/ ])
{
	$run = run_client('pipe', split ' ', $case->[0]);
	is($run->{status}, $case->[1], "pipe $case->[0] fails before any line has come");
	like($run->{err}, $case->[2], '... and says why');
}

sql(q{SELECT dsqos.create_stream('spent', 'id int GENERATED ALWAYS AS IDENTITY (MAXVALUE 2), n int')});
$run = run_client(\numbered(1 .. 5), qw(pipe spent));
is_deeply([ @{$run}{qw(status rejected)} ], [ 3, 0 ], 'a sequence at its end stops the pipe, and no line is blamed');

# The warning of the first batch has nowhere to go, and a second batch follows on the connection.
my $before = sql('SELECT count(*) FROM s');
my $log_start = -s $node->logfile;

IPC::Run::run([ 'sh', '-c', 'dsqos pipe s >/dev/null 2>&-' ], '<', \("bad\n" . numbered(1 .. 10_000)));
is(sql("SELECT count(*) - $before FROM s"), 10_000, 'a closed standard error loses no line');
unlike(PostgreSQL::Test::Utils::slurp_file($node->logfile, $log_start), qr/invalid (frontend )?message/, '... and nothing meant for it reaches the server');

done_testing();
