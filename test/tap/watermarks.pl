# How a watermark moves: with rows, with the clock, by hand, and through restarts.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql wait_for);
use Operator qw(error_of);

my $node = start_node('main', conf => "max_prepared_transactions = 2\ntimezone = 'UTC'\nautovacuum = off\n");

sub create
{
	my ($name, $options, $type) = @_;

	sql(<<~"SQL");
		SELECT dsqos.create_stream('$name', 'n int, at @{[ $type // 'timestamptz' ]}', event_time => 'at', $options);
		SELECT dsqos.create_view('${name}_count', 'SELECT count(*) FROM $name')
		SQL
	return;
}

sub mark
{
	my ($name) = @_;

	return sql("SELECT dsqos.flush(); SELECT dsqos.watermark('$name')");
}

create('history', q{grace => '1 min', watermark => 'data', logged => true});
is(mark('history'), '', 'a stream with no rows has no watermark');
sql(q{INSERT INTO history VALUES (1, '2020-01-01 10:00'), (2, '2020-01-01 09:00'), (3, NULL), (4, 'infinity')});
is(mark('history'), '2020-01-01 09:59:00+00', 'it is the greatest finite time, less the grace');
sql(q{SELECT dsqos.backfill('history_count', $$SELECT 5, timestamptz '2021-01-01'$$)});
is(mark('history'), '2020-01-01 09:59:00+00', 'backfill leaves it');
sql(q{SELECT dsqos.advance_watermark('history', '2020-01-01 11:00')});
is(mark('history'), '2020-01-01 11:00:00+00', 'advance_watermark moves it');
sql(<<~'SQL');
	SELECT dsqos.advance_watermark('history', '2019-01-01');
	BEGIN; SELECT dsqos.advance_watermark('history', '2022-01-01'); ROLLBACK
	SQL
is(mark('history'), '2020-01-01 11:00:00+00', 'but not back, nor without a commit');
sql(q{BEGIN; SELECT dsqos.advance_watermark('history', '2020-01-01 12:00'); PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'});
is(mark('history'), '2020-01-01 12:00:00+00', 'a prepared transaction moves it too');

sql(<<~'SQL');
	SELECT dsqos.pause('history');
	INSERT INTO history VALUES (6, '2020-01-01 12:30');
	SELECT dsqos.advance_watermark('history', '2020-01-01 13:00')
	SQL
is(mark('history'), '2020-01-01 12:00:00+00', 'an advance waits behind waiting rows');
$node->stop('immediate');
$node->start;
is(mark('history'), '2020-01-01 12:00:00+00', 'the watermark survives a crash');
sql(q{SELECT dsqos.resume('history')});
is(mark('history'), '2020-01-01 13:00:00+00', 'and so does the advance');

sql(q{SET timezone = 'Asia/Tokyo'; SELECT dsqos.create_stream('local', 'at timestamp', event_time => 'at', grace => '0', watermark => 'data')});
sql(q{SELECT dsqos.create_view('local_count', 'SELECT count(*) FROM local'); ALTER TABLE local RENAME at TO made});
sql(q{INSERT INTO local VALUES ('2020-01-01 09:00')});
is(mark('local'), '2020-01-01 00:00:00+00', 'a time without a zone is in that of the session that named the column');
is(sql(q{SELECT event_time, grace, watermark FROM dsqos_streams WHERE stream = 'local'::regclass}), 'made|00:00:00|data', 'the options show');
sql(q{SELECT dsqos.alter_stream('local', reset => '{event_time}'); SELECT dsqos.alter_stream('local', event_time => 'made', grace => '1 s')});
is(mark('local'), '', 'a new event_time starts a new watermark');

create('live', q{grace => '2 s', deadline => '50 ms'});
sql(q{INSERT INTO live VALUES (1, now() + interval '1 year')});
mark('live');
is(sql(q{SELECT watermark <= clock_timestamp() - interval '2 s', future_rows FROM dsqos_stats WHERE stream = 'live'::regclass}),
	't|1', 'a row from next year counts as of its arrival, and is noted');

create('quiet', q{grace => '1 s', deadline => '50 ms'});
sql(<<~'SQL');
	SELECT dsqos.create_stream('above', 'n int');
	SELECT dsqos.create_action('pass', 'INSERT INTO quiet SELECT n, NULL FROM above');
	INSERT INTO quiet VALUES (1, '2020-01-01');
	SELECT dsqos.flush()
	SQL

# The stream "live" is the clock by which others are seen to stand still.
sub let_time_pass
{
	my $from = sql(q{SELECT dsqos.watermark('live')});

	wait_for($node, "SELECT dsqos.watermark('live') > timestamptz '$from' + interval '400 ms'");
	return;
}

let_time_pass();
my $xid = sql('SELECT pg_snapshot_xmax(pg_current_snapshot())');
wait_for($node, q{SELECT dsqos.watermark('quiet') > '2020-01-01 00:00:00.5'});
is(sql('SELECT pg_snapshot_xmax(pg_current_snapshot())'), $xid, 'a quiet watermark follows the clock, and writes nothing');

for my $hold ([ q{SELECT dsqos.pause('quiet')}, 'quiet', 'a pause' ],
	[ q{SELECT dsqos.pause('above'); INSERT INTO above VALUES (1)}, 'above', 'a row waiting upstream' ])
{
	sql($hold->[0]);
	let_time_pass();
	my $held = mark('quiet');
	let_time_pass();
	is(mark('quiet'), $held, "$hold->[2] stops it");
	sql("SELECT dsqos.resume('$hold->[1]')");
	wait_for($node, "SELECT dsqos.watermark('quiet') > '$held'");
}

my $before = mark('quiet');
$node->stop('immediate');
$node->start;
is(sql("SELECT dsqos.watermark('quiet') >= '$before'"), 't', 'a crash does not take it back');

for my $case (
	[ q{event_time => 'at'}, qr/event_time needs grace/ ],
	[ q{watermark => 'data'}, qr/watermark needs event_time/ ],
	[ q{event_time => 'n', grace => '1 s'}, qr/needs a timestamp/ ],
	[ q{event_time => 'at', grace => '-1 s'}, qr/grace cannot be/ ],
	[ q{event_time => 'at', grace => '1 s', watermark => 'x'}, qr/watermark cannot be/ ])
{
	like(error_of($node, "SELECT dsqos.create_stream('bad', 'n int, at timestamptz', $case->[0])"), $case->[1], "$case->[0] is refused");
}
like(error_of($node, q{SELECT dsqos.advance_watermark('above', now())}), qr/has no event_time/, 'an advance needs event_time');
like(error_of($node, q{SELECT dsqos.advance_watermark('live', 'infinity')}), qr/infinite/, 'and a finite time');
sql('CREATE ROLE producer; GRANT USAGE ON SCHEMA dsqos TO producer; GRANT INSERT ON live TO producer');
like(error_of($node, q{SET ROLE producer; SELECT dsqos.advance_watermark('live', now())}), qr/must be owner/, 'and the owner');

done_testing();
