# dsqos replay reads files as people save them, or names the line and the cause.
use strict;
use warnings;

use Dsqos qw(start_node);
use DsqosClient qw(use_node run_client save_file);
use Encode qw(decode encode);
use IO::Compress::Gzip qw(gzip);
use Test::More;

my $node = start_node('main', extension => 0, init => [ extra => [qw(-E UTF8 --locale=C)] ],
	conf => "timezone = UTC\ndatestyle = 'ISO, MDY'");

use_node($node);
$node->safe_psql('postgres', q{
	CREATE TABLE t (n int, due timestamptz, time timestamptz, page_name text, amount numeric,
	                size int CHECK (size < 1000), born date)});

# Returns the run, with the rows stored and their times in the schedule.
sub replay
{
	my ($bytes, @options) = @_;
	my $run = run_client(ref $bytes ? $bytes : (), qw(replay t --speed 1000 --trace),
		ref $bytes ? '-' : save_file('trace.csv', $bytes),
		qw(--sequence-column n --due-column due), @options);

	$run->{rows} = $node->safe_psql('postgres', q{
		WITH gone AS (DELETE FROM t RETURNING *)
		SELECT extract(epoch FROM due - min(due) OVER ()), time, page_name, amount, size, born
		FROM gone ORDER BY n});
	return $run;
}

my @times = ('2024-01-05 10:00:00', '2024-01-05 10:00:01.5', '2024-01-05 10:00:03');
my @rest = ("caf\xc3\xa9,1234.5,12", 'b,-2.25,3', 'c,,4');
my $expected = <<~"ROWS" =~ s/\n\z//r;
	0.000000|2024-01-05 10:00:00+00|caf\xc3\xa9|1234.5|12|
	0.001500|2024-01-05 10:00:01.5+00|b|-2.25|3|
	0.003000|2024-01-05 10:00:03+00|c||4|
	ROWS

sub with_times
{
	my (@column) = @_;

	return join '', "time,page_name,amount,size\n", map { "$column[$_],$rest[$_]\n" } 0 .. 2;
}

