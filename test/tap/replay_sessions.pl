# A web log that is up to a minute out of order, replayed at full speed, gives the sessions of plain
# SQL.  TRACE is web-requests.csv, or a directory that holds it; without it, a like file is made.
use strict;
use warnings;

use POSIX qw(strftime);
use Test::More;
use Dsqos qw(start_node sql differences);
use DsqosClient qw(use_node run_client save_file);
use PlainSessions qw(in_sessions);

my $COLUMNS = 'at timestamptz, visitor int, page int, status int, bytes bigint';
my $OUTPUTS = 'visitor, min(at) AS first_at, max(at) AS last_at, count(*), count(DISTINCT page) AS pages, sum(bytes)';
my %GAPS = (bursts => '5 s', visits => '30 min', returns => '3 h');

# As in the real file, each hour's requests are shuffled within one minute.
sub generated_trace
{
	my $text = "at,visitor,page,status,bytes\n";

	srand($ENV{SEED} // 1);
	$text .= sprintf "%s+00,%d,%d,200,%s\n",
	  strftime('%Y-%m-%d %H:%M:%S', gmtime(1_431_857_100 + 3600 * int($_ / 120) + int rand 60)),
	  rand() < 0.2 ? rand 100 : $_ / 6 + rand 10, rand 50, rand() < 0.1 ? '' : int rand 1e6
	  for 0 .. 9999;
	return save_file('web-requests.csv', $text);
}

my ($trace) = grep { /web-requests\.csv$/ && -f } map { ($_, "$_/web-requests.csv") } $ENV{TRACE} // ();

note 'the trace is ', $trace // 'generated';
$trace //= generated_trace();
use_node(start_node('main'));
sql("CREATE TABLE plain ($COLUMNS);\n\\copy plain FROM '$trace' (FORMAT csv, HEADER)");

# Small transactions move the watermark in the middle of a shuffled minute.
for my $case ([ whole => 'data' ], [ piecemeal => 'data', '--batch-rows', 37 ], [ live => 'live', '--batch-rows', 500 ])
{
	my ($stream, $watermark, @options) = @$case;

	sql("SELECT dsqos.create_stream('$stream', '$COLUMNS', event_time => 'at', grace => '1 min', watermark => '$watermark')");
	sql("SELECT dsqos.create_view('${stream}_$_', 'SELECT $OUTPUTS FROM $stream GROUP BY visitor', session_gap => '$GAPS{$_}')")
	  for sort keys %GAPS;
	is(run_client('replay', $stream, '--trace', $trace, qw(--speed max), @options)->{sent},
		sql('SELECT count(*) FROM plain'), "$stream: every row is sent");
	sql("SELECT dsqos.advance_watermark('$stream', max(at) + interval '3 h') FROM plain; SELECT dsqos.flush()");
	is( sql(differences("TABLE ${stream}_$_",
			"SELECT $OUTPUTS FROM @{[ in_sessions('plain', 'visitor', $GAPS{$_}) ]} GROUP BY visitor, session")),
		0,
		"$stream: the sessions with a gap of $GAPS{$_}")
	  for sort keys %GAPS;
}
is(sql('SELECT sum(stragglers), sum(errors) FROM dsqos_stats_queries'), '0|0', 'no row was left out');
is(sql('SELECT count(*) > count(DISTINCT visitor) FROM whole_returns'), 't', 'some visitors have several sessions');

done_testing();
