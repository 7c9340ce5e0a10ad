# No absence is false: not when the partner is shed, fails, is lost in a crash, or is forgotten by alter_query.
use strict;
use warnings;

use Test::More;
use Dsqos qw(start_node sql wait_for);
use Operator qw(error_of);
use Streams qw(create_costly);

my $node = start_node('main', conf => "timezone = 'UTC'\ndsqos.admission = off\n");
create_costly($node);
sql(q{CREATE FUNCTION t(s float8) RETURNS timestamptz LANGUAGE sql IMMUTABLE RETURN to_timestamp(1600000000 + s)});

# Creates the streams NAME_a and NAME_b.
sub streams
{
	my ($name, $options) = @_;

	sql(<<~"SQL");
		SELECT dsqos.create_stream('${name}_' || side, 'k int, v int, at timestamptz',
			event_time => 'at', grace => '1 s', watermark => 'data' @{[ $options ? ", $options" : '' ]})
		FROM unnest('{a,b}'::text[]) side
		SQL
	return;
}

sub advance
{
	my ($name, $seconds) = @_;

	sql("SELECT dsqos.advance_watermark(('${name}_' || s)::regclass, t($seconds)) FROM unnest('{a,b}'::text[]) s; SELECT dsqos.flush()");
	return;
}

sub view
{
	my ($name, $select, $options) = @_;

	return "SELECT dsqos.create_view('$name', \$\$$select\$\$, @{[ $options // q{window_time => '10 s'} ]})";
}

sub anti
{
	my ($name) = @_;

	return "SELECT k, dsqos.weight() AS w FROM ${name}_a a WHERE NOT EXISTS (SELECT FROM ${name}_b b WHERE b.k = a.k)";
}

sub as_of
{
	my ($name) = @_;

	return "SELECT a.k, b.v FROM ${name}_a a LEFT JOIN LATERAL "
	  . "(SELECT v FROM ${name}_b b WHERE b.k = a.k AND b.at <= a.at ORDER BY b.at DESC LIMIT 1) b ON true";
}

sub rows_of
{
	my ($relation) = @_;

	return sql("SELECT string_agg(r::text, ' ' ORDER BY r) FROM $relation r");
}

streams('r');
sql('CREATE TABLE plain (k int)');
my %refused = (
	'k NOT IN (SELECT k FROM r_b)' => qr/subquery/,
	'v = 1 OR EXISTS (SELECT FROM r_b b WHERE b.k = a.k)' => qr/subquery/,
	'EXISTS (SELECT FROM r_b b GROUP BY b.k HAVING count(*) > a.v)' => qr/subquery/,
	'EXISTS (SELECT FROM r_b b JOIN plain USING (k))' => qr/FROM of an EXISTS/,
	'EXISTS (SELECT FROM r_b) AND NOT EXISTS (SELECT FROM r_b)' => qr/further read/);
%refused = (
	(map { ("WHERE $_" => $refused{$_}) } keys %refused),
	'LEFT JOIN r_b b USING (k) LEFT JOIN r_b c USING (k)' => qr/nullable side/,
	'CROSS JOIN (plain LEFT JOIN r_b USING (k)) p' => qr/nullable side|join streams' rows here/,
	', LATERAL (SELECT FROM r_b b ORDER BY b.at DESC LIMIT 1) b' => qr/except in an as-of/,
	', LATERAL (SELECT FROM r_b b WHERE b.at <= a.at ORDER BY b.at LIMIT 1) b' => qr/except in an as-of/,
	', LATERAL (SELECT FROM r_b b WHERE b.at <= a.at ORDER BY b.at DESC LIMIT 2) b' => qr/LIMIT/);
for my $rest (sort keys %refused)
{
	# A view keeps these as several parts; see view_parts.pl.
	my @creators = ('create_action', $refused{$rest} eq qr/subquery/ ? () : 'create_view');

	like(error_of($node, view('no', "SELECT a.v FROM r_a a $rest") =~ s/create_view/$_/r),
		qr/\A0A000: .*$refused{$rest}.*HINT/s, "$_ refuses $rest")
	  for @creators;
}
like(error_of($node, view('no', anti('r'), 'window_rows => 5')), qr/needs window_time/, 'a window of rows will not do');

