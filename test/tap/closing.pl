# Groups that close, sessions, and views that slide or retain by the watermark, against plain SQL.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql wait_for);
use Operator qw(error_of never_crashed);

my $node = start_node('main', conf => "timezone = 'UTC'\ndsqos.max_stragglers = 20\n");

srand 14;

my $TOTALS = 'count(*) AS rows, sum(x) AS total, count(DISTINCT x) AS kinds, sum(DISTINCT x) AS spread';
my $MINUTE = q{date_trunc('minute', at)};
my $NOW = q{dsqos.watermark('s')};

sub sessions
{
	my ($keys, $outputs) = @_;
	my $partition = $keys ? "PARTITION BY $keys" : '';

	return <<~"SQL";
		SELECT $outputs FROM (
		    SELECT *, count(*) FILTER (WHERE starts) OVER ($partition ORDER BY at) AS session FROM (
		        SELECT *, coalesce(at - lag(at) OVER ($partition ORDER BY at) >= '4 s', true) AS starts FROM kept) a) b
		GROUP BY @{[ $keys ? "$keys," : '' ]} session
		SQL
}

# on_time says which rows of "sent" count, given the watermark before their transaction.
my %views = (
	minutes => {
		select => "SELECT $MINUTE AS minute, k, $TOTALS FROM s GROUP BY 1, 2",
		options => q{close_column => 'minute', close_after => '1 min'},
		on_time => "$MINUTE + '1 min' > watermark"
	},
	latest => {
		select => "SELECT DISTINCT ON (1, 2) ${MINUTE}::timestamp AS minute, k, n FROM s ORDER BY 1, 2, n DESC",
		options => q{close_column => 'minute', close_after => '70 s'},
		on_time => "$MINUTE + '70 s' > watermark"
	},
	busiest => {
		select => "SELECT minute, max(c) FROM (SELECT $MINUTE AS minute, k, count(*) AS c FROM s GROUP BY 1, 2) g GROUP BY 1",
		options => q{close_column => 'minute', close_after => '1 min'},
		on_time => "$MINUTE + '1 min' > watermark"
	},
	retained => {
		select => "SELECT $MINUTE AS minute, $TOTALS FROM s GROUP BY 1",
		options => q{close_column => 'minute', close_after => '1 min', retain => '3 min', retain_column => 'minute'},
		on_time => "$MINUTE + '1 min' > watermark",
		still => "$MINUTE + '3 min' > $NOW"
	},
	recent => {
		select => 'SELECT n FROM s',
		options => q{window_time => '20 s'},
		on_time => q{at + '20 s' > watermark},
		still => "at + '20 s' > $NOW"
	},
	visits => {
		select => "SELECT k, min(at), max(at), $TOTALS FROM s GROUP BY k",
		options => q{session_gap => '4 s'},
		on_time => 'at >= watermark',
		truth => sessions('k', "k, min(at), max(at), $TOTALS")
	},
	named_visits => {
		select => 'SELECT name, min(at), avg(x) FROM s GROUP BY name',
		options => q{session_gap => '4 s'},
		on_time => 'at >= watermark',
		truth => sessions('name', 'name, min(at), avg(x)')
	},
	spells => {
		select => 'SELECT min(at), count(*) FROM s',
		options => q{session_gap => '4 s'},
		on_time => 'at >= watermark',
		truth => sessions('', 'min(at), count(*)')
	});

sql(<<~'SQL');
	SELECT dsqos.create_stream('s', 'n int, k int, name text, x int, at timestamptz', logged => true,
	    event_time => 'at', grace => '10 s', watermark => 'data');
	CREATE TABLE sent (LIKE s, watermark timestamptz)
	SQL
sql("SELECT dsqos.create_view('$_', \$\$$views{$_}{select}\$\$, $views{$_}{options})") for sort keys %views;

my ($n, $clock) = (0, 0);

# Whole seconds make ties, and rows exactly a gap apart or exactly at the watermark.
sub transaction
{
	my ($disorder) = @_;
	my @rows;

	for (0 .. rand 12)
	{
		$clock += rand() < 0.03 ? 9 : rand 1.2;
		my $second = int($clock - rand(rand() < 0.85 ? 9 : $disorder));
		my $k = rand() < 0.1 ? 'NULL::int' : int rand 3;
		my $x = rand() < 0.1 ? 'NULL::int' : int rand 6;
		my $at = $disorder > 9 && rand() < 0.02 ? 'NULL::timestamptz' : "timestamptz '2024-01-01' + interval '$second s'";

		push @rows, '(' . ++$n . ", $k, 'n' || $k, $x, $at)";
	}
	my $stored = join '', map { "SAVEPOINT p; INSERT INTO s VALUES $_;" } @rows;

	return <<~"SQL";
		BEGIN; $stored
		INSERT INTO sent SELECT *, (SELECT coalesce(max(at) - interval '10 s', '-infinity') FROM sent) FROM (VALUES @{[ join ',', @rows ]}) v;
		COMMIT;
		SQL
}

