# dsqos.health() and dsqos top report stalled watermarks with their causes, rows from the far
# future and stragglers, and nothing about streams that are well.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql session wait_for);
use DsqosClient qw(use_node run_client);
use Operator qw(finding never_crashed);

my $node = start_node('main');
my %watermarks = (
	(map { $_ => 'live' } qw(well paused locked below ahead stuck)),
	(map { $_ => 'data' } qw(quiet quiet_paused waiting misled)));

use_node($node);
sql(<<~"SQL") for sort keys %watermarks;
	SELECT dsqos.create_stream('$_', 'at timestamptz', event_time => 'at', grace => '0',
	    watermark => '$watermarks{$_}', deadline => '@{[ $_ eq 'stuck' ? '2 s' : '100 ms' ]}');
	SELECT dsqos.create_view('${_}_count', 'SELECT count(*) FROM $_');
	INSERT INTO $_ VALUES (now())
	SQL
sql(<<~'SQL');
	CREATE TABLE target (at timestamptz);
	SELECT dsqos.create_action('store', 'INSERT INTO target TABLE locked');
	SELECT dsqos.create_stream(name, 'at timestamptz') FROM unnest('{top,middle,arrivals}'::text[]) name;
	SELECT dsqos.create_action('down', 'INSERT INTO middle TABLE top');
	SELECT dsqos.create_action('further', 'INSERT INTO below TABLE middle');
	SELECT dsqos.create_view(name || '_minutes',
	    format($$SELECT date_trunc('minute', at) AS minute, count(*) FROM %I GROUP BY 1$$, name),
	    close_column => 'minute', close_after => '1 min')
	FROM unnest('{well,arrivals}'::text[]) name;
	CREATE ROLE reader;
	GRANT SELECT ON below TO reader;
	SELECT dsqos.flush()
	SQL
is(finding($node, $_), 'ok', "$_ has nothing to report at first") for qw(watermarks future_rows stragglers);

my $holder = session($node);
$holder->query_safe('BEGIN; LOCK target');
sql(<<~'SQL');
	SELECT dsqos.pause(name) FROM unnest('{paused,quiet_paused,waiting,top,arrivals}'::regclass[]) name;
	INSERT INTO waiting VALUES (now());
	INSERT INTO top VALUES (now());
	INSERT INTO arrivals VALUES (now());
	INSERT INTO locked VALUES (now());
	INSERT INTO misled VALUES (now() + interval '1 year');
	INSERT INTO well VALUES (now() + interval '1 year'), (now() + interval '1 day'), (now() + interval '1 min');
	INSERT INTO well VALUES (now() - interval '1 h'), (NULL), (now() - interval '1 day');
	SELECT dsqos.advance_watermark('ahead', now() + interval '1 h')
	SQL

my %causes = (
	ahead => qr/^it is ahead of the clock/,
	arrivals => qr/^the stream is paused$/,
	below => qr/^rows wait upstream in top, which is paused$/,
	locked => qr/^the stream is blocked: .*lock/,
	misled => qr/^it is ahead of the clock/,
	paused => qr/^the stream is paused$/,
	stuck => qr/^rows keep coming, but none has a later time$/,
	waiting => qr/^the stream is paused$/);

# Each look comes with rows that bring no later time.
wait_for($node, <<~"SQL");
	WITH a AS (INSERT INTO stuck VALUES ('2020-01-01')), b AS (INSERT INTO misled VALUES (now()))
	SELECT count(stall_cause) >= @{[ scalar keys %causes ]} FROM dsqos_stats
	SQL
my %found = split /[|\n]/, sql('SELECT stream, stall_cause FROM dsqos_stats WHERE stall_cause IS NOT NULL');

is_deeply([ sort keys %found ], [ sort keys %causes ], 'a quiet stream, and one that no query times, are no fault');
like($found{$_}, $causes{$_}, "the cause for $_") for sort keys %causes;
is(sql('SET ROLE reader; SELECT stall_cause FROM dsqos_stats'), 'rows wait upstream', 'a hidden stream is not named');

like(finding($node, 'watermarks'), qr/stream public.below has stalled: rows wait upstream in public.top.* \/ Nothing closes/,
	'health() gives the cause and the way out');
like(finding($node, 'future_rows'),
	qr/^stream public.misled has had 1 rows .* watermark follows them; stream public.well has had 2 rows [^;]* ago \//,
	'it counts the rows dated far ahead');
like(finding($node, 'stragglers'), qr/^query \S*well_minutes has left out 3 stragglers, the last \d+ s ago \//, 'and stragglers');

my $printed = run_client(qw(top --once))->{out};
like($printed, qr/^$_$/m, "top shows: $_")
  for 'paused: watermark stalled: the stream is paused', 'well: rows dated far ahead: 2', 'well_minutes: stragglers: 3';
unlike($printed, qr/^quiet\w*:/m, 'and nothing about quiet streams');

$holder->quit;
sql(<<~'SQL');
	SELECT dsqos.resume(stream) FROM dsqos_streams;
	SELECT dsqos.alter_stream('ahead', reset => '{event_time}');
	SELECT dsqos.alter_stream('ahead', event_time => 'at', grace => '0')
	SQL
wait_for($node, q{SELECT ok FROM dsqos.health() WHERE name = 'watermarks'});
sql('SELECT dsqos.flush(); SELECT dsqos.reset_stats()');
is(finding($node, $_), 'ok', "a reset clears $_") for qw(future_rows stragglers);
never_crashed($node);

done_testing();