sql(view('r_anti', anti('r')));
for my $loss ('max_loss => 0.5', q{on_miss => 'drop'}, q{max_loss => 0.5, shed_key => '{v}'})
{
	like(error_of($node, "SELECT dsqos.alter_stream('r_b', $loss)"), qr/may lose rows/, "alter_stream refuses $loss");
}
sql(q{SELECT dsqos.drop_query('r_anti'); SELECT dsqos.alter_stream('r_a', max_loss => 0.5)});
like(error_of($node, view('no', as_of('r'))), qr/may lose rows/, 'a stream that sheds by row is refused');
sql(q{SELECT dsqos.alter_stream('r_a', shed_key => '{k}'); SELECT dsqos.alter_stream('r_b', max_loss => 0.5, shed_key => '{v}')});
like(error_of($node, view('no', 'SELECT k FROM r_a LEFT JOIN r_b USING (k, v)')),
	qr/shed by different keys/, 'so are streams whose draws differ');

# By arrival
sql(<<~"SQL");
	SELECT dsqos.create_stream('n_' || s, 'k int') FROM unnest('{a,b}'::text[]) s;
	CREATE TABLE orders AS SELECT k, false AS late FROM generate_series(1, 3) k;
	SELECT dsqos.create_action('n_late', \$\$UPDATE orders SET late = true FROM n_a a
		WHERE a.k = orders.k AND NOT EXISTS (SELECT FROM n_b b WHERE b.k = a.k)\$\$, window_time => '500 ms');
	@{[ view('n_full', 'SELECT a.k, b.k AS other FROM n_a a FULL JOIN n_b b USING (k)', "window_time => '500 ms'") ]};
	@{[ view('n_semi', 'SELECT k FROM n_a WHERE k IN (SELECT k FROM n_b)', "window_time => '1 h'") ]};
	BEGIN; INSERT INTO n_a VALUES (1), (2); INSERT INTO n_b VALUES (1), (1), (3); COMMIT;
	SELECT dsqos.flush(); INSERT INTO n_b VALUES (4)
	SQL
wait_for($node, 'SELECT count(*) >= 5 AND (SELECT bool_or(late) FROM orders) FROM n_full');
is(rows_of('n_full'), '(1,1) (1,1) (2,) (,3) (,4)', 'by arrival, the clock brings the unmatched rows');
is(rows_of('orders'), '(1,f) (2,t) (3,f)', 'an UPDATE can act on them');
sql('INSERT INTO n_b VALUES (1), (2); SELECT dsqos.flush()');
is(rows_of('n_semi'), '(1) (2)', 'a semi-join yields a row at its first match only');

# Failing rows
streams('f');
sql(<<~'SQL');
	CREATE TABLE f_out (k int CONSTRAINT no_three CHECK (k <> 3), v int CONSTRAINT no_zero CHECK (v <> 0));
	SELECT dsqos.create_action('f', 'INSERT INTO f_out SELECT k, b.v FROM f_a a LEFT JOIN f_b b USING (k)', window_time => '10 s');
	INSERT INTO f_a SELECT k, 1, t(0) FROM generate_series(1, 4) k; SELECT dsqos.flush();
	INSERT INTO f_b VALUES (1, 0, t(1)), (4, 4, t(1)); SELECT dsqos.flush()
	SQL
is(rows_of('f_out'), '(4,4)', 'a match comes at once');
advance('f', 10);
is(rows_of('f_out'), '(4,4)', 'an unmatched row waits while a match can still come');
advance('f', 1000);
is(rows_of('f_out'), '(2,) (4,4)', 'a failed partner withholds its own key\'s absence, and no other');
sql(q{ALTER TABLE f_out DROP CONSTRAINT no_three; SELECT dsqos.retry('f')});
is(rows_of('f_out'), '(2,) (3,) (4,4)', 'an unmatched row that failed can be retried');

# With "broken", released rows fail on their way to a match.
streams('g');
sql(<<~'SQL');
	CREATE TABLE broken AS SELECT 0 AS divisor;
	CREATE TABLE g_out (k int);
	SELECT dsqos.create_action('g', $$INSERT INTO g_out SELECT k FROM g_a a WHERE NOT EXISTS
		(SELECT FROM g_b b WHERE b.k = a.k AND b.v / (SELECT divisor FROM broken) = a.v)$$, window_time => '10 s');
	INSERT INTO g_a VALUES (1, 1, t(0)), (2, 1, t(0)); INSERT INTO g_b VALUES (1, 1, t(0))
	SQL
advance('g', 1000);
advance('g', 2000);
is(sql(q{UPDATE broken SET divisor = 1; SELECT dsqos.retry('g')}), 1, 'a released row is retried long after');
is(rows_of('g_out'), '(2)', 'and still finds its partner');