# A pause makes many transactions fall into one batch.
sub send_rows
{
	my ($disorder) = @_;

	for my $hold (0, 1, 0, 1)
	{
		sql(join '', $hold ? q{SELECT dsqos.pause('s');} : (), (map { transaction($disorder) } 1 .. 15),
			q{SELECT dsqos.resume('s'); SELECT dsqos.flush()});
	}
	return;
}

sub compare
{
	my ($when, $database) = @_;

	for my $name (sort keys %views)
	{
		my $view = $views{$name};
		my $truth = $view->{truth} // $view->{select} =~ s/FROM s\b/FROM kept/r;

		is($node->safe_psql($database // 'postgres', <<~"SQL"), 't|0|0', "$when: $name equals plain SQL");
			WITH kept AS (SELECT * FROM sent WHERE $view->{on_time} AND @{[ $view->{still} // 'true' ]}), truth AS ($truth)
			SELECT count(*) > 0, (SELECT count(*) FROM (TABLE truth EXCEPT ALL TABLE $name) d),
			       (SELECT count(*) FROM (TABLE $name EXCEPT ALL TABLE truth) d)
			FROM truth
			SQL
	}
	return;
}

sub stored
{
	my ($name, $what) = @_;
	my $id = sql("SELECT id FROM dsqos.query WHERE view = '$name'::regclass");

	return sql("SELECT $what FROM dsqos_store.query_${id}_results");
}

send_rows(9);
compare('within the grace');
is(sql('SELECT sum(stragglers) FROM dsqos_stats_queries'), 0, 'with no straggler');

send_rows(120);
compare('beyond the grace');
for my $name (sort keys %views)
{
	is( sql("SELECT stragglers, stragglers > 10 FROM dsqos_stats_queries WHERE name = '$name'"),
		sql("SELECT count(*), true FROM sent WHERE ($views{$name}{on_time}) IS NOT TRUE"),
		"$name: every straggler is counted");
}
is( sql(q{SELECT payload::jsonb->'n', at, watermark FROM dsqos_stragglers WHERE query = 'visits' ORDER BY 1}),
	sql('SELECT * FROM (SELECT n, at, watermark FROM sent WHERE (at >= watermark) IS NOT TRUE ORDER BY n DESC LIMIT 20) s ORDER BY n'),
	'the latest are kept');
is(stored('minutes', "bool_and((closes IS NULL) = (key_1 + '1 min' <= $NOW)) FILTER (WHERE part = 0)"), 't', 'just the groups that are due have closed');

$node->stop('immediate');
$node->start;
send_rows(120);
compare('after a crash');

sql(<<~"SQL");
	SELECT dsqos.alter_query('visits', \$\$SELECT k, min(at), max(at), $TOTALS FROM s WHERE true GROUP BY k\$\$);
	CREATE DATABASE restored
	SQL
my $dump = $node->basedir . '/dump.sql';
$node->command_ok([ 'pg_dump', '-f', $dump, 'postgres' ], 'a dump is made');
$node->command_ok([ qw(psql -Xq -v ON_ERROR_STOP=1 -d restored -f), $dump ], 'and restored');
$node->safe_psql('restored', join '', (map { transaction(120) } 1 .. 30), 'SELECT dsqos.flush()');
compare('after alter_query and a restore', 'restored');

sql(q{SELECT dsqos.advance_watermark('s', '2025-01-01'); SELECT dsqos.flush()});
is(stored($_, 'count(closes)'), 0, "$_: an advance closes all") for qw(minutes latest visits spells);
is(stored('retained', 'count(*)') + stored('recent', 'count(*)'), 0, 'and leaves nothing of what retains or slides');

sql(<<~'SQL');
	SELECT dsqos.create_stream('big', 'n int, at timestamptz', event_time => 'at', grace => '0', watermark => 'data');
	SELECT dsqos.create_view('users', 'SELECT at::date AS day, count(DISTINCT n), count(DISTINCT (n % 2, NULL::int)) AS two FROM big GROUP BY 1',
	    close_column => 'day', close_after => '1 day');
	INSERT INTO big SELECT n, '2024-01-01' FROM generate_series(1, 60000) n;
	SELECT dsqos.advance_watermark('big', '2024-01-02');
	SELECT dsqos.flush()
	SQL
is(sql('TABLE users') . '|' . stored('users', 'count(*) < 1000'), '2024-01-01|60000|2|t', q{a closed group's values are freed, and stay counted});

sql(<<~'SQL');
	SET timezone = 'Europe/Berlin';
	SELECT dsqos.create_view('days', $$SELECT date_trunc('day', at) AS day, count(*) FROM big GROUP BY 1$$, close_column => 'day', close_after => '1 day');
	INSERT INTO big VALUES (1, '2024-10-27 23:30');
	INSERT INTO big VALUES (2, '2024-10-27 23:45');
	SELECT dsqos.flush()
	SQL
is(sql('SELECT count FROM days'), 2, 'a day of 25 hours stays open to its end');

sql(<<~'SQL');
	SELECT dsqos.create_stream('live', 'at timestamptz', event_time => 'at', grace => '1 s', deadline => '50 ms');
	SELECT dsqos.create_stream('plain', 'n int');
	SELECT dsqos.create_view('seconds', $$SELECT date_trunc('second', at) AS second, count(*) FROM live GROUP BY 1$$,
	    close_column => 'second', close_after => '1 s');
	SELECT dsqos.create_view('bursts', 'SELECT count(*) FROM plain', session_gap => '100 ms', retain => '1 h');
	INSERT INTO live VALUES (now() + interval '1 year');
	INSERT INTO live VALUES (now());
	INSERT INTO plain VALUES (1), (2);
	SELECT dsqos.flush()
	SQL

for my $case ([ seconds => 'the last window closes when input stops, despite a row from next year', 1 ],
	[ bursts => 'a session closes by arrival', 2 ])
{
	my $id = sql("SELECT id FROM dsqos.query WHERE view = '$case->[0]'::regclass");

	wait_for($node, "SELECT count(*) = 1 FROM dsqos_store.query_${id}_results WHERE closes IS NULL");
	is(sql("SELECT max(count) FROM $case->[0]"), $case->[2], $case->[1]);
}

for my $case (
	[ 'SELECT at, count(*) FROM s GROUP BY 1', q{close_column => 'at'}, qr/needs close_after/ ],
	[ 'SELECT max(at) AS t FROM s', q{close_column => 't', close_after => '1 s'}, qr/cannot close by column/ ],
	[ 'SELECT k FROM s GROUP BY 1', q{close_column => 'k', close_after => '1 s'}, qr/has type integer/ ],
	[ 'SELECT k FROM s', q{session_gap => '1 s'}, qr/without GROUP BY/ ],
	[ 'SELECT count(*) FROM s', q{session_gap => '1 s', window_time => '1 h'}, qr/sliding window and session_gap/ ],
	[ 'SELECT max(at) AS t FROM s', q{session_gap => '1 h', retain => '1 s', retain_column => 't'}, qr/shorter than/ ])
{
	like(error_of($node, "SELECT dsqos.create_view('bad', '$case->[0]', $case->[1])"), $case->[2], "$case->[1] is refused");
}
like(error_of($node, q{SELECT dsqos.alter_query('visits', session_gap => '1 h')}), qr/cannot keep/, 'a new gap needs a reset');
like(error_of($node, q{SELECT dsqos.alter_stream('s', reset => '{event_time}')}), qr/goes by it/, 'the stream keeps its time');

sql(<<~'SQL');
	SELECT dsqos.create_stream('lossy', 'k int, j int', max_loss => 0.5, shed_key => '{k}');
	SELECT dsqos.create_view('whole', 'SELECT j, sum(dsqos.weight()) FROM lossy GROUP BY j, k', session_gap => '1 s')
	SQL
like(error_of($node, "SELECT dsqos.$_"), qr/cannot have sessions on stream "lossy"/, "$_ is refused")
  for q{create_view('bad', 'SELECT count(*) FROM lossy GROUP BY j', session_gap => '1 s')},
  q{alter_stream('lossy', reset => '{shed_key}')}, q{alter_stream('lossy', on_miss => 'drop')};

never_crashed($node);
done_testing();