sub with_date
{
	my ($date, $zone) = @_;

	return with_times(map { s/^\S+ /$date/r . ($zone // '') } @times);
}

my $clean = with_times(@times);
gzip(\$clean, \my $gzipped);

for my $case (
	[ 'a clean file', $clean ],
	[ 'semicolons', $clean =~ tr/,/;/r ],
	[ 'tabs', $clean =~ tr/,/\t/r ],
	[ 'a byte-order mark', "\xef\xbb\xbf$clean" ],
	[ 'UTF-16', "\xff\xfe" . encode('UTF-16LE', decode('UTF-8', $clean =~ tr/,/\t/r)) ],
	[ 'CRLF', $clean =~ s/\n/\r\n/gr ],
	[ 'CR', $clean =~ tr/\n/\r/r ],
	[ 'no last line end', $clean =~ s/\n\z//r ],
	[ 'quoted fields', $clean =~ s/([^,\n]*)([,\n])/"$1"$2/gr ],
	[ 'spaces after commas', $clean =~ s/,/, /gr ],
	[ 'empty rows', $clean =~ s/\n/\n\n  \n,,,\n/gr ],
	[ 'a trailing delimiter', $clean =~ s/\n/,\n/gr ],
	[ 'a title', "Requests over time, by page\n\n$clean" ],
	[ 'export notes', "sep=;\nDate;2024-02-01;;\nBy;admin;;\n" . $clean =~ tr/,/;/r ],
	[ 'another letter case', $clean =~ s/.*/TIME,Page Name,Amount,SIZE/r ],
	[ 'another order', $clean =~ s/^(.*?),(.*)$/$2,$1/gmr ],
	[ 'an unknown column', $clean =~ s/\n/,extra\n/gr ],
	[ 'whole numbers with a point', $clean =~ s/(\d)\n/$1.0\n/gr ],
	[ 'gzip', $gzipped ],
	[ 'standard input', \$clean ],
	[ 'gzip on standard input', \$gzipped ],
	[ 'ISO times with T and Z', with_date('2024-01-05T', 'Z') ],
	[ 'a zone', with_times(map { s/ 10:00/ 15:30/r . '+05:30' } @times) ],
	[ 'month names', with_date('5 Jan 2024 ', ' AM') ],
	[ 'dotted dates', with_date('05.01.2024 ') ],
	[ 'the day first', with_date('05/01/2024 '), qw(--date-order dmy) ],
	[ 'the month first', with_date('1/5/2024 '), qw(--date-order mdy) ],
	[ 'a short year', with_date('1/5/24 '), qw(--date-order mdy) ],
	[ 'a short year first', with_date('24-01-05 '), qw(--date-order ymd) ],
	[ 'the year last', with_date('Fri Jan 05 ', ' 2024') ],
	[ 'mail dates', with_date('Fri, 05 Jan 2024 ', ' GMT') =~ s/^(Fri.*?GMT)/"$1"/gmr ],
	[ 'the short name of a zone', with_times(map { s/ 10/ 05/r . ' EST' } @times) ],
	[ 'the full name of a zone', with_times(map { s/ 10/ 11/r . ' Europe/Paris' } @times) ],
	[ 'hours east of UTC', with_times(map { s/ 10/ 12/r . ' UTC+2' } @times) ],
	[ 'a browser\'s zone', with_times(map { s/ 10/ 11/r . ' GMT+0100 (Central European Time)' } @times) ],
	[ 'compact times', with_times(map { tr/ :-/T/dr } @times) ],
	[ 'a compact date and a time apart', with_date('20240105,') =~ s/^/date,/r ],
	[ 'date and time apart', with_date('2024-01-05,') =~ s/^/date,/r ],
	[ 'epoch seconds', with_times(qw(1704448800 1704448801.5 1.704448803e9)) ],
	[ 'epoch milliseconds', with_times(qw(1704448800000 1704448801500 1704448803000)) ],
	[ 'epoch nanoseconds', with_times(map { "17044488${_}00000000" } qw(000 015 030)) ],
	[ 'Latin-1, when named', $clean =~ s/\xc3\xa9/\xe9/r, qw(-d client_encoding=LATIN1) ])
{
	my ($name, @arguments) = @{$case};
	my $run = replay(@arguments);

	is($run->{rows}, $expected, $name) or diag $run->{err};
}

is(replay("seconds\n0\n1.5\n")->{rows}, "0.000000|||||\n0.001500|||||", 'seconds from the start');
is(replay(qq{t,page_name\n0,"a,""b""\n\\.\tc"\n})->{rows},
	qq{0.000000||a,"b"\n\\.\tc|||}, 'text keeps its commas, quotes, line ends and backslashes');
is(replay(qq{t,page_name\n0,5" disk\n})->{rows}, '0.000000||5" disk|||', 'a stray quote is text');
is(replay("t,born\n0,31/01/2024\n0,01/02/2024\n")->{rows},
	"0.000000|||||2024-01-31\n0.000000|||||2024-02-01", 'a date that shows its order settles it');
is(replay("size,took\n1,0\n2,7\n", qw(--time-column TOOK --time-unit min))->{rows},
	"0.000000||||1|\n0.420000||||2|", 'a named time column and unit');

# Returns what a trace leaves in a table of these columns, and then any messages.
sub stored
{
	my ($columns, $bytes, @options) = @_;

	$node->safe_psql('postgres', "DROP TABLE IF EXISTS u; CREATE TABLE u ($columns)");
	my $run = run_client(\$bytes, qw(replay u --speed max --trace -), @options);

	return $node->safe_psql('postgres', q{SELECT string_agg(u::text, '' ORDER BY ctid) FROM u}) . $run->{err};
}

my $joined = '("2024-01-31 09:30:00+00")';
for my $case (
	[ 'a compact date as the time', '(2024-01-31)', 'date date', "date\n20240131\n" ],
	[ 'a compact date elsewhere', '(2024-01-31)', 'born date', "t,born\n0,20240131\n" ],
	[ 'twelve digits', $joined, 'at timestamptz', "at\n202401310930\n" ],
	[ 'fourteen digits', $joined, 'at timestamptz', "at\n20240131093000\n" ],
	[ 'a date takes its time', $joined, 'date timestamptz', "Date,Time\n2024-01-31,09:30\n" ],
	[ '... in any pair', $joined, 'end_date timestamptz', "t,End Date,End Time\n0,1/31/24,9:30 AM\n" ],
	[ '... unless that has a column', '(2024-01-31,09:30:00)', 'date date, time time', "Date,Time\n2024-01-31,09:30\n" ],
	[ 'a short year that shows its order', $joined, 'at timestamptz', "at\n1/31/24 9:30\n" ],
	[ 'a later date settles the order', '(2024-02-01)(2024-02-13)', 'at date', "at\n01/02/2024\n13/02/2024\n" ],
	[ 'a time column with no telling name', '("2005-12-04 04:47:44")', 'logged timestamp', "logged\nSun Dec 04 04:47:44 2005\n" ],
	[ 'a zone that a timestamp ignores', '("2024-01-31 09:30:00")', 'at timestamp', "at\n2024-01-31 09:30 EST\n" ],
	[ 'unusual dates', '(infinity)("0044-03-15 BC")(2024-02-01)', 'born date', "t,born\n0,infinity\n0,0044-03-15 BC\n0,01.02.2024\n" ],
	[ 'spaces in text', '(" a ",1)("  ",)(" b",2)(c,3)', 'name text, size int', qq{t,name,size\n0, a , 1\n0,  , \n0," b",2\n0, "c" ,3\n} ])
{
	my ($name, $rows, @arguments) = @{$case};

	is(stored(@arguments), $rows, $name);
}
is(stored('at timestamptz', "at\n1/31/24 9:30\n", '-d', 'options=-cTimeZone=Asia/Tokyo'),
	'("2024-01-31 00:30:00+00")', 'a time with no zone is in that of the session');
like(stored('at date', "at\n240131\n"), qr/warning: .*after the start/, 'a doubtful number warns');
like(stored('size int', "t,size\n20240131,1\n20240132,2\n"),
	qr/^\(1\)\(2\).*line 3: .*read as numbers/, 'numbers that begin like a date are still numbers');
is(stored('born date', "t,born\n" . "0,1/2/24\n0,2024-03-04\n" x 5000 . "0,1/31/24\n"),
	'(2024-01-02)(2024-03-04)' x 5000 . '(2024-01-31)', 'the order is settled across batches');

my $long = join '', "t,size\r\n", map { "0,1\r\n" } 1 .. 20000;
like(replay("${long}0,x\r\n")->{err}, qr/line 20002:/, 'lines are counted across reads');

for my $case (
	[ with_date('05/01/2024 '), qr/line 2: .*day or the month first.*--date-order/ ],
	[ "t,born\n0,01/02/2024\n", qr/line 2: .*"born".*day or the month first/ ],
	[ "time\n01/02/24 10:00\n", qr/line 2: .*day or the month first/ ],
	[ "time\n24-01-31 10:00\n", qr/line 2: .*--date-order dmy, mdy or ymd/ ],
	[ "t,born\n0,1/31/24\n0,1/30/24\n0,1/32/24\n0,1/29/24\n", qr/line 4: "1.32.24" .*not a time/ ],
	[ "t,born\n0,2024-01-31 25:61\n", qr/line 2: .*not a time/ ],
	[ "t,born\n0,1');SELECT('\\\n", qr/line 2: .*not a time/ ],
	[ "time\n23:59:59\n00:00:01\n", qr/line 2: .*has no date/ ],
	[ qq{t,page_name\n1,"a"b\n2,c\n3,"d"\n}, qr/line 2: a quote is out of place/ ],
	[ $clean =~ tr/,./;,/r, qr/line 2: "1234,5" .*comma/ ],
	[ "seconds\n0,5\n1,5\n", qr/line 2: "0,5" .*comma/ ],
	[ $clean =~ s/2\.25/2,25/r, qr/line 3: the header on line 1 has 4 fields, but this row has 5/ ],
	[ $clean =~ s/,3\n/,3.5\n/r, qr/line 3: .*not a whole number/ ],
	[ $clean =~ s/,3\n/,3.000\n/r, qr/line 3: .*decimals or thousands/ ],
	[ with_times(qw(45296.41 45296.42 45296.43)), qr/line 2: .*--time-unit/ ],
	[ with_date('2024-02-30 '), qr/line 2: .*not a time/ ],
	[ "Title\n\n${clean}Total,,1232.25,19\n", qr/line 7: "Total" .*not a time/ ],
	[ with_times(@times[ 0, 1 ], "$times[2]+01"), qr/line 4: .*not written like the first/ ],
	[ with_times(reverse @times), qr/line 3: .*sort the rows oldest first/ ],
	[ $clean =~ s/,b,/,"b,/r, qr/line 3: a quoted field is never closed/ ],
	[ $clean =~ s/,b,/,b\0,/r, qr/line 3: found a NUL/ ],
	[ "size,amount\n1,2\n", qr/line 1: cannot tell which column holds the time/ ],
	[ "t,size,SIZE\n1,2,3\n", qr/both "size" and "SIZE"/ ],
	[ "1,2\n3,4\n", qr/line 1: found no header/ ],
	[ "time,size\n", qr/no rows/ ],
	[ '', qr/empty/ ],
	[ substr($gzipped, 0, -12), qr/cut short/ ])
{
	my $run = replay($case->[0]);

	like($run->{err}, $case->[1], "refused: $case->[1]");
	is("$run->{status}$run->{rows}", 1, '... before any row is sent');
}

my $run = replay("Title\n\nt,size\n0,1\n\n0,5000\n0,2\n");
is($run->{status}, 3, 'a row that the server refuses');
like($run->{err}, qr/check constraint.*trace\.csv, line 6:/s, '... is named by its line in the file');
like(replay($clean =~ s/\xc3\xa9/\xe9/r)->{err},
	qr/line 2:.*PGCLIENTENCODING/s, 'another encoding gets a hint');

done_testing();