# alter_query
streams('q');
sql(view('q', anti('q') =~ s/b.k = a.k/b.k = a.k AND b.v = 1/r));
sql(q{INSERT INTO q_a VALUES (1, 1, t(0)); INSERT INTO q_b VALUES (1, 2, t(0)); SELECT dsqos.flush()});
sql("SELECT dsqos.alter_query('q', sql => \$\$@{[ anti('q') =~ s/b.k = a.k/b.k = a.k AND b.v > 0/r ]}\$\$)");
sql(q{INSERT INTO q_a VALUES (2, 1, t(20)); SELECT dsqos.flush()});
sql("SELECT dsqos.alter_query('q', sql => \$\$@{[ anti('q') =~ s/b.k = a.k/b.k = a.k AND b.v > 0/r ]} AND k > 0\$\$)");
advance('q', 100);
is(rows_of('q'), '(2,1)', 'alter_query keeps held rows, but not those whose partner a filter had left out');

streams('narrow');
sql(view('narrow', anti('narrow'), q{window_time => '100 s'}));
sql(<<~'SQL');
	INSERT INTO narrow_a VALUES (1, 0, t(0)), (2, 0, t(0)); INSERT INTO narrow_b VALUES (1, 0, t(1));
	SELECT dsqos.flush()
	SQL
advance('narrow', 20);
sql(q{SELECT dsqos.alter_query('narrow', window_time => '5 s')});
advance('narrow', 50);
is(rows_of('narrow'), '(2,1)', 'held rows come when a narrower window says');
advance('narrow', 500);
is(rows_of('narrow'), '(2,1)', 'and do not outlive their partners');

