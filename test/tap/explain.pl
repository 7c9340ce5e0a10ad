# dsqos.explain() describes every kind of query, in the user's names.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql);
use Operator qw(error_of);

my $node = start_node('main', conf => "dsqos.admission = off\n");

sql(<<~'SQL');
	SELECT dsqos.create_stream('s', 'k int, x int, took interval, at timestamptz', event_time => 'at', grace => '1 s');
	SELECT dsqos.create_stream('t', 'k int, y int, at timestamptz', event_time => 'at', grace => '1 s');
	CREATE TABLE log (k int, x int)
	SQL

my $minutes = q{SELECT date_trunc('minute', at) AS minute, count(*) FROM s GROUP BY 1};
my $ranked = 'SELECT k, x, row_number() OVER (PARTITION BY k ORDER BY x DESC) AS place FROM s';
my $lagged = 'SELECT k, x - lag(x) OVER (PARTITION BY k ORDER BY at) AS step FROM s';

# A name, the arguments after it, and text that the explanation must have, in order.
for my $case (
	[   groups => q{SELECT k, sum(x) / count(*) AS mean FROM s WHERE x > 0 GROUP BY k HAVING sum(took) > '1 s'}, '',
		'Reads FROM s WHERE x > 0', 'Groups by k', 'Updates sum(x), count(*), sum(took)', 'Stored',
		'one row for each k', 'number of keys', 'On reading', '"sum(x)" / "count(*)" AS mean FROM stored WHERE' ],
	[ total => 'SELECT count(*) FROM s', '', 'Keeps groups: one row', 'the number of rows is fixed' ],
	[ every => 'SELECT k, x + 1 AS next FROM s', '', 'Computes k, x + 1', 'every row', 'Not bounded' ],
	[ recent => 'SELECT k, at FROM s', q{, retain => '2 days', retain_column => 'at'}, 'retain: 2 days after at' ],
	[ latest => 'SELECT DISTINCT ON (k) k, x FROM s ORDER BY k, x DESC', '', 'first by x DESC', 'one row for each k' ],
	[ uniques => 'SELECT k, count(DISTINCT x) FROM s GROUP BY k', '', 'For count(DISTINCT x): each distinct value' ],
	[   sliding => 'SELECT k, avg(x) FROM s GROUP BY k', q{, window_time => '1 h'},
		'window: the last 01:00:00, by event time', 'Combines and finishes avg(x)' ],
	[ counted => 'SELECT avg(x) FROM s', ', window_rows => 50', 'window: the last 50 rows' ],
	[ minutes => $minutes, q{, close_column => 'minute', close_after => '1 min'}, '00:01:00 past date_trunc(' ],
	[ of_view => 'SELECT max(count) FROM minutes', '', 'Reads FROM minutes' ],
	[ visits => 'SELECT k, count(*) FROM s GROUP BY k', q{, session_gap => '5 min'}, 'gap of 00:05:00', 'each session' ],
	[ pairs => 'SELECT sum(x * y) FROM s JOIN t USING (k)', q{, window_time => '1 min'}, 'Joins', 'For the join' ],
	[ steps => $lagged, '', 'in order of time: lag', 'x - lag(x)', 'wait for the watermark' ],
	[ best => "SELECT * FROM ($ranked) AS r WHERE place <= 3", '', 'x DESC', 'top rows: up to 3 for each k', 'row_number' ],
	[   medians => 'SELECT k, percentile_cont(0.5) WITHIN GROUP (ORDER BY x) FROM s GROUP BY k', '',
		'For percentile_cont(', 'every row', 'Not bounded' ],
	[   parts => 'SELECT k, x, (SELECT avg(y) FROM t) AS mean FROM s', '',
		'stored_1: ', 'stored_2: ', 'Runs SELECT', 'avg(' ],
	[ rolled => 'SELECT k, x, grouping(k), count(*) FROM s GROUP BY ROLLUP (k, x)', '', 'Groups by k, x', 'Rolls' ],
  )
{
	my ($name, $select, $options, @expected) = @$case;
	my $pattern = join '.*', map { quotemeta } @expected;

	sql("SET client_min_messages = error; SELECT dsqos.create_view('$name', \$\$$select\$\$$options)");

	# Before version 16, the server qualifies every column.
	my $text = sql("SELECT dsqos.explain('$name')") =~ s/\b(?:s|stored)\.//gr;

	note $text;
	like($text, qr/$pattern/s, "$name is described");
	unlike($text, qr/dsqos|query_\d|(?:key|value|state|mark|argument|input)_\d|\bkept\b/, 'with no name of ours');
}

sql(q{SELECT dsqos.create_action('copy', 'INSERT INTO log SELECT k, x FROM s')});
is(sql(q{SELECT * FROM dsqos.explain('copy')}) . "\n", <<~'TEXT', 'an action stores nothing');
	As rows arrive
	  Runs on each batch: INSERT INTO log SELECT k, x FROM s
	Stored
	  Nothing
	On reading
	  Nothing
	TEXT
sql(q{SELECT dsqos.create_action('match', 'INSERT INTO log SELECT k, y FROM s LEFT JOIN t USING (k)', window_time => '1 min')});
like(sql(q{SELECT dsqos.explain('match')}), qr/wait for the watermark.*the last 00:01:00/s, 'unless it joins');

sql('ALTER TABLE s RENAME x TO amount; ALTER VIEW every RENAME next TO following');
like(sql(q{SELECT dsqos.explain('every')}), qr/amount \+ 1" AS following/, 'renames are followed');

sql('CREATE ROLE stranger; GRANT USAGE ON SCHEMA dsqos TO stranger');
like(error_of($node, q{SET ROLE stranger; SELECT dsqos.explain('every')}), qr/42501/, 'a stranger learns nothing');
like(error_of($node, q{SELECT dsqos.explain('nothing')}), qr/42704/, 'an unknown query is an error');

sql(<<~'SQL');
	SELECT dsqos.create_stream('odd', 'dsqos_end_of_piece int');
	SELECT dsqos.create_view('odd_keys', 'SELECT dsqos_end_of_piece, count(*) FROM odd GROUP BY 1');
	SQL
like(sql(q{SELECT dsqos.explain('odd_keys')}), qr/Groups by dsqos_end_of_piece$/m, 'a column may have any name');
is(sql(q{SELECT count(*) > 0 FROM dsqos.explain('odd_keys') LEFT JOIN odd_keys ON true}), 't', 'a view in use can be explained');

done_testing();