streams('turn');
sql(<<~'SQL');
	CREATE TABLE turned (k int, v int);
	SELECT dsqos.create_action('turn', 'INSERT INTO turned SELECT a.k, b.v FROM turn_a a LEFT JOIN turn_b b ON a.k = b.k AND b.at <= a.at',
		window_time => '10 s');
	INSERT INTO turn_b VALUES (1, 7, t(0)); INSERT INTO turn_a VALUES (1, 0, t(1)); SELECT dsqos.flush();
	SELECT dsqos.alter_query('turn', sql => 'INSERT INTO turned SELECT a.k, b.v FROM turn_a a LEFT JOIN LATERAL
		(SELECT v FROM turn_b b WHERE a.k = b.k AND b.at <= a.at ORDER BY b.at DESC LIMIT 1) b ON true')
	SQL
advance('turn', 100);
is(rows_of('turned'), '(1,7)', 'a matched row does not come again when its join becomes as-of');

# Times
streams('far');
sql(view('far', anti('far'), q{window_time => '1 year'}));
sql(q{INSERT INTO far_a VALUES (1, 0, '294276-12-30'); INSERT INTO far_b VALUES (2, 0, t(0)); SELECT dsqos.flush()});
advance('far', 100);
is(sql(q{SELECT rows_in, rows_out, errors FROM dsqos_stats_queries WHERE name = 'far'}),
	'2|0|0', 'a row at the end of time is not due at once');
like(error_of($node, 'ALTER TABLE far_a ALTER at TYPE timestamp'), qr/holds rows by it/, 'held rows cannot lose their time');

# Groups that close
streams('m');
sql(<<~"SQL");
	@{[ view('m', q{SELECT date_bin('1 min', a.at, t(0)) AS minute, count(*) AS sent, count(b.k) AS answered
		FROM m_a a LEFT JOIN m_b b USING (k) GROUP BY 1}, q{window_time => '10 s', close_column => 'minute', close_after => '1 min'}) ]};
	SELECT dsqos.create_change_stream('m_closed', 'm', changes => '{close}');
	@{[ view('m_final', 'SELECT sent, answered FROM m_closed', q{retain => '1 h'}) ]};
	INSERT INTO m_a VALUES (1, 0, t(5)), (2, 0, t(58)), (3, 0, t(59)); INSERT INTO m_b VALUES (0, 0, t(59))
	SQL
advance('m', 62);
sql('INSERT INTO m_b VALUES (3, 0, t(63))');
advance('m', 70);
is(rows_of('m_final'), '(3,1)', 'a group closes only once its late matches and unmatched rows are in');
unlike(
	($node->psql('postgres', view('m_as_of', as_of('m')) =~ s/create_view/create_action/r))[2],
	qr/WARNING|ERROR/, 'an as-of join\'s LIMIT draws no warning');

# Rights
streams('p');
sql(<<~"SQL");
	CREATE ROLE ann; GRANT SELECT ON p_a, p_b TO ann; GRANT CREATE ON SCHEMA public TO ann;
	GRANT USAGE ON SCHEMA dsqos TO ann; GRANT EXECUTE ON FUNCTION dsqos.create_view TO ann;
	ALTER TABLE p_a ENABLE ROW LEVEL SECURITY; CREATE POLICY seen ON p_a USING (v = 1);
	ALTER TABLE p_b ENABLE ROW LEVEL SECURITY; CREATE POLICY seen ON p_b USING (v = 1);
	SET ROLE ann; @{[ view('p', anti('p')) ]};
	@{[ view('p_semi', anti('p') =~ s/NOT //r) ]}; RESET ROLE;
	INSERT INTO p_a VALUES (1, 1, t(0)), (2, 1, t(0)), (3, 0, t(0)); INSERT INTO p_b VALUES (1, 1, t(0)), (2, 0, t(0))
	SQL
advance('p', 100);
is(rows_of('p') . rows_of('p_semi'), '(2,1)(1,1)', 'row security applies to both sides');

# Shedding.  Of the orders, the even ones are paid, and so is 0, which is a third of all rows.
my $KEYS = 8000;
streams('s', q{shed_key => '{k}', deadline => '100 ms'});
sql(<<~"SQL");
	SELECT dsqos.alter_stream('s_a', max_loss => 0.4); SELECT dsqos.alter_stream('s_b', max_loss => 0.8);
	SELECT dsqos.create_action('load_' || s, 'SELECT costly(k) FROM s_' || s) FROM unnest('{a,b}'::text[]) s;
	@{[ view('s', anti('s') =~ s/b.k = a.k/b.k = a.k AND b.v = a.v/r) ]};
	@{[ view('s_semi', anti('s') =~ s/NOT //r . ' AND k > 0') ]}
	SQL
for my $range ('1, 100', '101, 300', "301, $KEYS")
{
	sql(<<~"SQL");
		CREATE TEMP TABLE sent AS SELECT k, 0 AS v FROM generate_series($range) k UNION ALL SELECT 0, v FROM generate_series($range, 2) v;
		INSERT INTO s_a SELECT *, t(0) FROM sent ORDER BY k + v;
		INSERT INTO s_b SELECT *, t(0) FROM sent WHERE k % 2 = 0 ORDER BY k + v;
		SELECT dsqos.flush()
		SQL
}
advance('s', 100);
is(sql(q{SELECT every(shed > 0) FROM dsqos_stats WHERE stream::text IN ('s_a', 's_b')}), 't', 'both streams shed');
is(sql('SELECT count(*) FILTER (WHERE k % 2 = 0), min(w) > 1 FROM s'), '0|t', 'no absence is false, even of a heavy key');

# The tolerance is six standard errors at the most loss allowed.
cmp_ok(abs(sql('SELECT sum(w) FROM s') / ($KEYS / 2) - 1), '<', 0.19, 'the weighted absences estimate the true count');
cmp_ok(abs(sql('SELECT sum(w) FROM s_semi') / ($KEYS / 2) - 1), '<', 0.19, 'and a semi-join\'s rows theirs');

# A crash.  The payments and quotes are unlogged.
streams('c');
sql(<<~"SQL");
	ALTER TABLE c_a SET LOGGED; @{[ view('c', anti('c')) ]}; @{[ view('c_as_of', as_of('c')) ]};
	INSERT INTO c_a VALUES (1, 0, t(0)), (2, 0, t(3)); INSERT INTO c_b VALUES (1, 1, t(0)), (3, 1, t(0)); SELECT dsqos.flush();
	SELECT dsqos.pause('c_b'); INSERT INTO c_b VALUES (2, 2, t(2)), (3, 2, t(2))
	SQL
$node->stop('immediate');
$node->start;
sql(<<~'SQL');
	SELECT dsqos.resume('c_b'); INSERT INTO c_b VALUES (9, 0, t(3)); SELECT dsqos.flush();
	INSERT INTO c_b VALUES (4, 4, t(5)); INSERT INTO c_a VALUES (3, 0, t(6)), (4, 0, t(6)), (5, 0, t(30))
	SQL
advance('c', 100);
is(rows_of('c'), '(5,1)', 'no absence is reported within reach of the rows that a crash lost');
is(rows_of('c_as_of'), '(4,4) (5,)', 'nor a quote that a lost one may have replaced');

done_testing();
